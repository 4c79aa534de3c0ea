//! Moves a berth's checkout into the trash. A kill at any point leaves what a second run can finish.

use super::entry::{ENTRY, PARTIAL, TrashEntry, root};
use crate::berth::record::State;
use crate::berth::{Berth, record};
use crate::git::gitdir::GitDir;
use crate::git::heads;
use crate::ops::restore;
use crate::sys::{fault, interrupt, now, progress, store, tree};
use crate::vcs::checkout::Checkout;
use crate::vcs::submodule;
use anyhow::Result;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

/// How long after it last wrote its record a create is taken to have gone on writing files.
const UNRECORDED_WRITING: Duration = Duration::from_secs(5);

/// Takes the berth's checkout away: to the trash, or with `keep` false, straight to the garbage.
pub fn take(berth: &Berth, keep: bool) -> Result<()> {
    let (project, record) = (&berth.project, &berth.record);
    restore::finish_cut_short(berth)?;
    if keep && record.state == State::Creating {
        list_if_cut_short(berth)?;
    }
    let folder = root(project).join(&record.id).with_extension(PARTIAL);
    let (admin, is_present) = (berth.admin(), berth.is_present());
    if !keep {
        if is_present {
            unregister(berth);
            project.discard(&record.path)?;
        }
        remove_unclaimed_folder(berth);
        return admin.map_or(Ok(()), |admin| project.discard(&admin.0));
    }
    let earlier = store::load::<TrashEntry>(&folder.join(ENTRY))?;
    let is_in_trash = root(project).join(&record.id).exists();
    let has_something = is_present || admin.is_some() || record.discard && branch_of(berth).is_some();
    let entry = match earlier {
        Some(entry) if !is_present => entry,
        // Its files may have been edited since they were checked.
        Some(entry) if folder.join("admin").exists() => {
            let entry = TrashEntry { findings: None, ..entry };
            store::save(&folder.join(ENTRY), &entry).map(|()| entry)?
        }
        // While git can be used in it, work may have gone on there since an earlier try.
        _ if has_something && !is_in_trash => describe(berth, admin.as_ref(), &folder)?,
        _ => {
            remove_unclaimed_folder(berth);
            return project.discard(&folder);
        }
    };
    // Git's folder goes first: without the files, `git worktree prune` would delete it, index and all.
    if let Some(admin) = &admin {
        fs_err::rename(&admin.0, folder.join("admin"))?;
    }
    fault::point("trash:admin");
    move_files(berth, &entry, &folder).inspect_err(|_| {
        if let Some(admin) = admin.filter(|_| berth.is_present()) {
            let _ = std::fs::rename(folder.join("admin"), admin.0);
        }
    })?;
    fault::point("trash:files");
    Ok(fs_err::rename(&folder, entry.folder(project))?)
}

/// A create places the files first, then git's folder for them. Only together can they be checked.
fn list_if_cut_short(berth: &Berth) -> Result<()> {
    let staged = Checkout(berth.staging().join("checkout")).admin();
    match berth.admin_place() {
        Some(place) if staged.mark().is_some() && !place.0.exists() && berth.is_present() => {
            staged.publish(&place.0, berth.project.common()?).map(drop)
        }
        // Its way to the shared folder is written last, and may be half written.
        _ => berth.admin().map_or(Ok(()), |admin| admin.attach(berth.project.common()?)),
    }
}

/// Another system's folder is made before it can be noted as ours. Only an empty one goes.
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
    let (files, in_transit) = (folder.join("tree"), berth.in_transit("out"));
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
        let disposable = entry.findings.iter().flat_map(|findings| &findings.disposable);
        let left_out: Vec<_> = disposable.map(|path| in_transit.join(path)).collect();
        tree::remove(&copy)?;
        tree::copy_where(&in_transit, &copy, |path, _| Ok(!left_out.iter().any(|it| it == path)))?;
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
fn describe(berth: &Berth, admin: Option<&GitDir>, folder: &Path) -> Result<TrashEntry> {
    let (project, record) = (&berth.project, &berth.record);
    let mut entry = TrashEntry {
        id: record.id.clone(),
        name: record.name.clone(),
        removed: now(),
        path: record.path.clone(),
        main: project.main.clone(),
        trust: record.trust,
        made: record.made.clone(),
        admin: berth.admin_place().map(|place| store::file_name(&place.0).to_owned()),
        vcs: record.vcs().cloned(),
        ..TrashEntry::default()
    };
    let is_unfinished = record.state == State::Creating && record.restored_from.is_none();
    if is_unfinished {
        let saved = fs_err::metadata(&berth.file)?.modified()?.duration_since(UNIX_EPOCH)?;
        entry.made.ignored_until = Some((saved + UNRECORDED_WRITING).as_nanos() as u64);
    }
    if berth.is_present() && must_be_checked_in_place(berth) {
        entry.findings = Some(berth.findings_against(&entry.made));
    }
    match admin {
        Some(admin) => describe_checkout(berth, admin, &mut entry),
        None if project.is_git() => {
            entry.branch = branch_of(berth);
            (entry.on_branch, entry.head) = entry.branch.clone().unzip();
            entry.pin(project, None);
        }
        None => {}
    }
    // A git that was interrupted has told us nothing.
    interrupt::check()?;
    store::save(&folder.join(ENTRY), &entry)?;
    fault::point("trash:described");
    Ok(entry)
}

/// Other systems know a checkout by its place, and a copy should leave out what it can.
fn must_be_checked_in_place(berth: &Berth) -> bool {
    let (path, device) = (&berth.record.path, |path: &Path| path.metadata().ok().map(|it| it.dev()));
    berth.record.vcs().is_some() || device(path) != device(&berth.project.state)
}

fn describe_checkout(berth: &Berth, admin: &GitDir, entry: &mut TrashEntry) {
    let (project, record) = (&berth.project, &berth.record);
    let names = ["HEAD".to_owned(), heads(berth.branch().unwrap_or_default())];
    (entry.head, entry.branch) = match admin.git().resolve(&names).as_deref() {
        Ok([head, tip]) => (head.clone(), berth.branch().map(str::to_owned).zip(tip.clone())),
        _ => (None, branch_of(berth)),
    };
    entry.on_branch = admin.branch();
    if entry.head.is_none() {
        (entry.on_branch, entry.head) = entry.branch.clone().unzip();
    }
    let is_untouched = record.index_stamp.is_some()
        && record::index_stamp(admin) == record.index_stamp
        && entry.on_branch.as_deref() == berth.branch()
        && ["logs", "refs"].iter().all(|it| !admin.0.join(it).exists());
    if !is_untouched || record.discard {
        entry.pin(project, Some(admin));
    }
    if berth.is_present() {
        submodule::hand_over(&record.path, &project.main).unwrap_or_else(progress::say);
    }
}
