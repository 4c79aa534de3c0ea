//! Keeps what only a removed worktree refers to safe from `git gc`, under one ref.
//!
//! Only objects that git already had are pinned: no file is added, so no secret is.

use super::landed;
use crate::git;
use crate::git::Git;
use crate::git::gitdir::{self, GitDir};
use crate::sys::tree;
use crate::sys::tree::Visit;
use anyhow::Result;
use std::collections::BTreeSet;

/// Where a checkout names commits: its reflog, its own refs, and unfinished operations.
const SOURCES: [&str; 7] =
    ["logs", "refs", "rebase-merge", "rebase-apply", "sequencer", "BISECT_LOG", "MERGE_AUTOSTASH"];

fn reference(id: &str) -> String {
    format!("refs/treeberth/trash/{id}")
}

/// Pins the index of `git_dir`, every commit that it names, and `also`.
pub fn create(git_dir: &GitDir, id: &str, also: Option<&str>) -> Result<()> {
    let git = git_dir.git();
    let mut names = mentioned_ids(git_dir)?;
    names.insert("HEAD".to_owned());
    names.extend(also.map(str::to_owned));
    write(&git, id, &index_tree(git_dir, &git)?, &names)
}

/// For a worktree whose git directory, `.git/worktrees/NAME`, is lost or damaged.
pub fn create_for_commits(git: &Git, id: &str, commits: &[&str]) -> Result<()> {
    let empty_tree = git.input("").text(&["mktree"])?;
    write(git, id, &empty_tree, &commits.iter().map(|it| it.to_string()).collect())
}

/// The pin is a commit of `tree`, whose parents are those of `names` that are commits.
fn write(git: &Git, id: &str, tree: &str, names: &BTreeSet<String>) -> Result<()> {
    let names: Vec<String> = names.iter().map(|name| format!("{name}^{{commit}}")).collect();
    let parents: BTreeSet<String> = git.resolve(&names)?.into_iter().flatten().collect();
    // Parents go through stdin, since a long reflog would not fit on a command line.
    let mut commit = format!("tree {tree}\n");
    commit.extend(parents.iter().map(|parent| format!("parent {parent}\n")));
    let who = format!("treeberth <treeberth> {} +0000", crate::sys::now());
    commit += &format!("author {who}\ncommitter {who}\n\nA removed worktree's index and commits\n");
    let commit = git.input(commit).text(&["hash-object", "-t", "commit", "-w", "--stdin"])?;
    git.update_ref(&[&reference(id), &commit])
}

/// Whether the pin keeps `commit`.
pub fn holds(git: &Git, id: &str, commit: &str) -> bool {
    git.run(&["merge-base", "--is-ancestor", commit, &reference(id)]).is_ok()
}

fn mentioned_ids(git_dir: &GitDir) -> Result<BTreeSet<String>> {
    let texts = tree::gather(&git_dir.0, |path, metadata| {
        let top = path.iter().next().unwrap_or_default().to_string_lossy();
        let is_source = SOURCES.contains(&top.as_ref()) || (top.ends_with("_HEAD") && top != "FETCH_HEAD");
        Ok(match (is_source, metadata.is_file()) {
            (false, _) => Visit::Skip,
            (true, false) => Visit::Enter,
            (true, true) => Visit::Take(fs_err::read(git_dir.0.join(path))?),
        })
    })?;
    let words = texts.iter().flat_map(|text| text.split(|byte| !byte.is_ascii_hexdigit()));
    let words = words.filter(|word| matches!(word.len(), 40 | 64));
    let mut ids: BTreeSet<String> = words.map(|word| String::from_utf8_lossy(word).into_owned()).collect();
    if gitdir::uses_reftable(&git_dir.0) {
        ids.extend(
            git_dir.git().text(&["reflog", "show", "--format=%H", "HEAD", "--"])?.lines().map(str::to_owned),
        );
    }
    Ok(ids)
}

/// A tree with all that is staged. Where `git write-tree` cannot work, it is a flat tree of the index's blobs.
fn index_tree(git_dir: &GitDir, git: &Git) -> Result<String> {
    if !git_dir.0.join("index.lock").exists()
        && let Ok(tree) = git.text(&["write-tree"])
    {
        return Ok(tree);
    }
    let staged = git.bytes(&["ls-files", "--stage", "-z"]).unwrap_or_default();
    let blobs = git::fields(&staged).filter(|entry| !entry.starts_with(b"160000"));
    let blobs: BTreeSet<_> = blobs
        .filter_map(|entry| entry.split(|byte| *byte == b' ').nth(1))
        .map(String::from_utf8_lossy)
        .collect();
    let entries: String = blobs.iter().map(|id| format!("100644 blob {id}\t{id}\n")).collect();
    git.input(entries).text(&["mktree", "--missing"])
}

/// How many of the pinned commits nothing else has.
pub fn own_commits(git: &Git, id: &str) -> Result<usize> {
    landed::own_commits(git, &format!("{}^@", reference(id)), None)
}

pub fn delete(git: &Git, id: &str) -> Result<()> {
    git.update_ref(&["-d", &reference(id)])
}
