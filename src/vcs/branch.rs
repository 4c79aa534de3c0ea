//! Branches that treeberth makes. The first line of a branch's reflog says for which name it was
//! made, so ownership ends when the branch does, whoever deletes it.

use crate::git::{Git, gitdir, heads};
use crate::project::Project;
use crate::sys::lock::Lock;
use crate::sys::{hash, store, tree};
use anyhow::Result;

/// Where fetched pull requests are kept. Their commits are no branch's own.
pub const PULL_REFS: &str = "refs/treeberth/pull";
const MADE_FOR: &str = "treeberth: made for ";

pub fn create(project: &Project, branch: &str, commit: &str, name: &str) -> Result<()> {
    let message = format!("{MADE_FOR}{name}");
    let lock = lock_making(project, branch)?;
    let git = project.git().holding(&lock)?;
    update_ref(&git, &["--create-reflog", "-m", &message, &heads(branch), commit, ""])
}

fn lock_making(project: &Project, branch: &str) -> Result<Lock> {
    project.lock(&format!("branch-{}", hash::of([branch])), "git to make a branch")
}

/// Waits for other gits' locks, and leaves none of its own if we are killed.
pub fn update_ref(git: &Git, args: &[&str]) -> Result<()> {
    let git = git.sheltered().set("core.packedRefsTimeout", "10000").set("core.filesRefLockTimeout", "2000");
    git.run(&[&["update-ref"], args].concat())
}

/// The worktree name that treeberth made `branch` for, if it did.
pub fn made_for(project: &Project, branch: &str) -> Option<String> {
    let common = project.common().ok()?;
    let first = if gitdir::uses_reftable(common) {
        project
            .git()
            .text(&["reflog", "show", "--format=%gs", &heads(branch), "--"])
            .ok()?
            .lines()
            .last()?
            .to_owned()
    } else {
        String::from_utf8_lossy(&std::fs::read(common.join("logs").join(heads(branch))).ok()?)
            .lines()
            .next()?
            .to_owned()
    };
    Some(first.split_once(MADE_FOR)?.1.to_owned())
}

/// How many commits of `tip` are on no branch but `branch`, no remote's branch and no tag.
pub fn own_commits(git: &Git, tip: &str, branch: Option<&str>) -> Result<usize> {
    let exclude = format!("--exclude={}", branch.unwrap_or("."));
    let pulls = format!("--glob={PULL_REFS}");
    let others = ["--not", &exclude, "--branches", "--remotes", "--tags", &pulls, "--"];
    Ok(git.text(&[&["rev-list", "--count", tip], &others[..]].concat())?.parse()?)
}

/// Deletes `branch`, unless it is checked out, or has commits of its own that the pin `trashed` does not keep.
/// Gives the number of those commits if it is kept for them.
pub fn delete_unless_needed(project: &Project, branch: &str, trashed: Option<&str>) -> Result<Option<usize>> {
    let (git, common) = (project.git(), project.common()?);
    // Two branches at one commit must not each count on the other.
    let _lock = project.lock("branches", "another removal")?;
    let Some(tip) = git.commit_of(&heads(branch))? else { return Ok(None) };
    if gitdir::holder_of(branch, common, &project.main).is_some() {
        return Ok(None);
    }
    let is_in_trash = trashed.is_some_and(|id| super::pin::holds(&git, id, &tip));
    if !is_in_trash && let own @ 1.. = own_commits(&git, &tip, Some(branch))? {
        return Ok(Some(own));
    }
    update_ref(&git, &["-d", &heads(branch), &tip])?;
    let section = format!("[branch \"{branch}\"]");
    if std::fs::read_to_string(common.join("config")).is_ok_and(|config| config.contains(&section)) {
        git.sheltered().run(&["config", "--remove-section", &format!("branch.{branch}")])?;
    }
    Ok(None)
}

/// Waits out a git that a killed run left working on `branch`, and clears the lock of one that died.
pub fn settle(project: &Project, branch: &str) -> Result<()> {
    drop(lock_making(project, branch)?);
    let lock = project.common()?.join(heads(branch) + ".lock");
    let patience = std::time::Duration::from_secs(2);
    crate::sys::wait_until(patience, || Ok(store::seconds_since_write(&lock) > patience.as_secs()))?;
    tree::remove(&lock)
}
