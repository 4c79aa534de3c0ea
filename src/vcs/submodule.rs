//! Submodules: checked out from the main checkout's objects where it has them.

use super::checkout::without_local_filters;
use crate::git;
use crate::git::gitdir::GitDir;
use crate::git::{Git, gitdir};
use crate::sys::{interrupt, problem, tree};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::time::Duration;

const CLONE_LIMIT: Duration = Duration::from_secs(600);

struct Submodule {
    name: String,
    path: String,
    /// The project has not opted out of it with `update = none`.
    is_wanted: bool,
}

/// Those in the `.gitmodules` of `checkout` that have a folder there. The file may be a stranger's.
fn declared(checkout: &Path) -> Result<Vec<Submodule>> {
    if !checkout.join(".gitmodules").is_file() {
        return Ok(Vec::new());
    }
    let listing = Git::at(checkout).output(&["config", "-z", "--file", ".gitmodules", "--list"])?.stdout;
    let settings: Vec<(&str, &str)> =
        git::fields(&listing).filter_map(|field| str::from_utf8(field).ok()?.split_once('\n')).collect();
    let parse = |(key, path): &(&str, &str)| {
        let name = key.strip_prefix("submodule.")?.strip_suffix(".path")?;
        let is_below = |it: &str| tree::leads_down(Path::new(it)) && Path::new(it).file_name().is_some();
        let is_present =
            tree::stays_inside(checkout, &Path::new(path).join(".git")) && checkout.join(path).is_dir();
        (is_below(name) && is_below(path) && is_present).then(|| Submodule {
            name: name.to_owned(),
            path: path.to_string(),
            is_wanted: !settings.contains(&(&format!("submodule.{name}.update"), "none")),
        })
    };
    Ok(settings.iter().filter_map(parse).collect())
}

/// The paths of the submodules that are checked out directly in `checkout`.
pub fn checked_out(checkout: &Path) -> Result<Vec<PathBuf>> {
    let paths = declared(checkout)?.into_iter().map(|submodule| PathBuf::from(submodule.path));
    Ok(paths.filter(|path| tree::exists(&checkout.join(path).join(".git"))).collect())
}

/// Whether a submodule may be fetched from its remote, or only cloned from the main checkout.
#[derive(Clone, Copy, PartialEq)]
pub enum Fetch {
    Allowed,
    Withheld,
}

/// Checks out the submodules of `worktree`, recursively. One that cannot be checked out is an error
/// if the main checkout has it, and otherwise gets a note in the result.
pub fn fill(worktree: &Path, main: &Path, fetch: Fetch) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for submodule in declared(worktree)? {
        let path = &submodule.path;
        let theirs = main.join(path);
        let ours = worktree.join(path);
        let local = GitDir::of(&theirs);
        // A folder with anything in it may hold work by now.
        let is_empty = fs_err::read_dir(&ours)?.next().is_none();
        let filled = match is_empty && (submodule.is_wanted || local.is_some()) {
            true => submodule.check_out(worktree, local.as_ref(), fetch),
            false => Ok(()),
        };
        match filled {
            Ok(()) if GitDir::of(&ours).is_none() => {}
            Ok(()) => notes.extend(fill(&ours, &theirs, fetch)?),
            Err(error) if local.is_none() || fetch == Fetch::Withheld => {
                interrupt::check()?;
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

impl Submodule {
    /// Where git keeps its repository.
    fn store(&self, superproject: &GitDir) -> GitDir {
        GitDir(superproject.0.join("modules").join(&self.name))
    }

    /// Fills its empty folder. A failure leaves that empty, so that a later try starts afresh.
    fn check_out(&self, worktree: &Path, local: Option<&GitDir>, fetch: Fetch) -> Result<()> {
        let superproject = GitDir::of(worktree).context("git does not know this worktree")?;
        // After `git submodule deinit`, its repository is still there, with any commits made in it.
        let store = self.store(&superproject);
        let folder = worktree.join(&self.path);
        let is_new = !store.0.exists();
        let filled = match local {
            Some(local) if is_new && self.borrow(worktree, &store, local).is_ok() => Ok(()),
            _ if fetch == Fetch::Withheld => {
                Err(anyhow::anyhow!("it needs a fetch, which waits for `treeberth setup`"))
            }
            _ => self.update(Git::at(worktree)),
        };
        if filled.is_err() && is_new {
            tree::remove(&store.0)?;
            tree::remove(&folder)?;
            fs_err::create_dir(&folder)?;
        }
        filled?;
        // Only a nested submodule is registered, since a linked worktree shares the main checkout's config file.
        if !superproject.is_linked() {
            Git::at(worktree).run(&["submodule", "--quiet", "init", "--", &self.pathspec()])?;
        }
        Ok(())
    }

    /// Clones from the main checkout's copy, then points the clone at the real remote.
    fn borrow(&self, worktree: &Path, clone: &GitDir, local: &GitDir) -> Result<()> {
        let git = Git::at(worktree).set("protocol.file.allow", "always");
        let source = local.common();
        let updated = self.update(git.set(&format!("submodule.{}.url", self.name), &source));
        if clone.0.is_dir()
            && let Ok(url) = local.git().text(&["config", "remote.origin.url"])
        {
            clone.edit_config("config", &["--", "remote.origin.url", &url])?;
            // The clone's `refs/remotes/origin` still has the main checkout's local branches, pushed or not.
            fetch_from(
                clone,
                &source,
                &["+refs/remotes/origin/*:refs/remotes/origin/*", "^refs/remotes/origin/HEAD"],
            )?;
        }
        updated
    }

    fn update(&self, git: Git) -> Result<()> {
        // Settings on the command line spare `--init`, which would write to the shared configuration.
        let git = without_local_filters(git)?.set(&format!("submodule.{}.active", self.name), "true");
        let args = ["submodule", "--quiet", "update", "--checkout", "--", &self.pathspec()];
        git.remote(&args, CLONE_LIMIT).map(drop)
    }

    fn pathspec(&self) -> String {
        format!(":(literal){}", self.path)
    }
}

/// Joins the submodules in `checkout` to their repositories again, after it and `git_dir` have moved.
pub fn relink(git_dir: &GitDir, checkout: &Path) -> Result<()> {
    if !git_dir.0.join("modules").is_dir() {
        return Ok(());
    }
    for submodule in declared(checkout)? {
        let store = submodule.store(git_dir);
        let folder = checkout.join(&submodule.path);
        let link = folder.join(".git");
        if !(link.symlink_metadata().is_ok_and(|it| it.is_file()) && store.0.is_dir()) {
            continue;
        }
        gitdir::write_path(&link, "gitdir: ", &gitdir::relative_path(&folder, &store.0))?;
        let back = gitdir::relative_path(&store.0, &folder);
        store.edit_config("config", &["--", "core.worktree", &back.to_string_lossy()])?;
        relink(&store, &folder)?;
    }
    Ok(())
}

/// Gives the main checkout's submodules the commits that only the worktree's have, so that a kept
/// branch which points at one can be checked out again.
pub fn hand_over(worktree: &Path, main: &Path) -> Result<()> {
    for path in checked_out(worktree)? {
        let ours = worktree.join(&path);
        let theirs = main.join(&path);
        let (Some(source), Some(target)) = (GitDir::of(&ours), GitDir::of(&theirs)) else { continue };
        if let Some(head) = source.git().commit_of("HEAD")?
            && target.git().commit_of(&head)?.is_none()
        {
            fetch_from(&target, &source.0, &[&format!("HEAD:refs/treeberth/kept/{head}")])?;
        }
        hand_over(&ours, &theirs)?;
    }
    Ok(())
}

fn fetch_from(target: &GitDir, source: &Path, refspecs: &[&str]) -> Result<()> {
    let fetch =
        ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
    let git = target.git().set("protocol.file.allow", "always");
    git.run(&[&fetch[..], &[&source.to_string_lossy()], refspecs].concat())
}
