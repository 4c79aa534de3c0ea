//! An agent is in a worktree that has no berth: the client made it without the hook, or something else did.

use super::call::{Call, Reply};
use crate::berth::Berth;
use crate::git::Git;
use crate::git::gitdir::GitDir;
use crate::host::claude::settings;
use crate::ops::{inspect, setup};
use crate::project::Project;
use crate::sys::{DAY, interrupt, redact, store, tree};
use crate::vcs::{base, pull, status};
use anyhow::Result;

/// Where the client's own creation puts worktrees, whatever `worktree.dir` says.
const CLIENTS_FOLDER: &str = ".claude/worktrees";

/// Sets the worktree up as the hook would have, if the client has just made it. That runs its code.
pub fn adopt_if_fresh(project: &Project) -> Result<()> {
    let is_clients = project.here.parent() == Some(&tree::resolve(&project.main.join(CLIENTS_FOLDER)));
    let git_dir = GitDir::of(&project.here).filter(|git_dir| is_clients && git_dir.is_linked());
    let Some(git_dir) = git_dir else { return Ok(()) };
    if !matches!(Berth::at(project, &project.here), Ok(None)) {
        return Ok(());
    }
    if let Some(reason) = reason_to_leave(project, &git_dir)? {
        tracing::debug!(reason, "the worktree is not adopted");
        return Ok(());
    }
    interrupt::listen()?;
    setup::setup(project, &settings::load_all(project)?).map(drop)
}

fn reason_to_leave(project: &Project, git_dir: &GitDir) -> Result<Option<&'static str>> {
    let reason = if store::seconds_since_write(&project.here.join(".git")) > DAY {
        Some("it is over a day old")
    } else if !is_on_own_commit(project)? {
        Some("it may have someone else's commits")
    } else if git_dir.unfinished().is_some() || !status::changes(git_dir, &project.here)?.is_empty() {
        Some("someone is at work in it")
    } else {
        None
    };
    Ok(reason)
}

/// Whether it is no pull request's, and the default branch or the main checkout has its commit.
fn is_on_own_commit(project: &Project) -> Result<bool> {
    let Some(commit) = Git::at(&project.here).commit_of("HEAD")? else { return Ok(false) };
    let own = base::last_known_default();
    let mut args = vec!["rev-list", "--max-count=1", "--ignore-missing", &commit, "--not"];
    args.extend(own.iter().map(String::as_str).chain(["--"]));
    Ok(pull::number(store::file_name(&project.here)).is_none() && project.git().text(&args)?.is_empty())
}

/// Says nothing in the main checkout.
pub fn tell(call: &Call) -> Reply {
    let worktree = call.project.as_ref().filter(|project| project.is_git() && project.here != project.main);
    let Some(project) = worktree else { return Reply::default() };
    let advice = match is_on_own_commit(project) {
        Ok(true) => {
            "Run `treeberth setup` here to end that, before you run the app, its tests or a migration."
        }
        _ => {
            "`treeberth setup` ends that. It runs this checkout's code, so ask the user first if the commits are someone else's."
        }
    };
    call.tell(&format!("{} {advice}", sharing(call)), "no berth")
}

pub fn tell_of_failure(call: &Call, error: &anyhow::Error) -> Reply {
    let cause = redact::urls(&format!("{error:#}"));
    let advice = "Tell the user, and run `treeberth setup` here once the cause is mended.";
    call.tell(
        &format!("{} Setting it up has just failed:\n{cause}\n{advice}", sharing(call)),
        format!("not adopted: {}", cause.lines().next().unwrap_or_default()),
    )
}

fn sharing(call: &Call) -> String {
    // Looking can run a command that the project names, so only a known project is looked at.
    let named = call.known_project().and_then(|project| shared_things(project).ok());
    let shared = match named.filter(|things| !things.is_empty()) {
        Some(things) => things.join(", "),
        None => "any databases and ports".to_owned(),
    };
    format!("treeberth has not set this worktree up, so it shares {shared} with the main checkout.")
}

fn shared_things(project: &Project) -> Result<Vec<String>> {
    let forecast = inspect::forecast(project, &settings::load_all(project)?)?;
    let databases =
        forecast.main_databases.iter().map(|main| format!("the database {} on {}", main.name, main.host));
    Ok(databases.chain(forecast.ports.iter().map(|port| format!("the `{port}` port"))).collect())
}
