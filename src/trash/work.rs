//! Finds the work in a worktree: what the trash has to keep, and what stops `gc` from removing it.
//!
//! The trash keeps every file that is not shown to be made again by treeberth, a step or a tool.
//! Of those files, only the ones that git does not ignore stop `gc`.

use crate::berth::Berth;
use crate::berth::record::Made;
use crate::database::sqlite;
use crate::git::gitdir::GitDir;
use crate::sys::tree::changed_at;
use crate::sys::{access, backup, count, hash, ignores, store, tree};
use crate::vcs::status::{self, Change};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::fs::Metadata;
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize, Default, Clone)]
pub struct Findings {
    /// What the trash has to keep, in a few words. `None` if nothing.
    pub work: Option<String>,
    /// Folders that a step or a tool makes again.
    pub disposable: Vec<PathBuf>,
    /// What was changed or added inside those, and has to be kept apart.
    #[serde(default)]
    pub edits: Vec<PathBuf>,
}

impl Findings {
    pub fn unknown() -> Self {
        Self { work: Some("files that could not be checked".to_owned()), ..Self::default() }
    }
}

/// Sorts the files of one worktree into work and what can be made again.
struct Sorter<'a> {
    made: &'a Made,
    root: &'a Path,
    findings: Findings,
}

/// Whether a folder was moved here after `made_at`. The files in it still have their old times then.
fn was_moved_in(folder: &Metadata, made_at: u64) -> bool {
    changed_at(folder) > made_at && access::modified_at(folder) <= made_at.into()
}

fn is_tool_cache(folder: &Path) -> bool {
    // Next.js writes no tag, but empties its folder at each start, and fills it with hundreds of megabytes.
    let is_nexts =
        || folder.ends_with(".next") && ["trace", "dev/trace"].iter().any(|it| folder.join(it).is_file());
    backup::is_tagged(folder) || is_nexts()
}

/// A file that holds nothing of its own, whenever it was written.
fn is_derived(path: &Path, metadata: &Metadata) -> bool {
    let is_bytecode = path.extension().is_some_and(|it| it == "pyc")
        && path.parent().is_some_and(|it| it.ends_with("__pycache__"));
    let is_idle_journal = sqlite::owner_of_journal(path).is_some_and(sqlite::is_database)
        && (metadata.len() == 0 || path.to_string_lossy().ends_with("-shm"));
    let has_no_contents = !metadata.is_file() && !metadata.is_symlink();
    path.ends_with(".DS_Store") || is_bytecode || is_idle_journal || has_no_contents
}

/// The entries of a folder. `None` if it has to be kept whole: it is a repository, or cannot be read.
fn children(folder: &Path) -> Option<Vec<std::ffi::OsString>> {
    let names = std::fs::read_dir(folder).ok()?.map(|entry| entry.map(|it| it.file_name()));
    names
        .collect::<Result<Vec<_>, _>>()
        .ok()
        .filter(|names| !names.iter().any(|it| ignores::is_vcs_folder(it)))
}

impl Sorter<'_> {
    /// Whether the trash has to keep anything at or below `path`, which git reports as `change`.
    fn keeps(&mut self, path: &Path, change: Change) -> bool {
        let full = self.root.join(path);
        let Ok(metadata) = full.symlink_metadata() else {
            // A deleted file is work. Any other is gone since git listed it, or cannot be read.
            return matches!(change, Change::Staged | Change::Edited) || !tree::is_absent(&full);
        };
        match change {
            Change::Staged => true,
            // That is how git reports a submodule.
            Change::Edited if metadata.is_dir() => true,
            _ if metadata.is_dir() => self.keeps_in_folder(path, change, &metadata),
            Change::Ignored if self.is_in_tool_cache(path) => false,
            _ => !self.is_ours(path, change, &metadata),
        }
    }

    /// Git lists a folder that ignores itself, as `.pytest_cache` does, entry by entry.
    fn is_in_tool_cache(&self, path: &Path) -> bool {
        path.parent().is_some_and(|parent| parent != Path::new("") && is_tool_cache(&self.root.join(parent)))
    }

    fn keeps_in_folder(&mut self, path: &Path, change: Change, metadata: &Metadata) -> bool {
        let full = self.root.join(path);
        let Some(names) = children(&full) else { return true };
        let made_at = self.made.folders.get(path).copied();
        if made_at.is_some_and(|time| was_moved_in(metadata, time)) {
            return true;
        }
        let is_cache = || is_tool_cache(&full) || (change == Change::Ignored && self.is_in_tool_cache(path));
        let Some(made_at) = made_at.or_else(|| is_cache().then_some(u64::MAX)) else {
            return names.iter().filter(|name| self.keeps(&path.join(name), change)).count() > 0;
        };
        let edits_before = self.findings.edits.len();
        names.iter().for_each(|name| self.collect_edits(&path.join(name), made_at));
        self.findings.disposable.push(path.to_owned());
        self.findings.edits.len() > edits_before
    }

    /// Notes what has changed since `made_at`, at or below `path`.
    fn collect_edits(&mut self, path: &Path, made_at: u64) {
        let full = self.root.join(path);
        let is_edit = match full.symlink_metadata() {
            Err(_) => !tree::is_absent(&full),
            Ok(metadata) if !metadata.is_dir() => {
                changed_at(&metadata) > made_at && !is_derived(&full, &metadata)
            }
            Ok(metadata) if was_moved_in(&metadata, made_at) => true,
            Ok(metadata) => {
                let is_new_cache = changed_at(&metadata) > made_at && is_tool_cache(&full);
                let made_at = if is_new_cache { u64::MAX } else { made_at };
                let names = children(&full);
                names.iter().flatten().for_each(|name| self.collect_edits(&path.join(name), made_at));
                names.is_none()
            }
        };
        if is_edit {
            self.findings.edits.push(path.to_owned());
        }
    }

    /// Whether a file is as treeberth or a step left it.
    fn is_ours(&self, path: &Path, change: Change, metadata: &Metadata) -> bool {
        let made = self.made;
        let full = self.root.join(path);
        let is_hidden = change == Change::Ignored || store::is_temporary(path) || made.sqlite.contains(path);
        let by_folder = path.ancestors().find_map(|folder| made.folders.get(folder));
        let made_at = by_folder.or(if is_hidden { made.ignored_until.as_ref() } else { None });
        let is_our_link = metadata.is_symlink() && made.links.iter().any(|link| link == path);
        if let Some(digest) = made.files.get(path) {
            return hash::file(&full).is_ok_and(|it| it == *digest);
        }
        is_our_link
            || (change != Change::Edited && is_derived(&full, metadata))
            || made_at.is_some_and(|time| changed_at(metadata) <= *time)
    }
}

/// Sorts `changes`, the paths in which the worktree at `root` differs from its commit.
pub fn sort(made: &Made, root: &Path, changes: Result<Vec<(Change, PathBuf)>>) -> Findings {
    let Ok(changes) = changes else { return Findings::unknown() };
    let mut sorter = Sorter { made, root, findings: Findings::default() };
    let kept: Vec<&PathBuf> =
        changes.iter().filter(|(change, path)| sorter.keeps(path, *change)).map(|(_, path)| path).collect();
    let work = match kept.as_slice() {
        [] => None,
        [only] => Some(only.display().to_string()),
        [first, others @ ..] => Some(format!("{} and {}", first.display(), count(others.len(), "other"))),
    };
    Findings { work, ..sorter.findings }
}

fn operation_in_progress(git_dir: &GitDir) -> Option<String> {
    git_dir.unfinished().map(|operation| format!("{operation} in progress"))
}

/// What the trash has to keep of the git worktree at `root`.
pub fn in_git(made: &Made, git_dir: &GitDir, root: &Path) -> Findings {
    let findings = sort(made, root, status::all_changes(git_dir, root));
    Findings { work: operation_in_progress(git_dir).or(findings.work), ..findings }
}

/// What the trash would have to keep of a worktree that is present.
pub fn to_keep(berth: &Berth, made: &Made) -> Findings {
    match berth.git_dir() {
        Some(git_dir) => in_git(made, &git_dir, &berth.record.path),
        None => sort(made, &berth.record.path, changes_without_git(berth)),
    }
}

/// The changed and untracked files that stop `gc`, in a few words. `None` if there are none.
pub fn uncommitted(berth: &Berth) -> Option<String> {
    let record = &berth.record;
    let git_dir = berth.git_dir();
    let changes = match &git_dir {
        Some(git_dir) => status::all_changes(git_dir, &record.path),
        None => changes_without_git(berth),
    };
    let is_data = |path: &Path| record.made.sqlite.contains(sqlite::owner_of_journal(path).unwrap_or(path));
    let stops_gc = |(change, path): &(Change, PathBuf)| match change {
        Change::Staged | Change::Edited => true,
        Change::Untracked => !is_data(path),
        Change::Ignored => false,
    };
    let visible = changes.map(|changes| changes.into_iter().filter(stops_gc).collect());
    git_dir
        .as_ref()
        .and_then(operation_in_progress)
        .or_else(|| sort(&record.made, &record.path, visible).work)
}

fn changes_without_git(berth: &Berth) -> Result<Vec<(Change, PathBuf)>> {
    let record = &berth.record;
    let Some(vcs) = record.vcs() else { anyhow::bail!("git has forgotten this worktree") };
    // These systems list an ignored folder file by file, and do not say that it is ignored.
    let classify = |path: PathBuf| {
        let is_generated = |folder: &&Path| {
            record.made.folders.contains_key(*folder)
                || folder.file_name().is_some_and(ignores::is_dependency_folder)
        };
        match path.ancestors().filter(is_generated).last() {
            Some(folder) if folder.file_name().is_some_and(ignores::is_dependency_folder) => {
                (Change::Ignored, folder.to_owned())
            }
            Some(folder) => (Change::Untracked, folder.to_owned()),
            None if tree::is_absent(&record.path.join(&path)) => (Change::Edited, path),
            None => (Change::Untracked, path),
        }
    };
    let mut changes: Vec<_> =
        vcs.changes(&record.path, &berth.variables())?.into_iter().map(classify).collect();
    changes.dedup();
    Ok(changes)
}
