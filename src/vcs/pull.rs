//! Fetched pull and merge requests. Their refs tell someone else's commits from the user's own.

use super::base;
use crate::git::Git;
use crate::project::Project;
use crate::sys::{problem, progress};
use anyhow::Result;
use std::time::Duration;

/// Where fetched pull requests are kept. Their commits are no branch's own.
pub const PULL_REFS: &str = "refs/treeberth/pull";
const FETCH_LIMIT: Duration = Duration::from_secs(300);

/// The number in a name of the form `pr-N`.
pub fn number(name: &str) -> Option<&str> {
    name.strip_prefix("pr-").filter(|rest| !rest.is_empty() && rest.bytes().all(|it| it.is_ascii_digit()))
}

fn ref_of(number: &str) -> String {
    format!("{PULL_REFS}/{number}")
}

/// Gives the ref that holds it.
pub fn fetch(project: &Project, number: &str) -> Result<String> {
    let _task = progress::task(format!("fetching pull request {number}"));
    let git = project.git();
    let ours = ref_of(number);
    let from = |kind: &str| base::fetch(&git, &format!("refs/{kind}/{number}/head"), &ours, FETCH_LIMIT);
    from("pull").or_else(|first| from("merge-requests").map_err(|_| first)).map_err(|error| {
        problem(
            format!("cannot get pull or merge request {number} from origin: {error}"),
            "check the number and `git fetch origin`, or choose a name that is not `pr-N`",
        )
    })?;
    Ok(ours)
}

/// The numbers of those that have been fetched.
pub fn fetched(git: &Git) -> Result<Vec<String>> {
    let listing = git.text(&["for-each-ref", "--format=%(refname:lstrip=-1)", PULL_REFS])?;
    Ok(listing.lines().map(str::to_owned).collect())
}

/// Whether `commit` builds on any of them.
pub fn is_built_on(git: &Git, commit: &str) -> Result<bool> {
    shares_foreign_commits(git, &format!("--glob={PULL_REFS}"), commit)
}

pub fn forget_unless_built_on(git: &Git, number: &str) -> Result<()> {
    if shares_foreign_commits(git, &ref_of(number), "--branches")? {
        return Ok(());
    }
    git.update_ref(&["-d", &ref_of(number)])
}

/// Whether `others` has commits of `pulls` that neither the default branch nor the main checkout has.
fn shares_foreign_commits(git: &Git, pulls: &str, others: &str) -> Result<bool> {
    let own = base::last_known_default();
    let foreign_commits_outside = |more: &[&str]| {
        let mut args = vec!["rev-list", "--count", "--ignore-missing", pulls, "--not"];
        args.extend(own.iter().map(String::as_str).chain(more.iter().copied()).chain(["--"]));
        git.text(&args)
    };
    let foreign = foreign_commits_outside(&[])?;
    Ok(foreign != "0" && foreign != foreign_commits_outside(&[others])?)
}
