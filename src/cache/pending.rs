//! A large result is copied into the cache after the create has returned, from the worktree that built it.
//!
//! People can touch that worktree meanwhile. So only the files that the step left are copied, and the copy
//! counts only if each of them is still as it was afterwards.

use super::entry::CacheEntry;
use super::relocate::{BerthValues, Portability};
use crate::project::Project;
use crate::sys::tree::{self, Visit};
use crate::sys::{access, hash, ignores, interrupt, progress, store, wait_until};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How long to wait for someone else's copying, which may be at low priority.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
struct PendingCopy {
    entry: CacheEntry,
    values: BerthValues,
    stamps: HashSet<u64>,
}

fn folder(project: &Project) -> PathBuf {
    project.cache().join("pending")
}

/// Leaves out the time of change, which observing a later step moves.
fn stamp(path: &Path, metadata: &Metadata) -> u64 {
    let mut hasher = DefaultHasher::new();
    (path, metadata.ino(), metadata.mode()).hash(&mut hasher);
    if !metadata.is_dir() {
        (metadata.len(), access::modified_at(metadata)).hash(&mut hasher);
    }
    hasher.finish()
}

fn stamps_of(entry: &CacheEntry) -> Result<HashSet<u64>> {
    let stamps = tree::gather(&entry.built_in, |path, metadata| {
        let is_part = entry.paths.iter().any(|root| path.starts_with(root)) && !ignores::is_noise(path);
        Ok(if is_part {
            Visit::TakeAndEnter(stamp(&entry.built_in.join(path), metadata))
        } else if entry.paths.iter().any(|root| root.starts_with(path)) {
            Visit::Enter
        } else {
            Visit::Skip
        })
    })?;
    Ok(stamps.into_iter().collect())
}

/// Notes the files of `entry`, which a step of `recipe` has just made.
pub fn note(project: &Project, recipe: &str, entry: &CacheEntry, values: BerthValues) -> Result<()> {
    let pending = PendingCopy { entry: entry.clone(), values, stamps: stamps_of(entry)? };
    store::save(&folder(project).join(format!("{recipe}-{}", entry.id)), &pending)
}

/// Makes the copies that wait for `recipe`, or for any if that is empty. False if there were none.
pub fn complete(project: &Project, recipe: &str, staging: &Path) -> Result<bool> {
    let mut files = store::list(&folder(project));
    files.retain(|file| store::file_name(file).starts_with(recipe));
    for file in &files {
        let mut lock = None;
        wait_until(PATIENCE, || {
            lock = project.try_lock(&format!("pending-{}", store::file_name(file)))?;
            Ok(lock.is_some())
        })?;
        if let Ok(Some(pending)) = store::load::<PendingCopy>(file) {
            let copy = staging.join(hash::random_id());
            if let Err(error) = pending.publish(project, &copy) {
                interrupt::check()?;
                tracing::debug!("not cached: {error:#}");
            }
            project.discard(&copy)?;
        }
        tree::remove(file)?;
    }
    Ok(!files.is_empty())
}

impl PendingCopy {
    fn publish(self, project: &Project, staging: &Path) -> Result<()> {
        let Self { mut entry, values, stamps } = self;
        let _task = progress::task("caching an earlier worktree's result".to_owned());
        let is_as_left = |path: &Path, metadata: &Metadata| stamps.contains(&stamp(path, metadata));
        let (verdict, reason) = entry.gather(&values, staging, is_as_left)?;
        // The tally also counts the folder that holds the copy.
        let is_whole = entry.tally.files == stamps.len() as u64 + 1;
        ensure!(is_whole && stamps_of(&entry)?.is_superset(&stamps), "it changed before it was copied");
        ensure!(verdict != Portability::Suspect, "{reason}");
        if verdict == Portability::Particular {
            project.discard(staging)?;
            entry = entry.built_in_place(reason);
        }
        entry.publish(project, staging)
    }
}
