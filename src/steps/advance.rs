//! Starts a step from the nearest result: an install is updated, and only the new migrations are applied.

use super::build::Destination;
use super::decide::Mode;
use super::lookup::{Job, Miss};
use super::runner::StepRunner;
use super::{inputs, nearest, recipe};
use crate::cache::databases::StagedDatabase;
use crate::cache::entry::{CacheEntry, Experience, Stale};
use crate::cache::index;
use crate::cache::manifest::Manifest;
use crate::command::Failed;
use crate::config::{Step, Update};
use crate::sys::{both, ignores, progress, store, tree};
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::Path;

fn is_packages(path: &Path) -> bool {
    path.iter().any(ignores::is_dependency_folder)
}

fn is_of_migrations(step: &Step, entry: &CacheEntry) -> bool {
    step.database && !step.seed && entry.paths.is_empty() && !entry.templates.is_empty()
}

/// The `misses` whose differences the step could make up for, with their places.
pub fn near<'m>(job: Job<'_>, misses: &'m [Miss]) -> Result<Vec<(usize, &'m Miss, &'m CacheEntry)>> {
    let handled = job.step.update.as_ref().map(|it| inputs::globs(&job.step.dir, &it.inputs)).transpose()?;
    let is_near = |miss: &Miss, entry: &CacheEntry| match &handled {
        Some(handled) => {
            entry.added_by_scripts.is_some()
                && miss.manifest.data.is_none()
                && nearest::is_an_update(&miss.differences, handled)
        }
        None => {
            is_of_migrations(job.step, entry)
                && nearest::are_later_migrations(&miss.manifest, &miss.differences)
        }
    };
    let cached =
        misses.iter().enumerate().filter_map(|(index, miss)| Some((index, miss, miss.entry.as_ref()?)));
    Ok(cached.filter(|(_, miss, entry)| is_near(miss, entry)).collect())
}

impl StepRunner<'_> {
    /// Which of `misses` the step can start from. The earlier steps' files are in place.
    pub(super) fn starting_point(&mut self, job: Job<'_>, misses: &[Miss]) -> Result<Option<usize>> {
        let near = near(job, misses)?;
        let project = self.berth.project.clone();
        let worktree = self.worktree().to_owned();
        if near.iter().any(|(.., entry)| entry.is(&project, Experience::NotRepeatable)) {
            return Ok(None);
        }
        for (index, miss, entry) in near {
            // What has failed on the nearest result would fail on the next.
            if entry.is(&project, Experience::NoStartingPoint) {
                break;
            }
            // Testing a migrator moves the new files aside, and those may be someone's only copy.
            if job.step.update.is_none()
                && self.mode == Mode::InUse
                && !entry.is(&project, Experience::Repeatable)
            {
                continue;
            }
            let has_room =
                self.first_in_the_way(entry.paths.iter().filter(|path| is_packages(path))).is_none();
            let obstacle = self.look(job, Some(&worktree), |lookup, has_templates| {
                lookup.obstacle(&miss.manifest, entry, has_templates)
            })?;
            if has_room && entry.fits(&worktree) && obstacle.is_none() {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// If that fails, the error is [`Stale`], and the next attempt starts from nothing.
    pub(super) fn advance(&mut self, job: Job<'_>, miss: &Miss) -> Result<()> {
        let Some(entry) = &miss.entry else { return Err(anyhow::anyhow!(Stale)) };
        let advanced = match &job.step.update {
            Some(update) => self.update(job, update, entry, &miss.manifest),
            None => self.migrate_further(job, entry, miss),
        };
        match advanced {
            Ok(true) => return Ok(()),
            Err(error) if !error.is::<Failed>() => return Err(error),
            Ok(false) | Err(_) => {}
        }
        entry.note(&self.berth.project, Experience::NoStartingPoint);
        progress::say(format_args!(
            "`{}` cannot start from an earlier result, so it starts again",
            job.step.label()
        ));
        Err(anyhow::anyhow!(Stale))
    }

    /// The result is not cached: the background pass makes a clean install for that.
    fn update(
        &mut self,
        job: Job<'_>,
        update: &Update,
        entry: &CacheEntry,
        manifest: &Manifest,
    ) -> Result<bool> {
        self.databases.check_rights()?;
        let berth = &*self.berth;
        let mode = self.mode;
        let (files, databases) =
            both(|| Self::put_in_place(berth, mode, entry, is_packages), || self.databases.settle());
        files.and(databases)?;
        for added in entry.added_by_scripts.iter().flatten() {
            self.berth.project.discard(&self.worktree().join(added))?;
        }
        // npm trusts its own list of the packages only if no folder is newer.
        store::touch(&self.worktree().join(&job.step.dir).join(&update.marker))?;
        let destination = Destination::Worktree(Some(manifest));
        let mut effects =
            self.run_for(&Step { run: update.run.clone(), ..job.step.clone() }, &destination)?;
        let packages =
            entry.paths.iter().filter(|path| is_packages(path) && tree::exists(&self.worktree().join(path)));
        effects.changes.get_or_insert_default().added.extend(packages.cloned());
        self.conclude(job, effects, &destination).map(|_| true)
    }

    /// False if the command turns out to do more than apply what is new.
    fn migrate_further(&mut self, job: Job<'_>, entry: &CacheEntry, miss: &Miss) -> Result<bool> {
        let project = self.berth.project.clone();
        self.databases.want(entry);
        if !entry.is(&project, Experience::Repeatable) {
            let new: BTreeSet<&str> =
                miss.differences.iter().map(|it| miss.manifest.new_part(&it.path)).collect();
            let worktree = self.worktree().to_owned();
            let aside = self.berth.staging().join("aside");
            store::make_private_dir(&aside)?;
            let places = || {
                new.iter()
                    .enumerate()
                    .map(|(index, path)| (worktree.join(path), aside.join(index.to_string())))
            };
            let shift =
                |from: &Path, to: &Path| tree::relocate(from, to, &to.with_file_name(".treeberth-partial"));
            places().try_for_each(|(place, hidden)| shift(&place, &hidden))?;
            let is_repeatable = self.test_repeating(job.step, entry);
            places().try_for_each(|(place, hidden)| shift(&hidden, &place))?;
            if !is_repeatable? {
                return Ok(false);
            }
        }
        let is_cached_later = self.mode == Mode::Fresh && self.config.cache.spares > 0 && project.is_git();
        let destination = match is_cached_later || self.mode == Mode::InUse {
            true => Destination::Worktree(Some(&miss.manifest)),
            false => Destination::Cache(Some((entry, &miss.manifest))),
        };
        if let Some(advanced) = self.build(job, job.step, &destination)? {
            advanced.note(&project, Experience::Repeatable);
        }
        Ok(true)
    }

    /// Runs the step again on its own result. If that changes nothing, it keeps track of what it has applied.
    fn test_repeating(&mut self, step: &Step, entry: &CacheEntry) -> Result<bool> {
        progress::say(format_args!("checking that `{}` applies each migration only once", step.label()));
        self.deliver_all()?;
        let is_filled =
            |database: &StagedDatabase| entry.templates.iter().any(|it| it.main_id == database.main_id);
        let before = self.databases.digests(is_filled)?;
        // The fence expects a step to change a new database.
        let data = self.chain.data.take();
        let ran = self.execute(step, self.berth.variables_in(&step.dir), &mut Vec::new());
        self.chain.data = data;
        let is_repeatable = match ran {
            Ok(fenced) => fenced.may_be_cached && before == self.databases.digests(is_filled)?,
            Err(error) if error.is::<Failed>() => false,
            Err(error) => return Err(error),
        };
        entry.note(
            &self.berth.project,
            if is_repeatable { Experience::Repeatable } else { Experience::NotRepeatable },
        );
        Ok(is_repeatable)
    }

    /// Saves a later create from finding out whether it can start from the migrations that were just cached.
    pub(super) fn prepare_to_advance(&mut self, job: Job<'_>, entry: &CacheEntry) -> Result<()> {
        let done = self.berth.record.done(&recipe::step_id(job.step));
        let manifest = done.and_then(|done| index::load(&self.berth.project, &done.manifest));
        if !is_of_migrations(job.step, entry)
            || manifest.is_none_or(|it| nearest::migrations_folder(&it).is_none())
        {
            return Ok(());
        }
        let checkpoint = self.databases.checkpoint()?;
        if !self.test_repeating(job.step, entry)? {
            self.databases.go_back(&checkpoint)?;
        }
        self.databases.forget(&checkpoint)
    }
}
