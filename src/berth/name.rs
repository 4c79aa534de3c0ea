//! Worktree names, and the folder and branch names that follow from them.

use crate::sys::{hash, problem};
use anyhow::Result;
use std::path::Path;

const LONGEST: usize = 64;

fn is_allowed(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "._-".contains(letter)
}

pub fn check(name: &str) -> Result<()> {
    let is_segment = |part: &str| !matches!(part, "" | "." | "..") && part.chars().all(is_allowed);
    if name.len() <= LONGEST && name.split('/').all(is_segment) {
        return Ok(());
    }
    let shown: String = name.chars().take(LONGEST + 16).collect();
    Err(problem(
        format!("{shown:?} cannot be a worktree's name"),
        format!("use up to {LONGEST} letters, digits, `.`, `_` and `-`, with `/` between parts"),
    ))
}

/// The nearest usable name to a folder's. For the client's own folders, it is the name that it gave.
pub fn from_folder(folder: &str) -> String {
    let as_named = folder.replace('+', "/");
    let tamed = folder.chars().take(LONGEST).map(|it| if is_allowed(it) { it } else { '-' }).collect();
    [as_named, tamed].into_iter().find(|name| check(name).is_ok()).unwrap_or_else(|| "worktree".to_owned())
}

/// Another name like `name`, for the worktree at `path`.
pub fn set_apart(name: &str, path: &Path) -> String {
    let digest = hash::of([path.as_os_str().as_encoded_bytes()]);
    format!("{}-{}", &name[..name.len().min(LONGEST - 7)], &digest[..6])
}

/// One label, since Rails refuses two. The digits keep it apart from any name that a project's files hold.
pub fn host(name: &str, main: &Path) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let readable: String = words.flat_map(|word| word.chars().chain(['-'])).take(12).collect();
    let digest = hash::of([name, &main.to_string_lossy()]);
    let label = format!("{}-{}", readable.trim_end_matches('-').to_lowercase(), &digest[..4]);
    format!("{}.localhost", label.trim_start_matches('-'))
}

/// A part of a file's name, the same for names that a case-insensitive disk would confuse.
pub fn folded(name: &str) -> String {
    // A file whose name starts with a dot may be taken for a temporary one.
    let visible = name.strip_prefix('.').map_or_else(|| name.to_owned(), |rest| format!(",{rest}"));
    visible.replace('/', "+").to_lowercase()
}

/// The record's file name, distinct for every name on any disk.
pub fn key(name: &str) -> String {
    format!("{}@{}.json", folded(name), &hash::of([name])[..8])
}

/// What the client would call the folder, unless git or the client could not use that.
pub fn plain_stem(name: &str, branch_prefix: &str) -> Option<String> {
    let stem = name.replace('/', "+");
    let starts_a_part = branch_prefix.is_empty() || branch_prefix.ends_with('/');
    let is_bad = stem.contains("..")
        || stem.ends_with('.')
        || stem.ends_with(".lock")
        || crate::sys::ignores::is_vcs_folder(stem.to_lowercase().as_ref())
        || (starts_a_part && (stem.starts_with(['.', '-']) || stem == "HEAD"));
    (!is_bad).then_some(stem)
}

/// A stem that is always usable, and is unique, since a plain stem never contains `++`.
pub fn distinct_stem(name: &str) -> String {
    let tamed = name.replace('/', "+").replace('.', "_");
    format!("{}++{}", tamed.trim_start_matches('-'), &hash::of([name])[..6])
}

/// The id of the subagent that the client names a worktree after.
pub fn agent_id(name: &str) -> Option<&str> {
    name.strip_prefix("agent-")
        .filter(|id| id.len() >= 8 && id.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_a_short_path_that_leads_down() {
        let too_long = "x".repeat(65);
        for name in
            ["", ".", "..", "../x", "a/../../x", "/x", "a/", "a//b", "a b", "a+b", "a\nb", "é", &too_long]
        {
            let message = check(name).unwrap_err().to_string();
            assert!(message.contains("cannot be a worktree's name") && message.contains("fix: "), "{name:?}");
        }
        for name in ["a", "fix/login-2", "-", "...", ".git", &too_long[1..]] {
            assert!(check(name).is_ok(), "{name:?}");
        }
    }

    #[test]
    fn a_stem_that_git_would_refuse_is_not_plain() {
        let cases = [
            ("a/b", "worktree-", Some("a+b")),
            ("a..b", "worktree-", None),
            ("a.", "worktree-", None),
            ("a.lock", "worktree-", None),
            (".GIT", "worktree-", None),
            ("-x", "worktree-", Some("-x")),
            ("-x", "", None),
            (".x", "wt/", None),
            ("HEAD", "worktree-", Some("HEAD")),
            ("HEAD", "", None),
        ];
        for (name, prefix, stem) in cases {
            assert_eq!(plain_stem(name, prefix).as_deref(), stem, "{prefix}{name}");
        }
    }
}
