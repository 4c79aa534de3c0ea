//! Notes what the steps put into a worktree, so that the trash can tell it from people's work.

use super::decide::Mode;
use super::inputs;
use super::runner::StepRunner;
use crate::berth::Berth;
use crate::berth::record::Trust;
use crate::database::sqlite;
use crate::sys::{access, hash, ignores, now_in_nanoseconds, tree};
use anyhow::Result;
use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

/// The files and folders that steps made, and that hold nothing of anyone else's now.
pub fn untouched(berth: &Berth) -> BTreeSet<PathBuf> {
    let worktree = &berth.record.path;
    let made = &berth.record.made;
    let is_untouched = |folder: &Path, time: u64| {
        let full = worktree.join(folder);
        let is_tool_cache = |path: &Path| {
            [".cache", ".vite"].iter().any(|name| path.starts_with(full.join(name)))
                || path.ancestors().any(ignores::is_noise)
        };
        let is_edit = |path: &Path, it: &Metadata| {
            // A folder that was moved here keeps its old modification time, and so do the files in it.
            let is_only_filled = it.is_dir() && access::modified_at(it) > time.into();
            tree::changed_at(it) > time && !is_only_filled && !is_tool_cache(path)
        };
        tree::is_absent(&full) || !tree::any(&full, is_edit)
    };
    let folders =
        made.folders.iter().filter(|(folder, time)| is_untouched(folder, **time)).map(|(folder, _)| folder);
    let files = made
        .files
        .iter()
        .filter(|(file, digest)| hash::file(&worktree.join(file)).is_ok_and(|it| it == **digest));
    folders.chain(files.map(|(file, _)| file)).cloned().collect()
}

/// In a worktree that was in use, a file that the steps changed may have been someone's.
pub fn note(runner: &mut StepRunner<'_>) -> Result<()> {
    let StepRunner { berth, config, mode, made: paths, untouched, .. } = runner;
    let is_new = *mode != Mode::InUse;
    let worktree = &berth.record.path;
    let made = &mut berth.record.made;
    let time = now_in_nanoseconds();
    for (folder, noted) in &mut made.folders {
        // A later time would make ours whatever someone has put there since the first.
        if untouched.contains(folder)
            && paths.iter().any(|it| it.starts_with(folder) || folder.starts_with(it))
        {
            *noted = time;
        }
    }
    for path in paths.iter() {
        let Ok(metadata) = worktree.join(path).symlink_metadata() else { continue };
        if metadata.is_dir() {
            made.folders.entry(path.clone()).or_insert(time);
        } else if sqlite::is_database(&worktree.join(path)) && is_new {
            made.sqlite.insert(path.clone());
        } else if (is_new || untouched.contains(path))
            && (metadata.is_file() || metadata.is_symlink())
            && !path.iter().any(ignores::is_dependency_folder)
        {
            made.files.insert(path.clone(), hash::file(&worktree.join(path))?);
        }
    }
    // Only results that nothing but a create has put there may go back to the pool.
    let results =
        berth.record.progress.iter().flat_map(|it| it.done.values()).filter(|done| !done.made.is_empty());
    let mut results: Vec<_> = results.collect();
    results.sort_by_key(|done| done.made[0].iter().count());
    made.results = match is_new && berth.record.trust == Trust::Own {
        true => results.into_iter().map(|done| done.result.clone()).collect(),
        false => Vec::new(),
    };
    if !is_new {
        return Ok(());
    }
    // Only declared outputs are hidden from git: any other file may be meant for a commit.
    let mut ignores = berth.project.ignores(worktree);
    let mut visible: Vec<&Path> = paths.iter().map(PathBuf::as_path).collect();
    visible.retain(|path| !ignores.covers(path));
    if visible.is_empty() {
        return Ok(());
    }
    let declared: Vec<_> =
        config.setup.iter().map(|step| inputs::globs(&step.dir, &step.outputs)).collect::<Result<_>>()?;
    visible.retain(|path| {
        declared.iter().any(|it| it.is_match(path)) || path.iter().any(ignores::is_dependency_folder)
    });
    berth.project.exclude(worktree, visible)
}
