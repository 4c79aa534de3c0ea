//! The commit that a new worktree starts from.

use super::git::Git;
use crate::config::client::BaseRef;
use crate::project::Project;
use crate::sys::{DAY, HOUR, count, problem, progress, store};
use anyhow::Result;
use std::path::Path;
use std::time::{Duration, Instant};

const FETCH_LIMIT: Duration = Duration::from_secs(5);
const PULL_LIMIT: Duration = Duration::from_secs(300);
const REMOTE_HEAD: &str = "refs/remotes/origin/HEAD";
pub const PULL_REFS: &str = "refs/treeberth/pull";

/// The names to try, in order. `HEAD` is that of the checkout the caller is in.
pub fn candidates(project: &Project, base_ref: BaseRef) -> Result<Vec<String>> {
    if base_ref == BaseRef::Head {
        return Ok(vec!["HEAD".to_owned()]);
    }
    fetch_if_stale(project)?;
    Ok(last_known_default())
}

pub fn last_known_default() -> Vec<String> {
    [REMOTE_HEAD, "refs/remotes/origin/main", "refs/remotes/origin/master", "HEAD"].map(str::to_owned).into()
}

pub fn no_commit() -> anyhow::Error {
    problem("the repository has no commit to start a worktree from", "make a first commit")
}

fn fetch_if_stale(project: &Project) -> Result<()> {
    let (common, attempt) = (project.common()?, project.state.join("fetch-attempt"));
    let is_fresh = || {
        store::seconds_since_write(&common.join("FETCH_HEAD")) < DAY
            || store::seconds_since_write(&attempt) < HOUR
    };
    if is_fresh() {
        return Ok(());
    }
    let _lock = project.lock("fetch", "another fetch")?;
    if is_fresh() {
        return Ok(());
    }
    let git = project.git();
    if git.run(&["config", "remote.origin.url"]).is_ok() && fetch_default(&git).is_err() {
        crate::sys::interrupt::check()?;
        progress::say("could not fetch origin, so the worktree starts from what was last fetched");
    }
    store::replace(&attempt, b"", 0o600)
}

fn fetch_default(git: &Git) -> Result<()> {
    let start = Instant::now();
    let known = git.text(&["symbolic-ref", REMOTE_HEAD]).ok();
    let branch = match known.as_deref().and_then(|name| name.strip_prefix("refs/remotes/origin/")) {
        Some(branch) => branch.to_owned(),
        None => {
            let listing = git.remote(&["ls-remote", "--symref", "origin", "HEAD"], FETCH_LIMIT)?;
            let found = crate::pattern!(r"ref: refs/heads/(\S+)").captures(&listing);
            found.map_or_else(|| "main".to_owned(), |found| found[1].to_owned())
        }
    };
    let tracking = format!("refs/remotes/origin/{branch}");
    fetch(git, &format!("refs/heads/{branch}"), &tracking, FETCH_LIMIT.saturating_sub(start.elapsed()))?;
    if known.is_none() {
        git.sheltered().run(&["symbolic-ref", REMOTE_HEAD, &tracking])?;
    }
    Ok(())
}

fn fetch(git: &Git, theirs: &str, ours: &str, limit: Duration) -> Result<()> {
    let refspec = format!("+{theirs}:{ours}");
    let args =
        ["fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", "origin", &refspec];
    git.remote(&args, limit).map(drop)
}

/// The number in a name of the form `pr-N`.
pub fn pull_number(name: &str) -> Option<&str> {
    name.strip_prefix("pr-").filter(|rest| !rest.is_empty() && rest.bytes().all(|it| it.is_ascii_digit()))
}

/// Fetches a pull or merge request, and gives the ref that holds it.
pub fn fetch_pull(project: &Project, number: &str) -> Result<String> {
    let _task = progress::task(format!("fetching pull request {number}"));
    let _lock = project.lock("fetch", "another fetch")?;
    let (git, ours) = (project.git(), format!("{PULL_REFS}/{number}"));
    let from = |kind: &str| fetch(&git, &format!("refs/{kind}/{number}/head"), &ours, PULL_LIMIT);
    from("pull").or_else(|first| from("merge-requests").map_err(|_| first)).map_err(|error| {
        problem(
            format!("cannot get pull or merge request {number} from origin: {error}"),
            "check the number and `git fetch origin`, or choose a name that is not `pr-N`",
        )
    })?;
    Ok(ours)
}

/// One line on what the main checkout has that `worktree`, made from `base`, lacks.
pub fn shortfall(project: &Project, worktree: &Path, base: &str) -> Option<String> {
    let git = project.git();
    let unpushed =
        git.text(&["rev-list", "--count", "HEAD", "--not", base, "--remotes"]).ok()?.parse().ok()?;
    let read = |checkout: &Path| std::fs::read(checkout.join("CLAUDE.md")).ok();
    let edited = read(&project.main) != read(worktree)
        && !git.text(&["status", "--porcelain", "--untracked-files=all", "--", "CLAUDE.md"]).ok()?.is_empty();
    let lacks = [
        (unpushed > 0).then(|| count(unpushed, "unpushed commit")),
        edited.then(|| "uncommitted edits to CLAUDE.md".to_owned()),
    ];
    let lacks: Vec<String> = lacks.into_iter().flatten().collect();
    (!lacks.is_empty()).then(|| format!("this worktree lacks the main checkout's {}", lacks.join(" and ")))
}
