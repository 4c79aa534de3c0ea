//! Decides whether a berth may be released without being asked for. When in doubt, it stays.

use crate::berth::record::{Purpose, State};
use crate::berth::{Berth, Whereabouts};
use crate::resource::initial_data::{self, InitialDigests};
use crate::resource::{database, processes};
use crate::sys::{HOUR, cause_of, count, now};
use crate::trash::work;
use crate::vcs::landed::{self, Landing};

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Berths that are broken or deleted, and subagents' finished ones.
    Abandoned,
    /// Any idle berth too, as `gc` asks.
    Idle,
}

pub enum Judgement {
    Stays(String),
    Goes(&'static str),
    /// It goes, unless [`data_to_keep`] finds something.
    GoesUnlessData(&'static str),
}

const IDLE: &str = "it holds no work, and nobody is in it";

pub fn judge(berth: &Berth, scope: Scope) -> Judgement {
    let record = &berth.record;
    let stays = |reason: &str| Judgement::Stays(reason.to_owned());
    if berth.git_dir().is_some_and(|git_dir| git_dir.is_locked()) {
        return stays("it is locked");
    }
    if berth.is_seen_at_second_path() {
        return stays("it was made where this repository has another path");
    }
    match record.state {
        State::Creating => return Judgement::Goes("its creation was cut short"),
        State::Removing => return Judgement::Goes("its removal was cut short"),
        State::Ready => {}
    }
    match berth.whereabouts() {
        Whereabouts::Deleted => Judgement::Goes("its folder is gone"),
        Whereabouts::OutOfSight => {
            stays("its folder cannot be seen; if it is gone for good, use `treeberth rm`")
        }
        Whereabouts::Present if record.adopted => stays("another tool made it, so only `rm` removes it"),
        Whereabouts::Present if !berth.are_its_processes_visible() => {
            stays("from this sandbox or container, we cannot see who is in it")
        }
        Whereabouts::Present => judge_present(berth, scope),
    }
}

fn judge_present(berth: &Berth, scope: Scope) -> Judgement {
    let record = &berth.record;
    let is_subagent = record.purpose == Purpose::Subagent;
    let stopped_long_ago = is_subagent && record.stopped.is_some_and(|time| now() >= time + HOUR);
    let may_be_finished = stopped_long_ago || (is_subagent && !record.sessions.is_empty());
    if scope == Scope::Abandoned && !may_be_finished {
        return Judgement::Stays("only `rm` and `gc` remove it".to_owned());
    }
    if !stopped_long_ago && record.has_session() {
        return Judgement::Stays("a session that used it is still running".to_owned());
    }
    let has_landed = match landing(berth) {
        Ok(Landing::Pending(commits)) => {
            return Judgement::Stays(format!("it has {} not yet landed", count(commits, "commit")));
        }
        Err(_) => return Judgement::Stays("git cannot tell what it holds".to_owned()),
        Ok(landing) => matches!(landing, Landing::Landed),
    };
    if let Some(work) = work::uncommitted(berth) {
        return Judgement::Stays(format!("it holds work: {work}"));
    }
    match processes::occupant(berth) {
        Some(process) => Judgement::Stays(format!("{process} is in it")),
        None if is_subagent || has_landed => Judgement::Goes(IDLE),
        None => Judgement::GoesUnlessData(IDLE),
    }
}

fn landing(berth: &Berth) -> anyhow::Result<Landing> {
    let Some(git_dir) = berth.git_dir() else { return Ok(Landing::NothingCommitted) };
    let record = &berth.record;
    let bases = landed::bases(&berth.project, record.landed_on.as_deref())?;
    landed::of_worktree(&berth.project, &git_dir, record.base.as_deref(), &bases)
}

/// Why the berth's data keeps it, if it does. The caller holds the name's lock.
pub fn data_to_keep(berth: &Berth, digests: &mut InitialDigests) -> Option<String> {
    if let Some(label) = berth.record.snapshots.keys().find(|label| *label != initial_data::LABEL) {
        return Some(format!("it has the snapshot `{label}`"));
    }
    match database::servers_of(berth)
        .and_then(|mut servers| initial_data::has_changed(berth, &mut servers, digests))
    {
        Ok(false) => None,
        Ok(true) => Some("data has been written to its database".to_owned()),
        Err(error) => Some(format!("its database cannot be checked: {}", cause_of(&error))),
    }
}
