//! The pass that follows a command: detached, at low priority, and ending by itself.

use super::reclaim::Scope;
use super::{reclaim, sweep, warm};
use crate::project::Project;
use crate::sys::lock::Lock;
use crate::sys::process::Identity;
use crate::sys::{shell, wait_until};
use crate::trash::entry;
use anyhow::Result;
use std::process::{Command, Stdio};
use std::time::Duration;

/// How long a client may take to exit after it has said that its session is over.
const EXIT_PATIENCE: Duration = Duration::from_secs(10);

/// Starts a pass, which first waits for `after` to exit. If it cannot start, the next one catches up.
pub fn start(project: &Project, after: Option<Identity>) {
    let Ok(program) = std::env::current_exe() else { return };
    let mut command = Command::new(program);
    command.arg("background").arg(&project.main).args(after.map(|client| format!("--after={}", client.pid)));
    command.current_dir("/").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.env_remove(crate::resource::processes::STARTED_BY);
    #[cfg(feature = "fault-points")]
    command.env_remove("FAULT_POINT").env_remove("FAULT_TRACE");
    let _ = shell::in_new_session(&mut command).spawn();
}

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

    /// Gives what is worth a line in the log. The caller holds the lock.
    fn work(self, project: &Project) -> Result<Vec<String>> {
        match self {
            Self::Tidy => {
                let verdicts =
                    reclaim::reclaim(project, Scope::Abandoned, false).into_iter().filter_map(|verdict| {
                        match verdict {
                            Ok(verdict) => {
                                verdict.goes.then(|| format!("released {}: {}", verdict.name, verdict.reason))
                            }
                            Err(error) => Some(format!("{error:#}")),
                        }
                    });
                Ok(verdicts.chain(finish_removals(project)?).collect())
            }
            Self::Warm => warm::in_background(project).map(|()| Vec::new()),
            Self::Delete => sweep::files(project).map(|()| Vec::new()),
        }
    }

    /// Does it now, after any pass that is at it.
    pub fn run(self, project: &Project) -> Result<Vec<String>> {
        let _lock = self.lock(project)?;
        self.work(project)
    }
}

/// Drops removed berths' databases and sifts the trash. Gives what could not be done yet.
pub fn finish_removals(project: &Project) -> Result<Vec<String>> {
    let failures = [reclaim::renew_claims(project), entry::finish_deleting(project)];
    let unreadable = entry::TrashEntry::with_work(project).into_iter().filter_map(Result::err);
    let errors = failures.into_iter().filter_map(Result::err).chain(unreadable);
    let errors = errors.chain(reclaim::forget_pulls(project).err());
    Ok(errors.map(|error| format!("{error:#}")).chain(reclaim::finish_leftovers(project)).collect())
}

/// Gives what is worth a line in the log.
pub fn run(project: &Project, after: Option<Identity>) -> Result<Vec<String>> {
    let _ = rustix::process::nice(19);
    wait_until(EXIT_PATIENCE, || Ok(!after.is_some_and(Identity::is_alive)))?;
    let mut lines = Vec::new();
    for job in [Duty::Tidy, Duty::Warm, Duty::Delete] {
        if !project.is_in_use() {
            break;
        }
        project.id()?;
        // A pass that is already waiting for this job will do our share of it too.
        let Some(queue) = project.try_lock(&format!("{}-queue", job.name()))? else { continue };
        let _lock = job.lock(project)?;
        drop(queue);
        lines.extend(job.work(project).unwrap_or_else(|error| vec![format!("{error:#}")]));
    }
    Ok(lines)
}
