//! Notes what the steps put into a worktree, so that the trash can tell it from people's work.

use super::resolved;
use crate::berth::Berth;
use crate::config::Config;
use crate::database::sqlite;
use crate::sys::{hash, ignores, now_in_nanoseconds};
use crate::vcs::status::Freshness;
use anyhow::Result;
use std::path::PathBuf;

/// Records what the steps made. In a worktree that was in use, a file that they changed may have been someone's.
pub fn note(berth: &mut Berth, config: &Config, paths: &[PathBuf], freshness: Freshness) -> Result<()> {
    let pristine = freshness == Freshness::JustCheckedOut;
    let worktree = &berth.record.path;
    let made = &mut berth.record.made;
    let time = now_in_nanoseconds();
    for path in paths {
        let Ok(metadata) = worktree.join(path).symlink_metadata() else { continue };
        if metadata.is_dir() {
            // A later time would make ours whatever someone has put there since the first.
            let noted = made.folders.entry(path.clone()).or_insert(time);
            *noted = if pristine { time } else { *noted };
        } else if sqlite::is_database(&worktree.join(path)) && pristine {
            made.sqlite.insert(path.clone());
        } else if pristine
            && (metadata.is_file() || metadata.is_symlink())
            && !path.iter().any(ignores::is_dependency_folder)
        {
            made.files.insert(path.clone(), hash::file(&worktree.join(path))?);
        }
    }
    // Only declared outputs are hidden from git: any other file may be meant for a commit.
    let mut outputs = Vec::new();
    let mut ignores = berth.project.ignores(worktree);
    let visible: Vec<&PathBuf> =
        paths.iter().filter(|path| !ignores.covers(path, worktree.join(path).is_dir())).collect();
    for step in config.setup.iter().filter(|_| !visible.is_empty() && pristine) {
        let declared = resolved::globs(&step.dir, &step.outputs)?;
        outputs.extend(
            visible
                .iter()
                .filter(|path| declared.is_match(path) || path.iter().any(ignores::is_dependency_folder))
                .map(|path| path.as_path()),
        );
    }
    berth.project.exclude(worktree, outputs)
}
