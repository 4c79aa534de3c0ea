//! Reads branches without starting git, which would be a sixth of a create or a removal.

use super::config::GitConfig;
use super::gitdir::GitDir;
use anyhow::Result;
use gix_ref::file::{ReferenceExt, Store};

/// Git follows no more symbolic refs than this.
const DEEPEST: usize = 5;

/// The commit of each of `names`, as the checkout of `git_dir` sees them. `None` for each that does not exist.
/// Git is asked about any other revision, and in a repository with reftable or SHA-256.
pub fn commits(git_dir: &GitDir, names: &[String]) -> Result<Vec<Option<String>>> {
    if let Some(commits) = read(git_dir, names) {
        return Ok(commits);
    }
    git_dir.git().resolve(&names.iter().map(|name| format!("{name}^{{commit}}")).collect::<Vec<_>>())
}

fn read(git_dir: &GitDir, names: &[String]) -> Option<Vec<Option<String>>> {
    let is_branch = |name: &String| {
        name == "HEAD" || name.starts_with("refs/heads/") || name.starts_with("refs/remotes/")
    };
    let common = git_dir.common();
    let config = GitConfig::local(&common);
    let has_other_format =
        ["extensions.refStorage", "extensions.objectFormat"].iter().any(|key| config.value(key).is_some());
    if has_other_format || !names.iter().all(is_branch) {
        return None;
    }
    let store = Store::for_linked_worktree(git_dir.0.clone(), common, Default::default());
    let commit = |name: &String| {
        let Some(first) = store.try_find(name.as_str()).ok()? else { return Some(None) };
        let mut chain =
            std::iter::successors(Some(first), |reference| reference.follow(&store)?.ok()).take(DEEPEST);
        chain.find_map(|reference| Some(Some(reference.target.try_id()?.to_string())))
    };
    names.iter().map(commit).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::Git;

    #[test]
    fn the_answers_are_gits_own() {
        for (format, is_read) in [("--object-format=sha1", true), ("--object-format=sha256", false)] {
            let folder = tempfile::tempdir().unwrap();
            let git = Git::at(folder.path()).anonymous().env("GIT_CONFIG_GLOBAL", "/dev/null");
            let script = format!(
                "init -b main {format}; commit --allow-empty -m 1; branch packed; branch moved; branch a/b; \
                 update-ref refs/remotes/origin/main HEAD; symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main; \
                 worktree add --detach linked; pack-refs --all; commit --allow-empty -m 2; branch -f moved; branch a/c"
            );
            for command in script.split(';') {
                git.run(&command.split_whitespace().collect::<Vec<_>>()).unwrap();
            }
            let branches = ["packed", "moved", "absent", "a", "a/c", "a/c/d"].map(crate::git::heads);
            for checkout in ["", "linked"] {
                let git_dir = GitDir::of(&folder.path().join(checkout)).unwrap();
                let names =
                    [&["HEAD".to_owned(), "refs/remotes/origin/HEAD".to_owned()], &branches[..]].concat();
                assert_eq!(read(&git_dir, &names[..5]).is_some(), is_read);
                for name in names.into_iter().chain(["refs/heads/main~1".to_owned()]).map(|name| [name]) {
                    assert_eq!(
                        commits(&git_dir, &name).unwrap(),
                        git_dir.git().resolve(&name).unwrap(),
                        "{name:?}"
                    );
                }
            }
        }
    }
}
