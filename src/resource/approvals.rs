//! direnv's and mise's approval of a worktree's files. Each trusts by path, so a new worktree starts with none.
//!
//! A worktree of the user's own commit gets what the main checkout has, and loses it on removal.

use super::lifecycle::{Lifecycle, Released, Removal, Stage};
use crate::app::mise;
use crate::berth::Berth;
use crate::berth::resources::{Approvals, Resource};
use crate::sys::shell::{self, Variables};
use crate::sys::{hash, paths, store, tree};
use anyhow::Result;
use etcetera::BaseStrategy;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// direnv's record that `file` may run while it holds `bytes`.
fn direnv_approval(file: &Path, bytes: &[u8]) -> Result<PathBuf> {
    let digest = hash::sha256(&[file.as_os_str().as_encoded_bytes(), b"\n", bytes].concat());
    Ok(etcetera::choose_base_strategy()?.data_dir().join("direnv/allow").join(digest))
}

/// mise's links, each with the folder that it trusts.
fn mise_approvals() -> Result<Vec<(PathBuf, PathBuf)>> {
    let state = match std::env::var_os("MISE_STATE_DIR") {
        Some(folder) => PathBuf::from(folder),
        None => store::user_state_dir()?.with_file_name("mise"),
    };
    let links = store::list(&state.join("trusted-configs")).into_iter();
    Ok(links.filter_map(|link| link.read_link().ok().map(|folder| (link, folder))).collect())
}

/// `envrc_files` are those that differ from the main checkout's only in the berth's values.
pub fn acquire(berth: &mut Berth, envrc_files: &[PathBuf]) -> Result<()> {
    let main = berth.project.main.clone();
    let worktree = berth.record.path.clone();
    let mut allowed = Vec::new();
    for path in envrc_files {
        let approval = |root: &Path| direnv_approval(&root.join(path), &fs_err::read(root.join(path))?);
        if approval(&main)?.exists() {
            allowed.push((approval(&worktree)?, worktree.join(path)));
        }
    }
    let trusted: Vec<PathBuf> = mise_approvals()?.into_iter().map(|(_, folder)| folder).collect();
    let counterparts = trusted.iter().filter_map(|folder| paths::follow(folder, &main, &worktree));
    let mut mise: Vec<PathBuf> = counterparts.collect();
    // Our own file needs trust too, which is safe to give where the project has no settings for mise.
    if berth.record.made.files.contains_key(Path::new(mise::OVERRIDE_FILE))
        && !mise::is_configured_in(&worktree)
    {
        mise.push(worktree.clone());
    }
    mise.dedup();
    mise.retain(|own| own.is_dir() && !trusted.contains(own));
    allowed.retain(|(approval, _)| !approval.exists());
    if allowed.is_empty() && mise.is_empty() {
        return Ok(());
    }
    let direnv = allowed.iter().map(|(approval, _)| approval.clone()).collect();
    berth.hold([Resource::Approvals(Approvals { direnv, mise: mise.clone() })])?;
    for (approval, file) in allowed {
        store::replace(&approval, format!("{}\n", file.display()).as_bytes(), 0o644)?;
    }
    for folder in mise {
        // The link's name is mise's own business, so mise has to make it.
        let words = ["mise", "trust", "--quiet", &folder.to_string_lossy()];
        let offline = Variables::default().with("MISE_OFFLINE", 1);
        if let Some(failure) = shell::run(&words, Path::new("/"), &offline, Duration::from_secs(30))?.failure
        {
            tracing::debug!("`mise trust` {failure}");
        }
    }
    Ok(())
}

impl Lifecycle for Approvals {
    fn stage(&self) -> Stage {
        Stage::Service
    }

    fn release(&self, _: &Berth, _: Removal) -> Result<Released> {
        let links = mise_approvals()?.into_iter().filter(|(_, folder)| self.mise.contains(folder));
        links.map(|(link, _)| link).chain(self.direnv.clone()).try_for_each(|file| tree::remove(&file))?;
        Ok(Released::default())
    }
}
