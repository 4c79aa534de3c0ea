//! Brings a berth up to date, or adopts a worktree that something else made.

use super::{background, create};
use crate::berth::record::{Resource, State, Trust};
use crate::berth::{Berth, name, record};
use crate::cache::entry::Stale;
use crate::git::gitdir::GitDir;
use crate::land::guard;
use crate::project::Project;
use crate::provision::apply::AllSettings;
use crate::provision::release::How;
use crate::provision::{apply, release};
use crate::sys::process::Identity;
use crate::sys::{problem, store};
use crate::vcs::pull;
use anyhow::Result;
use std::path::Path;

/// For the worktree that `project` was found from.
pub fn setup(project: &Project) -> Result<Berth> {
    let choices = AllSettings::load(project)?;
    project.id()?;
    guard::sync(project, &choices.settings.own.worktree)?;
    let done = match Berth::at(project, &project.here)? {
        Some(berth) => update(&berth, &choices),
        None if project.here != project.main && project.is_git() => adopt_here(project, &choices),
        None => Err(problem(
            "this is the main checkout, which treeberth leaves as it is",
            "run `treeberth setup` inside a worktree",
        )),
    };
    background::start(project, None);
    done
}

/// Takes the folder's name for it, or one like that if another berth has it.
fn adopt_here(project: &Project, choices: &AllSettings) -> Result<Berth> {
    let usual = name::from_folder(store::file_name(&project.here));
    let trust = if pull::number(&usual).is_some() { Trust::Granted } else { Trust::Own };
    for name in [usual.clone(), name::set_apart(&usual, &project.here)] {
        let _lock = Berth::lock(project, &name)?;
        match Berth::named(project, &name)? {
            Some(mut other) if other.record.state != State::Ready => {
                release::release(&mut other, How::Quickly)?;
            }
            // Another `setup` was here while we waited.
            Some(other) if other.record.path == project.here && other.is_present() => return Ok(other),
            Some(_) => continue,
            None => {}
        }
        return adopt(project, choices, &project.here, &name, trust, None);
    }
    Err(problem(format!("another worktree is named `{usual}`"), "rename this one with `git worktree move`"))
}

fn update(found: &Berth, choices: &AllSettings) -> Result<Berth> {
    let _lock = Berth::lock(&found.project, &found.record.name)?;
    let ready = found.reload()?.filter(|berth| berth.record.state == State::Ready);
    let mut berth =
        ready.ok_or_else(|| problem("this worktree is half made or half removed", "create it again"))?;
    if berth.record.trust == Trust::Withheld {
        berth.record.trust = Trust::Granted;
    }
    refresh(&mut berth, choices)?;
    Ok(berth)
}

/// A failure keeps the berth, and all that it has by then.
pub fn refresh(berth: &mut Berth, choices: &AllSettings) -> Result<()> {
    if super::inspect::lacks_a_database(berth) {
        berth.record.steps.clear();
        berth.record.snapshots.clear();
    }
    let mut attempt = || {
        let prefetched = apply::prefetch(&berth.project, &choices.settings.own, berth.database_owner()?)?;
        apply::provision(berth, choices, prefetched, false)
    };
    let provisioned = attempt().or_else(|error| if error.is::<Stale>() { attempt() } else { Err(error) });
    berth.become_ready()?;
    provisioned
}

/// The caller holds the name's lock.
pub fn adopt(
    project: &Project,
    choices: &AllSettings,
    path: &Path,
    name: &str,
    trust: Trust,
    client: Option<Identity>,
) -> Result<Berth> {
    let admin = GitDir::of(path).ok_or_else(|| {
        problem("git does not know this worktree", "run `git worktree repair` in the main checkout")
    })?;
    if let Some(known) = admin.checkout().filter(|known| known != path) {
        return Err(problem(
            format!("git knows this worktree as {}", known.display()),
            "if you moved it, run `git worktree repair` in it; if it is a copy, use the original",
        ));
    }
    create::with_rollback(project, name, |berth| {
        (berth.record.path, berth.record.folder_stamp) = (path.to_owned(), record::folder_stamp(path));
        berth.record.welcome(client);
        berth.record.trust = trust;
        let prefetched = apply::prefetch(project, &choices.settings.own, berth.database_owner()?)?;
        apply::provision(berth, choices, prefetched, false)?;
        // The worktree becomes ours last, so that a rollback leaves it where it is.
        admin.set_mark(&berth.key())?;
        berth.record.state = State::Ready;
        let branch = admin.branch().map(|name| Resource::Branch { name, made: false });
        berth.hold(
            branch.into_iter().chain([Resource::Checkout { admin: store::file_name(&admin.0).to_owned() }]),
        )?;
        berth.become_ready()
    })
}
