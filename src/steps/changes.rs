//! What a step did to the files. Steps write outside their declared outputs, so we look.

use crate::sys::tree::Visit;
use crate::sys::{ignores, tree};
use anyhow::Result;
use std::collections::HashMap;
use std::fs::Metadata;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Paths and their states as digests, to stay small on a large tree.
pub struct Snapshot {
    root: PathBuf,
    /// Whether it reaches into dependency folders.
    deep: bool,
    hasher: RandomState,
    states: HashMap<u64, u64>,
}

#[derive(Default)]
pub struct Changes {
    /// A new folder stands for all in it.
    pub added: Vec<PathBuf>,
    pub modified: Vec<PathBuf>,
    pub any_deleted: bool,
}

impl Changes {
    pub fn paths(&self) -> Vec<PathBuf> {
        let mut paths = [&self.added[..], &self.modified].concat();
        paths.sort();
        paths
    }

    pub fn only(&self, is_wanted: impl Fn(&Path) -> bool) -> Self {
        let wanted = |paths: &[PathBuf]| paths.iter().filter(|path| is_wanted(path)).cloned().collect();
        Self { added: wanted(&self.added), modified: wanted(&self.modified), any_deleted: self.any_deleted }
    }
}

enum Seen {
    Same,
    Added(PathBuf),
    Modified(PathBuf),
}

impl Snapshot {
    pub fn take(root: &Path, deep: bool) -> Result<Self> {
        let mut snapshot =
            Self { root: root.to_owned(), deep, hasher: RandomState::new(), states: HashMap::new() };
        let states = tree::gather(root, |path, metadata| {
            Ok(snapshot.visit(path, (snapshot.hasher.hash_one(path), snapshot.state(metadata))))
        })?;
        snapshot.states = states.into_iter().collect();
        Ok(snapshot)
    }

    fn state(&self, metadata: &Metadata) -> u64 {
        match metadata.is_dir() {
            true => 0,
            false => self.hasher.hash_one((
                metadata.ino(),
                metadata.len(),
                metadata.mode(),
                metadata.mtime(),
                metadata.mtime_nsec(),
            )),
        }
    }

    fn visit<T>(&self, path: &Path, item: T) -> Visit<T> {
        let name = path.file_name().unwrap_or_default();
        if ignores::is_vcs_folder(name) || ignores::is_noise(path) {
            Visit::Skip
        } else if !self.deep && ignores::is_dependency_folder(name) {
            Visit::Take(item)
        } else {
            Visit::TakeAndEnter(item)
        }
    }

    pub fn changes(&self) -> Result<Changes> {
        let seen = tree::gather(&self.root, |path, metadata| {
            Ok(match self.states.get(&self.hasher.hash_one(path)) {
                Some(state) if *state == self.state(metadata) => self.visit(path, Seen::Same),
                Some(_) => Visit::Take(Seen::Modified(path.to_owned())),
                None if matches!(self.visit(path, ()), Visit::Skip) => Visit::Skip,
                None => Visit::Take(Seen::Added(path.to_owned())),
            })
        })?;
        let mut changes = Changes::default();
        let total = seen.len();
        for item in seen {
            match item {
                Seen::Same => {}
                Seen::Added(path) => changes.added.push(path),
                Seen::Modified(path) => changes.modified.push(path),
            }
        }
        changes.any_deleted = total - changes.added.len() < self.states.len();
        Ok(changes)
    }
}
