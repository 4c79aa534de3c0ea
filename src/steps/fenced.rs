//! Runs a step's command behind the fence, and decides what may be done where there is none.

use crate::cache::databases::{StagedDatabase, StagedDatabases};
use crate::command::fence::{Policy, Report};
use crate::command::{Invocation, Runner};
use crate::config::Step;
use crate::database::Servers;
use crate::project::Project;
use crate::sys::shell::Variables;
use crate::sys::{hash, progress, store, tree};
use anyhow::Result;
use std::path::PathBuf;
use std::time::Duration;

/// What is the same for every step of a berth.
pub struct StepFence {
    pub project: Project,
    pub runner: Runner,
    /// The berth's, without a step's own settings.
    pub policy: Policy,
    pub is_warming: bool,
    pub databases_are_new: bool,
}

pub struct FencedStep<'a> {
    pub step: &'a Step,
    pub variables: Variables,
    pub fence: &'a StepFence,
}

#[derive(Clone)]
pub struct Fenced {
    pub report: Report,
    pub may_be_cached: bool,
}

/// The error with which warming stops at a step that it may not run yet.
#[derive(Debug)]
struct Postponed(String);

impl std::fmt::Display for Postponed {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Postponed {}

/// Turns a postponed step's error into `Ok(false)`: the steps are not complete, and nothing has failed.
pub fn stop_if_postponed(error: anyhow::Error) -> Result<bool> {
    progress::say(error.downcast::<Postponed>()?);
    Ok(false)
}

impl FencedStep<'_> {
    /// The error is `NoFence` for a strict step that cannot be fenced.
    pub fn run(&self, databases: &mut StagedDatabases, notes: &mut Vec<String>) -> Result<Fenced> {
        let StagedDatabases { servers, list, .. } = databases;
        let label = format!("the step `{}`", self.step.label());
        let is_for_a_server = self.step.database && !list.is_empty();
        let mut unfenced = None;
        let invocation = Invocation {
            label: &label,
            script: &self.step.run,
            dir: &tree::join(&self.fence.policy.worktree, &self.step.dir),
            variables: self.variables.clone(),
            limit: Duration::from_secs(self.step.timeout),
            policy: self.fence.policy.for_command(self.step.fence, &self.step.reach),
            before_unfenced: &mut |reason, servers| {
                if self.fence.is_warming && !self.proof().exists() {
                    let cause =
                        format!("{label} waits for a create to run it, since there is no fence: {reason}");
                    return Err(Postponed(cause).into());
                }
                let is_to_fill = is_for_a_server && self.fence.databases_are_new;
                unfenced =
                    Some(Unfenced { digests: is_to_fill.then(|| digests(list, servers)).transpose()? });
                Ok(())
            },
        };
        let report = self.fence.runner.run(invocation, servers, notes)?;

        let omission = match unfenced.as_ref().and_then(|it| it.digests.as_ref()) {
            // A migrator that goes to an up-to-date main database changes nothing there, until the next pull.
            Some(before) => (*before == digests(list, servers)?).then_some("did not change"),
            None => (is_for_a_server && report.never_reached_own_database()).then_some("never connected to"),
        };
        notes.extend(omission.map(|omission| {
            format!("{label} {omission} the worktree's database, which may be unmigrated; it is not cached")
        }));
        let kept_to_berth = omission.is_none() && report.changed_main.is_empty();
        if !kept_to_berth {
            tree::remove(&self.proof())?;
        } else if unfenced.is_some_and(|it| it.digests.is_some() || !is_for_a_server) {
            store::open_append(&self.proof())?;
        }
        Ok(Fenced { report, may_be_cached: kept_to_berth })
    }

    /// Exists once the command has run with no fence, and kept to its berth. Nobody watches warming, so
    /// with no fence it repeats only those commands.
    fn proof(&self) -> PathBuf {
        let id = hash::of([&self.step.run, &*self.step.dir.to_string_lossy()]);
        self.fence.project.state.join("ran-unfenced").join(id)
    }
}

/// Notes that the command ran with no fence.
struct Unfenced {
    /// Of the berth's databases beforehand, if the command was to fill them.
    digests: Option<Vec<String>>,
}

fn digests(list: &[StagedDatabase], servers: &mut Servers) -> Result<Vec<String>> {
    list.iter().map(|database| servers.on(&database.server)?.digest(&database.name)).collect()
}
