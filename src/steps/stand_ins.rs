//! While steps run, copies stand in for the links to the main checkout, so that none writes through one.

use crate::project::Project;
use crate::sys::{hash, problem, progress, store, tree};
use anyhow::Result;
use std::path::{Path, PathBuf};

pub struct StandIns<'a> {
    project: &'a Project,
    worktree: &'a Path,
    /// The folders that the user chose to link.
    pub links: &'a [PathBuf],
    /// How many of those have been replaced.
    placed: usize,
}

impl<'a> StandIns<'a> {
    pub fn new(project: &'a Project, worktree: &'a Path, links: &'a [PathBuf]) -> Self {
        Self { project, worktree, links, placed: 0 }
    }

    pub fn place(&mut self, staging: &Path) -> Result<()> {
        for link in &self.links[self.placed..] {
            let _task = progress::task(format!("copying {} for the steps", link.display()));
            let (source, place) =
                (tree::resolve(&self.project.main.join(link)), tree::join(self.worktree, link));
            let copy = staging.join(hash::random_id());
            store::make_private_dir(staging)?;
            // A linked `.claude` holds the worktrees themselves.
            let is_wanted = |path: &Path, _: &_| {
                Ok(path == source || path != self.worktree && !path.join(".git").is_file())
            };
            tree::copy_where(&source, &copy, is_wanted).map_err(|error| {
                problem(
                    format!("cannot copy {}, which steps may not write to: {error:#}", source.display()),
                    "make it readable and free some space, or take it out of `worktree.symlinkDirectories`",
                )
            })?;
            self.placed += 1;
            tree::remove(&place)?;
            tree::relocate(&copy, &place, &place.with_file_name(".treeberth-partial"))?;
        }
        Ok(())
    }

    /// Puts the links back.
    pub fn withdraw(&mut self) -> Result<()> {
        for link in &self.links[..std::mem::take(&mut self.placed)] {
            let place = tree::join(self.worktree, link);
            self.project.discard(&place)?;
            fs_err::os::unix::fs::symlink(self.project.main.join(link), place)?;
        }
        Ok(())
    }

    /// The link that `path` is, or lies behind.
    pub fn link_to(&self, path: &Path) -> Option<&'a PathBuf> {
        self.links.iter().find(|link| path.starts_with(link))
    }
}
