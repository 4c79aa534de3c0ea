//! What a checkout holds that its commit does not, whatever the user's git settings hide.

use super::admin::Admin;
use super::git::{self, Git};
use super::{branch, submodule};
use crate::sys::{hash, tree};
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
pub fn changes(admin: &Admin, tree: &Path, with_ignored: bool) -> Result<Vec<(Change, PathBuf)>> {
    let settings =
        [("core.untrackedCache", "false"), ("core.checkStat", "default"), ("core.trustctime", "true")];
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
pub fn all_changes(admin: &Admin, tree: &Path) -> Result<Vec<(Change, PathBuf)>> {
    let mut found = changes(admin, tree, true)?;
    let flags = Git::split(&admin.0, tree)
        .set("sparse.expectFilesOutsideOfPatterns", "true")
        .bytes(&["ls-files", "-v", "-z"])?;
    let unwatched = git::fields(&flags).filter(|field| field[0].is_ascii_lowercase() || field[0] == b'S');
    let unwatched = unwatched.filter_map(|field| field.get(2..)).map(git::path);
    found.extend(
        unwatched.filter(|path| tree::exists(&tree.join(path))).map(|path| (Change::Edited, path.to_owned())),
    );
    for path in submodule::checked_out(tree)? {
        let inner = Admin::of(&tree.join(&path)).context("a submodule is cut off from its repository")?;
        if has_unshared_commits(&inner)? || inner.unfinished().is_some() {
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

/// What is staged in a checkout whose files have gone.
pub fn staged(admin: &Admin) -> Result<Vec<(Change, PathBuf)>> {
    let listing = admin.git().bytes(&["diff-index", "--cached", "--name-only", "-z", "HEAD", "--"])?;
    Ok(git::fields(&listing).map(|path| (Change::Staged, git::path(path).to_owned())).collect())
}

/// Whether anything was committed or stashed in a submodule's clone that its remote lacks.
fn has_unshared_commits(clone: &Admin) -> Result<bool> {
    let made_here = clone.git().text(&["reflog", "show", "--all", "--format=%H %gs"])?;
    let made_here = made_here.lines().filter_map(|line| line.split_once(' '));
    let tips: Vec<&str> = made_here
        .filter(|(_, how)| !how.starts_with("clone:") && !how.starts_with("checkout:"))
        .map(|(id, _)| id)
        .collect();
    Ok(!clone
        .git()
        .input(tips.join("\n"))
        .text(&["rev-list", "-1", "--stdin", "--not", "--remotes"])?
        .is_empty())
}

/// How many commits HEAD is ahead of `base`, and behind it.
pub fn distance(admin: &Admin, base: &str) -> Result<(usize, usize)> {
    let counts =
        admin.git().text(&["rev-list", "--left-right", "--count", &format!("HEAD...{base}"), "--"])?;
    let (ahead, behind) = counts.split_once('\t').context("git printed no counts")?;
    Ok((ahead.parse()?, behind.parse()?))
}

/// The number of commits that only this checkout's HEAD or its branch has.
pub fn own_commits(admin: &Admin) -> Result<usize> {
    branch::own_commits(&admin.git(), "HEAD", admin.branch().as_deref())
}

/// Each file of the checkout that git does not ignore, with a digest of its contents.
/// A `pristine` checkout is known to equal its commit.
pub fn listing(admin: &Admin, tree: &Path, pristine: bool) -> Result<BTreeMap<PathBuf, String>> {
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
