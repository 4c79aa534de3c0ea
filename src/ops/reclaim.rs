//! Releases what the client never asked us to remove.

pub use super::idle::Scope;
use super::idle::{self, Judgement};
use crate::berth::Berth;
use crate::berth::record::{Purpose, State, Trust};
use crate::ledger::Ledger;
use crate::project::Project;
use crate::provision::release::{self, ReleaseReport};
use crate::resource::initial_data::InitialDigests;
use crate::resource::lifecycle::Removal;
use crate::sys::{hash, interrupt, process};
use crate::trash::entry::TrashEntry;
use crate::vcs::pull;
use anyhow::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Release,
    /// Only says what would go.
    DryRun,
}

pub struct Verdict {
    pub name: String,
    pub goes: bool,
    pub reason: String,
    pub report: ReleaseReport,
}

/// Gives a verdict on each berth, or why there is none.
pub fn reclaim(project: &Project, scope: Scope, action: Action) -> Vec<Result<Verdict>> {
    let mut verdicts = Vec::new();
    if action == Action::Release && Ledger::knows(project) {
        verdicts.extend(Ledger::enrol(project).and_then(|()| Berth::recover_records(project)).err().map(Err));
    }
    let mut digests = InitialDigests::default();
    for found in Berth::all(project).into_iter().take_while(|_| !interrupt::received()) {
        verdicts.extend(found.and_then(|berth| reclaim_one(&berth, scope, action, &mut digests)).transpose());
    }
    verdicts
}

fn reclaim_one(
    found: &Berth,
    scope: Scope,
    action: Action,
    digests: &mut InitialDigests,
) -> Result<Option<Verdict>> {
    let verdict = |goes: bool, reason: &str, report: ReleaseReport| {
        tracing::debug!(name = found.record.name, goes, reason, "judged a worktree");
        Some(Verdict { name: found.record.name.clone(), goes, reason: reason.to_owned(), report })
    };
    let stays = |reason: &str| Ok(verdict(false, reason, ReleaseReport::default()));
    let updated = if action == Action::Release { keep_track_of(found, scope)? } else { None };
    let found = updated.as_ref().unwrap_or(found);
    // Judging first, unlocked, keeps the pass out of the way of commands on berths that stay.
    if let Judgement::Stays(reason) = idle::judge(found, scope) {
        return stays(&reason);
    }
    let Some(_lock) = Berth::try_lock(&found.project, &found.record.name)? else {
        return if found.record.purpose == Purpose::Warming {
            Ok(None)
        } else {
            stays("a command is at work on it")
        };
    };
    let Some(mut berth) = found.reload()? else { return Ok(None) };
    let reason = match idle::judge(&berth, scope) {
        Judgement::Stays(reason) => return stays(&reason),
        Judgement::Goes(reason) => reason,
        Judgement::GoesUnlessData(reason) => match idle::data_to_keep(&berth, digests) {
            Some(data) => return stays(&data),
            None => reason,
        },
    };
    let report = match action {
        Action::Release => release::release(&mut berth, Removal::Thorough)?,
        Action::DryRun => ReleaseReport::default(),
    };
    Ok(verdict(true, reason, report))
}

/// Follows a move or a container's restart, and brings the ledger's copy of the record up to date.
/// Gives the berth if any of that was needed.
fn keep_track_of(found: &Berth, scope: Scope) -> Result<Option<Berth>> {
    let has_moved = found.has_moved() && !found.is_seen_at_second_path();
    // `gc` may be in a sandbox inside the new container. A background pass is where worktrees are made and used.
    let is_taken_over = scope == Scope::Abandoned && found.has_outlived_its_container();
    let is_current = !has_moved && !is_taken_over && found.is_ledger_current()?;
    if found.record.state != State::Ready || is_current {
        return Ok(None);
    }
    let Some(_lock) = Berth::try_lock(&found.project, &found.record.name)? else { return Ok(None) };
    let Some(mut berth) = found.reload()? else { return Ok(None) };
    if has_moved {
        berth.repair_after_move()?;
    }
    if is_taken_over && !berth.is_seen_at_second_path() {
        berth.record.init = process::init();
        berth.save()?;
    }
    berth.copy_to_ledger()?;
    Ok(Some(berth))
}

/// Finishes releasing the berths that were removed. Gives what still could not be.
pub fn finish_leftovers(project: &Project, scope: Scope) -> Vec<String> {
    let mut lines = Vec::new();
    let mut leftovers = Vec::new();
    for found in Berth::leftovers(project) {
        found.map_or_else(|error| lines.push(format!("{error:#}")), |berth| leftovers.push(berth));
    }
    // Those that have failed before come last, and shuffled, so that one which always fails holds up no other.
    leftovers.sort_by_cached_key(|berth| berth.record.postponed.map(|_| hash::random_id()));
    for mut berth in leftovers {
        let has_failed_before = berth.record.postponed.is_some();
        let released = release::release(&mut berth, Removal::Thorough);
        lines.extend(released.map_or_else(|error| vec![format!("{error:#}")], |report| report.0));
        // While a service is down, a background pass asks it once, and not once for each berth.
        if scope == Scope::Abandoned && has_failed_before && berth.file.exists() {
            break;
        }
    }
    lines
}

/// Deletes the refs of fetched pull requests, once no berth, trash entry or branch can need them.
pub fn forget_pulls(project: &Project) -> Result<()> {
    if !project.is_git() {
        return Ok(());
    }
    for number in pull::fetched(&project.git())? {
        // A create holds this from before its fetch until its record is written.
        let Some(_lock) = Berth::try_lock(project, &format!("pr-{number}"))? else { continue };
        let berths = Berth::all(project).into_iter().map(|berth| berth.map(|it| it.record.trust));
        let removed = TrashEntry::all(project).into_iter().map(|entry| entry.map(|it| it.trust));
        if !berths.chain(removed).all(|trust| trust.is_ok_and(|it| it == Trust::Own)) {
            break;
        }
        pull::forget_unless_built_on(&project.git(), &number)?;
    }
    Ok(())
}
