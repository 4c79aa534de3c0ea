//! Removed worktrees. Removal only renames one here. Later it is sifted: one that holds work stays
//! for 14 days, less what can be made again, and any other goes at once.

use super::Berth;
use super::record::{self, Made, Resource, Trust};
use crate::config::Vcs;
use crate::project::Project;
use crate::sys::lock::Lock;
use crate::sys::{DAY, count, fault, now, store, tree};
use crate::vcs::admin::Admin;
use crate::vcs::git::heads;
use crate::vcs::{pin, submodule};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

pub const KEPT_DAYS: u64 = 14;
const ENTRY: &str = "entry.json";
const PARTIAL: &str = "partial";

#[derive(Serialize, Deserialize, Default, Clone)]
#[serde(default)]
pub struct Entry {
    pub id: String,
    pub name: String,
    pub removed: u64,
    pub path: PathBuf,
    pub main: PathBuf,
    pub trust: Trust,
    pub made: Made,
    /// The name of its folder under git's `worktrees`, which its submodules' links contain.
    pub admin: Option<String>,
    pub vcs: Option<Vcs>,
    /// The berth's own branch, and where that stood.
    pub branch: Option<(String, String)>,
    pub head: Option<String>,
    /// The branch that was checked out.
    pub on_branch: Option<String>,
    /// Whether a ref keeps its commits and its index.
    pub pinned: bool,
    /// What it holds. `None` until it has been sifted.
    pub work: Option<String>,
}

fn root(project: &Project) -> PathBuf {
    project.state.join("trash")
}

/// Takes the berth's checkout away: to the trash, or with `keep` false, straight to the garbage.
pub(super) fn take(berth: &Berth, keep: bool) -> Result<()> {
    let (project, record) = (&berth.project, &berth.record);
    let folder = root(project).join(&record.id).with_extension(PARTIAL);
    let (admin, in_transit) = (berth.admin(), berth.in_transit("out"));
    if !berth.is_present() && admin.is_none() && !folder.exists() {
        // Another system's folder is made before it can be noted as ours. Only an empty one goes.
        if record.folder_stamp.is_none() && !project.is_git() {
            let _ = std::fs::remove_dir(&record.path);
        }
        return Ok(());
    }
    let entry = match store::load::<Entry>(&folder.join(ENTRY))? {
        Some(entry) => entry,
        None if keep => describe(berth, admin.as_ref(), &folder)?,
        None => Entry::default(),
    };
    if let Some(Resource::Copy { vcs }) =
        record.resources.iter().find(|held| matches!(held, Resource::Copy { .. }))
        && berth.is_present()
    {
        vcs.unregister(&project.main, &berth.variables()).unwrap_or_else(crate::sys::progress::say);
    }
    if !keep {
        berth.is_present().then(|| project.discard(&record.path)).transpose()?;
        return admin.map_or(Ok(()), |admin| project.discard(&admin.0));
    }
    if berth.is_present() && fs_err::rename(&record.path, folder.join("tree")).is_err() {
        // It is on another file system. Its name is freed first, so that a kill leaves no half of it there.
        fs_err::rename(&record.path, &in_transit)?;
    }
    if in_transit.exists() && !folder.join("tree").exists() {
        tree::remove(&folder.join("copy"))?;
        tree::copy_where(&in_transit, &folder.join("copy"), |path, _| {
            Ok(!path.file_name().is_some_and(|it| it == "node_modules" || it == ".venv"))
        })?;
        fs_err::rename(folder.join("copy"), folder.join("tree"))?;
    }
    tree::remove(&in_transit)?;
    fault::point("trash:files");
    if let Some(admin) = admin {
        fs_err::rename(admin.0, folder.join("admin"))?;
    }
    fault::point("trash:admin");
    Ok(fs_err::rename(&folder, entry.folder(project))?)
}

/// Writes the entry, having saved from `git gc` whatever only this worktree refers to.
fn describe(berth: &Berth, admin: Option<&Admin>, folder: &Path) -> Result<Entry> {
    let (project, record) = (&berth.project, &berth.record);
    let mut entry = Entry {
        id: record.id.clone(),
        name: record.name.clone(),
        removed: now(),
        path: record.path.clone(),
        main: project.main.clone(),
        trust: record.trust,
        made: record.made.clone(),
        admin: berth.admin_place().map(|place| store::file_name(&place.0).to_owned()),
        ..Entry::default()
    };
    if let Some(Resource::Copy { vcs }) =
        record.resources.iter().find(|held| matches!(held, Resource::Copy { .. }))
    {
        // Its system may not be able to tell once the folder has moved.
        (entry.vcs, entry.work) = (Some(vcs.clone()), berth.findings().work);
    }
    if let Some(admin) = admin {
        let names = ["HEAD".to_owned(), heads(berth.branch().unwrap_or_default())];
        let mut found = admin.git().resolve(&names).unwrap_or_default().into_iter();
        (entry.head, entry.on_branch) = (found.next().flatten(), admin.branch());
        entry.branch = berth.branch().map(str::to_owned).zip(found.next().flatten());
        let is_untouched = record.index_stamp.is_some()
            && record::index_stamp(admin) == record.index_stamp
            && entry.on_branch.as_deref() == berth.branch()
            && ["logs", "refs"].iter().all(|it| !admin.0.join(it).exists());
        if !is_untouched || record.discard {
            entry.pin(project, admin)?;
        }
        if berth.is_present() {
            submodule::hand_over(&record.path, &project.main).unwrap_or_else(crate::sys::progress::say);
        }
    }
    store::save(&folder.join(ENTRY), &entry)?;
    fault::point("trash:described");
    Ok(entry)
}

impl Entry {
    /// Every entry, the newest first, or why it cannot be read.
    pub fn all(project: &Project) -> Vec<Result<Self>> {
        let folders = store::list(&root(project)).into_iter().filter(|folder| folder.extension().is_none());
        let mut entries: Vec<_> = folders
            .filter_map(|folder| {
                Some((
                    folder.metadata().ok()?.modified().ok()?,
                    store::load::<Self>(&folder.join(ENTRY)).transpose()?,
                ))
            })
            .collect();
        entries.sort_by_key(|(written, entry)| {
            std::cmp::Reverse((entry.as_ref().map_or(0, |it| it.removed), *written))
        });
        entries.into_iter().map(|(_, entry)| entry).collect()
    }

    /// The entries that hold work, having sifted any that were not yet.
    pub fn with_work(project: &Project) -> Vec<Result<Self>> {
        Self::all(project)
            .into_iter()
            .filter_map(|entry| entry.and_then(|entry| entry.sift(project)).transpose())
            .collect()
    }

    pub fn folder(&self, project: &Project) -> PathBuf {
        root(project).join(&self.id)
    }

    pub fn lock(&self, project: &Project) -> Result<Lock> {
        project.lock(&format!("trash-{}", self.id), "the check of a removed worktree")
    }

    /// Git's folder for it, fit for use where it now is.
    pub fn open_admin(&self, project: &Project) -> Result<Option<Admin>> {
        let admin = Admin(self.folder(project).join("admin"));
        if !admin.0.is_dir() {
            return Ok(None);
        }
        admin.attach(project.common()?)?;
        // Its branch may have gone, or moved on.
        self.head.iter().try_for_each(|head| admin.detach(head))?;
        Ok(Some(admin))
    }

    fn pin(&mut self, project: &Project, admin: &Admin) -> Result<()> {
        self.pinned = true;
        let tip = self.branch.as_ref().map(|(_, tip)| tip.as_str());
        // With its own folder damaged, git can still keep the branch.
        pin::create(admin, &self.id, tip)
            .or_else(|_| tip.map_or(Ok(()), |tip| pin::set(&project.git(), &self.id, tip)))
    }

    /// Gives it back if it is to stay.
    fn sift(self, project: &Project) -> Result<Option<Self>> {
        let _lock = self.lock(project)?;
        let folder = self.folder(project);
        let Some(mut entry) = store::load::<Self>(&folder.join(ENTRY))? else { return Ok(None) };
        let (files, is_expired) = (folder.join("tree"), now() > entry.removed + KEPT_DAYS * DAY);
        if entry.work.is_none() && entry.vcs.is_none() && !is_expired {
            let admin = entry.open_admin(project).ok().flatten();
            let findings = match &admin {
                Some(admin) if files.is_dir() => entry.made.in_git(admin, &files),
                Some(admin) => entry.made.sort(&files, crate::vcs::status::staged(admin)),
                None => entry.made.sort(&files, Err(anyhow::anyhow!("git has forgotten this worktree"))),
            };
            crate::sys::interrupt::check()?;
            let commits =
                if entry.pinned { pin::own_commits(&project.git(), &entry.id).unwrap_or(1) } else { 0 };
            entry.work = findings
                .work
                .or_else(|| (commits > 0).then(|| format!("{} on no branch", count(commits, "commit"))));
            if entry.work.is_some() {
                if let Some(admin) = admin.filter(|_| !entry.pinned) {
                    entry.pin(project, &admin)?;
                }
                findings.disposable.iter().try_for_each(|path| project.discard(&files.join(path)))?;
                store::save(&folder.join(ENTRY), &entry)?;
            }
        }
        if entry.work.is_some() && !is_expired {
            return Ok(Some(entry));
        }
        entry.delete(project).map(|()| None)
    }

    /// The caller holds its lock.
    pub fn delete(&self, project: &Project) -> Result<()> {
        if self.pinned {
            pin::delete(&project.git(), &self.id)?;
        }
        project.discard(&self.folder(project))
    }
}
