//! Creates a berth, or gives back the one that has the name. A failure leaves nothing behind.

use super::{background, placement, setup, warm};
use crate::berth::record::{Purpose, State, Trust};
use crate::berth::{Berth, name};
use crate::cache::entry::Stale;
use crate::git::Git;
use crate::git::gitdir::GitDir;
use crate::land::guard;
use crate::project::Project;
use crate::provision::apply::AllSettings;
use crate::provision::release::How;
use crate::provision::{apply, release};
use crate::resource::checkout;
use crate::sys::process::Identity;
use crate::sys::{both, interrupt, problem, tree};
use crate::vcs::checkout::keep_hooks;
use crate::vcs::pull;
use anyhow::Result;
use std::path::PathBuf;

/// Each attempt throws one unusable cached result away.
const ATTEMPTS: usize = 8;

#[derive(Default)]
pub struct Request {
    pub name: String,
    pub base: Option<String>,
    pub branch: Option<String>,
    pub path: Option<PathBuf>,
    pub purpose: Purpose,
    pub client: Option<Identity>,
}

pub fn create(project: &Project, request: &Request) -> Result<Berth> {
    name::check(&request.name)?;
    let choices = AllSettings::load(project)?;
    project.id()?;
    let created =
        Berth::lock(project, &request.name).and_then(|_lock| find_or_make(project, &choices, request));
    // After a signal, this is what rolls back.
    background::start(project, None);
    created
}

fn find_or_make(project: &Project, choices: &AllSettings, request: &Request) -> Result<Berth> {
    guard::sync(project, &choices.settings.own.worktree)?;
    match Berth::named(project, &request.name)? {
        Some(berth) if berth.record.state == State::Ready && berth.is_present() => {
            return resume(berth, choices, request);
        }
        Some(mut unfinished) => drop(release::release(&mut unfinished, How::Quickly)?),
        None => {}
    }
    // The client's own creation, or plain git, may have made this worktree before.
    let path = placement::usual_path(project, &choices.settings.own, request);
    if GitDir::of(&path)
        .is_some_and(|admin| admin.is_linked() && project.common().ok() == Some(&admin.common()))
        && path != project.main
        && Berth::at(project, &path)?.is_none()
    {
        if request.base.is_some() || request.branch.is_some() {
            let cause = format!("{} is a worktree already", path.display());
            return Err(problem(cause, "leave --base and --branch out to adopt it, or choose another name"));
        }
        let trust = if pull::number(&request.name).is_some() { Trust::Withheld } else { Trust::Own };
        return setup::adopt(project, choices, &path, &request.name, trust, request.client);
    }
    crate::cache::demand::note(project);
    let made = with_rollback(project, &request.name, |berth| {
        berth.record.purpose = request.purpose;
        berth.record.welcome(request.client);
        let (config, owner) = (&choices.settings.own, berth.database_owner()?);
        let (prefetched, checked_out) =
            both(|| apply::prefetch(project, config, owner), || check_out(berth, choices, request));
        checked_out?;
        apply::provision(berth, choices, prefetched?, true)?;
        keep_hooks(project, &berth.record.path, berth.record.trust != Trust::Own)?;
        berth.become_ready()
    })?;
    warm::want(project)?;
    Ok(made)
}

/// Runs `build` on a new berth, and takes away all that it made if it fails.
pub fn with_rollback(
    project: &Project,
    name: &str,
    build: impl Fn(&mut Berth) -> Result<()>,
) -> Result<Berth> {
    let mut attempt = 1;
    loop {
        let mut berth = Berth::new(project, name);
        tree::remove(&berth.log())?;
        let Err(error) = build(&mut berth) else { return Ok(berth) };
        interrupt::check()?;
        // What this cannot release stays recorded, for the background pass.
        if release::release(&mut berth, How::Unused).is_err() || !error.is::<Stale>() || attempt == ATTEMPTS {
            return Err(error);
        }
        attempt += 1;
    }
}

fn check_out(berth: &mut Berth, choices: &AllSettings, request: &Request) -> Result<()> {
    let (project, config) = (berth.project.clone(), &choices.settings.own);
    if project.is_git() {
        let (path, start) = placement::in_git(&project, config, &choices.client, request)?;
        checkout::prepare_place(berth, path, &config.worktree.dir)?;
        return checkout::add_git(berth, &start, &choices.client.sparse_paths);
    }
    let Some(vcs) = &config.vcs else {
        return Err(problem(
            format!("{} is not a git, Mercurial or Subversion checkout", project.main.display()),
            "run `git init` and commit, or add a [vcs] table to .claude/treeberth.toml",
        ));
    };
    let path = placement::usual_path(&project, config, request);
    if request.base.is_some() || request.branch.is_some() || !path.starts_with(&project.main) {
        return Err(problem(
            "--base, --branch and a path outside the project work only with git",
            "leave them out",
        ));
    }
    checkout::prepare_place(berth, path, &config.worktree.dir)?;
    checkout::add_other(berth, vcs)
}

fn resume(mut berth: Berth, choices: &AllSettings, request: &Request) -> Result<Berth> {
    let is_elsewhere = request.path.as_ref().is_some_and(|path| tree::resolve(path) != berth.record.path);
    let is_on_other_branch = request.branch.as_deref().is_some_and(|branch| Some(branch) != berth.branch());
    let base = request.base.as_ref().map(|base| Git::at(&berth.project.here).commit_of(base)).transpose()?;
    if is_elsewhere || is_on_other_branch || base.is_some_and(|base| base != berth.record.base) {
        let cause =
            format!("`{}` exists at {}, with other options", request.name, berth.record.path.display());
        return Err(problem(
            cause,
            format!("choose another name, or run `treeberth rm {}` first", request.name),
        ));
    }
    berth.record.welcome(request.client);
    berth.save()?;
    if super::inspect::lacks_a_database(&berth) {
        setup::refresh(&mut berth, choices)?;
    }
    Ok(berth)
}
