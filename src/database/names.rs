//! The names and owner marks of the databases that treeberth makes.

use crate::sys::hash;
use std::path::Path;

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

    pub fn mark(&self) -> String {
        format!("treeberth {} {}", self.repository, self.id)
    }

    pub fn prefix(&self) -> String {
        format!("tb_{}_{}_", self.repository, self.id)
    }

    /// A new name that proves ownership by itself, since creating and marking are two statements.
    pub fn private_name(&self) -> String {
        self.prefix() + &hash::random_id()
    }

    pub fn owns(&self, database: &super::Listed) -> bool {
        match &database.mark {
            Some(mark) => *mark == self.mark(),
            None => database.name.starts_with(&self.prefix()),
        }
    }
}

fn slug(text: &str, longest: usize) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let joined = words.collect::<Vec<_>>().join("_").to_lowercase();
    joined[..joined.len().min(longest)].trim_end_matches('_').to_owned()
}

/// The name for `worktree`'s twin of `origin`. Each `attempt` gives another.
pub fn twin(origin: &str, worktree: &str, repository: &Path, attempt: u32) -> String {
    let digest = hash::of([origin, worktree, &repository.to_string_lossy(), &attempt.to_string()]);
    let origin = Some(slug(origin, 20))
        .filter(|it| it.starts_with(char::is_alphabetic))
        .unwrap_or_else(|| "db".to_owned());
    format!("{}_{}", slug(&format!("{origin} {worktree}"), LONGEST - 9), &digest[..8])
}

/// Whether a test runner would derive `name` from `twin`: `test_<twin>`, `<twin>-3`, `<twin>_test_gw0`.
pub fn is_derived(name: &str, twin: &str) -> bool {
    let mut endings =
        [Some(name), name.strip_prefix("test_")].into_iter().filter_map(|it| it?.strip_prefix(twin));
    name != twin && endings.any(|ending| crate::pattern!(r"^(_test)?([-_](gw)?\d+)?$").is_match(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alike_names_get_distinct_databases_that_fit() {
        let long = "x".repeat(63);
        let names = ["a-b", "a_b", "A-b", "a/b", "dev", &format!("{long}1"), &format!("{long}2"), "-"];
        let twins: std::collections::BTreeSet<_> =
            names.iter().map(|name| twin("shop", name, Path::new("/r"), 0)).collect();
        assert_eq!(twins.len(), names.len());
        assert!(
            twins.iter().all(|name| format!("test_{name}_test-12").len() <= 63 && name.starts_with("shop_"))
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
