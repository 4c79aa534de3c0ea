//! The repository's config file.

use crate::git;
use crate::project::Project;
use crate::sys::store;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

type GitSettings = BTreeMap<String, Vec<String>>;

/// `before` is the file as it was at the time `since`. `calls` are the arguments of the git commands that the command ran.
pub fn put_back(
    project: &Project,
    before: &[u8],
    since: SystemTime,
    calls: &[Vec<String>],
    worktree: &Path,
) -> Result<()> {
    let git = project.git().sheltered();
    let file = project.common()?.join("config");
    let file = file.to_string_lossy();
    let before = parse(&git.input(before).bytes(&["config", "--file", "-", "--list", "-z"])?);
    let now = parse(&git.bytes(&["config", "--file", &file, "--list", "-z"])?);
    for key in before.keys().chain(now.keys()).collect::<BTreeSet<_>>() {
        let old = before.get(key).map_or(&[][..], Vec::as_slice);
        let new = now.get(key).map_or(&[][..], Vec::as_slice);
        let added: Vec<&String> = new.iter().filter(|value| !old.contains(value)).collect();
        let names_worktree = added.iter().any(|value| value.contains(&*worktree.to_string_lossy()));
        if old == new || !(names_worktree || calls.iter().any(|call| accounts_for(call, key, &added))) {
            continue;
        }
        if key == "core.hookspath"
            && added.iter().any(|folder| was_filled(&project.main.join(folder), since))
            && !names_worktree
        {
            tracing::debug!("the same hooks were installed in the main checkout meanwhile");
            continue;
        }
        tracing::debug!(key, "putting back a git setting that a command changed");
        let edit = |arguments: &[&str]| git.run(&[&["config", "--file", &file], arguments].concat());
        match old.split_first() {
            None => edit(&["--unset-all", key])?,
            Some((first, others)) => {
                edit(&["--replace-all", key, first])?;
                others.iter().try_for_each(|value| edit(&["--add", key, value]))?;
            }
        }
    }
    Ok(())
}

fn was_filled(folder: &Path, since: SystemTime) -> bool {
    store::list(folder)
        .iter()
        .any(|file| file.metadata().and_then(|data| data.modified()).is_ok_and(|time| time > since))
}

fn parse(listing: &[u8]) -> GitSettings {
    let mut settings = GitSettings::new();
    for entry in git::fields(listing).map(String::from_utf8_lossy) {
        let (key, value) = entry.split_once('\n').unwrap_or((&entry, "true"));
        settings.entry(key.to_owned()).or_default().push(value.to_owned());
    }
    settings
}

/// Whether the git command `call` made the change to `key` that `added` these values.
fn accounts_for(call: &[String], key: &str, added: &[&String]) -> bool {
    let has = |word: &str| call.iter().any(|it| it.trim_start_matches("--") == word);
    let names = |name: &str| call.iter().any(|it| it.eq_ignore_ascii_case(name));
    let section = key.rsplit_once('.').map_or(key, |(section, _)| section);
    if let Some(remote) = section.strip_prefix("remote.")
        && has("remote")
    {
        return has(remote) && ["add", "set-url", "remove", "rm", "rename"].into_iter().any(has);
    }
    let sets = added.iter().any(|value| call.contains(value));
    let unsets = added.is_empty() && (has("unset") || has("unset-all"));
    has("config") && ((names(key) && (sets || unsets)) || (names(section) && has("remove-section")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_call_that_writes_that_value_accounts_for_it() {
        for (call, key, added, expected) in [
            ("git config core.hooksPath .husky/_", "core.hookspath", Some(".husky/_"), true),
            ("git config set --local core.hooksPath x", "core.hookspath", Some("x"), true),
            ("git config core.hooksPath .husky/_", "core.hookspath", Some("/main/.husky/_"), false),
            ("git config user.email", "user.email", Some("ann@example.invalid"), false),
            ("git config user.email", "user.email", None, false),
            ("git config --unset user.email", "user.email", None, true),
            ("git config --remove-section alias", "alias.st", None, true),
            ("git remote add upstream url", "remote.upstream.fetch", Some("+refs"), true),
            ("git remote get-url origin", "remote.origin.url", Some("url"), false),
        ] {
            let words: Vec<String> = call.split(' ').map(str::to_owned).collect();
            let added = added.map(str::to_owned);
            assert_eq!(super::accounts_for(&words, key, &Vec::from_iter(&added)), expected, "{call}");
        }
    }
}
