//! The pass that follows a command: detached, at low priority, and ending by itself.

use super::reclaim::{self, Action, Scope};
use super::serve::loan;
use super::{sweep, usage, warm};
use crate::project::Project;
use crate::provision::settings::AllSettings;
use crate::sys::localhost;
use crate::sys::lock::Lock;
use crate::sys::process::Identity;
use crate::sys::wait_until;
use crate::trash::entry::{self, TrashEntry};
use anyhow::Result;
use std::time::Duration;

/// How long a client may take to exit after it has said that its session is over.
const EXIT_PATIENCE: Duration = Duration::from_secs(10);

/// One part of a pass, with a lock of its own, so that a long build holds up no reclaiming.
#[derive(Clone, Copy)]
pub enum Duty {
    Tidy,
    Warm,
    Delete,
}

impl Duty {
    fn name(self) -> &'static str {
        match self {
            Self::Tidy => "tidy",
            Self::Warm => "warm",
            Self::Delete => "delete",
        }
    }

    pub fn lock(self, project: &Project) -> Result<Lock> {
        project.lock(self.name(), "the background pass")
    }

    pub fn try_lock(self, project: &Project) -> Result<Option<Lock>> {
        project.try_lock(self.name())
    }
}

/// Releases abandoned berths, and finishes removals. Gives what is worth a line in the log.
/// The caller holds the lock of [`Duty::Tidy`].
pub fn tidy(project: &Project) -> Vec<String> {
    let mut lines = Vec::new();
    for verdict in reclaim::reclaim(project, Scope::Abandoned, Action::Release) {
        match verdict {
            Ok(verdict) if verdict.goes => {
                lines.push(format!("released {}: {}", verdict.name, verdict.reason));
                lines.extend(verdict.report.0);
            }
            Ok(_) => {}
            Err(error) => lines.push(format!("{error:#}")),
        }
    }
    lines.into_iter().chain(finish_removals(project, Scope::Abandoned)).collect()
}

/// Drops removed berths' databases and sifts the trash. Gives what could not be done yet.
pub fn finish_removals(project: &Project, scope: Scope) -> Vec<String> {
    let mut errors: Vec<anyhow::Error> = entry::finish_deleting(project).err().into_iter().collect();
    errors.extend(TrashEntry::with_work(project).into_iter().filter_map(Result::err));
    errors.extend(reclaim::forget_pulls(project).err());
    errors.iter().map(|error| format!("{error:#}")).chain(reclaim::finish_leftovers(project, scope)).collect()
}

/// Deletes the garbage now, after any pass that is at it.
pub fn delete_garbage(project: &Project) -> Result<()> {
    let _lock = Duty::Delete.lock(project)?;
    sweep::files(project)
}

/// Gives what is worth a line in the log. The settings are read when the turn to warm has come.
pub fn run(
    project: &Project,
    after: Option<Identity>,
    load_settings: fn(&Project) -> Result<AllSettings>,
) -> Result<Vec<String>> {
    let _ = rustix::process::nice(19);
    wait_until(EXIT_PATIENCE, || Ok(!after.is_some_and(Identity::is_alive)))?;
    let mut lines = Vec::new();
    for duty in [Duty::Tidy, Duty::Warm, Duty::Delete] {
        if !project.is_in_use() {
            break;
        }
        project.id()?;
        // A pass that is already waiting for this duty will do our share of it too.
        let Some(queue) = project.try_lock(&format!("{}-queue", duty.name()))? else { continue };
        let _lock = duty.lock(project)?;
        drop(queue);
        let _span = tracing::debug_span!("background", duty = duty.name()).entered();
        let done = match duty {
            Duty::Tidy => {
                lines.extend(tidy(project));
                Ok(())
            }
            Duty::Warm => load_settings(project).and_then(|settings| {
                loan::end_abandoned(project, &settings).and(warm::in_background(project, &settings))
            }),
            Duty::Delete => sweep::files(project).and(usage::measure(project)).and(localhost::refresh()),
        };
        lines.extend(done.err().map(|error| format!("{error:#}")));
    }
    Ok(lines)
}
