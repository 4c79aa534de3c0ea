//! Brings a berth up to date, or adopts a worktree that something else made.

use super::adopt::{Adoption, adopt};
use super::launch;
use crate::berth::record::{State, Trust};
use crate::berth::{Berth, name};
use crate::cache::entry::Stale;
use crate::land::guard;
use crate::ledger::Ledger;
use crate::project::Project;
use crate::provision::settings::AllSettings;
use crate::provision::{apply, release};
use crate::resource::lifecycle::Removal;
use crate::resource::{initial_data, lifecycle_of};
use crate::sys::{problem, store};
use crate::trash::edits;
use crate::vcs::pull;
use crate::vcs::status::Freshness;
use anyhow::Result;

/// For the worktree that `project` was found from.
pub fn setup(project: &Project, settings: &AllSettings) -> Result<Berth> {
    if project.here == project.main {
        return Err(problem(
            "this is the main checkout, which treeberth leaves as it is",
            "run `treeberth setup` inside a worktree",
        ));
    }
    Ledger::enrol(project)?;
    Berth::recover_records(project)?;
    guard::sync(project, &settings.settings.own.worktree)?;
    let done = match Berth::at(project, &project.here)? {
        Some(berth) => update(&berth, settings),
        None => project.common().and_then(|_| adopt_here(project, settings)),
    };
    launch::background_pass(project, None);
    done
}

/// Takes the folder's name for it, or one like that if another berth has it.
fn adopt_here(project: &Project, settings: &AllSettings) -> Result<Berth> {
    let usual = name::from_folder(store::file_name(&project.here));
    let trust = if pull::number(&usual).is_some() { Trust::Granted } else { Trust::Own };
    for name in [usual.clone(), name::set_apart(&usual, &project.here)] {
        let _lock = Berth::lock(project, &name)?;
        match Berth::named(project, &name)? {
            Some(mut other) if other.record.state != State::Ready => {
                release::release(&mut other, Removal::Quick)?;
            }
            // Another `setup` was here while we waited.
            Some(other) if other.record.path == project.here && other.is_present() => return Ok(other),
            Some(_) => continue,
            None => {}
        }
        return adopt(project, settings, &Adoption { path: &project.here, name: &name, trust, client: None });
    }
    Err(problem(format!("another worktree is named `{usual}`"), "rename this one with `git worktree move`"))
}

/// Brings a berth up to date. For a pull request, this is the user's word that its code may run.
pub fn update(found: &Berth, settings: &AllSettings) -> Result<Berth> {
    let _lock = Berth::lock(&found.project, &found.record.name)?;
    let ready = found.reload()?.filter(|berth| berth.record.state == State::Ready);
    let mut berth =
        ready.ok_or_else(|| problem("this worktree is half made or half removed", "create it again"))?;
    if berth.record.trust == Trust::Withheld {
        berth.record.trust = Trust::Granted;
    }
    berth.repair_after_move()?;
    refresh(&mut berth, settings)?;
    Ok(berth)
}

/// What the berth is known to have lost, such as its database on a wiped server.
pub fn loss(berth: &Berth) -> Option<String> {
    berth.record.resources.iter().find_map(|resource| lifecycle_of(resource).loss(berth))
}

/// A failure keeps the berth, and all that it has by then. The caller holds the name's lock.
pub fn refresh(berth: &mut Berth, settings: &AllSettings) -> Result<()> {
    if let Some(loss) = loss(berth) {
        tracing::debug!(loss, "the berth is repaired");
        // Named snapshots stay: they may be all that is left of the data.
        berth.record.snapshots.remove(initial_data::LABEL);
    }
    let mut attempt = || {
        let prefetched = apply::prefetch(&berth.project, &settings.settings.own, berth.database_owner()?)?;
        apply::provision(berth, settings, prefetched, Freshness::InUse)
    };
    let provisioned = attempt().or_else(|error| if error.is::<Stale>() { attempt() } else { Err(error) });
    apply::become_ready(berth)?;
    provisioned?;
    edits::lay_over(&berth.record.path)
}
