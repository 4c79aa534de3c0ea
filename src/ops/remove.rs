//! Removes a worktree at someone's request.

use super::launch;
use crate::berth::Berth;
use crate::berth::record::{State, Trust};
use crate::berth::resources::{Resource, Teardowns};
use crate::config::Settings;
use crate::provision::release::{self, ReleaseReport};
use crate::provision::reserve;
use crate::resource::lifecycle::Removal;
use crate::resource::processes;
use crate::sys::{both, interrupt};
use anyhow::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum OwnCommits {
    /// A branch that has any stays.
    Keep,
    /// The branch goes to the trash with the worktree.
    Discard,
}

pub fn remove(found: &Berth, own_commits: OwnCommits) -> Result<ReleaseReport> {
    let project = &found.project;
    reserve::spend_if_full(project);
    project.id()?;
    let removed =
        Berth::lock(project, &found.record.name).and_then(|_lock| remove_locked(found, own_commits));
    launch::background_pass(project, None);
    removed
}

fn remove_locked(found: &Berth, own_commits: OwnCommits) -> Result<ReleaseReport> {
    let Some(mut berth) = found.reload()? else { return Ok(ReleaseReport::default()) };
    berth.record.discard |= own_commits == OwnCommits::Discard;
    // The commands as they are now, unless a typo keeps us from reading them.
    let commands = Settings::load(&berth.project).map(|settings| settings.own.teardown).unwrap_or_default();
    if !commands.is_empty() && berth.record.state == State::Ready && berth.record.trust != Trust::Withheld {
        // Not saved here: the first write of a removal is the one that begins it.
        berth.record.resources.retain(|held| !matches!(held, Resource::Teardown(_)));
        berth.record.resources.push(Resource::Teardown(Teardowns { commands }));
    }
    let (in_folder, released) =
        both(|| processes::in_folder(found), || release::release(&mut berth, Removal::Quick));
    let mut report = match released {
        // The worktree has gone, which is all that the caller waits for.
        Err(error) if berth.record.state != State::Ready && !berth.is_present() && !interrupt::received() => {
            let mut report = ReleaseReport::default();
            report.note_postponed(&error);
            report
        }
        outcome => outcome?,
    };
    let left: Vec<String> =
        in_folder.into_iter().filter(|(process, _)| process.is_alive()).map(|(_, name)| name).collect();
    if !left.is_empty() {
        report.0.push(format!("left running in its folder: {}", left.join(", ")));
    }
    Ok(report)
}
