//! The message for a command that was refused: what it asked for, where that probably came from, and the fix.

use super::policy::Whose;
use super::report::Refusal;
use crate::sys::shell::{self, Variables};
use crate::sys::{problem, store};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const PLACES_SHOWN: usize = 3;
const LARGEST_FILE: u64 = 256 << 10;
const MOST_FILES: usize = 20_000;

/// Where a command may have found a database's name.
pub struct Scene<'a> {
    pub script: &'a str,
    /// What it printed. A package manager echoes the script that it runs.
    pub output: &'a str,
    pub worktree: &'a Path,
    pub variables: &'a Variables,
}

/// A line that names the database.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    likelihood: Likelihood,
    description: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Debug)]
enum Likelihood {
    InUrl,
    InSetting,
}

/// `label` is such as "the step `migrate`". No value is shown, since any may be a secret.
pub fn refused(label: &str, refusals: &BTreeSet<Refusal>, scene: &Scene) -> Option<anyhow::Error> {
    let first = refusals.first()?;
    let mut cause = format!("{label} tried to {first}. That was refused.");
    for other in refusals.iter().skip(1).take(PLACES_SHOWN) {
        cause += &format!("\nIt also tried to {other}.");
    }
    let (sought, reach, fix) = match first {
        Refusal::Server { address } => (
            address.rsplit_once(':').map_or(&**address, |(host, _)| host),
            address,
            "make it use the worktree's own database",
        ),
        Refusal::Database { name, whose: Whose::Main, .. } => (
            &**name,
            name,
            "make it take its database from the worktree's env file or variables, and let nothing override that",
        ),
        Refusal::Database { name, .. } => {
            (&**name, name, "name that database in an env file, so that each worktree gets its own")
        }
    };
    let places = scene.places(sought);
    cause += &match places.is_empty() {
        true => "\nNo file or variable here names it, so it may be a tool's default or come from a secret manager.".to_owned(),
        false => format!("\nThe name probably comes from {}.", places.join(", or ")),
    };
    let fix =
        format!("{fix}; if it is meant to go there, give it `reach = [{reach:?}]` in .claude/treeberth.toml");
    Some(problem(cause, fix))
}

impl Scene<'_> {
    fn places(&self, name: &str) -> Vec<String> {
        let mut places = BTreeSet::new();
        let mut look = |text: &str, describe: &dyn Fn(usize) -> String| {
            let lines =
                text.lines().zip(1..).filter_map(|(line, number)| Some((likelihood(line, name)?, number)));
            places.extend(
                lines.min().map(|(likelihood, number)| Place { likelihood, description: describe(number) }),
            );
        };
        look(self.script, &|_| "its command".to_owned());
        let inherited = shell::inherited().into_iter();
        let is_replaced =
            |key: &String| self.variables.set.contains_key(key) || self.variables.unset.contains(key);
        for (key, value) in inherited.filter(|(key, _)| !is_replaced(key)).chain(self.variables.set.clone()) {
            if !key.starts_with("TREEBERTH_") {
                look(&format!("{key}={value}"), &|_| format!("the variable {key}"));
            }
        }
        for path in self.programs().into_iter().chain(self.files()) {
            let is_small = path.metadata().is_ok_and(|data| data.len() <= LARGEST_FILE);
            if is_small && let Ok(Some(text)) = store::read_text(&path) {
                let shown = path.strip_prefix(self.worktree).unwrap_or(&path).display();
                look(&text, &|line| format!("{shown}:{line}"));
            }
        }
        places.into_iter().take(PLACES_SHOWN).map(|place| place.description).collect()
    }

    /// The programs on PATH that the command, or the start of its output, names.
    fn programs(&self) -> BTreeSet<PathBuf> {
        let words = self.script.split_whitespace().chain(self.output.split_whitespace().take(100));
        words.filter_map(shell::find_program).collect()
    }

    /// The worktree's files and its env files, but not what is installed in it.
    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let walk = ignore::WalkBuilder::new(self.worktree)
            .hidden(false)
            .parents(false)
            .require_git(false)
            .filter_entry(|entry| {
                ![".git", "node_modules", "vendor"].iter().any(|name| entry.file_name() == *name)
            })
            .build();
        let folders = walk.flatten().filter(|entry| entry.file_type().is_some_and(|it| it.is_dir()));
        // Listing each folder finds the ignored files in it too.
        let files = folders.flat_map(|folder| store::list(folder.path()));
        files
            .filter(|path| {
                !crate::pattern!(r"(?i)\.(md|rst|txt|log|lock|example|sample)$")
                    .is_match(store::file_name(path))
            })
            .take(MOST_FILES)
    }
}

fn likelihood(line: &str, name: &str) -> Option<Likelihood> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut starts = line.match_indices(name).map(|(at, _)| at);
    let at = starts.find(|at| {
        let after = &line[at + name.len()..];
        !line[..*at].ends_with(is_in_word) && !after.starts_with(is_in_word) && !after.starts_with("://")
    })?;
    let before = &line[..at];
    if crate::pattern!(r"^\s*(#|//)").is_match(before) {
        None
    } else if crate::pattern!(r"(?i)(postgres|mysql|mariadb)\S*://\S*$").is_match(before) {
        Some(Likelihood::InUrl)
    } else {
        let is_setting = crate::pattern!(r"(?i)database|db|sql|mariadb|'NAME'|\.sh\b").is_match(before);
        is_setting.then_some(Likelihood::InSetting)
    }
}

#[cfg(test)]
mod tests {
    use super::Likelihood::*;

    #[test]
    fn a_line_counts_if_it_names_the_database_as_one() {
        for (line, expected) in [
            ("URL=postgres://u@localhost/shop?x=y exec \"$@\"", Some(InUrl)),
            ("  database: 'shop',", Some(InSetting)),
            ("psql -d shop", Some(InSetting)),
            ("DB_NAME_DEV=shop", Some(InSetting)),
            ("URL=postgres://localhost/shop_a_0123abcd", None),
            ("# database: shop", None),
            (r#""name": "shop","#, None),
        ] {
            assert_eq!(super::likelihood(line, "shop"), expected, "{line}");
        }
    }
}
