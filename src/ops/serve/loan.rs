//! `dev --main-port`: while its servers run, a berth's files name the main checkout's ports and URLs.

use crate::berth::Berth;
use crate::berth::record::State;
use crate::project::Project;
use crate::provision::apply::{self, Extent};
use crate::provision::settings::AllSettings;
use crate::resource::servers;
use crate::sys::process::Identity;
use crate::vcs::status::Freshness;
use anyhow::Result;
use std::time::Duration;

/// Writes the berth's files and variables again, for the ports that its record now gives.
/// The caller holds the name's lock.
pub(super) fn rewrite_files(berth: &mut Berth, settings: &AllSettings) -> Result<()> {
    let notes = berth.record.notes.clone();
    let owner = berth.database_owner()?;
    let prefetched =
        apply::prefetch_for(Extent::WithoutSteps, &berth.project, &settings.settings.own, owner)?;
    apply::provision(berth, settings, prefetched, Freshness::InUse)?;
    berth.record.notes = notes;
    berth.save()
}

/// The caller holds the name's lock.
pub(super) fn end(berth: &mut Berth, settings: &AllSettings) -> Result<()> {
    if !berth.record.borrows_main_ports() {
        return Ok(());
    }
    servers::forget(berth);
    rewrite_files(berth, settings)
}

/// Ends the loan of servers that have ended, or that this process supervises.
pub fn end_if_over(found: &Berth, settings: &AllSettings) -> Result<()> {
    let is_over = |berth: &Berth| {
        let is_ours = berth
            .record
            .dev_servers()
            .is_some_and(|it| Some(it.supervisor) == Identity::of(std::process::id()));
        berth.record.state == State::Ready
            && berth.record.borrows_main_ports()
            && (is_ours || !servers::are_running(berth))
    };
    // A removal holds the lock while it waits for the supervisor to end, so this must not wait for the lock blindly.
    while found.reload()?.is_some_and(|berth| is_over(&berth) && berth.is_present()) {
        match Berth::try_lock(&found.project, &found.record.name)? {
            Some(_lock) => {
                return found.reload()?.filter(is_over).map_or(Ok(()), |mut berth| end(&mut berth, settings));
            }
            None => std::thread::sleep(Duration::from_millis(25)),
        }
    }
    Ok(())
}

/// For supervisors that were killed.
pub fn end_abandoned(project: &Project, settings: &AllSettings) -> Result<()> {
    let mut lent =
        Berth::all(project).into_iter().flatten().filter(|berth| berth.record.borrows_main_ports());
    lent.try_for_each(|berth| end_if_over(&berth, settings))
}
