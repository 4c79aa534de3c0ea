//! Takes a worktree through its steps: from the cache where it can, and into it where it may.

use super::capture::Built;
use super::changes::{Changes, Snapshot};
use super::fenced::{self, FencedStep};
use super::resolved;
use super::resolved::{Inputs, ResolvedSteps};
use super::stand_ins::StandIns;
use crate::cache::databases::StagedDatabases;
use crate::cache::entry::{CacheEntry, Stale};
pub use crate::cache::relocate::BerthValues;
use crate::command::Runner;
use crate::command::fence::Policy;
use crate::config::Step;
use crate::project::Project;
use crate::sys::lock::Lock;
use crate::sys::shell::Variables;
use crate::sys::{both, fault, interrupt, progress, shell, tree};
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// A new worktree: it takes from the cache and adds to it.
    Fresh,
    /// A new worktree that exists only to fill the cache.
    Warming,
    /// Someone else's code: it takes from the cache, and nothing runs.
    Untrusted,
    /// A worktree that people have had their hands on: nothing of it enters the cache.
    InUse,
}

pub struct StepRunner<'a> {
    pub project: &'a Project,
    pub name: &'a str,
    pub worktree: &'a Path,
    pub staging: PathBuf,
    pub mode: Mode,
    pub runner: Runner,
    pub policy: Policy,
    pub variables: &'a dyn Fn(&Path) -> Variables,
    /// Called before any command starts.
    pub announce: &'a dyn Fn() -> Result<()>,
    pub particulars: BerthValues,
    pub twins: &'a mut StagedDatabases,
    pub has_database: bool,
    /// Whether the databases are new, so that a template may stand for them.
    pub databases_are_new: bool,
    pub stand_ins: StandIns<'a>,
    pub max_size: u64,
    /// The keys of the steps that this worktree has been through.
    pub done: BTreeSet<String>,
    /// What steps made or changed.
    pub made: Vec<PathBuf>,
    pub notes: Vec<String>,
}

/// Why `step` does not apply, if it does not.
pub fn reason_to_skip(step: &Step, has_database: bool, links: &[PathBuf]) -> Result<Option<String>> {
    let outputs = resolved::globs(&step.dir, if links.is_empty() { &[] } else { &step.outputs })?;
    let is_written = |link: &&PathBuf| {
        let holds_output = step.outputs.iter().any(|output| step.dir.join(output).starts_with(link));
        // A workspace's install fills every package's folder of that name.
        let is_alike =
            link.starts_with(&step.dir) && step.outputs.iter().any(|output| link.ends_with(output));
        outputs.is_match(link) || holds_output || is_alike || step.dir.starts_with(link)
    };
    Ok(if step.database && !has_database {
        Some("the worktree has no database of its own".to_owned())
    } else if let Some(program) = step.needs.as_ref().filter(|it| shell::find_program(it).is_none()) {
        Some(format!("`{program}` is not installed"))
    } else {
        links
            .iter()
            .find(is_written)
            .map(|link| format!("{} is a link to the main checkout's", link.display()))
    })
}

impl StepRunner<'_> {
    /// False if a step is still to run, and may not.
    pub fn run_all(&mut self, recipe: &ResolvedSteps, keys: &[String]) -> Result<bool> {
        let ran = self.run_each(recipe, keys).or_else(fenced::stop_if_postponed);
        let withdrawn = self.stand_ins.withdraw();
        ran.and_then(|is_complete| withdrawn.map(|()| is_complete))
    }

    fn run_each(&mut self, recipe: &ResolvedSteps, keys: &[String]) -> Result<bool> {
        let steps = &recipe.config().setup;
        let last_cacheable = steps.iter().rposition(Step::is_cacheable).map_or(0, |last| last + 1);
        let count = if self.mode == Mode::Warming { last_cacheable } else { steps.len() };
        let mut hits = Vec::new();
        for ((step, inputs), key) in steps.iter().zip(&recipe.inputs).zip(keys).take(count) {
            if let Some(reason) = reason_to_skip(step, self.has_database, self.stand_ins.links)? {
                self.notes.push(format!("the step `{}` was skipped: {reason}", step.label()));
            } else if !(step.is_cacheable() && self.done.contains(key)) {
                match self.consult(step, key)? {
                    Consulted::Hit(entry) => hits.push(entry),
                    Consulted::Miss(_) if self.mode == Mode::Untrusted => {
                        return self.deliver(hits, true).map(|()| false);
                    }
                    Consulted::Miss(lock) => {
                        self.deliver(std::mem::take(&mut hits), inputs.reads_env)?;
                        self.build(step, inputs, key, lock.is_some())?;
                    }
                }
            }
        }
        self.deliver(hits, true).map(|()| true)
    }

    /// No key describes a copy of the main checkout's data, data in use, or what an uncached step wrote.
    fn is_data_known(&self) -> bool {
        self.databases_are_new && !self.twins.are_unique()
    }

    fn consult(&mut self, step: &Step, key: &str) -> Result<Consulted> {
        let is_cacheable = step.is_cacheable() && (self.is_data_known() || !step.database);
        let mut found = if is_cacheable { self.look_up(key)? } else { Found::Unfit };
        let mut lock = None;
        if matches!(found, Found::Nothing) && matches!(self.mode, Mode::Fresh | Mode::Warming) {
            let holder = format!("another run of `{}`", step.label());
            lock = Some(self.project.lock(&format!("step-{key}"), &holder)?);
            // Whoever held the lock may have built it.
            found = self.look_up(key)?;
        }
        Ok(match found {
            Found::Usable(entry) => Consulted::Hit(entry),
            Found::Unfit => Consulted::Miss(None),
            Found::Nothing => Consulted::Miss(lock),
        })
    }

    /// Puts a run of cached results in place. `with_databases` makes those too, side by side with the files.
    fn deliver(&mut self, entries: Vec<CacheEntry>, with_databases: bool) -> Result<()> {
        entries.iter().for_each(|entry| self.twins.want(entry));
        let (project, worktree, staging) = (self.project, self.worktree, &self.staging);
        let deliver = |entry: &CacheEntry| {
            entry.deliver(project, worktree, staging).or_else(|error| {
                interrupt::check()?;
                entry.discard(project).and(Err(error.context(Stale)))
            })
        };
        let (files, databases) = both(
            || entries.iter().try_for_each(deliver),
            || if with_databases { self.twins.settle() } else { Ok(()) },
        );
        files.and(databases)?;
        for entry in entries {
            self.made.extend(entry.paths);
            self.done.insert(entry.key);
        }
        fault::point("step:delivered");
        Ok(())
    }

    fn build(&mut self, step: &Step, inputs: &Inputs, key: &str, for_cache: bool) -> Result<()> {
        let started_from_known_data = !self.twins.are_unique();
        let (changes, wrote_to_database, may_be_cached) = self.execute(step, inputs, for_cache)?;
        if let Some(mut changes) = changes {
            let is_whole = self.leave_out_linked(step, &mut changes);
            let built = Built { step, inputs, key, changes: &changes, wrote_to_database };
            if for_cache
                && is_whole
                && may_be_cached
                && (started_from_known_data || !wrote_to_database)
                && let Err(error) = self.capture(&built)
            {
                interrupt::check()?;
                progress::say(format_args!("`{}` is not cached: {error:#}", step.label()));
            }
            self.made.extend(changes.added.into_iter().chain(changes.modified));
        }
        self.done.insert(key.to_owned());
        fault::point("step:done");
        Ok(())
    }

    /// False if the step wrote to a stand-in, which is about to be thrown away.
    fn leave_out_linked(&mut self, step: &Step, changes: &mut Changes) -> bool {
        let mut changed = changes.added.iter().chain(&changes.modified);
        let Some(link) = changed.find_map(|path| self.stand_ins.link_to(path)) else { return true };
        self.notes.push(format!(
            "what the step `{}` wrote to {} was not kept: that is a link to the main checkout's",
            step.label(),
            link.display()
        ));
        for paths in [&mut changes.added, &mut changes.modified] {
            paths.retain(|path| self.stand_ins.link_to(path).is_none());
        }
        false
    }

    fn look_up(&mut self, key: &str) -> Result<Found> {
        let Some(entry) = CacheEntry::find(self.project, key) else { return Ok(Found::Nothing) };
        let is_in_the_way = self.mode == Mode::InUse
            && entry.paths.iter().any(|path| tree::exists(&self.worktree.join(path)));
        let would_replace_data = !entry.templates.is_empty() && !self.is_data_known();
        Ok(if is_in_the_way || would_replace_data || !entry.fits(self.worktree) {
            Found::Unfit
        } else if self.twins.can_use(&entry)? {
            Found::Usable(entry)
        } else {
            Found::Nothing
        })
    }

    /// Gives what it did to the files, if that could be seen, whether it wrote to a database, and whether
    /// its result may be cached.
    fn execute(
        &mut self,
        step: &Step,
        inputs: &Inputs,
        for_cache: bool,
    ) -> Result<(Option<Changes>, bool, bool)> {
        let activity = inputs.reads_env.then(|| self.twins.activity()).transpose()?;
        self.twins.check_rights()?;
        (self.announce)()?;
        self.stand_ins.place(&self.staging)?;
        let before = Snapshot::take(self.worktree, for_cache || !self.stand_ins.links.is_empty());
        let fenced = FencedStep {
            step,
            project: self.project,
            runner: &self.runner,
            policy: &self.policy,
            variables: (self.variables)(&step.dir),
            is_warming: self.mode == Mode::Warming,
            databases_are_new: self.databases_are_new,
        };
        let may_be_cached = fenced.run(self.twins, &mut self.notes)?.may_be_cached;
        fault::point("step:ran");
        let wrote = activity.is_some() && (step.database || activity != Some(self.twins.activity()?));
        if wrote {
            self.twins.mark_written();
        }
        Ok((before.and_then(|before| before.changes()).ok(), wrote, may_be_cached))
    }
}

enum Consulted {
    Hit(CacheEntry),
    /// With the key's lock, if the result is ours to add.
    Miss(Option<Lock>),
}

enum Found {
    Usable(CacheEntry),
    /// There is a result, but this worktree has to build its own.
    Unfit,
    Nothing,
}
