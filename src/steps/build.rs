//! Runs a step, and records its result: in the berth, and in the cache where it may.

use super::capture::Built;
use super::changes::Changes;
use super::decide::Mode;
use super::execute::{Effects, Scrutiny};
use super::lookup::{Hit, Job};
use super::observe::Observation;
use super::recipe;
use super::runner::StepRunner;
use crate::cache::entry::CacheEntry;
use crate::cache::index;
use crate::cache::manifest::Manifest;
use crate::config::Step;
use crate::sys::{fault, interrupt, progress, tree};
use anyhow::Result;

/// What becomes of a result.
pub enum Destination<'a> {
    /// The cache. With the result that the step starts from, if it does.
    Cache(Option<(&'a CacheEntry, &'a Manifest)>),
    /// Only this worktree. With a manifest that says what the step reads, if one is known.
    Worktree(Option<&'a Manifest>),
    /// Only this worktree, since the cache says that each has to build its own.
    InPlace(&'a Hit),
}

impl StepRunner<'_> {
    /// Runs `command`, which is the job's step or a form of it. Gives the entry, if one was cached.
    pub(super) fn build(
        &mut self,
        job: Job<'_>,
        command: &Step,
        destination: &Destination<'_>,
    ) -> Result<Option<CacheEntry>> {
        let effects = self.run_for(command, destination)?;
        self.conclude(job, effects, destination)
    }

    pub(super) fn run_for(&mut self, command: &Step, destination: &Destination<'_>) -> Result<Effects> {
        self.databases.check_rights()?;
        self.deliver_all()?;
        let is_watched = match destination {
            Destination::Cache(_) => true,
            // Watching would change the times of people's files.
            Destination::Worktree(None) => !command.outputs.is_empty() && self.mode != Mode::InUse,
            Destination::Worktree(Some(_)) | Destination::InPlace(_) => false,
        };
        self.execute_under(if is_watched { Scrutiny::Full } else { Scrutiny::Glance }, &[command])
    }

    pub(super) fn manifest_of(
        &self,
        job: Job<'_>,
        effects: &Effects,
        destination: &Destination<'_>,
    ) -> Result<Manifest> {
        let start = match destination {
            Destination::Worktree(Some(known)) => {
                let mut updated =
                    job.with_present(Some(self.worktree()), |present| known.brought_up_to(present))?;
                updated.generated.earlier.clone_from(&self.chain.earlier);
                return Ok(updated);
            }
            Destination::Cache(start) => start.map(|(_, manifest)| manifest),
            Destination::Worktree(None) | Destination::InPlace(_) => None,
        };
        let observation = Observation {
            job,
            chain: &self.chain,
            worktree: self.worktree(),
            reads: effects.reads.as_ref(),
            changes: effects.changes.as_ref(),
            used_database: effects.used_database,
            start,
        };
        observation.manifest()
    }

    pub(super) fn conclude(
        &mut self,
        job: Job<'_>,
        effects: Effects,
        destination: &Destination<'_>,
    ) -> Result<Option<CacheEntry>> {
        let step = job.step;
        let may_be_cached = match effects.outcome {
            Ok(ref fenced) => fenced.may_be_cached,
            Err(error) => return Err(error),
        };
        let mut made = effects.changes.as_ref().map(Changes::paths).unwrap_or_default();
        let mut entry = None;
        let (result, manifest) = match destination {
            _ if !step.is_cacheable() => (job.uncached_result()?, None),
            Destination::InPlace(hit) => (hit.entry.id.clone(), Some(hit.manifest.clone())),
            Destination::Cache(_) | Destination::Worktree(_) => {
                let manifest = self.manifest_of(job, &effects, destination)?;
                if let Destination::Cache(start) = destination {
                    entry = self.try_to_capture(
                        job,
                        &effects,
                        &manifest,
                        start.map(|(entry, _)| entry),
                        may_be_cached,
                    )?;
                }
                let result = entry.as_ref().map_or_else(|| job.uncached_result(), |it| Ok(it.id.clone()))?;
                (result, Some(self.save_manifest(job, manifest, entry.as_ref())?))
            }
        };
        if entry.is_none() && !matches!(destination, Destination::Cache(_)) {
            // A glance does not show a change inside the packages.
            let outputs = step.outputs.iter().map(|output| step.dir.join(output));
            let earlier = self.berth.record.done(&recipe::step_id(step)).map(|done| done.made.clone());
            let unseen = outputs
                .filter(|it| !made.iter().any(|root| it.starts_with(root)))
                .chain(earlier.into_iter().flatten());
            let unseen: Vec<_> = unseen.filter(|path| tree::exists(&self.worktree().join(path))).collect();
            made.extend(unseen);
            made.sort();
            made.dedup();
        }
        self.chain.add(&result, &made);
        self.chain.may_vary |= !step.is_cacheable()
            || matches!(destination, Destination::InPlace(_))
            || entry.as_ref().is_some_and(|it| it.in_place.is_some());
        if effects.used_database {
            let is_cached = |it: &&CacheEntry| it.in_place.is_none();
            self.chain.data = entry.as_ref().filter(is_cached).map(|it| it.id.clone());
        }
        if let Some(manifest) = manifest {
            self.note_done(job, &result, manifest, &made)?;
        }
        self.made.extend(made);
        fault::point("step:done");
        Ok(entry)
    }

    /// Gives its name. With an `entry`, other worktrees will find that.
    pub(super) fn save_manifest(
        &mut self,
        job: Job<'_>,
        mut manifest: Manifest,
        entry: Option<&CacheEntry>,
    ) -> Result<String> {
        manifest.result = entry.map(|entry| entry.id.clone());
        let name = index::save(&self.berth.project, job.recipe, &manifest)?;
        if let Some(entry) = entry {
            self.look(job, None, |lookup, _| {
                lookup.remember(&Hit { entry: entry.clone(), manifest: name.clone() })
            });
        }
        Ok(name)
    }

    fn try_to_capture(
        &mut self,
        job: Job<'_>,
        effects: &Effects,
        manifest: &Manifest,
        start: Option<&CacheEntry>,
        may_be_cached: bool,
    ) -> Result<Option<CacheEntry>> {
        let reason = match &effects.changes {
            None => "its changes could not be listed",
            Some(_) if !may_be_cached => "it did not keep to the worktree's database",
            Some(_) if effects.used_database && self.chain.data.is_none() => {
                "it used data that is not cached"
            }
            Some(changes) => {
                let built = Built { job, manifest, changes, used_database: effects.used_database, start };
                return self.capture(&built).or_else(|error| {
                    interrupt::check()?;
                    progress::say(format_args!("`{}` is not cached: {error:#}", job.step.label()));
                    Ok(None)
                });
            }
        };
        tracing::debug!(step = job.step.label(), "not cached: {reason}");
        Ok(None)
    }
}
