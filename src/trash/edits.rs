//! Edits inside folders that a step makes, such as a patched package. The trash keeps these files
//! alone, and a restore lays them over what the step has made again.

use super::work::Findings;
use crate::database::sqlite::OWN_FOLDER;
use crate::project::Project;
use crate::sys::{store, tree};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// Inside the worktree, so that the edits move with it in one rename.
fn folder(worktree: &Path) -> PathBuf {
    worktree.join(OWN_FOLDER).join("edits")
}

/// Throws out the disposable folders of the worktree at `root`, but for the edits in them.
pub fn thin(project: &Project, root: &Path, findings: &Findings) -> Result<()> {
    let is_inside = |path: &&PathBuf| tree::stays_inside(root, path);
    for path in findings.edits.iter().filter(is_inside).filter(|path| !tree::is_absent(&root.join(path))) {
        let kept = folder(root).join(path);
        let is_moved = tree::stays_inside(root, kept.strip_prefix(root)?)
            && fs_err::create_dir_all(store::parent(&kept)?).is_ok()
            && fs_err::rename(root.join(path), kept).is_ok();
        if !is_moved {
            // Then everything stays where it is.
            return Ok(());
        }
    }
    findings.disposable.iter().filter(is_inside).try_for_each(|path| project.discard(&root.join(path)))
}

/// Puts any edits that were kept apart back in their places.
pub fn lay_over(worktree: &Path) -> Result<()> {
    if tree::is_folder(&folder(worktree)) {
        // File times lag the clock by up to a tick, and these must be later than the step's.
        std::thread::sleep(std::time::Duration::from_millis(20));
        move_children(&folder(worktree), worktree)?;
        // Only if it is empty.
        let _ = std::fs::remove_dir(worktree.join(OWN_FOLDER));
    }
    Ok(())
}

fn move_children(from: &Path, to: &Path) -> Result<()> {
    for child in fs_err::read_dir(from)? {
        let source = child?.path();
        let target = to.join(source.strip_prefix(from)?);
        if tree::is_folder(&source) && tree::is_folder(&target) {
            move_children(&source, &target)?;
        } else {
            tree::remove(&target)?;
            fs_err::rename(source, target)?;
        }
    }
    Ok(fs_err::remove_dir(from)?)
}
