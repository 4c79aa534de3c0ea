//! Gives a berth to a worktree that something else made. A failure leaves every file as it was.

use crate::berth::Berth;
use crate::berth::record::Trust;
use crate::git::Git;
use crate::git::gitdir::GitDir;
use crate::project::Project;
use crate::provision::settings::AllSettings;
use crate::provision::{apply, rollback};
use crate::resource::{branch, checkout, files};
use crate::sys::process::Identity;
use crate::sys::{hash, problem, progress, store, tree};
use crate::vcs::status::{self, Change, Freshness};
use anyhow::Result;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub struct Adoption<'a> {
    pub path: &'a Path,
    pub name: &'a str,
    pub trust: Trust,
    pub client: Option<Identity>,
}

/// The caller holds the name's lock.
pub fn adopt(project: &Project, settings: &AllSettings, adoption: &Adoption<'_>) -> Result<Berth> {
    let path = adoption.path;
    let git_dir = GitDir::of(path).ok_or_else(|| {
        problem("git does not know this worktree", "run `git worktree repair` in the main checkout")
    })?;
    if let Some(known) = git_dir.checkout().filter(|known| known != path) {
        return Err(problem(
            format!("git knows this worktree as {}", known.display()),
            "if you moved it, run `git worktree repair` in it; if it is a copy, use the original",
        ));
    }
    let before = status::changes_and_ignored(&git_dir, path)?;
    let adopted = rollback::with_rollback(project, adoption.name, |berth| {
        berth.record.path = path.to_owned();
        berth.record.adopted = true;
        berth.record.trust = adoption.trust;
        berth.record.note_session(adoption.client);
        berth.note_place();
        let prefetched = apply::prefetch(project, &settings.settings.own, berth.database_owner()?)?;
        apply::provision(berth, settings, prefetched, Freshness::InUse)?;
        // The checkout is recorded in the same save that makes the berth ready, so a rollback never has it.
        git_dir.set_mark(&berth.key())?;
        files::keep_changes(berth);
        berth.record.resources.extend(git_dir.branch().as_deref().map(branch::resource));
        berth.record.resources.push(checkout::resource(store::file_name(&git_dir.0)));
        apply::become_ready(berth)
    });
    if adopted.is_err() {
        undo_steps(project, &git_dir, path, &before).unwrap_or_else(progress::say);
    }
    adopted
}

/// Takes out whatever differs from the commit now and did not `before`. Someone may have been at
/// work in the worktree meanwhile, so it goes among the logs, which are kept for 14 days.
fn undo_steps(
    project: &Project,
    git_dir: &GitDir,
    worktree: &Path,
    before: &[(Change, PathBuf)],
) -> Result<()> {
    let known: HashSet<&Path> = before.iter().flat_map(|(_, path)| path.ancestors()).collect();
    let theirs: HashSet<&Path> = before.iter().map(|(_, path)| path.as_path()).collect();
    let is_new = |path: &Path| !known.contains(path) && !path.ancestors().any(|it| theirs.contains(it));
    let aside = project.logs().join(format!("adoption-{}", hash::random_id()));
    for (change, path) in status::changes_and_ignored(git_dir, worktree)? {
        if change == Change::Staged || !is_new(&path) {
            continue;
        }
        if tree::exists(&worktree.join(&path)) {
            store::make_private_dir(store::parent(&aside.join(&path))?)?;
            tree::relocate(&worktree.join(&path), &aside.join(&path), &aside.join(".partial"))?;
        }
        if change == Change::Edited {
            let listed = Git::split(&git_dir.0, worktree).input(path.as_os_str().as_encoded_bytes());
            listed.run(&["checkout-index", "-z", "--stdin"])?;
        }
    }
    if aside.exists() {
        progress::say(format_args!("what changed in the worktree meanwhile is now in {}", aside.display()));
    }
    Ok(())
}
