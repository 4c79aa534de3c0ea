//! Takes a berth through its steps: from the cache where it can, and into it where it may.

use super::build::Destination;
use super::decide::{self, Cached, Circumstances, DataUse, Decision, Mode};
use super::inputs::Inputs;
use super::lookup::{Found, Hit, Job, Miss};
use super::runner::StepRunner;
use super::{fenced, made, recipe, test_databases};
use crate::berth::progress::{Done, Progress};
use crate::cache::index;
use crate::config::{InitialData, Step};
use crate::resource::initial_data;
use crate::sys::lock::Lock;
use crate::sys::progress;
use anyhow::Result;
use std::path::PathBuf;

/// What a look into the cache leaves for the build that follows it.
#[derive(Default)]
struct Groundwork {
    /// Held while the result is ours to add.
    lock: Option<Lock>,
    /// The result that this worktree cannot take.
    unfit: Option<Hit>,
    nearest: Option<Miss>,
}

impl StepRunner<'_> {
    /// `recipes` has one for each step. False if a step is still to run, and may not.
    pub fn run_all(&mut self, recipes: &[String], inputs: &Inputs) -> Result<bool> {
        if self.mode == Mode::InUse {
            self.untouched = made::untouched(self.berth);
        }
        let ran = self.run_each(recipes, inputs).or_else(fenced::stop_if_postponed);
        let noted = made::note(self);
        ran.and_then(|is_complete| noted.map(|()| is_complete))
    }

    fn run_each(&mut self, recipes: &[String], inputs: &Inputs) -> Result<bool> {
        let config = self.config;
        let has_database = !self.databases.list.is_empty() || self.plan.services.sqlite().next().is_some();
        let before = self.earlier_progress(has_database);
        let links = self.berth.record.made.links.clone();
        let data = self.data_use(&before, has_database)?;
        let circumstances =
            Circumstances { mode: self.mode, ..Circumstances::of_new_worktree(has_database, data, &links) };
        let last_cacheable = config.setup.iter().rposition(Step::is_cacheable).map_or(0, |last| last + 1);
        let count = if self.mode == Mode::Warming { last_cacheable } else { config.setup.len() };
        // A copy of data that is in use would not do for tests.
        let mut tests = if self.chain.data.is_some() {
            test_databases::to_copy_into(self.plan, config)
        } else {
            Vec::new()
        };
        let steps = config.setup.iter().zip(recipes).take(count);
        let jobs: Vec<Job<'_>> = steps.map(|(step, recipe)| Job { step, recipe, config, inputs }).collect();
        let mut rest = &jobs[..];
        while let Some(&job) = rest.first() {
            if job.step.seed {
                self.databases.copy_first_to(&std::mem::take(&mut tests))?;
            }
            let together = self.run_together(rest, &circumstances)?;
            if together == 0
                && !self.take(job, &circumstances, before.done.get(&recipe::step_id(job.step)))?
            {
                return self.deliver_all().map(|()| false);
            }
            rest = &rest[together.max(1)..];
        }
        if self.mode != Mode::Warming {
            self.databases.copy_first_to(&tests)?;
            self.deliver_all()?;
        }
        Ok(true)
    }

    /// What the berth has been through, less what went with its database, or is no longer a step.
    fn earlier_progress(&mut self, has_database: bool) -> Progress {
        let is_new = match self.databases.list.first() {
            Some(first) => first.holds.is_none(),
            None => has_database && self.chain.data.is_some(),
        };
        let progress = self.berth.record.progress.get_or_insert_default();
        if is_new {
            progress.take_databases_back_to(&Progress::default());
        }
        progress.done.retain(|id, _| self.config.setup.iter().any(|step| recipe::step_id(step) == *id));
        progress.clone()
    }

    fn data_use(&mut self, before: &Progress, has_database: bool) -> Result<DataUse> {
        let is_new = self.chain.data.is_some() && (has_database || self.mode != Mode::InUse);
        let may_be_unused = self.mode == Mode::InUse
            && self.config.database.from == InitialData::Migrations
            && self.config.setup.iter().any(|step| step.seed);
        Ok(if before.is_seeded {
            DataUse::Seeded
        } else if is_new || (may_be_unused && !self.has_data_changed()?) {
            DataUse::Unused
        } else {
            DataUse::Used
        })
    }

    fn has_data_changed(&mut self) -> Result<bool> {
        initial_data::has_changed(self.berth, &mut self.databases.servers, &mut Default::default())
    }

    /// False if the step has to run, and may not.
    fn take(
        &mut self,
        job: Job<'_>,
        circumstances: &Circumstances<'_>,
        before: Option<&Done>,
    ) -> Result<bool> {
        let step = job.step;
        let label = job.step.label();
        let _span = tracing::debug_span!("step", label).entered();
        let (history, last_manifest) = self.history(job, before)?;
        let mut groundwork = Groundwork::default();
        match decide::decide(step, circumstances, history, || self.consult(job, &mut groundwork))? {
            Decision::Skip(reason) => {
                self.berth.record.notes.push(format!("the step `{label}` was skipped: {reason}"))
            }
            Decision::Keep => self.keep(job),
            Decision::Withhold => return Ok(false),
            Decision::Restore(hit) => {
                tracing::debug!(result = hit.entry.id, "restored from the cache");
                self.restore(job, hit)?;
            }
            Decision::Advance(miss, reason) => {
                progress::say(format_args!("`{label}` runs on top of an earlier result: {reason}"));
                self.advance(job, &miss)?;
            }
            Decision::Build(reason) => {
                progress::say(format_args!("`{label}` runs: {reason}"));
                let nearest = groundwork.nearest.as_ref();
                let destination = match &groundwork {
                    Groundwork { lock: Some(_), .. } => Destination::Cache(None),
                    Groundwork { unfit: Some(hit), .. } if self.mode != Mode::InUse => {
                        Destination::InPlace(hit)
                    }
                    Groundwork { unfit: Some(hit), .. } if hit.entry.failure.is_none() => {
                        Destination::InPlace(hit)
                    }
                    _ => Destination::Worktree(last_manifest.as_ref().or(nearest.map(|miss| &miss.manifest))),
                };
                if step.seed && step.detected {
                    return self.try_detected_seed(job, &destination).map(|()| true);
                }
                let has_own_data = self.chain.data.is_none();
                let migrates_in_place = self.mode == Mode::InUse && step.database && has_own_data;
                let was_unwritten = migrates_in_place && matches!(self.has_data_changed(), Ok(false));
                let entry = self.build(job, step, &destination)?;
                drop(groundwork);
                if was_unwritten {
                    initial_data::note_migrated(self.berth, &mut self.databases.servers)?;
                }
                match (self.mode, entry) {
                    (Mode::Warming, Some(entry)) => self.prepare_to_advance(job, &entry)?,
                    _ if migrates_in_place && step.detected => self.migrate_test_databases(step)?,
                    _ => {}
                }
            }
        }
        Ok(true)
    }

    fn consult(&mut self, job: Job<'_>, groundwork: &mut Groundwork) -> Result<Cached<Hit, Miss>> {
        let mut found = self.find(job, None)?;
        let worktree = self.worktree().to_owned();
        if matches!(&found, Found::Misses(misses) if !misses.is_empty()) {
            self.deliver_files()?;
            found = self.find(job, Some(&worktree))?;
        }
        let has_own_data = job.step.fills_database() && self.chain.data.is_none();
        if let Found::Misses(misses) = &mut found {
            let near = self.starting_point(job, misses)?.map(|index| misses.remove(index));
            // Warming builds a clean install, and so needs the lock for that too.
            let builds = near.is_none() || (self.mode == Mode::Warming && job.step.update.is_some());
            if builds && !has_own_data && matches!(self.mode, Mode::Fresh | Mode::Warming) {
                groundwork.lock = Some(self.take_turn(job)?);
                // Whoever held the lock may have built it.
                if let hit @ Found::Hit(_) = self.find(job, None)? {
                    groundwork.lock = None;
                    found = hit;
                }
            }
            if let (Found::Misses(_), Some(miss)) = (&found, near) {
                let reason = miss.reason.clone();
                return Ok(Cached::Near(miss, reason));
            }
        }
        Ok(match found {
            Found::Hit(hit) => match self.reason_not_to_take(&hit) {
                None => match self.first_varied(&hit)? {
                    Some(path) => Cached::Nothing(format!("{} changed", path.display())),
                    None => Cached::Exact(*hit),
                },
                Some(reason) => {
                    groundwork.unfit = Some(*hit);
                    Cached::Nothing(reason)
                }
            },
            Found::Misses(misses) => {
                groundwork.nearest = misses.into_iter().next();
                Cached::Nothing(match &groundwork.nearest {
                    _ if has_own_data => "the database holds data that is not cached".to_owned(),
                    Some(miss) => miss.reason.clone(),
                    None => "nothing is cached for this command and toolchain".to_owned(),
                })
            }
        })
    }

    /// The first thing that the result was built from, and that a step which runs every time has now made otherwise.
    fn first_varied(&mut self, hit: &Hit) -> Result<Option<PathBuf>> {
        if !self.chain.may_vary {
            return Ok(None);
        }
        self.deliver_files()?;
        let manifest = index::load(&self.berth.project, &hit.manifest);
        Ok(manifest.and_then(|it| it.generated.first_changed_file(self.worktree(), &it.words)))
    }

    fn reason_not_to_take(&self, Hit { entry, .. }: &Hit) -> Option<String> {
        if let Some(reason) = &entry.in_place {
            return Some(format!("{reason}, so it runs every time"));
        }
        if entry.failure.is_some() && self.mode == Mode::InUse {
            return Some("it failed last time".to_owned());
        }
        if let Some(path) = entry.paths.iter().find(|path| self.berth.record.overlaid.contains(path)) {
            return Some(format!("it changes {}, which holds this worktree's values", path.display()));
        }
        if !entry.fits(self.worktree()) {
            return Some("its cached result cannot be moved to this path".to_owned());
        }
        self.first_in_the_way(entry.paths.iter())
            .map(|path| format!("{} may hold your changes", path.display()))
    }
}
