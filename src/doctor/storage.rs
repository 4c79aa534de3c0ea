//! What treeberth holds: leftovers, and room on the disk.

use crate::berth::Berth;
use crate::berth::record::{Purpose, State};
use crate::ops::background::Duty;
use crate::ops::warm::Summary;
use crate::project::Project;
use crate::sys::lock::Lock;
use crate::sys::{count, problem, store, tree};
use crate::trash::entry;
use anyhow::Result;
use bytesize::ByteSize;

/// The background pass that follows a removal has this long to start.
const START_SECONDS: u64 = 5;

pub fn leftovers(project: &Project) -> Result<String> {
    let berths = Berth::all(project).into_iter().collect::<Result<Vec<_>>>()?;
    let removed = Berth::leftovers(project).into_iter().collect::<Result<Vec<_>>>()?;
    entry::TrashEntry::all(project).into_iter().try_for_each(|entry| entry.map(drop))?;
    let is_busy = |lock: Result<Option<Lock>>| lock.is_ok_and(|lock| lock.is_none());
    let broken = berths.iter().filter(|berth| {
        (berth.record.state != State::Ready || !berth.is_present())
            && !is_busy(Berth::try_lock(project, &berth.record.name))
    });
    let overdue = removed.iter().filter(|berth| {
        store::seconds_since_write(&berth.file) > START_SECONDS && !is_busy(Duty::Tidy.try_lock(project))
    });
    let names: Vec<&str> = broken.chain(overdue).map(|berth| berth.record.name.as_str()).collect();
    if !names.is_empty() {
        let cause = format!("something is left over of: {}", names.join(", "));
        return Err(problem(
            cause,
            "with the database servers running, and Docker if the project uses it, run `treeberth gc`",
        ));
    }
    let usable = berths.iter().filter(|berth| berth.record.purpose != Purpose::Warming);
    Ok(format!("{}, and no leftovers", count(usable.count(), "worktree")))
}

pub fn disk(project: &Project) -> Result<String> {
    let trash = tree::measure(&project.state.join("trash")).unwrap_or_default().on_disk();
    let [cache, trash] = [Summary::load(project).bytes, trash].map(|bytes| ByteSize(bytes).display().si());
    let usage = format!("the cache takes {cache}, and the trash {trash}");
    if !tree::has_room(&project.main, 0) {
        return Err(problem(
            format!("the disk is nearly full, so nothing more is cached; {usage}"),
            "free some space; `treeberth gc --all` empties the cache",
        ));
    }
    Ok(usage)
}
