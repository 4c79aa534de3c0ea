//! Where a new worktree goes, on which branch, and from which commit.

use super::create::Request;
use super::record::Trust;
use super::{Berth, name};
use crate::config::Config;
use crate::config::client::{BaseRef, WorktreeSettings};
use crate::project::Project;
use crate::sys::{problem, tree};
use crate::vcs::git::{Git, heads};
use crate::vcs::{admin, base, branch};
use anyhow::Result;
use std::path::PathBuf;

pub struct Start {
    pub branch: String,
    pub commit: String,
    pub is_new_branch: bool,
    pub trust: Trust,
}

fn path_for(project: &Project, config: &Config, request: &Request, stem: &str) -> PathBuf {
    match &request.path {
        Some(path) => tree::resolve(path),
        None => tree::resolve(&project.main.join(&config.worktree.dir)).join(stem),
    }
}

/// The stem that the client would use, if no berth of an alike name has it.
fn free_plain_stem(project: &Project, config: &Config, name: &str) -> Option<String> {
    let is_taken = |stem: &String| {
        let has_it =
            |other: &Berth| crate::sys::store::file_name(&other.record.path).eq_ignore_ascii_case(stem);
        Berth::namesakes(project, name).iter().any(has_it)
    };
    name::plain_stem(name, &config.worktree.branch_prefix).filter(|stem| !is_taken(stem))
}

/// The path, where no branch has a say in it.
pub fn usual_path(project: &Project, config: &Config, request: &Request) -> PathBuf {
    let stem =
        free_plain_stem(project, config, &request.name).unwrap_or_else(|| name::distinct_stem(&request.name));
    path_for(project, config, request, &stem)
}

pub fn in_git(
    project: &Project,
    config: &Config,
    client: &WorktreeSettings,
    request: &Request,
) -> Result<(PathBuf, Start)> {
    let pull =
        base::pull_number(&request.name).filter(|_| request.base.is_none() && request.branch.is_none());
    let bases = match (&request.base, pull) {
        (Some(base), _) => vec![base.clone()],
        (None, Some(number)) => vec![base::fetch_pull(project, number)?],
        (None, None) => base::candidates(project, client.base_ref)?,
    };
    let (plain, distinct) =
        (free_plain_stem(project, config, &request.name), name::distinct_stem(&request.name));
    let branch_of = |stem: &str| {
        request.branch.clone().unwrap_or_else(|| format!("{}{stem}", config.worktree.branch_prefix))
    };

    // One run of git answers all: whether either branch exists, and what the base is.
    let branches = [&distinct, plain.as_ref().unwrap_or(&distinct)].map(|stem| heads(&branch_of(stem)));
    let names: Vec<String> =
        branches.into_iter().chain(bases).map(|name| format!("{name}^{{commit}}")).collect();
    let mut found = Git::at(&project.here).resolve(&names)?.into_iter();
    let (distinct_tip, plain_tip) = (found.next().flatten(), found.next().flatten());
    // On a case-insensitive disk, the branch found may be that of an alike name.
    let is_anothers =
        |stem: &str| branch::made_for(project, &branch_of(stem)).is_some_and(|other| other != request.name);
    let (stem, tip) = match plain {
        Some(plain)
            if request.branch.is_some()
                || distinct_tip.is_none() && !(plain_tip.is_some() && is_anothers(&plain)) =>
        {
            (plain, plain_tip)
        }
        _ => (distinct, distinct_tip),
    };

    let (branch, base) = (branch_of(&stem), found.flatten().next());
    let is_from_pull = || {
        let is_from_here =
            request.base.as_ref().map_or(client.base_ref == BaseRef::Head, |base| base.starts_with("HEAD"));
        let here = Berth::at(project, &project.here).ok().flatten().filter(|_| is_from_here);
        let named = [&request.base, &request.branch].into_iter().flatten();
        here.is_some_and(|berth| berth.record.trust != Trust::Own)
            || named
                .filter_map(|name| branch::made_for(project, name))
                .any(|name| base::pull_number(&name).is_some())
    };
    let trust = if pull.is_some() || is_from_pull() { Trust::Withheld } else { Trust::Own };
    let start = match (tip, base) {
        (Some(_), _) if request.base.is_some() => {
            return Err(problem(
                format!("the branch {branch} exists, so it cannot start from --base"),
                "leave --base out to continue it, or choose another name",
            ));
        }
        (Some(commit), _) => Start { branch, commit, is_new_branch: false, trust },
        (None, _) if request.branch.is_some() && request.base.is_none() => {
            let commit = project.git().commit_of(&format!("refs/remotes/origin/{branch}"))?;
            let commit = commit.ok_or_else(|| {
                problem(
                    format!("there is no branch {branch}"),
                    "name an existing one, or add --base to start it",
                )
            })?;
            Start { branch, commit, is_new_branch: true, trust }
        }
        (None, Some(commit)) => Start { branch, commit, is_new_branch: true, trust },
        (None, None) => {
            let unknown = request.base.as_ref().map(|base| {
                problem(format!("`{base}` is no commit"), "give --base a branch, a tag or a commit")
            });
            return Err(unknown.unwrap_or_else(base::no_commit));
        }
    };
    if !start.is_new_branch
        && let Some(holder) = admin::holder_of(&start.branch, project.common()?, &project.main)
    {
        let cause = format!("the branch {} is checked out at {}", start.branch, holder.display());
        return Err(problem(
            cause,
            "switch that checkout to another branch (`git worktree prune` if it is gone), or choose another",
        ));
    }
    Ok((path_for(project, config, request, &stem), start))
}
