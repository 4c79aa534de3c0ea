//! Creates a berth, or gives back the one that has the name. A failure leaves nothing behind.

use super::adopt::{Adoption, adopt};
pub use super::placement::Request;
use super::{idle, launch, placement, setup, warm};
use crate::berth::record::{State, Trust};
use crate::berth::{Berth, Whereabouts, name};
use crate::cache::demand;
use crate::command::Failed;
use crate::database::Unreachable;
use crate::git::Git;
use crate::git::gitdir::GitDir;
use crate::land::guard;
use crate::ledger::Ledger;
use crate::project::Project;
use crate::provision::apply::Extent;
use crate::provision::settings::AllSettings;
use crate::provision::{apply, release, rollback};
use crate::resource::checkout;
use crate::resource::lifecycle::Removal;
use crate::sys::{both, problem, progress, tree};
use crate::trash::work;
use crate::vcs::checkout::keep_hooks;
use crate::vcs::pull;
use crate::vcs::status::Freshness;
use anyhow::Result;

#[tracing::instrument(level = "debug", skip_all, fields(name = request.name))]
pub fn create(project: &Project, settings: &AllSettings, request: &Request) -> Result<Berth> {
    name::check(&request.name)?;
    Ledger::enrol(project)?;
    let created =
        Berth::lock(project, &request.name).and_then(|_lock| find_or_make(project, settings, request));
    // After a signal, this is what rolls back.
    launch::background_pass(project, None);
    created
}

/// Frees the name of a berth that is half made, half removed or deleted. The caller holds the name's lock.
pub fn clear_remains(berth: &mut Berth) -> Result<()> {
    if berth.record.state == State::Ready && berth.whereabouts() == Whereabouts::OutOfSight {
        let name = &berth.record.name;
        return Err(problem(
            format!("`{name}` exists, but its folder {} cannot be seen", berth.record.path.display()),
            format!("bring that folder or its disk back; if it is gone for good, run `treeberth rm {name}`"),
        ));
    }
    release::release(berth, Removal::Quick).map(drop)
}

fn find_or_make(project: &Project, settings: &AllSettings, request: &Request) -> Result<Berth> {
    guard::sync(project, &settings.settings.own.worktree)?;
    if let Some(mut berth) = Berth::named(project, &request.name)? {
        let is_whole = berth.record.state == State::Ready && berth.is_present();
        if !is_whole {
            clear_remains(&mut berth)?;
        } else if !remove_if_outdated(&mut berth, request)? {
            return resume(berth, settings, request);
        }
    }
    // The client's own creation, or plain git, may have made this worktree before.
    let path = placement::usual_path(project, &settings.settings.own, request);
    if GitDir::of(&path)
        .is_some_and(|git_dir| git_dir.is_linked() && project.common().ok() == Some(&git_dir.common()))
        && path != project.main
        && Berth::at(project, &path)?.is_none()
    {
        if request.base.is_some() || request.branch.is_some() {
            let cause = format!("{} is a worktree already", path.display());
            return Err(problem(cause, "leave --base and --branch out to adopt it, or choose another name"));
        }
        let trust = if pull::number(&request.name).is_some() { Trust::Withheld } else { Trust::Own };
        return adopt(
            project,
            settings,
            &Adoption { path: &path, name: &request.name, trust, client: request.client },
        );
    }
    demand::note(project);
    let made = rollback::with_rollback(project, &request.name, |berth| {
        berth.record.purpose = request.purpose;
        berth.record.note_session(request.client);
        let owner = berth.database_owner()?;
        let (prefetched, checked_out) = both(
            || apply::prefetch_for(request.extent, project, &settings.settings.own, owner),
            || check_out(berth, settings, request),
        );
        checked_out?;
        prefetched
            .and_then(|prefetched| apply::provision(berth, settings, prefetched, Freshness::JustCheckedOut))
            .map_err(|error| with_way_past(error, request))?;
        let trusted_worktree = (berth.record.trust == Trust::Own).then_some(berth.record.path.as_path());
        keep_hooks(project, trusted_worktree)?;
        apply::become_ready(berth)
    })?;
    warm::want(project)?;
    Ok(made)
}

/// Adds to a failure of a step or a server how to get the worktree all the same.
fn with_way_past(error: anyhow::Error, request: &Request) -> anyhow::Error {
    let is_avoidable = error.is::<Failed>() || error.is::<Unreachable>();
    if !is_avoidable || request.extent == Extent::WithoutSteps {
        return error;
    }
    let name = &request.name;
    anyhow::anyhow!(
        "{error:#}\nor: `treeberth new {name} --no-setup` makes the worktree all the same, to mend this in; then run `treeberth setup` there"
    )
}

/// Removes the worktree of a pull request that has a new head, unless it holds work. Making it
/// anew is what leaves nothing of the new commit trusted.
fn remove_if_outdated(berth: &mut Berth, request: &Request) -> Result<bool> {
    let (Some(number), None, None) = (pull::number(&request.name), &request.base, &request.branch) else {
        return Ok(false);
    };
    let head = berth.git_dir().map(|git_dir| git_dir.git().commit_of("HEAD")).transpose()?.flatten();
    let is_as_fetched = berth.record.trust != Trust::Own && head.is_some() && head == berth.record.base;
    if !is_as_fetched || work::uncommitted(berth).is_some() {
        return Ok(false);
    }
    let Ok(fetched) = pull::fetch(&berth.project, number).inspect_err(|error| progress::say(error)) else {
        return Ok(false);
    };
    if berth.project.git().commit_of(&fetched)? == head {
        return Ok(false);
    }
    if let Some(reason) = idle::data_to_keep(berth, &mut Default::default()) {
        progress::say(format_args!(
            "note: the pull request has a new head, but its worktree stays as it is: {reason}"
        ));
        return Ok(false);
    }
    // After a force push, only the trash has the old commits.
    berth.record.discard = true;
    release::release(berth, Removal::Quick).map(|_| true)
}

#[tracing::instrument(level = "debug", skip_all)]
fn check_out(berth: &mut Berth, settings: &AllSettings, request: &Request) -> Result<()> {
    let project = berth.project.clone();
    let config = &settings.settings.own;
    if project.is_git() {
        let (path, start) = placement::in_git(&project, config, &settings.checkout, request)?;
        checkout::prepare_place(berth, path, &config.worktree.dir)?;
        return checkout::add_git(berth, &start, &settings.checkout.sparse_paths);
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

fn resume(mut berth: Berth, settings: &AllSettings, request: &Request) -> Result<Berth> {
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
    berth.update_sessions(|record| record.note_session(request.client))?;
    if !berth.is_seen_at_second_path() {
        berth.repair_after_move()?;
    }
    if request.extent == Extent::Everything && setup::loss(&berth).is_some() {
        setup::refresh(&mut berth, settings)?;
    }
    Ok(berth)
}
