//! The files that we write into a worktree while adopting it. If that fails, each is put back as it was.
//!
//! In a worktree that is ours, they simply go with the checkout.

use super::lifecycle::{Lifecycle, Released, Removal, Stage};
use crate::berth::Berth;
use crate::berth::record::State;
use crate::berth::resources::{Resource, WrittenFiles};
use crate::git::gitdir::GitDir;
use crate::sys::{hash, store, tree};
use crate::vcs::overlay;
use anyhow::Result;
use std::path::PathBuf;

fn originals(berth: &Berth) -> PathBuf {
    berth.staging().join("originals")
}

fn held(berth: &mut Berth) -> Option<&mut WrittenFiles> {
    berth.record.resources.iter_mut().find_map(|resource| match resource {
        Resource::Files(files) => Some(files),
        _ => None,
    })
}

/// Call this before writing `paths` of the worktree, and [`note_written`] after.
pub fn preserve(berth: &mut Berth, paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    if !berth.record.adopted || berth.record.state != State::Creating {
        return Ok(());
    }
    let mut files = held(berth).cloned().unwrap_or_default();
    store::make_private_dir(&originals(berth))?;
    for path in paths {
        let file = berth.record.path.join(&path);
        let is_file_or_nothing = tree::stays_inside(&berth.record.path, &path) && !tree::is_folder(&file);
        if !is_file_or_nothing || files.written.contains_key(&path) {
            continue;
        }
        if !tree::is_absent(&file) {
            let original = originals(berth).join(&path);
            store::make_private_dir(store::parent(&original)?)?;
            tree::copy(&file, &original)?;
        }
        files.written.insert(path, None);
    }
    keep_changes(berth);
    berth.hold([Resource::Files(files)])
}

/// Notes what the preserved files now hold, so that recovery after a kill can tell a later edit.
pub fn note_written(berth: &mut Berth) -> Result<()> {
    let worktree = berth.record.path.clone();
    let Some(files) = held(berth) else { return Ok(()) };
    for (path, digest) in &mut files.written {
        *digest = Some(hash::file(&worktree.join(path)).unwrap_or_default());
    }
    berth.save()
}

/// From the record's next save on, nothing is put back.
pub fn keep_changes(berth: &mut Berth) {
    berth.record.resources.retain(|resource| !matches!(resource, Resource::Files(_)));
}

impl Lifecycle for WrittenFiles {
    fn stage(&self) -> Stage {
        Stage::Files
    }

    fn release(&self, berth: &Berth, removal: Removal) -> Result<Released> {
        let worktree = &berth.record.path;
        // Without that folder, an earlier release has put everything back.
        if !originals(berth).exists() || !berth.is_present() {
            return Ok(Released::default());
        }
        let mut is_all_back = true;
        for (path, written) in self.written.iter().filter(|(path, _)| tree::stays_inside(worktree, path)) {
            let file = worktree.join(path);
            let original = originals(berth).join(path);
            let digest = hash::file(&file).unwrap_or_default();
            let was_edited_since =
                removal != Removal::Rollback && written.as_ref().is_some_and(|it| *it != digest);
            is_all_back &= !was_edited_since;
            if was_edited_since || digest == hash::file(&original).unwrap_or_default() {
                continue;
            }
            if tree::is_absent(&original) {
                tree::remove(&file)?;
            } else {
                let copy = file.with_file_name(format!(".treeberth-{}", berth.record.id));
                tree::remove(&copy)?;
                tree::copy(&original, &copy)?;
                fs_err::rename(copy, file)?;
            }
        }
        // A file that stays as it is may hold the berth's values, which the filter keeps out of commits.
        if is_all_back && let Some(git_dir) = GitDir::of(worktree) {
            overlay::uninstall(&git_dir)?;
        }
        Ok(Released::default())
    }
}
