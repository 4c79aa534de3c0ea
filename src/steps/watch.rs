//! Sees which files a command reads and which folders it lists, by their access times.

use crate::sys::tree::Visit;
use crate::sys::{access, ignores, tree};
use anyhow::Result;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

pub struct Watch {
    root: PathBuf,
    before: Vec<(PathBuf, Stamp)>,
    /// Git's index, which stands for every file.
    index: Option<(PathBuf, Stamp)>,
    sight: Sight,
}

#[derive(Clone, Copy)]
struct Stamp {
    accessed: i128,
    changed: u64,
    is_folder: bool,
    is_empty: bool,
}

/// What this file system shows, besides plain reads.
#[derive(Clone, Copy)]
struct Sight {
    listings: bool,
    clones: bool,
}

/// Paths are relative to the worktree. The times are those of the first access, in nanoseconds.
#[derive(Default, Clone)]
pub struct Reads {
    pub files: BTreeMap<PathBuf, i128>,
    pub listed: BTreeMap<PathBuf, i128>,
    /// Files that were written, linked to or deleted. They are among those read.
    pub changed: Vec<PathBuf>,
    /// Files that could have been copied with no trace.
    pub unseen: Vec<PathBuf>,
    pub has_unseen_clones: bool,
    /// It read through git, or from a cache of compiled code, and so may depend on any file.
    pub is_indirect: bool,
}

impl Reads {
    pub fn only(&self, is_wanted: impl Fn(&Path) -> bool) -> Self {
        let mut reads = self.clone();
        reads.files.retain(|path, _| is_wanted(path));
        reads.listed.retain(|path, _| is_wanted(path));
        reads
    }
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self {
            accessed: access::accessed_at(metadata),
            changed: tree::changed_at(metadata),
            is_folder: metadata.is_dir(),
            is_empty: metadata.len() == 0,
        }
    }

    fn armed(path: &Path) -> Result<Self> {
        let metadata = fs_err::symlink_metadata(path)?;
        if access::is_armed(&metadata) {
            return Ok(Self::of(&metadata));
        }
        access::arm(path)?;
        Ok(Self::of(&fs_err::symlink_metadata(path)?))
    }
}

/// Tries each kind of read on a canary. `None` if a plain one does not show.
fn test_sight(root: &Path) -> Result<Option<Sight>> {
    let folder = tempfile::tempdir_in(root)?;
    let [read, cloned, clone] = ["read", "cloned", "clone"].map(|name| folder.path().join(name));
    fs_err::write(&read, "canary")?;
    fs_err::write(&cloned, "canary")?;
    let before = [Stamp::armed(&read)?, Stamp::armed(&cloned)?, Stamp::armed(folder.path())?];
    // This also lets the clock move on from the newest file in the worktree.
    std::thread::sleep(access::TICK);
    let shows = |path: &Path, before: Stamp| {
        path.metadata().is_ok_and(|it| access::accessed_at(&it) != before.accessed)
    };
    fs_err::read(&read)?;
    fs_err::read_dir(folder.path())?.next();
    let listings = shows(folder.path(), before[2]);
    let clones = reflink_copy::reflink(&cloned, clone).is_err() || shows(&cloned, before[1]);
    Ok(shows(&read, before[0]).then_some(Sight { listings, clones }))
}

/// `a/__pycache__/b.cpython-312.pyc` stands for `a/b.py`, which Python then does not open.
fn source_of_bytecode(path: &Path) -> Option<PathBuf> {
    let folder = path.parent().filter(|folder| folder.ends_with("__pycache__"))?;
    Some(folder.with_file_name(format!("{}.py", path.file_name()?.to_str()?.split('.').next()?)))
}

impl Watch {
    /// `None` if the file system keeps no access times.
    pub fn start(root: &Path, index: Option<PathBuf>) -> Result<Option<Self>> {
        let Some(sight) = test_sight(root)? else { return Ok(None) };
        let mut paths = tree::gather(root, |path, _| {
            let is_vcs = ignores::is_vcs_folder(path.file_name().unwrap_or_default());
            Ok(if is_vcs { Visit::Skip } else { Visit::TakeAndEnter(path.to_owned()) })
        })?;
        paths.push(PathBuf::new());
        // Only now, since the walk itself lists every folder.
        let stamp = |path: PathBuf| Stamp::armed(&tree::join(root, &path)).map(|stamp| (path, stamp));
        let before = paths.into_par_iter().map(stamp).collect::<Result<_>>()?;
        let index = index.and_then(|file| Stamp::armed(&file).ok().map(|stamp| (file, stamp)));
        std::thread::sleep(access::TICK);
        Ok(Some(Self { root: root.to_owned(), before, index, sight }))
    }

    pub fn finish(self) -> Reads {
        let stamp_now = |path: &Path| path.symlink_metadata().ok().map(|metadata| Stamp::of(&metadata));
        let after: Vec<Option<Stamp>> =
            self.before.par_iter().map(|(path, _)| stamp_now(&tree::join(&self.root, path))).collect();
        let mut reads = Reads { has_unseen_clones: !self.sight.clones, ..Reads::default() };
        reads.is_indirect = self
            .index
            .is_some_and(|(file, before)| stamp_now(&file).is_none_or(|it| it.accessed != before.accessed));
        for ((path, before), after) in self.before.into_iter().zip(after) {
            let read_at = after.map(|it| it.accessed).filter(|time| *time != before.accessed);
            if before.is_folder {
                reads.listed.extend(read_at.or((!self.sight.listings).then_some(0)).map(|time| (path, time)));
            } else if let Some(source) = source_of_bytecode(&path) {
                reads.files.extend(read_at.map(|_| (source, 0)));
            } else if after.is_none_or(|it| it.changed != before.changed) || read_at.is_some() {
                let is_changed = after.is_none_or(|it| it.changed != before.changed);
                if path.ancestors().any(ignores::is_noise) {
                    reads.is_indirect |= read_at.is_some() && !ignores::is_noise(&path);
                } else if is_changed {
                    reads.files.insert(path.clone(), 0);
                    reads.changed.push(path);
                } else {
                    reads.files.insert(path, read_at.unwrap_or(0));
                }
            } else if before.is_empty || !self.sight.clones {
                reads.unseen.push(path);
            }
        }
        reads
    }
}
