//! The names of the databases that treeberth makes. A name is the only sign of ownership: a mark
//! inside a database would travel with dumps and renames, and be lost when a tool makes it again.

use crate::sys::hash;

/// Postgres's 63 bytes, less room for `test_`, `_test` and `-12`.
const LONGEST: usize = 50;
pub const TEST_SUFFIX: &str = "_test";

/// Who a database belongs to: a berth, or the cache, of one repository.
#[derive(Clone)]
pub struct Owner {
    pub repository: String,
    pub id: String,
}

impl Owner {
    pub fn cache(repository: String) -> Self {
        Self { repository, id: "cache".to_owned() }
    }

    /// How its sessions identify themselves to the server.
    pub fn session_name(&self) -> String {
        format!("treeberth {} {}", self.repository, self.id)
    }

    pub fn prefix(&self) -> String {
        format!("{}{}_", repository_prefix(&self.repository), self.id)
    }

    /// A new name that shows its owner without any record.
    pub fn private_name(&self) -> String {
        self.prefix() + &hash::random_id()
    }

    pub fn has_private_name(&self, name: &str) -> bool {
        name.starts_with(&self.prefix())
    }
}

/// How the private names of all of a repository's owners start.
pub fn repository_prefix(repository: &str) -> String {
    format!("tb_{repository}_")
}

fn slug(text: &str, longest: usize) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let joined = words.collect::<Vec<_>>().join("_").to_lowercase();
    joined[..joined.len().min(longest)].trim_end_matches('_').to_owned()
}

/// The readable start of a name, with room left for `_` and eight digits.
pub fn stem(main: &str, worktree: &str) -> String {
    let main = Some(slug(main, 20))
        .filter(|it| it.starts_with(char::is_alphabetic))
        .unwrap_or_else(|| "db".to_owned());
    slug(&format!("{main} {worktree}"), LONGEST - 9)
}

/// The name of `worktree`'s own database in place of `main`. Each `attempt` gives another.
pub fn own(main: &str, worktree: &str, repository: &str, attempt: u32) -> String {
    let digest = hash::of([main, worktree, repository, &attempt.to_string()]);
    format!("{}_{}", stem(main, worktree), &digest[..8])
}

/// Whether a test runner would derive `name` from `own`: `test_<own>`, `<own>-3`, `<own>_test_gw0`.
pub fn is_derived(name: &str, own: &str) -> bool {
    let mut endings =
        [Some(name), name.strip_prefix("test_")].into_iter().filter_map(|it| it?.strip_prefix(own));
    name != own && endings.any(|ending| crate::pattern!(r"^(_test)?([-_](gw)?\d+)?$").is_match(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alike_names_get_distinct_databases_that_fit() {
        let long = "x".repeat(63);
        let names = ["a-b", "a_b", "A-b", "a/b", "dev", &format!("{long}1"), &format!("{long}2"), "-"];
        let databases: std::collections::BTreeSet<_> =
            names.iter().map(|name| own("shop", name, "r", 0)).collect();
        assert_eq!(databases.len(), names.len());
        assert!(
            databases
                .iter()
                .all(|name| format!("test_{name}_test-12").len() <= 63 && name.starts_with("shop_"))
        );
    }

    #[test]
    fn only_test_runners_names_count_as_derived() {
        assert!(
            ["test_t", "t-0", "t_test-12", "test_t_gw3", "t_test"].iter().all(|name| is_derived(name, "t"))
        );
        assert!(!["t", "t_backup", "t2", "test_t_old"].iter().any(|name| is_derived(name, "t")));
    }
}
