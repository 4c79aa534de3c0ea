//! Submodules: checked out from the main checkout's objects where it has them.

use super::admin::Admin;
use super::checkout::without_local_filters;
use super::git::{self, Git};
use crate::sys::{problem, tree};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::time::Duration;

const CLONE_LIMIT: Duration = Duration::from_secs(600);

/// Names and paths, as `.gitmodules` in `checkout` has them.
fn declared(checkout: &Path) -> Result<Vec<(String, String)>> {
    if !checkout.join(".gitmodules").is_file() {
        return Ok(Vec::new());
    }
    let args = ["config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"];
    let listing = Git::at(checkout).output(&args)?.stdout;
    let parse = |field: &[u8]| {
        let (key, path) = str::from_utf8(field).ok()?.split_once('\n')?;
        let name = key.strip_prefix("submodule.")?.strip_suffix(".path")?;
        let is_present =
            tree::stays_inside(checkout, &Path::new(path).join(".git")) && checkout.join(path).is_dir();
        is_present.then(|| (name.to_owned(), path.to_owned()))
    };
    Ok(git::fields(&listing).filter_map(parse).collect())
}

/// The paths of the submodules that are checked out directly in `checkout`.
pub fn checked_out(checkout: &Path) -> Result<Vec<PathBuf>> {
    let paths = declared(checkout)?.into_iter().map(|(_, path)| PathBuf::from(path));
    Ok(paths.filter(|path| tree::exists(&checkout.join(path).join(".git"))).collect())
}

/// Checks out the submodules of `worktree`, and theirs. With `offline`, only from `main`.
/// Gives a note on each that the main checkout does without too, and that could not be had.
pub fn fill(worktree: &Path, main: &Path, offline: bool) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for (name, path) in declared(worktree)? {
        let (theirs, ours) = (main.join(&path), worktree.join(&path));
        if tree::exists(&ours.join(".git")) {
            // It may hold work by now.
            continue;
        }
        let local = Admin::of(&theirs);
        let borrowed = local.as_ref().is_some_and(|local| borrow(worktree, &name, &path, local).is_ok());
        let filled = match (borrowed, offline) {
            (true, _) => Ok(()),
            (false, true) => Err(anyhow::anyhow!("it needs a fetch, which waits for `treeberth setup`")),
            (false, false) => update(Git::at(worktree), &name, &path),
        };
        match filled {
            Ok(()) => notes.extend(fill(&ours, &theirs, offline)?),
            Err(error) if local.is_none() || offline => {
                let cause = error.to_string().lines().last().unwrap_or_default().to_owned();
                notes.push(format!("the submodule {path} is not checked out: {cause}"));
            }
            Err(error) => {
                let fix = "run `git submodule update --init --recursive` in the main checkout, at the commit that the worktree needs";
                return Err(problem(format!("cannot check out the submodule {path}: {error}"), fix));
            }
        }
    }
    Ok(notes)
}

/// Clones from the main checkout's copy, then points the clone at the real remote.
fn borrow(worktree: &Path, name: &str, path: &str, local: &Admin) -> Result<()> {
    let git = Git::at(worktree)
        .set("protocol.file.allow", "always")
        .set(&format!("submodule.{name}.url"), local.common());
    let updated = update(git, name, path);
    if let Some(clone) = Admin::of(&worktree.join(path)) {
        let url = local.git().text(&["config", "remote.origin.url"]).unwrap_or_default();
        clone.git().run(&["config", "--", "remote.origin.url", &url])?;
    }
    updated
}

fn update(git: Git, name: &str, path: &str) -> Result<()> {
    // Settings on the command line spare `--init`, which would write to the shared configuration.
    let git = without_local_filters(git)?.set(&format!("submodule.{name}.active"), "true");
    let path = format!(":(literal){path}");
    git.remote(&["submodule", "--quiet", "update", "--checkout", "--", &path], CLONE_LIMIT).map(drop)
}

/// Gives the main checkout's submodules the commits that only the worktree's have, so that a kept
/// branch which points at one can be checked out again.
pub fn hand_over(worktree: &Path, main: &Path) -> Result<()> {
    for path in checked_out(worktree)? {
        let (ours, theirs) = (worktree.join(&path), main.join(&path));
        let (Some(source), Some(target)) = (Admin::of(&ours), Admin::of(&theirs)) else { continue };
        if let Some(head) = source.git().commit_of("HEAD")?
            && target.git().commit_of(&head)?.is_none()
        {
            let (from, refspec) = (source.0.to_string_lossy(), format!("HEAD:refs/treeberth/kept/{head}"));
            let git = target.git().set("protocol.file.allow", "always");
            git.run(&[
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
                &from,
                &refspec,
            ])?;
        }
        hand_over(&ours, &theirs)?;
    }
    Ok(())
}
