//! Moves a berth's checkout into the trash. A kill at any point leaves what a second run can finish.

use super::entry::{ENTRY, PARTIAL, TrashEntry, root};
use super::work::{self, Findings};
use crate::berth::Berth;
use crate::berth::record::State;
use crate::git::gitdir::GitDir;
use crate::git::{heads, refs};
use crate::sys::{fault, interrupt, now, progress, store, tree};
use crate::vcs::checkout::Checkout;
use crate::vcs::submodule;
use anyhow::Result;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

/// Deletes the checkout of a create that failed, which nobody has been given.
pub fn delete(berth: &Berth) -> Result<()> {
    let git_dir = berth.git_dir();
    if berth.is_present() {
        unregister(berth);
        berth.project.discard(&berth.record.path)?;
    }
    remove_unclaimed_folder(berth);
    git_dir.map_or(Ok(()), |git_dir| berth.project.discard(&git_dir.0))
}

pub fn take(berth: &Berth) -> Result<()> {
    let Berth { project, record, .. } = berth;
    if record.state == State::Creating {
        finish_restore(berth)?;
        finish_checkout(berth)?;
    }
    let folder = root(project).join(&record.id).with_extension(PARTIAL);
    let git_dir = berth.git_dir();
    let is_present = berth.is_present();
    let earlier = store::load::<TrashEntry>(&folder.join(ENTRY))?;
    let is_in_trash = root(project).join(&record.id).exists();
    let has_something = is_present || git_dir.is_some() || (record.discard && branch_of(berth).is_some());
    let entry = match earlier {
        Some(entry) if !is_present => entry,
        // Its files may have been edited since they were checked.
        Some(entry) if folder.join("admin").exists() => {
            let entry = TrashEntry { findings: None, ..entry };
            store::save(&folder.join(ENTRY), &entry).map(|()| entry)?
        }
        // If the worktree still has its git directory, it may have changed since an interrupted removal.
        _ if has_something && !is_in_trash => describe(berth, git_dir.as_ref(), &folder)?,
        _ => {
            remove_unclaimed_folder(berth);
            return project.discard(&folder);
        }
    };
    // The git directory goes first: without the files, `git worktree prune` would delete it, index and all.
    if let Some(git_dir) = &git_dir {
        fs_err::rename(&git_dir.0, folder.join("admin"))?;
    }
    fault::point("trash:admin");
    move_files(berth, &entry, &folder).inspect_err(|_| {
        if berth.is_present()
            && let Some(git_dir) = git_dir
        {
            let _ = std::fs::rename(folder.join("admin"), git_dir.0);
        }
    })?;
    fault::point("trash:files");
    Ok(fs_err::rename(&folder, entry.folder(project))?)
}

/// After a restore was killed with the files in place, moves their git directory out of the trash
/// too, so that the work is whole in one place.
fn finish_restore(berth: &Berth) -> Result<()> {
    let Berth { project, record, .. } = berth;
    let Some(id) = &record.restored_from else { return Ok(()) };
    if !berth.is_present() {
        return Ok(());
    }
    let Some(entry) = TrashEntry::with_id(project, id)? else { return Ok(()) };
    let _lock = entry.lock(project)?;
    let git_dir = GitDir(entry.folder(project).join("admin"));
    if let Some(place) = berth.git_dir_place()
        && git_dir.0.exists()
    {
        git_dir.publish(&place.0, project.common()?)?;
    }
    entry.delete(project)
}

/// A create places the files first, then their git directory. `git status` needs both.
fn finish_checkout(berth: &Berth) -> Result<()> {
    let staged = Checkout(berth.staging().join("checkout")).git_dir();
    match berth.git_dir_place() {
        Some(place) if staged.mark().is_some() && !place.0.exists() && berth.is_present() => {
            staged.publish(&place.0, berth.project.common()?).map(drop)
        }
        // Its `commondir` file is written last, and may be half written.
        _ => berth.git_dir().map_or(Ok(()), |git_dir| git_dir.attach(berth.project.common()?)),
    }
}

/// Without git, a kill can come between making the folder and recording its stamp. It is still empty then.
fn remove_unclaimed_folder(berth: &Berth) {
    if berth.record.folder_stamp.is_none() && !berth.project.is_git() {
        let _ = std::fs::remove_dir(&berth.record.path);
    }
}

fn unregister(berth: &Berth) {
    if let Some(vcs) = berth.record.vcs() {
        vcs.unregister(&berth.project.main, &berth.variables()).unwrap_or_else(progress::say);
    }
}

fn move_files(berth: &Berth, entry: &TrashEntry, folder: &Path) -> Result<()> {
    let files = folder.join("tree");
    let in_transit = berth.in_transit("out");
    if berth.is_present() {
        unregister(berth);
        if fs_err::rename(&berth.record.path, &files).is_err() {
            // It is on another file system. Its name is freed first, so that a kill leaves no half of it there.
            fs_err::rename(&berth.record.path, &in_transit)?;
            fault::point("trash:in-transit");
        }
    }
    if in_transit.exists() && !files.exists() {
        let copy = folder.join("copy");
        let Findings { disposable, edits, .. } = entry.findings.clone().unwrap_or_default();
        let is_wanted = |path: &Path| {
            !disposable.iter().any(|folder| path.starts_with(folder))
                || edits.iter().any(|edit| edit.starts_with(path) || path.starts_with(edit))
        };
        tree::remove(&copy)?;
        tree::copy_where(&in_transit, &copy, |path, _| Ok(is_wanted(path.strip_prefix(&in_transit)?)))?;
        fs_err::rename(copy, files)?;
    }
    tree::remove(&in_transit)
}

/// The berth's own branch, and where it stands.
fn branch_of(berth: &Berth) -> Option<(String, String)> {
    let branch = berth.branch()?;
    Some((branch.to_owned(), berth.project.git().commit_of(&heads(branch)).ok()??))
}

/// Writes the entry, having saved from `git gc` whatever only this worktree refers to.
fn describe(berth: &Berth, git_dir: Option<&GitDir>, folder: &Path) -> Result<TrashEntry> {
    let Berth { project, record, .. } = berth;
    let mut entry = TrashEntry {
        id: record.id.clone(),
        name: record.name.clone(),
        removed: now(),
        path: record.path.clone(),
        main: project.main.clone(),
        trust: record.trust,
        made: record.made.clone(),
        git_dir: berth.git_dir_place().map(|place| store::file_name(&place.0).to_owned()),
        vcs: record.vcs().cloned(),
        ..TrashEntry::default()
    };
    let is_unfinished = record.state == State::Creating && record.restored_from.is_none();
    if is_unfinished {
        // A create that was killed could not list what it made. That is known up to its last save.
        let saved = fs_err::metadata(&berth.file)?.modified()?.duration_since(UNIX_EPOCH)?;
        entry.made.ignored_until = Some(saved.as_nanos() as u64);
    }
    if berth.is_present() && must_be_checked_in_place(berth) {
        entry.findings = Some(work::to_keep(berth, &entry.made));
    }
    match git_dir {
        Some(git_dir) => describe_checkout(berth, git_dir, &mut entry),
        None if project.is_git() => {
            entry.branch = branch_of(berth);
            entry.assume_on_own_branch();
            entry.pin(project, None);
        }
        None => {}
    }
    // After a signal, git's output may be incomplete, so it must not be saved.
    interrupt::check()?;
    store::save(&folder.join(ENTRY), &entry)?;
    fault::point("trash:described");
    Ok(entry)
}

/// Other systems cannot report on a moved checkout, and a copy to another disk skips disposable folders.
fn must_be_checked_in_place(berth: &Berth) -> bool {
    let device = |path: &Path| path.metadata().ok().map(|it| it.dev());
    berth.record.vcs().is_some() || device(&berth.record.path) != device(&berth.project.state)
}

fn describe_checkout(berth: &Berth, git_dir: &GitDir, entry: &mut TrashEntry) {
    let Berth { project, record, .. } = berth;
    let names = ["HEAD".to_owned(), heads(berth.branch().unwrap_or_default())];
    if let Ok([head, tip]) = refs::commits(git_dir, &names).as_deref() {
        entry.head = head.clone();
        entry.branch = berth.branch().map(str::to_owned).zip(tip.clone());
    } else {
        entry.branch = branch_of(berth);
    }
    entry.on_branch = git_dir.branch();
    if entry.head.is_none() {
        entry.assume_on_own_branch();
    }
    let is_untouched = record.index_stamp.is_some()
        && git_dir.index_stamp() == record.index_stamp
        && entry.on_branch.as_deref() == berth.branch()
        && ["logs", "refs"].iter().all(|it| !git_dir.0.join(it).exists());
    if !is_untouched || record.discard {
        entry.pin(project, Some(git_dir));
    }
    if berth.is_present() {
        submodule::hand_over(&record.path, &project.main).unwrap_or_else(progress::say);
    }
}
