//! A berth on its way through the steps, and what each step leaves in its record.

use super::decide::Mode;
use super::lookup::{Chain, Found, Hit, Job, Lookup};
use super::{inputs, recipe};
use crate::app::plan::Plan;
use crate::berth::Berth;
use crate::berth::progress::Done;
use crate::cache::databases::StagedDatabases;
use crate::cache::entry::{CacheEntry, Stale};
use crate::cache::pending;
use crate::config::Config;
use crate::database::sqlite;
use crate::sys::lock::Lock;
use crate::sys::{both, fault, interrupt, tree, wait_until};
use crate::vcs::overlay::tracked::IndexUpdate;
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How long a create waits for the background pass, whose low priority may keep it from finishing.
const PATIENCE_WITH_WARMING: Duration = Duration::from_secs(5);

pub struct StepRunner<'a> {
    pub berth: &'a mut Berth,
    pub databases: &'a mut StagedDatabases,
    pub plan: &'a Plan,
    pub config: &'a Config,
    pub mode: Mode,
    pub chain: Chain,
    /// Cached results that are still to be put in place. A run of them costs one database.
    pub undelivered: Vec<CacheEntry>,
    /// What this run has made or changed.
    pub made: Vec<PathBuf>,
    /// In a worktree that was in use, what steps had made and nobody has changed since.
    pub untouched: BTreeSet<PathBuf>,
    /// No command runs until this is over.
    pub index_update: Option<IndexUpdate>,
}

impl StepRunner<'_> {
    pub(super) fn worktree(&self) -> &Path {
        &self.berth.record.path
    }

    /// Gives `work` a lookup, and the test of an entry's templates that it needs.
    pub(super) fn look<T>(
        &mut self,
        job: Job<'_>,
        worktree: Option<&Path>,
        work: impl FnOnce(&Lookup<'_>, &mut dyn FnMut(&CacheEntry) -> Result<bool>) -> T,
    ) -> T {
        let lookup = Lookup { project: &self.berth.project, job, chain: &self.chain, worktree };
        work(&lookup, &mut |entry| self.databases.can_use(entry))
    }

    /// Looks in the cache, and then at the results that are still on their way into it.
    pub(super) fn find(&mut self, job: Job<'_>, worktree: Option<&Path>) -> Result<Found> {
        let found = self.look(job, worktree, |lookup, has_templates| lookup.find(has_templates))?;
        if matches!(found, Found::Hit(_))
            || !pending::complete(&self.berth.project, job.recipe, &self.berth.staging())?
        {
            return Ok(found);
        }
        self.look(job, worktree, |lookup, has_templates| lookup.find(has_templates))
    }

    /// Parallel creates build a result once. Warming holds a lock of its own, which they wait for only briefly.
    pub(super) fn take_turn(&mut self, job: Job<'_>) -> Result<Lock> {
        let situation = self.look(job, None, |lookup, _| lookup.situation());
        let project = &self.berth.project;
        let holder = format!("another run of `{}`", job.step.label());
        let turn = project.lock(&format!("step-{situation}"), &holder)?;
        let warming = format!("warming-{situation}");
        if self.mode == Mode::Warming {
            return project.lock(&warming, &holder);
        }
        wait_until(PATIENCE_WITH_WARMING, || Ok(project.try_lock(&warming)?.is_some()))?;
        Ok(turn)
    }

    /// The first of `paths` at which a worktree in use has something that may be someone's work.
    pub(super) fn first_in_the_way<'p>(
        &self,
        mut paths: impl Iterator<Item = &'p PathBuf>,
    ) -> Option<&'p PathBuf> {
        let is_replaceable = |path: &Path| {
            self.mode != Mode::InUse
                || !tree::exists(&self.worktree().join(path))
                || path.ancestors().any(|it| self.untouched.contains(it))
        };
        paths.find(|path| !is_replaceable(path))
    }

    pub(super) fn restore(&mut self, job: Job<'_>, Hit { entry, manifest }: Hit) -> Result<()> {
        self.chain.add_cached(&entry);
        self.databases.want(&entry);
        match &entry.failure {
            Some(note) => self.berth.record.notes.push(note.clone()),
            None => self.note_done(job, &entry.id, manifest, &entry.paths)?,
        }
        self.made.extend(entry.paths.iter().cloned());
        self.undelivered.push(entry);
        Ok(())
    }

    /// Puts the `wanted` paths of `entry` in place. If that fails, the entry goes.
    pub(super) fn put_in_place(
        berth: &Berth,
        mode: Mode,
        entry: &CacheEntry,
        wanted: impl Fn(&Path) -> bool,
    ) -> Result<()> {
        let project = &berth.project;
        let worktree = &berth.record.path;
        if mode == Mode::InUse {
            let mut replaced = entry.paths.iter().filter(|it| wanted(it) && tree::stays_inside(worktree, it));
            replaced.try_for_each(|path| project.discard(&worktree.join(path)))?;
        }
        entry.deliver(project, worktree, &berth.staging(), wanted).or_else(|error| {
            interrupt::check()?;
            entry.discard(project).and(Err(error.context(Stale)))
        })
    }

    /// Puts the restored results' files in place.
    pub(super) fn deliver_files(&mut self) -> Result<()> {
        deliver(self.berth, self.mode, std::mem::take(&mut self.undelivered))
    }

    /// Also makes the databases, side by side with the files.
    pub(super) fn deliver_all(&mut self) -> Result<()> {
        let berth = &*self.berth;
        let mode = self.mode;
        let entries = std::mem::take(&mut self.undelivered);
        let (files, databases) = both(|| deliver(berth, mode, entries), || self.databases.settle());
        files.and(databases)?;
        self.index_update.take().map_or(Ok(()), |update| update.wait(&mut self.berth.record.index_stamp))?;
        fault::point("step:delivered");
        Ok(())
    }

    pub(super) fn note_done(
        &mut self,
        job: Job<'_>,
        result: &str,
        manifest: String,
        made: &[PathBuf],
    ) -> Result<()> {
        let step = job.step;
        let is_plain = |output: &&String| !output.contains(['*', '?', '[', '{']);
        let is_made =
            |output: &PathBuf| made.iter().any(|it| output.starts_with(it) || it.starts_with(output));
        let mut outputs: Vec<PathBuf> = step
            .outputs
            .iter()
            .filter(is_plain)
            .map(|output| step.dir.join(output))
            .filter(is_made)
            .collect();
        if !step.outputs.iter().all(|output| is_plain(&output)) {
            let declared = inputs::globs(&step.dir, &step.outputs)?;
            outputs.extend(made.iter().filter(|path| declared.is_match(path)).cloned());
        }
        let done = Done {
            recipe: job.recipe.to_owned(),
            result: result.to_owned(),
            manifest,
            made: made.to_vec(),
            outputs,
            fills_database: step.fills_database() || step.seed,
        };
        let progress = self.berth.record.progress.get_or_insert_default();
        progress.is_seeded |= step.seed;
        progress.done.insert(recipe::step_id(step), done);
        Ok(())
    }

    /// The worktree's SQLite files, whether an env file names them or a step made them.
    pub(super) fn sqlite_files(&self) -> BTreeSet<PathBuf> {
        let made = self.chain.roots.iter().filter(|path| sqlite::is_database(&self.worktree().join(path)));
        self.berth.record.made.sqlite.iter().chain(made).cloned().collect()
    }
}

fn deliver(berth: &Berth, mode: Mode, entries: Vec<CacheEntry>) -> Result<()> {
    entries.iter().try_for_each(|entry| StepRunner::put_in_place(berth, mode, entry, |_| true))
}
