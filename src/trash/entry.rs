//! Removed worktrees. Removal only renames one here. Later it is sifted: what can be made again
//! goes at once, and anything else stays for 14 days.

use super::work::Findings;
use super::{edits, work};
use crate::berth::record::{Made, Trust};
use crate::cache::recycle;
use crate::config::Vcs;
use crate::git::gitdir::GitDir;
use crate::project::Project;
use crate::sys::lock::Lock;
use crate::sys::{DAY, count, fault, interrupt, now, problem, store, tree};
use crate::vcs::{pin, status, submodule};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

pub const KEPT_DAYS: u64 = 14;
pub(super) const ENTRY: &str = "entry.json";
/// The endings of an entry's folder on its way in, and on its way out.
pub(super) const PARTIAL: &str = "partial";
const SPENT: &str = "spent";

#[derive(Serialize, Deserialize, Default, Clone)]
#[serde(default)]
pub struct TrashEntry {
    pub id: String,
    pub name: String,
    pub removed: u64,
    pub path: PathBuf,
    pub main: PathBuf,
    pub trust: Trust,
    pub made: Made,
    /// The name of its folder under git's `worktrees`, which a restore gives it again.
    #[serde(rename = "admin")]
    pub git_dir: Option<String>,
    pub vcs: Option<Vcs>,
    /// The berth's own branch, and where that stood.
    pub branch: Option<(String, String)>,
    pub head: Option<String>,
    /// The branch that was checked out.
    pub on_branch: Option<String>,
    /// Whether a ref keeps its commits and its index.
    pub pinned: bool,
    /// The work that was found before the move, if it cannot be looked for in the trash.
    pub findings: Option<Findings>,
    /// What it holds. `None` until it has been sifted.
    pub work: Option<String>,
}

pub(super) fn root(project: &Project) -> PathBuf {
    project.state.join("trash")
}

impl TrashEntry {
    fn read(folder: &Path) -> Result<Option<Self>> {
        let file = folder.join(ENTRY);
        match store::load::<Self>(&file)? {
            Some(entry) if entry.id != store::file_name(folder) || entry.removed == 0 => Err(problem(
                format!("{} is damaged: it lacks its id or its time", file.display()),
                "repair that file, or take what you need from its folder and delete that",
            )),
            entry => Ok(entry),
        }
    }

    pub fn with_id(project: &Project, id: &str) -> Result<Option<Self>> {
        Self::read(&root(project).join(id))
    }

    /// Every entry, the newest first, or why it cannot be read.
    pub fn all(project: &Project) -> Vec<Result<Self>> {
        let folders =
            store::list_folders(&root(project)).into_iter().filter(|folder| folder.extension().is_none());
        let mut entries: Vec<_> = folders
            .filter_map(|folder| {
                Some((folder.metadata().ok()?.modified().ok()?, Self::read(&folder).transpose()?))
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

    /// Its git directory, made usable inside the trash.
    pub fn open_git_dir(&self, project: &Project) -> Result<Option<GitDir>> {
        let git_dir = GitDir(self.folder(project).join("admin"));
        if !git_dir.0.is_dir() {
            return Ok(None);
        }
        git_dir.attach(project.common()?)?;
        // The git process that made `index.lock` used the folder's old path, so it can never remove the file.
        tree::remove(&git_dir.0.join("index.lock"))?;
        // Its branch may have gone, or moved on.
        self.head.iter().try_for_each(|head| git_dir.detach(head))?;
        Ok(Some(git_dir))
    }

    /// For a worktree whose HEAD cannot be read.
    pub(super) fn assume_on_own_branch(&mut self) {
        self.on_branch = self.branch.as_ref().map(|(name, _)| name.clone());
        self.head = self.branch.as_ref().map(|(_, tip)| tip.clone());
    }

    /// Makes the ref that keeps its commits and index from `git gc`. If that fails, the entry counts as work.
    pub(super) fn pin(&mut self, project: &Project, git_dir: Option<&GitDir>) {
        self.pinned = true;
        let tip = self.branch.as_ref().map(|(_, tip)| tip.as_str());
        if git_dir.is_none_or(|git_dir| pin::create(git_dir, &self.id, tip).is_err()) {
            let known: Vec<&str> = self.head.as_deref().into_iter().chain(tip).collect();
            let _ = pin::create_for_commits(&project.git(), &self.id, &known);
            self.findings = Some(Findings::unknown());
        }
    }

    /// Deletes the entry if it has expired or holds no work, and otherwise returns it.
    fn sift(self, project: &Project) -> Result<Option<Self>> {
        let _lock = self.lock(project)?;
        let Some(mut entry) = Self::with_id(project, &self.id)? else { return Ok(None) };
        let is_expired = now().saturating_sub(entry.removed) > KEPT_DAYS * DAY;
        if entry.work.is_none() && !is_expired {
            entry.look_for_work(project)?;
        }
        if entry.work.is_some() && !is_expired {
            return Ok(Some(entry));
        }
        if entry.work.is_none() {
            recycle::offer(project, &entry.made, &entry.folder(project).join("tree"));
        }
        entry.delete(project).map(|()| None)
    }

    /// If the entry holds work, records that, and deletes the folders that can be made again.
    fn look_for_work(&mut self, project: &Project) -> Result<()> {
        let folder = self.folder(project);
        let files = folder.join("tree");
        let git_dir = self.open_git_dir(project).ok().flatten();
        let findings = self.findings.take().unwrap_or_else(|| match &git_dir {
            _ if files.join(".git").is_dir() => Findings::unknown(),
            Some(git_dir) if files.is_dir() => match relink_submodules(git_dir, &files) {
                Ok(()) => work::in_git(&self.made, git_dir, &files),
                Err(_) => Findings::unknown(),
            },
            Some(git_dir) if tree::is_absent(&files) => {
                work::sort(&self.made, &files, status::without_files(git_dir))
            }
            _ => Findings::unknown(),
        });
        let commits = if self.pinned { pin::own_commits(&project.git(), &self.id).unwrap_or(1) } else { 0 };
        self.work = findings
            .work
            .clone()
            .or_else(|| (commits > 0).then(|| format!("{} on no branch", count(commits, "commit"))));
        if self.work.is_none() {
            return Ok(());
        }
        if !self.pinned && git_dir.is_some() {
            self.pin(project, git_dir.as_ref());
        }
        // After a signal, git's output may be incomplete, so nothing is deleted on the strength of it.
        interrupt::check()?;
        edits::thin(project, &files, &findings)?;
        store::save(&folder.join(ENTRY), self)
    }

    /// The caller holds its lock.
    pub fn delete(&self, project: &Project) -> Result<()> {
        if !self.pinned {
            return project.discard(&self.folder(project));
        }
        let spent = self.folder(project).with_extension(SPENT);
        fs_err::rename(self.folder(project), &spent)?;
        fault::point("trash:spent");
        unpin(project, &spent)
    }
}

/// The move has broken each submodule's `.git` file and `core.worktree`.
fn relink_submodules(git_dir: &GitDir, files: &Path) -> Result<()> {
    if !files.join(".gitmodules").exists() || !files.join(".git").symlink_metadata()?.is_file() {
        return Ok(());
    }
    git_dir.link(&git_dir.0, files, files)?;
    submodule::relink(git_dir, files)
}

/// The folder goes after the ref, so that a later pass finds a ref that a kill left behind.
fn unpin(project: &Project, spent: &Path) -> Result<()> {
    pin::delete(&project.git(), store::file_name(&spent.with_extension("")))?;
    project.discard(spent)
}

/// Finishes deleting the entries whose deletion was cut short.
pub fn finish_deleting(project: &Project) -> Result<()> {
    let folders = store::list(&root(project)).into_iter();
    folders.filter(|it| it.extension().is_some_and(|it| it == SPENT)).try_for_each(|it| unpin(project, &it))
}
