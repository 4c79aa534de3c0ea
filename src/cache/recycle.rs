//! Gives a removed worktree's packages back to the pool, which saves deleting one copy and making another.

use super::entry::CacheEntry;
use super::spares;
use crate::berth::record::Made;
use crate::project::Project;
use crate::sys::{hash, store, tree};
use anyhow::Result;
use std::path::Path;

/// Takes from `worktree`, which is about to be deleted, each result that is shown to be as it was delivered.
pub fn offer(project: &Project, made: &Made, worktree: &Path) {
    let is_untouched = |path: &Path| {
        let has_changed = |time: &u64| tree::any(&worktree.join(path), |_, it| tree::changed_at(it) > *time);
        tree::stays_inside(worktree, path) && made.folders.get(path).is_some_and(|time| !has_changed(time))
    };
    let mut entries: Vec<CacheEntry> =
        made.results.iter().filter_map(|id| CacheEntry::find(project, id)).collect();
    // All are checked first, since a result can lie inside an earlier one.
    entries.retain(|entry| {
        entry.pool(project).0.is_dir()
            && entry.relocations.is_empty()
            && entry.paths.iter().all(|path| is_untouched(path))
    });
    for entry in entries.iter().rev() {
        let staged = project.garbage().join(hash::random_id());
        if let Err(error) = take_back(project, entry, worktree, &staged) {
            tracing::debug!("a result does not go back to the pool: {error:#}");
        }
    }
}

fn take_back(project: &Project, entry: &CacheEntry, worktree: &Path, staged: &Path) -> Result<()> {
    store::make_private_dir(staged)?;
    for (index, path) in entry.paths.iter().enumerate() {
        fs_err::rename(worktree.join(path), staged.join(index.to_string()))?;
    }
    anyhow::ensure!(spares::is_intact(staged, entry.tally), "it differs from the cached one");
    entry.pool(project).put_files(staged)
}
