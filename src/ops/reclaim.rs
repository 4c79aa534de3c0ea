//! Releases what the client never asked us to remove.

use crate::berth::Berth;
use crate::berth::record::{Purpose, Resource, State, Trust};
use crate::database::redis;
use crate::project::Project;
use crate::provision::release;
use crate::provision::release::{How, Report};
use crate::resource::{port, processes};
use crate::sys::{HOUR, count, interrupt, now};
use crate::trash::entry;
use crate::vcs::{pull, status};
use anyhow::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Berths that are broken or gone, and subagents' finished ones.
    Abandoned,
    /// Any idle berth too, as `gc` asks.
    Idle,
}

pub struct Verdict {
    pub name: String,
    pub goes: bool,
    pub reason: String,
    pub report: Report,
}

/// Gives a verdict on each berth, or why there is none. With `dry_run`, nothing is released.
pub fn reclaim(project: &Project, scope: Scope, dry_run: bool) -> Vec<Result<Verdict>> {
    let decide = |found: Result<Berth>| {
        let found = found?;
        let verdict = |goes: bool, reason: String, report: Report| {
            Some(Verdict { name: found.record.name.clone(), goes, reason, report })
        };
        // Judging first, unlocked, keeps the pass out of the way of commands on berths that stay.
        if let Err(reason) = judge(&found, scope) {
            return Ok(verdict(false, reason, Report::default()));
        }
        let Some(_lock) = Berth::try_lock(project, &found.record.name)? else {
            return Ok(verdict(false, "a command is at work on it".to_owned(), Report::default())
                .filter(|_| found.record.purpose != Purpose::Warming));
        };
        let Some(mut berth) = found.reload()? else { return Ok(None) };
        Ok(match judge(&berth, scope) {
            Ok(reason) if dry_run => verdict(true, reason, Report::default()),
            Ok(reason) => verdict(true, reason, release::release(&mut berth, How::Thoroughly)?),
            Err(reason) => verdict(false, reason, Report::default()),
        })
    };
    Berth::all(project)
        .into_iter()
        .take_while(|_| !interrupt::received())
        .filter_map(|found| decide(found).transpose())
        .collect()
}

/// Why the berth is to go, or why it stays.
fn judge(berth: &Berth, scope: Scope) -> Result<String, String> {
    let record = &berth.record;
    if berth.admin().is_some_and(|admin| admin.is_locked()) {
        return Err("it is locked".to_owned());
    }
    match record.state {
        State::Creating => return Ok("its creation was cut short".to_owned()),
        State::Removing => return Ok("its removal was cut short".to_owned()),
        State::Ready if !berth.is_present() => return Ok("its folder is gone".to_owned()),
        State::Ready => {}
    }
    let is_subagent = record.purpose == Purpose::Subagent;
    let stopped_long_ago = is_subagent && record.stopped.is_some_and(|time| now() >= time + HOUR);
    if scope == Scope::Abandoned && !(stopped_long_ago || is_subagent && !record.visitors.is_empty()) {
        return Err("only `rm` and `gc` remove it".to_owned());
    }
    if !stopped_long_ago && record.has_visitor() {
        return Err("a session that used it is still running".to_owned());
    }
    match berth.admin().map(|admin| status::own_commits(&admin)) {
        Some(Ok(own @ 1..)) => {
            return Err(format!("it has {} that no other branch has", count(own, "commit")));
        }
        Some(Err(_)) => return Err("git cannot tell what it holds".to_owned()),
        _ => {}
    }
    if let Some(work) = berth.findings().work {
        return Err(format!("it holds work: {work}"));
    }
    match processes::occupant(berth) {
        Some(process) => Err(format!("{process} is in it")),
        None => Ok("it holds no work, and nobody is in it".to_owned()),
    }
}

/// Finishes releasing the berths that were removed. Gives what still could not be.
pub fn finish_leftovers(project: &Project) -> Vec<String> {
    let finish = |found: Result<Berth>| release::release(&mut found?, How::Thoroughly);
    Berth::leftovers(project)
        .into_iter()
        .flat_map(|found| finish(found).map_or_else(|error| vec![format!("{error:#}")], |report| report.0))
        .collect()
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
        let removed = entry::TrashEntry::all(project).into_iter().map(|entry| entry.map(|it| it.trust));
        if !berths.chain(removed).all(|trust| trust.is_ok_and(|it| it == Trust::Own)) {
            break;
        }
        pull::forget_unless_built_on(&project.git(), &number)?;
    }
    Ok(())
}

/// After the repository has moved, tells the registry where its claims' owners are.
pub fn renew_claims(project: &Project) -> Result<()> {
    let place = project.state.join("place");
    if std::fs::read_link(&place).is_ok_and(|known| known == project.state) {
        return Ok(());
    }
    for berth in Berth::all(project).into_iter().flatten() {
        berth.update(|_| {})?;
        for resource in &berth.record.resources {
            match resource {
                Resource::Port { number } => port::slot(*number)?.renew(&berth.claimant())?,
                Resource::Redis { server, index } => redis::slot(server, *index)?.renew(&berth.claimant())?,
                _ => {}
            }
        }
    }
    crate::sys::tree::remove(&place)?;
    Ok(fs_err::os::unix::fs::symlink(&project.state, place)?)
}
