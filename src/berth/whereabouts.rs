//! Where a berth's worktree now is, and whether the folder there is still its own.

use super::handle::Berth;
use super::resources::Resource;
use crate::git::gitdir;
use crate::git::gitdir::GitDir;
use crate::sys::process::Identity;
use crate::sys::{anchor, namespace, process, store, tree};
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
pub enum Whereabouts {
    Present,
    /// Known to have been deleted.
    Deleted,
    /// Not at its path, but its disk may be away, or it may have been moved without git.
    OutOfSight,
}

impl Berth {
    /// Where its git directory belongs.
    pub fn git_dir_place(&self) -> Option<GitDir> {
        self.record.resources.iter().find_map(|resource| match resource {
            Resource::Checkout(checkout) => {
                Some(GitDir(self.project.common().ok()?.join("worktrees").join(&checkout.git_dir)))
            }
            _ => None,
        })
    }

    /// Its git directory, if that is there and is ours.
    pub fn git_dir(&self) -> Option<GitDir> {
        self.git_dir_place().filter(|git_dir| git_dir.mark() == Some(self.key()))
    }

    /// Whether the folder at `path` is this berth's, and not another that took its place.
    fn is_at(&self, path: &Path) -> bool {
        let is_linked = |own: GitDir| {
            let link = gitdir::link_of(path).filter(|link| link.file_name() == own.0.file_name());
            link.is_some_and(|link| !link.exists() || Some(GitDir(link)) == self.git_dir())
        };
        let is_same_folder =
            || self.record.folder_stamp.is_some() && store::folder_stamp(path) == self.record.folder_stamp;
        !path.is_symlink() && (self.git_dir_place().is_some_and(is_linked) || is_same_folder())
    }

    pub fn is_present(&self) -> bool {
        self.is_at(&self.record.path)
    }

    /// A second hard link to the worktree's `.git` file.
    pub fn anchor(&self) -> PathBuf {
        self.project.state.join("anchors").join(&self.record.id)
    }

    /// Notes what tells the folder at the record's path from any other, and its deletion from a move.
    pub fn note_place(&mut self) {
        let path = &self.record.path;
        anchor::set(&path.join(".git"), &self.anchor());
        self.record.folder_stamp = store::folder_stamp(path);
        self.record.parent_stamp = path.parent().and_then(store::folder_stamp);
    }

    pub fn whereabouts(&self) -> Whereabouts {
        if self.is_present() {
            return Whereabouts::Present;
        }
        let path = &self.record.path;
        let is_inside_main = path.starts_with(&self.project.main);
        let sees_its_place = match &self.record.parent_stamp {
            Some(stamp) => path.parent().and_then(store::folder_stamp).as_ref() == Some(stamp),
            None => is_inside_main,
        };
        let is_deleted = match anchor::is_deleted(&self.anchor()) {
            // A move to another disk deletes the file too, so something else has to agree.
            Some(true) => sees_its_place || is_inside_main || self.git_dir().is_none(),
            Some(false) => false,
            None => sees_its_place,
        };
        let is_unreadable = !tree::is_absent(path) && !tree::exists(path);
        if is_deleted && !is_unreadable && !self.is_seen_at_second_path() {
            Whereabouts::Deleted
        } else {
            Whereabouts::OutOfSight
        }
    }

    /// Whether it was made where the repository has another path, as on the host of a dev container.
    pub fn is_seen_at_second_path(&self) -> bool {
        let old_main = self.moved_from.as_ref().filter(|old_main| **old_main != self.project.main);
        // After a move to another disk, `git worktree repair` settles the question.
        let is_linked_here = || self.git_dir().is_some() && GitDir::of(&self.record.path) == self.git_dir();
        old_main.is_some_and(|old_main| !self.project.has_moved_from(old_main) && !is_linked_here())
    }

    /// Whether we see the processes of the PID namespace that it is used in.
    pub fn are_its_processes_visible(&self) -> bool {
        let is_ours = || match self.record.init {
            Some(init) => init.is_alive(),
            None => process::init().is_some_and(|init| init.started <= self.record.created),
        };
        namespace::sees_every_process() || is_ours()
    }

    /// Whether we are in a container, and the one that it was used in is known to have ended.
    pub fn has_outlived_its_container(&self) -> bool {
        let has_ended = |init: Identity| namespace::is_nested(init.namespace) && !init.may_be_alive();
        !namespace::sees_every_process() && self.record.init.is_some_and(has_ended)
    }

    /// Finds the worktree after `git worktree move`, or after the repository's path has changed.
    /// Only the record in memory changes.
    pub(super) fn locate(&mut self) {
        let main = self.project.main.clone();
        if self.record.main == main && self.is_present() {
            return;
        }
        let old_path = self.record.path.clone();
        let old_main = std::mem::replace(&mut self.record.main, main.clone());
        let by_git = self.git_dir().and_then(|git_dir| git_dir.checkout());
        let moved_along = |path: &PathBuf| tree::rebase(path, &old_main, &main);
        let places =
            [by_git.as_ref().and_then(moved_along), moved_along(&old_path), by_git, Some(old_path.clone())];
        let found = places.into_iter().flatten().find(|path| self.is_at(path));
        let path = found.or_else(|| moved_along(&old_path)).unwrap_or_else(|| old_path.clone());
        if path == old_path && main == old_main {
            return;
        }
        let shell = &mut self.record.shell;
        let in_folders = self.record.folders.values_mut().flat_map(BTreeMap::values_mut);
        for value in shell.set.values_mut().chain(&mut shell.path).chain(in_folders) {
            *value = value.replace(old_path.to_string_lossy().as_ref(), &path.to_string_lossy());
        }
        self.record.path = path;
        self.moved_from = Some(old_main);
    }

    pub fn has_moved(&self) -> bool {
        self.moved_from.is_some() && self.is_present()
    }

    /// Stores its new place, and does what `git worktree repair` would, before `git worktree prune`
    /// takes it for deleted. The caller holds the name's lock.
    pub fn repair_after_move(&mut self) -> Result<()> {
        if !self.has_moved() {
            return Ok(());
        }
        if let Some(git_dir) = self.git_dir() {
            git_dir.link(&git_dir.0, &self.record.path, &self.record.path)?;
            crate::vcs::overlay::relink(&git_dir, &self.record.path)?;
        }
        self.note_place();
        self.moved_from = None;
        self.save()
    }
}
