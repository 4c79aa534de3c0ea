//! Where a new worktree goes, on which branch, and from which commit.

use crate::berth::record::{Purpose, Trust};
use crate::berth::{Berth, name};
use crate::config::Config;
use crate::git::gitdir::GitDir;
use crate::git::{gitdir, heads, refs};
use crate::project::Project;
use crate::provision::apply::Extent;
use crate::resource::checkout::Start;
use crate::sys::process::Identity;
use crate::sys::{problem, tree};
use crate::vcs::settings::{BaseRef, CheckoutSettings};
use crate::vcs::{base, branch, pull};
use anyhow::Result;
use std::path::PathBuf;

#[derive(Default)]
pub struct Request {
    pub name: String,
    pub base: Option<String>,
    pub branch: Option<String>,
    pub path: Option<PathBuf>,
    pub purpose: Purpose,
    pub extent: Extent,
    pub client: Option<Identity>,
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
    client: &CheckoutSettings,
    request: &Request,
) -> Result<(PathBuf, Start)> {
    request.branch.iter().try_for_each(|branch| check_branch_name(project, branch))?;
    let names_its_start = request.base.is_some() || request.branch.is_some();
    let pull = if names_its_start { None } else { pull::number(&request.name) };
    let bases = match (&request.base, &request.branch, pull) {
        (Some(base), ..) => vec![base.clone()],
        (None, Some(branch), _) => vec![base::remote_branch(project, branch)?],
        (None, None, Some(number)) => vec![pull::fetch(project, number)?],
        (None, None, None) => base::candidates(project, client.base_ref)?,
    };
    let Candidate { stem, branch, tip, base } = look_up(project, config, request, bases)?;
    let is_new_branch = tip.is_none();
    if !is_new_branch {
        check_can_continue(project, request, &branch)?;
    }
    let commit = tip.or(base).ok_or_else(|| no_start(request))?;

    let is_from_here = match &request.base {
        Some(base) => base.starts_with("HEAD") || base.starts_with('@'),
        None => request.branch.is_none() && client.base_ref == BaseRef::Head,
    };
    let is_in_pull =
        || Berth::at(project, &project.here).ok().flatten().is_some_and(|it| it.record.trust != Trust::Own);
    // The default branch and the main checkout's HEAD are the user's own, which spares the usual case a run of git.
    let may_be_foreign = !is_new_branch
        || request.base.is_some()
        || request.branch.is_some()
        || (is_from_here && project.here != project.main);
    let is_foreign = pull.is_some()
        || (is_from_here && is_in_pull())
        || (may_be_foreign && pull::is_built_on(&project.git(), &commit)?);
    let start = Start {
        branch,
        commit,
        is_new_branch,
        tracks_origin: is_new_branch && request.branch.is_some() && request.base.is_none(),
        trust: if is_foreign { Trust::Withheld } else { Trust::Own },
    };
    Ok((path_for(project, config, request, &stem), start))
}

struct Candidate {
    stem: String,
    branch: String,
    /// Where the branch stands, if it exists.
    tip: Option<String>,
    /// The first of the bases that exists.
    base: Option<String>,
}

/// Chooses between the plain and the distinct stem, and finds the commits.
fn look_up(project: &Project, config: &Config, request: &Request, bases: Vec<String>) -> Result<Candidate> {
    let plain = free_plain_stem(project, config, &request.name);
    let distinct = name::distinct_stem(&request.name);
    let branch_of = |stem: &str| {
        request.branch.clone().unwrap_or_else(|| format!("{}{stem}", config.worktree.branch_prefix))
    };
    let branches = [&distinct, plain.as_ref().unwrap_or(&distinct)].map(|stem| heads(&branch_of(stem)));
    let names: Vec<String> = branches.into_iter().chain(bases).collect();
    let git_dir = GitDir::of(&project.here).unwrap_or(GitDir(project.common()?.to_owned()));
    let mut commits = refs::commits(&git_dir, &names)?.into_iter();
    let distinct_tip = commits.next().flatten();
    let plain_tip = commits.next().flatten();

    // On a case-insensitive disk, the branch found may be that of an alike name.
    let is_anothers = |stem: &str| {
        plain_tip.is_some()
            && branch::made_for(project, &branch_of(stem)).is_some_and(|other| other != request.name)
    };
    let is_usable =
        |stem: &String| request.branch.is_some() || (distinct_tip.is_none() && !is_anothers(stem));
    let (stem, tip) = match plain.filter(is_usable) {
        Some(plain) => (plain, plain_tip),
        None => (distinct, distinct_tip),
    };
    Ok(Candidate { branch: branch_of(&stem), stem, tip, base: commits.flatten().next() })
}

/// Git would find a commit for `main~1`, though that is no branch.
fn check_branch_name(project: &Project, branch: &str) -> Result<()> {
    if project.git().text(&["check-ref-format", "--branch", branch]).is_ok_and(|it| it == branch) {
        return Ok(());
    }
    Err(problem(format!("{branch:?} cannot be a branch's name"), "name a branch, or give a commit to --base"))
}

fn check_can_continue(project: &Project, request: &Request, branch: &str) -> Result<()> {
    if request.base.is_some() {
        return Err(problem(
            format!("the branch {branch} exists, so it cannot start from --base"),
            "leave --base out to continue it, or choose another name",
        ));
    }
    match gitdir::holder_of(branch, project.common()?, &project.main) {
        Some(holder) => Err(problem(
            format!("the branch {branch} is checked out at {}", holder.display()),
            "switch that checkout to another branch (`git worktree prune` if it is gone), or choose another",
        )),
        None => Ok(()),
    }
}

fn no_start(request: &Request) -> anyhow::Error {
    match (&request.base, &request.branch) {
        (Some(base), _) => {
            problem(format!("`{base}` is no commit"), "give --base a branch, a tag or a commit")
        }
        (None, Some(branch)) => {
            problem(format!("there is no branch {branch}"), "name an existing one, or add --base to start it")
        }
        (None, None) => base::no_commit(),
    }
}
