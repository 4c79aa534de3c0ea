//! Runs a step's command in the berth, and sees what it does.

use super::changes::{Changes, Snapshot};
use super::decide::Mode;
use super::fenced::{Fenced, FencedStep, StepFence};
use super::runner::StepRunner;
use super::test_databases;
use super::watch::{Reads, Watch};
use crate::berth::Berth;
use crate::cache::databases::{Contents, StagedDatabase, StagedDatabases};
use crate::command::{Failed, Runner};
use crate::config::Step;
use crate::git::gitdir::GitDir;
use crate::resource::{database, fence, secrets};
use crate::sys::shell::Variables;
use crate::sys::{both, fault};
use anyhow::Result;

/// How closely a command is looked at.
#[derive(Clone, Copy, PartialEq)]
pub enum Scrutiny {
    /// Only what it makes outside the packages.
    Glance,
    /// All that it reads and writes.
    Full,
}

pub struct Effects {
    /// How the command ended.
    pub outcome: Result<Fenced>,
    /// `None` if they could not be seen.
    pub reads: Option<Reads>,
    pub changes: Option<Changes>,
    pub used_database: bool,
}

fn run_all(
    berth: &Berth,
    fence: &StepFence,
    steps: &[&Step],
    databases: &mut StagedDatabases,
    notes: &mut Vec<String>,
) -> Result<Fenced> {
    let Some((step, others)) = steps.split_first() else { anyhow::bail!("there is no step to run") };
    let mut run_first =
        || FencedStep { step, variables: berth.variables_in(&step.dir), fence }.run(databases, notes);
    if others.is_empty() {
        return run_first();
    }
    let mut more_notes = Vec::new();
    let run_others = || {
        let mut databases = StagedDatabases { servers: database::servers_of(berth)?, list: Vec::new() };
        run_all(berth, fence, others, &mut databases, &mut more_notes)
    };
    let (rest, first) = both(run_others, run_first);
    notes.extend(more_notes);
    let (first, rest) = (first?, rest?);
    Ok(Fenced {
        may_be_cached: first.may_be_cached && rest.may_be_cached,
        report: if first.report.never_reached_own_database() { rest.report } else { first.report },
    })
}

impl StepRunner<'_> {
    /// Runs the command behind the fence. The earlier results are in place.
    pub(super) fn execute(
        &mut self,
        step: &Step,
        variables: Variables,
        notes: &mut Vec<String>,
    ) -> Result<Fenced> {
        let fence = self.prepare_fence()?;
        FencedStep { step, variables, fence: &fence }.run(self.databases, notes)
    }

    fn prepare_fence(&mut self) -> Result<StepFence> {
        // If we are killed, the teardown and the search for processes need the record as it is now.
        self.berth.note_started()?;
        self.berth.save()?;
        let berth = &*self.berth;
        let secrets = if self.mode == Mode::InUse {
            secrets::of(berth)
        } else {
            secrets::among(&self.plan.sources, &berth.project.main)
        };
        Ok(StepFence {
            project: berth.project.clone(),
            runner: Runner { log: berth.log(), secrets, main: berth.project.main.clone() },
            policy: fence::policy(berth, &self.plan.services.main_databases),
            is_warming: self.mode == Mode::Warming,
            databases_are_new: self.chain.data.is_some(),
        })
    }

    /// Runs the commands side by side, and waits for them all. Only a single one may be for a database.
    fn execute_all(&mut self, steps: &[&Step], notes: &mut Vec<String>) -> Result<Fenced> {
        let fence = self.prepare_fence()?;
        run_all(self.berth, &fence, steps, self.databases, notes)
    }

    /// Runs a migrator again for each test database, with that one's name in the variables.
    pub(super) fn migrate_test_databases(&mut self, step: &Step) -> Result<()> {
        let tests = test_databases::to_copy_into(self.plan, self.config);
        let Some(own) = self.databases.list.first().map(|first| first.name.clone()) else { return Ok(()) };
        let names =
            self.databases.list.iter().filter(|it| tests.contains(&it.main_id)).map(|it| it.name.clone());
        for name in names.collect::<Vec<_>>() {
            let mut variables = self.berth.variables_in(&step.dir);
            for value in variables.set.values_mut().filter(|value| !value.contains(&name)) {
                *value = value.replace(&own, &name);
            }
            let for_tests = Step { name: format!("{} for tests", step.label()), ..step.clone() };
            match self.execute(&for_tests, variables, &mut Vec::new()) {
                Err(error) if error.is::<Failed>() => {
                    let log = self.berth.log();
                    self.berth.record.notes.push(format!(
                        "the test database {name} could not be migrated; see {}",
                        log.display()
                    ));
                }
                ran => drop(ran?),
            }
        }
        Ok(())
    }

    pub(super) fn execute_under(&mut self, scrutiny: Scrutiny, steps: &[&Step]) -> Result<Effects> {
        let reads_env = steps.iter().any(|step| step.reads_env);
        let fills_database = steps.iter().any(|step| step.fills_database());
        // A test database that stays as it is gets the migrated one's copy.
        let tests = test_databases::to_copy_into(self.plan, self.config);
        let is_known_test =
            |it: &StagedDatabase| reads_env && tests.contains(&it.main_id) && it.wanted != Contents::Unique;
        let test_digests = self.databases.digests(is_known_test)?;
        let activity = self.databases.activity()?;
        let snapshot = Snapshot::take(self.worktree(), scrutiny == Scrutiny::Full);
        let mut watch = None;
        if scrutiny == Scrutiny::Full {
            let git_dir = if self.berth.project.is_git() { GitDir::of(self.worktree()) } else { None };
            let started = Watch::start(self.worktree(), git_dir.map(|it| it.0.join("index")));
            watch = started
                .inspect_err(|error| tracing::debug!("reads cannot be observed: {error:#}"))
                .ok()
                .flatten();
        }

        let mut notes = Vec::new();
        let outcome = self.execute_all(steps, &mut notes);
        self.berth.record.notes.extend(notes);
        let reads = watch.map(Watch::finish);
        let changes = snapshot.and_then(|before| before.changes()).ok();
        let Ok(Fenced { report, .. }) = &outcome else {
            return Ok(Effects { outcome, reads, changes, used_database: fills_database });
        };
        fault::point("step:ran");

        // Others' activity on a server must not make an install look as if it had used the database.
        let is_cleared = !reads_env && report.never_reached_own_database();
        let used_database = fills_database || (!is_cleared && activity != self.databases.activity()?);
        if used_database {
            let mut unchanged = self.databases.digests(is_known_test)?;
            unchanged.retain(|digest| test_digests.contains(digest));
            self.databases.mark_written(&unchanged.into_iter().map(|(name, _)| name).collect::<Vec<_>>());
        }
        Ok(Effects { outcome, reads, changes, used_database })
    }
}
