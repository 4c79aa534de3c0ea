//! Branches that treeberth makes. The first line of a branch's reflog says for which name it was
//! made, so ownership ends when the branch does, whoever deletes it.

use super::{landed, pin};
use crate::git::config::GitConfig;
use crate::git::gitdir::GitDir;
use crate::git::{gitdir, heads, refs};
use crate::project::Project;
use crate::sys::hash;
use crate::sys::lock::Lock;
use anyhow::Result;

const MADE_FOR: &str = "treeberth: made for ";

pub fn create(project: &Project, branch: &str, commit: &str, name: &str) -> Result<()> {
    let message = format!("{MADE_FOR}{name}");
    let lock = lock_making(project, branch)?;
    let git = project.git().holding(&lock)?;
    git.update_ref(&["--create-reflog", "-m", &message, &heads(branch), commit, ""])
}

fn lock_making(project: &Project, branch: &str) -> Result<Lock> {
    project.lock(&format!("branch-{}", hash::of([branch])), "git to make a branch")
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

#[derive(Clone, Copy, PartialEq)]
pub enum Deletion {
    /// Commits of its own keep a branch, unless they were squashed or rebased onto the base.
    IfLanded,
    EvenWithOwnCommits,
}

/// Deletes `branch`, unless it is checked out. Commits of its own go only if the trash entry
/// `trash_id` pins them. Gives the number of those commits if it is kept for them.
pub fn delete_unless_needed(
    project: &Project,
    branch: &str,
    trash_id: &str,
    deletion: Deletion,
) -> Result<Option<usize>> {
    let git = project.git();
    let common = project.common()?;
    // Otherwise two branches at one commit could both be deleted, each because the other has that commit.
    let _lock = project.lock("branches", "another removal")?;
    let Some(tip) = refs::commits(&GitDir(common.to_owned()), &[heads(branch)])?.pop().flatten() else {
        return Ok(None);
    };
    if gitdir::holder_of(branch, common, &project.main).is_some() {
        return Ok(None);
    }
    let own = landed::own_commits(&git, &tip, Some(branch))?;
    let may_go = own == 0
        || (pin::holds(&git, trash_id, &tip)
            && (deletion == Deletion::EvenWithOwnCommits || landed::has_landed(project, &tip)?));
    if !may_go {
        return Ok(Some(own));
    }
    git.update_ref(&["-d", &heads(branch), &tip])?;
    if GitConfig::local(common).subsections("branch").iter().any(|name| name == branch) {
        git.sheltered().run(&["config", "--remove-section", &format!("branch.{branch}")])?;
    }
    Ok(None)
}

/// Waits for a git that a killed create left making `branch`.
pub fn await_creation(project: &Project, branch: &str) -> Result<()> {
    lock_making(project, branch).map(drop)
}
