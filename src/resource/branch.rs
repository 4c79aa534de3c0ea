//! The berth's branch. It is deleted only if we made it, and only if its commits are safe.

use super::lifecycle::{Lifecycle, Released, Removal, Stage};
use crate::berth::Berth;
use crate::berth::resources::{Branch, Resource};
use crate::git::heads;
use crate::sys::{count, problem};
use crate::vcs::branch::{self, Deletion};
use anyhow::Result;

pub fn resource(name: &str) -> Resource {
    Resource::Branch(Branch { name: name.to_owned(), made: false })
}

/// The berth already holds the branch's [`resource`].
pub fn make(berth: &Berth, name: &str, commit: &str) -> Result<()> {
    branch::create(&berth.project, name, commit, &berth.record.name).map_err(|error| {
        problem(
            format!("cannot make the branch {name}: {error}"),
            "check `worktree.branch_prefix`, or choose another name",
        )
    })
}

/// Makes the branch `name` continue the remote's of that name.
pub fn track_origin(berth: &Berth, name: &str) -> Result<()> {
    let _lock = berth.project.lock_git_config()?;
    for (key, value) in [("remote", "origin".to_owned()), ("merge", heads(name))] {
        berth.project.git().sheltered().run(&["config", &format!("branch.{name}.{key}"), &value])?;
    }
    Ok(())
}

impl Lifecycle for Branch {
    fn stage(&self) -> Stage {
        Stage::Branch
    }

    fn release(&self, berth: &Berth, _: Removal) -> Result<Released> {
        let Berth { project, record, .. } = berth;
        branch::await_creation(project, &self.name)?;
        let is_ours = self.made || branch::made_for(project, &self.name).as_ref() == Some(&record.name);
        if !is_ours {
            return Ok(Released::default());
        }
        let deletion = if record.discard { Deletion::EvenWithOwnCommits } else { Deletion::IfLanded };
        let kept = branch::delete_unless_needed(project, &self.name, &record.id, deletion)?;
        let said = kept.map(|own| {
            format!(
                "kept the branch {}, which has {} of its own; `treeberth new {}` continues it",
                self.name,
                count(own, "commit"),
                record.name
            )
        });
        Ok(Released { said, left: None })
    }
}
