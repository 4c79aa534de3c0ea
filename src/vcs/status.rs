//! What a checkout holds that its commit does not, whatever the user's git settings hide.

use super::{branch, submodule};
use crate::git;
use crate::git::Git;
use crate::git::gitdir::GitDir;
use crate::sys::tree::Visit;
use crate::sys::{hash, store, tree};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(PartialEq, Clone, Copy)]
pub enum Change {
    Staged,
    Edited,
    Untracked,
    Ignored,
}

/// Changed paths. A wholly untracked or ignored folder stands for all in it.
pub fn changes(admin: &GitDir, tree: &Path, with_ignored: bool) -> Result<Vec<(Change, PathBuf)>> {
    let settings = [
        ("core.untrackedCache", "false"),
        ("core.checkStat", "default"),
        ("core.trustctime", "true"),
        ("core.ignoreCase", "false"),
        ("core.fileMode", "true"),
    ];
    let git = settings.iter().fold(Git::split(&admin.0, tree), |git, (key, value)| git.set(key, value));
    let ignored = if with_ignored { "--ignored=matching" } else { "--ignored=no" };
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
pub fn all_changes(admin: &GitDir, tree: &Path) -> Result<Vec<(Change, PathBuf)>> {
    let mut found = changes(admin, tree, true)?;
    let submodules = submodule::checked_out(tree)?;
    let git = Git::split(&admin.0, tree).set("sparse.expectFilesOutsideOfPatterns", "true");
    for entry in git::fields(&git.bytes(&["ls-files", "-v", "--stage", "-z"])?) {
        // A flag, the mode, the object and the stage, then a tab and the path.
        let Some(tab) = memchr::memchr(b'\t', entry) else { continue };
        let (flag, path) = (entry[0], git::path(&entry[tab + 1..]));
        let is_unwatched = (flag.is_ascii_lowercase() || flag == b'S') && tree::exists(&tree.join(path));
        // A nested repository that was added whole, or files where a submodule is not checked out.
        let is_stray_link = entry[1..].starts_with(b" 160000")
            && !submodules.iter().any(|it| it == path)
            && !store::list(&tree.join(path)).is_empty();
        if is_unwatched || is_stray_link {
            found.push((Change::Edited, path.to_owned()));
        }
    }
    found.extend(rewritten_under_filters(admin, tree)?);
    found.extend(clones_with_commits(admin)?);
    for path in submodules {
        let inner = GitDir::of(&tree.join(&path)).context("a submodule is cut off from its repository")?;
        let is_embedded = !inner.0.starts_with(&admin.0);
        if is_embedded && has_unshared_commits(&inner.0)? || inner.unfinished().is_some() {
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

/// A clean filter can hide an edit, such as a notebook's output. So a filtered file that was written
/// after the checkout was made counts as edited. Git LFS hides nothing.
fn rewritten_under_filters(admin: &GitDir, tree: &Path) -> Result<Vec<(Change, PathBuf)>> {
    let filtered = ["ls-files", "-z", "--", ".", ":(exclude,attr:!filter)", ":(exclude,attr:filter=lfs)"];
    let listing = Git::split(&admin.0, tree).bytes(&filtered)?;
    let written = |path: &Path| path.symlink_metadata().and_then(|it| it.modified()).ok();
    let made = tree.join(".git").symlink_metadata().and_then(|it| it.created().or(it.modified())).ok();
    let rewritten = git::fields(&listing).map(git::path).filter(|path| written(&tree.join(path)) > made);
    Ok(rewritten.map(|path| (Change::Edited, path.to_owned())).collect())
}

/// What a checkout whose files have gone still holds.
pub fn without_files(admin: &GitDir) -> Result<Vec<(Change, PathBuf)>> {
    let listing = admin.git().bytes(&["diff-index", "--cached", "--name-only", "-z", "HEAD", "--"])?;
    let staged = git::fields(&listing).map(|path| (Change::Staged, git::path(path).to_owned()));
    Ok(staged.chain(clones_with_commits(admin)?).collect())
}

/// The submodules, checked out or not, whose clones in `admin` have commits of their own.
fn clones_with_commits(admin: &GitDir) -> Result<Vec<(Change, PathBuf)>> {
    let modules = admin.0.join("modules");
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
    // The clone names its checkout, which may be gone. These commands need none.
    let git = Git::split(clone, clone);
    let reflog = git.text(&["reflog", "show", "--all", "--format=%H %gs"])?;
    let entries = reflog.lines().filter_map(|line| line.split_once(' '));
    let made_here =
        entries.filter(|(_, how)| !["clone:", "checkout:", "fetch"].iter().any(|it| how.starts_with(it)));
    let tips: String = made_here.map(|(id, _)| format!("{id}\n")).collect();
    Ok(!git.input(tips).text(&["rev-list", "-1", "--stdin", "--branches", "--not", "--remotes"])?.is_empty())
}

/// How many commits HEAD is ahead of `base`, and behind it.
pub fn distance(admin: &GitDir, base: &str) -> Result<(usize, usize)> {
    let counts =
        admin.git().text(&["rev-list", "--left-right", "--count", &format!("HEAD...{base}"), "--"])?;
    let (ahead, behind) = counts.split_once('\t').context("git printed no counts")?;
    Ok((ahead.parse()?, behind.parse()?))
}

/// The number of commits that only this checkout's HEAD or its branch has.
pub fn own_commits(admin: &GitDir) -> Result<usize> {
    branch::own_commits(&admin.git(), "HEAD", admin.branch().as_deref())
}

/// Each file of the checkout that git does not ignore, with a digest of its contents.
/// A `pristine` checkout is known to equal its commit.
pub fn listing(admin: &GitDir, tree: &Path, pristine: bool) -> Result<BTreeMap<PathBuf, String>> {
    let git = Git::split(&admin.0, tree);
    let staged = git.bytes(&["ls-files", "--stage", "-z"])?;
    let parse = |field: &[u8]| {
        let tab = memchr::memchr(b'\t', field)?;
        Some((git::path(&field[tab + 1..]).to_owned(), String::from_utf8_lossy(&field[..tab]).into_owned()))
    };
    let mut files: BTreeMap<PathBuf, String> = git::fields(&staged).filter_map(parse).collect();
    if !pristine {
        for path in
            git::fields(&git.bytes(&["ls-files", "-z", "--modified", "--others", "--exclude-standard"])?)
                .map(git::path)
        {
            files.insert(path.to_owned(), hash::file(&tree.join(path)).unwrap_or_default());
        }
    }
    Ok(files)
}
