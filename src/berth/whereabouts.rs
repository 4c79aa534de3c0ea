//! Where a berth's worktree now is, and whether the folder there is still its own.

use super::Berth;
use super::record::{Resource, folder_stamp};
use crate::git::gitdir;
use crate::git::gitdir::GitDir;
use crate::sys::tree;
use std::collections::BTreeMap;
use std::path::Path;

impl Berth {
    /// Where git's folder for this worktree belongs.
    pub fn admin_place(&self) -> Option<GitDir> {
        self.record.resources.iter().find_map(|resource| match resource {
            Resource::Checkout { admin } => {
                Some(GitDir(self.project.common().ok()?.join("worktrees").join(admin)))
            }
            _ => None,
        })
    }

    /// Git's folder for this worktree, if it is there and is ours.
    pub fn admin(&self) -> Option<GitDir> {
        self.admin_place().filter(|admin| admin.mark() == Some(self.key()))
    }

    /// Whether the folder at `path` is this berth's, and not another that took its place.
    fn is_at(&self, path: &Path) -> bool {
        let is_linked = |own: GitDir| {
            let link = gitdir::link_of(path).filter(|link| link.file_name() == own.0.file_name());
            link.is_some_and(|link| !link.exists() || Some(GitDir(link)) == self.admin())
        };
        let is_same_folder =
            || self.record.folder_stamp.is_some() && folder_stamp(path) == self.record.folder_stamp;
        !path.is_symlink() && (self.admin_place().is_some_and(is_linked) || is_same_folder())
    }

    pub fn is_present(&self) -> bool {
        self.is_at(&self.record.path)
    }

    /// Finds the worktree after `git worktree move`, or after the whole repository has moved.
    pub fn follow_moves(&mut self) {
        let (old_path, old_main, main) =
            (self.record.path.clone(), self.record.main.clone(), &self.project.main);
        if old_main == *main && self.is_present() {
            return;
        }
        let by_git = self.admin().and_then(|admin| admin.checkout());
        let moved_along = [by_git.as_ref(), Some(&old_path)]
            .into_iter()
            .flatten()
            .filter_map(|path| tree::rebase(path, &old_main, main));
        let mut places = moved_along.chain(by_git.clone()).chain([old_path.clone()]);
        let Some(path) = places.find(|path| self.is_at(path)) else { return };
        let (old, new) = (old_path.to_string_lossy(), path.to_string_lossy());
        let shell = &mut self.record.shell;
        let in_folders = self.record.folders.values_mut().flat_map(BTreeMap::values_mut);
        for value in shell.set.values_mut().chain(&mut shell.path).chain(in_folders) {
            *value = value.replace(old.as_ref(), &new);
        }
        // What `git worktree repair` would do, before `git worktree prune` can take it for gone.
        if let Some(admin) = self
            .admin()
            .filter(|admin| GitDir::of(&path).is_none() || admin.checkout().as_ref() != Some(&path))
        {
            let _ = admin.link(&admin.0, &path, &path);
        }
        (self.record.path, self.record.main) = (path, main.clone());
    }
}
