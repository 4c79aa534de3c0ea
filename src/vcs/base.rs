//! The commit that a new worktree starts from.

use super::checkout::without_local_filters;
use super::settings::BaseRef;
use crate::git::{Git, gitdir, heads};
use crate::project::Project;
use crate::sys::{DAY, HOUR, count, problem, progress, store};
use anyhow::Result;
use std::path::Path;
use std::time::{Duration, Instant};

const FETCH_LIMIT: Duration = Duration::from_secs(5);
const REMOTE_HEAD: &str = "refs/remotes/origin/HEAD";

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
    let common = project.common()?;
    let attempt = project.state.join("fetch-attempt");
    let is_fresh = || {
        // A fetch that fails leaves this file empty.
        let fetched = common.join("FETCH_HEAD");
        let was_fetched =
            store::seconds_since_write(&fetched) < DAY && fetched.metadata().is_ok_and(|it| it.len() > 0);
        let knows_default = || match gitdir::uses_reftable(common) {
            true => project.git().run(&["symbolic-ref", REMOTE_HEAD]).is_ok(),
            false => common.join(REMOTE_HEAD).exists(),
        };
        store::seconds_since_write(&attempt) < HOUR || (was_fetched && knows_default())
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

/// The ref for origin's `branch`. If neither that nor a local branch of the name exists, it is fetched.
pub fn remote_branch(project: &Project, branch: &str) -> Result<String> {
    let git = project.git();
    let tracking = format!("refs/remotes/origin/{branch}");
    if git.first_commit(&[&heads(branch), &tracking])?.is_none()
        && git.run(&["config", "remote.origin.url"]).is_ok()
    {
        let _task = progress::task(format!("fetching {branch}"));
        if let Err(error) = fetch(&git, &heads(branch), &tracking, Duration::from_secs(300)) {
            let fix = "name an existing one, or add --base to start it";
            return Err(problem(
                format!("there is no branch {branch} here, and none came from origin: {error}"),
                fix,
            ));
        }
    }
    Ok(tracking)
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
    fetch_ref(
        git,
        &heads(&branch),
        &tracking,
        "--write-fetch-head",
        FETCH_LIMIT.saturating_sub(start.elapsed()),
    )?;
    if known.is_none() {
        git.sheltered().run(&["symbolic-ref", REMOTE_HEAD, &tracking])?;
    }
    Ok(())
}

/// FETCH_HEAD tells how fresh the default branch is, so only a fetch of that may write it.
pub fn fetch(git: &Git, theirs: &str, ours: &str, limit: Duration) -> Result<()> {
    fetch_ref(git, theirs, ours, "--no-write-fetch-head", limit)
}

fn fetch_ref(git: &Git, theirs: &str, ours: &str, note: &str, limit: Duration) -> Result<()> {
    let refspec = format!("+{theirs}:{ours}");
    let options = ["--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", note];
    git.remote(&[&["fetch"], &options[..], &["origin", &refspec]].concat(), limit).map(drop)
}

/// One line on what the main checkout has that `worktree` lacks. `has` names its base and its branch.
pub fn shortfall(project: &Project, worktree: &Path, has: &[&str]) -> Option<String> {
    let args = [&["rev-list", "--count", "--ignore-missing", "HEAD", "--not", "--remotes"], has, &["--"]];
    let unpushed = project.git().text(&args.concat()).ok()?.parse().ok()?;
    let read = |checkout: &Path| std::fs::read(checkout.join("CLAUDE.md")).ok();
    let status = || {
        let git = without_local_filters(project.git())?;
        git.text(&["status", "--porcelain", "--untracked-files=all", "--", "CLAUDE.md"])
    };
    let edited = read(&project.main) != read(worktree) && status().is_ok_and(|it| !it.is_empty());
    let lacks = [
        (unpushed > 0).then(|| count(unpushed, "unpushed commit")),
        edited.then(|| "uncommitted edits to CLAUDE.md".to_owned()),
    ];
    let lacks: Vec<String> = lacks.into_iter().flatten().collect();
    (!lacks.is_empty()).then(|| format!("this worktree lacks the main checkout's {}", lacks.join(" and ")))
}
