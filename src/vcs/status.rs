//! What a checkout holds that its commit does not, whatever the user's git settings hide.

use super::{overlay, submodule};
use crate::git;
use crate::git::Git;
use crate::git::gitdir::GitDir;
use crate::sys::tree;
use crate::sys::tree::Visit;
use anyhow::{Context, Result};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(PartialEq, Clone, Copy)]
pub enum Change {
    Staged,
    Edited,
    Untracked,
    Ignored,
}

#[derive(PartialEq, Clone, Copy)]
pub enum Freshness {
    /// Known to equal its commit.
    JustCheckedOut,
    /// Someone may have changed it.
    InUse,
}

/// Changed paths. A wholly untracked or ignored folder stands for all in it.
pub fn changes(git_dir: &GitDir, tree: &Path) -> Result<Vec<(Change, PathBuf)>> {
    status(git_dir, tree, "--ignored=no")
}

pub fn changes_and_ignored(git_dir: &GitDir, tree: &Path) -> Result<Vec<(Change, PathBuf)>> {
    status(git_dir, tree, "--ignored=matching")
}

fn status(git_dir: &GitDir, tree: &Path, ignored: &str) -> Result<Vec<(Change, PathBuf)>> {
    let settings = [
        ("core.untrackedCache", "false"),
        ("core.checkStat", "default"),
        ("core.trustctime", "true"),
        ("core.ignoreCase", "false"),
        ("core.fileMode", "true"),
    ];
    let git = overlay::through(Git::split(&git_dir.0, tree), git_dir);
    let git = settings.iter().fold(git, |git, (key, value)| git.set(key, value));
    let listing = git.bytes(&[
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=normal",
        "--ignore-submodules=none",
        ignored,
    ])?;
    let parse = |field: &[u8]| {
        let change = match field.first()? {
            b'!' => Change::Ignored,
            b'?' => Change::Untracked,
            b' ' => Change::Edited,
            _ => Change::Staged,
        };
        Some((change, git::path(field.get(3..)?).components().collect()))
    };
    Ok(git::fields(&listing).filter_map(parse).collect())
}

/// Like [`changes`], with the files that git was told not to look at, and what submodules ignore.
pub fn all_changes(git_dir: &GitDir, tree: &Path) -> Result<Vec<(Change, PathBuf)>> {
    let mut found = changes_and_ignored(git_dir, tree)?;
    let submodules = submodule::checked_out(tree)?;
    let git = Git::split(&git_dir.0, tree).set("sparse.expectFilesOutsideOfPatterns", "true");
    for entry in git::fields(&git.bytes(&["ls-files", "-v", "--stage", "-z"])?) {
        // A flag, the mode, the object and the stage, then a tab and the path.
        let Some(tab) = memchr::memchr(b'\t', entry) else { continue };
        let flag = entry[0];
        let path = git::path(&entry[tab + 1..]);
        let is_unwatched = (flag.is_ascii_lowercase() || flag == b'S') && tree::exists(&tree.join(path));
        // A nested repository that was added whole, or files where a submodule is not checked out.
        let is_stray_link = entry[1..].starts_with(b" 160000")
            && !submodules.iter().any(|it| it == path)
            && std::fs::read_dir(tree.join(path)).is_ok_and(|mut entries| entries.next().is_some());
        if is_unwatched || is_stray_link {
            found.push((Change::Edited, path.to_owned()));
        }
    }
    found.extend(unreported_folders(tree, &found, &submodules)?);
    found.extend(rewritten_under_filters(git_dir, tree)?);
    found.extend(clones_with_commits(git_dir)?);
    for path in submodules {
        let inner = GitDir::of(&tree.join(&path)).context("a submodule is cut off from its repository")?;
        let is_embedded = !inner.0.starts_with(&git_dir.0);
        if (is_embedded && has_unshared_commits(&inner.0)?) || inner.unfinished().is_some() {
            found.push((Change::Staged, path.clone()));
        }
        found.extend(
            all_changes(&inner, &tree.join(&path))?
                .into_iter()
                .map(|(change, inside)| (change, path.join(inside))),
        );
    }
    Ok(found)
}

/// What `git status` passes over: folders that it cannot read, and repositories begun in a tracked folder.
fn unreported_folders(
    tree: &Path,
    reported: &[(Change, PathBuf)],
    submodules: &[PathBuf],
) -> Result<Vec<(Change, PathBuf)>> {
    let known: HashSet<&Path> =
        reported.iter().map(|(_, path)| path).chain(submodules).map(PathBuf::as_path).collect();
    tree::gather(tree, |path, metadata| {
        let folder = tree.join(path);
        Ok(if !metadata.is_dir() || known.contains(path) || path == Path::new(".git") {
            Visit::Skip
        } else if std::fs::read_dir(&folder).is_err() || !tree::is_absent(&folder.join(".git")) {
            Visit::Take((Change::Untracked, path.to_owned()))
        } else {
            Visit::Enter
        })
    })
}

/// A clean filter can hide an edit, such as a notebook's output. So a filtered file that was written
/// after the checkout was made counts as edited. Git LFS and our overlays hide nothing.
fn rewritten_under_filters(git_dir: &GitDir, tree: &Path) -> Result<Vec<(Change, PathBuf)>> {
    let filtered =
        [&["ls-files", "-z", "--", ":(exclude,attr:filter=lfs)"], &overlay::WITH_OTHER_FILTER[..]].concat();
    let listing = Git::split(&git_dir.0, tree).bytes(&filtered)?;
    let written = |path: &Path| path.symlink_metadata().and_then(|it| it.modified()).ok();
    let made = tree.join(".git").symlink_metadata().and_then(|it| it.created().or(it.modified())).ok();
    let rewritten = git::fields(&listing).map(git::path).filter(|path| written(&tree.join(path)) > made);
    Ok(rewritten.map(|path| (Change::Edited, path.to_owned())).collect())
}

/// What a checkout whose files have gone still holds.
pub fn without_files(git_dir: &GitDir) -> Result<Vec<(Change, PathBuf)>> {
    let listing = git_dir.git().bytes(&["diff-index", "--cached", "--name-only", "-z", "HEAD", "--"])?;
    let staged = git::fields(&listing).map(|path| (Change::Staged, git::path(path).to_owned()));
    Ok(staged.chain(clones_with_commits(git_dir)?).collect())
}

/// The submodules, checked out or not, whose clones in `git_dir` have commits of their own.
fn clones_with_commits(git_dir: &GitDir) -> Result<Vec<(Change, PathBuf)>> {
    let modules = git_dir.0.join("modules");
    if !modules.is_dir() {
        return Ok(Vec::new());
    }
    let is_clone = |path: &Path| path.join("HEAD").is_file() && path.join("objects").is_dir();
    let clones = tree::gather(&modules, |name, _| {
        let path = modules.join(name);
        Ok(match path.parent().is_some_and(is_clone) {
            true if !name.ends_with("modules") => Visit::Skip,
            _ if is_clone(&path) => Visit::TakeAndEnter(name.to_owned()),
            _ => Visit::Enter,
        })
    })?;
    let mut found = Vec::new();
    for name in clones {
        if has_unshared_commits(&modules.join(&name))? {
            found.push((Change::Staged, name));
        }
    }
    Ok(found)
}

/// Whether anything was committed or stashed in a submodule's clone that its remote lacks.
fn has_unshared_commits(clone: &Path) -> Result<bool> {
    // The clone's `core.worktree` may name a deleted folder. These commands need no working tree.
    let git = Git::split(clone, clone);
    let reflog = git.text(&["reflog", "show", "--all", "--format=%H %gs"])?;
    let entries = reflog.lines().filter_map(|line| line.split_once(' '));
    let made_here =
        entries.filter(|(_, how)| !["clone:", "checkout:", "fetch"].iter().any(|it| how.starts_with(it)));
    let tips: String = made_here.map(|(id, _)| format!("{id}\n")).collect();
    Ok(!git.input(tips).text(&["rev-list", "-1", "--stdin", "--branches", "--not", "--remotes"])?.is_empty())
}

/// How many commits HEAD is ahead of `base`, and behind it.
pub fn distance(git_dir: &GitDir, base: &str) -> Result<(usize, usize)> {
    let counts =
        git_dir.git().text(&["rev-list", "--left-right", "--count", &format!("HEAD...{base}"), "--"])?;
    let (ahead, behind) = counts.split_once('\t').context("git printed no counts")?;
    Ok((ahead.parse()?, behind.parse()?))
}
