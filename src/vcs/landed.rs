//! Whether a worktree's commits have reached the base: merged, squashed or rebased.

use super::base;
use super::merge::{self, Scratch};
use super::pull::PULL_REFS;
use crate::git::gitdir::GitDir;
use crate::git::{self, Git, heads};
use crate::project::Project;
use anyhow::Result;

/// How many of a base's commits are tried as the one that landed a branch.
const MOST_CANDIDATES: usize = 100;
/// With more changed files than this, every commit of the base is a candidate.
const MOST_PATHS: usize = 500;

/// How many commits of `tip` are on no branch but `branch`, no remote's branch and no tag.
pub fn own_commits(git: &Git, tip: &str, branch: Option<&str>) -> Result<usize> {
    let exclude = format!("--exclude={}", branch.unwrap_or("."));
    let pulls = format!("--glob={PULL_REFS}");
    let others = ["--not", &exclude, "--branches", "--remotes", "--tags", &pulls, "--"];
    Ok(git.text(&[&["rev-list", "--count", tip], &others[..]].concat())?.parse()?)
}

/// The commits of the branches that work lands on: the remote's default, the main checkout's, and `also`.
pub fn bases(project: &Project, also: Option<&str>) -> Result<Vec<String>> {
    let git = project.git();
    let remote_default = git.text(&["symbolic-ref", "refs/remotes/origin/HEAD"]).unwrap_or_default();
    let local_default = remote_default.strip_prefix("refs/remotes/origin/").unwrap_or("main");
    let mut names = base::last_known_default();
    names.extend([local_default].into_iter().chain(also).map(heads));
    let mut commits: Vec<String> = git.resolve(&names)?.into_iter().flatten().collect();
    commits.sort();
    commits.dedup();
    Ok(commits)
}

fn commits_outside(git: &Git, tip: &str, others: &[String]) -> Result<usize> {
    let others: Vec<&str> = others.iter().map(String::as_str).collect();
    Ok(git.text(&[&["rev-list", "--count", tip, "--not"], &others[..], &["--"]].concat())?.parse()?)
}

/// Whether all of `tip` is on a base.
pub fn has_landed(project: &Project, tip: &str) -> Result<bool> {
    let bases = bases(project, None)?;
    Ok(commits_outside(&project.git(), tip, &bases)? == 0 || was_rewritten(project, tip, &bases)?)
}

fn was_rewritten(project: &Project, tip: &str, bases: &[String]) -> Result<bool> {
    let scratch = Scratch::new(project.common()?)?;
    for base in bases {
        if was_rewritten_onto(&scratch.over(project.git()), tip, base)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A squash or a rebase leaves a commit on `base` into which merging `tip` would change nothing.
/// Later commits there may edit the same lines again, so each that touches those files is tried.
fn was_rewritten_onto(git: &Git, tip: &str, base: &str) -> Result<bool> {
    let changed = merge::changed_since(git, base, tip)?;
    if changed.is_empty() {
        return Ok(false);
    }
    let paths =
        changed.iter().map(String::as_str).take(if changed.len() > MOST_PATHS { 0 } else { MOST_PATHS });
    let arguments = ["log", "--reverse", "--no-show-signature", "--format=%H %T", base, "--not", tip, "--"];
    let listing = git
        .clone()
        .env("GIT_LITERAL_PATHSPECS", "1")
        .text(&arguments.into_iter().chain(paths).collect::<Vec<_>>())?;
    let commits: Vec<(&str, &str)> = listing.lines().filter_map(|line| line.split_once(' ')).collect();
    if commits.is_empty() {
        return Ok(false);
    }
    let newest = commits.iter().skip(MOST_CANDIDATES).next_back();
    let candidates: Vec<&(&str, &str)> = commits.iter().take(MOST_CANDIDATES).chain(newest).collect();
    let pairs: Vec<(&str, &str)> = candidates.iter().map(|(commit, _)| (*commit, tip)).collect();
    let merges = merge::try_pairs(git, &pairs)?;
    Ok(merges
        .iter()
        .zip(candidates)
        .any(|(merge, (_, tree))| merge.conflicts.is_empty() && merge.tree == *tree))
}

/// What has become of the commits of a worktree.
pub enum Landing {
    /// So many have not landed.
    Pending(usize),
    /// Commits were made in it, and all have landed.
    Landed,
    NothingCommitted,
}

/// `start` is the commit that the worktree began at.
pub fn of_worktree(
    project: &Project,
    git_dir: &GitDir,
    start: Option<&str>,
    bases: &[String],
) -> Result<Landing> {
    let git = git_dir.git();
    let head = git.text(&["rev-parse", "--verify", "HEAD"])?;
    let mut settled = bases.to_vec();
    if start == Some(&head) && settled.contains(&head) {
        return Ok(Landing::NothingCommitted);
    }
    settled.push(format!("--glob={PULL_REFS}"));
    if let Some(start) = start
        && !bases.iter().any(|base| base == start)
        && is_on_another_branch(&git, start, git_dir.branch().as_deref())?
    {
        settled.push(start.to_owned());
    }
    match commits_outside(&git, &head, &settled)? {
        0 if has_commit_made_here(&git) => Ok(Landing::Landed),
        0 => Ok(Landing::NothingCommitted),
        _ if was_rewritten(project, &head, bases)? => Ok(Landing::Landed),
        pending => Ok(Landing::Pending(pending)),
    }
}

/// Whether `commit` is on a tag, or on a branch that is neither `branch` nor a remote's copy of it.
fn is_on_another_branch(git: &Git, commit: &str, branch: Option<&str>) -> Result<bool> {
    let holders = [
        "for-each-ref",
        "--format=%(refname)",
        "--contains",
        commit,
        "refs/heads",
        "refs/remotes",
        "refs/tags",
    ];
    let is_own = |name: &str| branch.is_some_and(|branch| name.ends_with(&format!("/{branch}")));
    Ok(git.text(&holders)?.lines().any(|name| !is_own(name)))
}

/// Whether HEAD has a commit that this checkout's reflog shows being made.
fn has_commit_made_here(git: &Git) -> bool {
    let reflog =
        git.bytes(&["log", "--walk-reflogs", "-z", "--no-show-signature", "--format=%H %gs", "HEAD", "--"]);
    let reflog = reflog.unwrap_or_default();
    let entries = git::fields(&reflog).filter_map(|entry| str::from_utf8(entry).ok()?.split_once(' '));
    let mut made = entries.filter(|(_, action)| {
        crate::pattern!(r"^(commit|cherry-pick|revert|am)\b|^[^:]*\((pick|squash|fixup|reword|continue)\):")
            .is_match(action)
    });
    made.any(|(commit, _)| git.run(&["merge-base", "--is-ancestor", commit, "HEAD"]).is_ok())
}
