//! Adds what a step has just built to the cache, if another worktree could use it.

use super::changes::Changes;
use super::resolved;
use super::resolved::Inputs;
use super::run::{Mode, StepRunner};
use crate::cache::entry::CacheEntry;
use crate::cache::relocate::{BerthValues, Portability};
use crate::config::Step;
use crate::git::Git;
use crate::sys::{fault, progress, tree};
use anyhow::{Result, ensure};
use std::path::PathBuf;

pub struct Built<'a> {
    pub step: &'a Step,
    pub inputs: &'a Inputs,
    pub key: &'a str,
    pub changes: &'a Changes,
    pub wrote_to_database: bool,
}

impl StepRunner<'_> {
    /// The caller holds the key's lock.
    pub fn capture(&mut self, built: &Built<'_>) -> Result<()> {
        let _task = progress::task(format!("caching `{}`", built.step.label()));
        let (mut entry, staging) = (CacheEntry::new(built.key, self.worktree), self.staging.join(built.key));
        let paths: Vec<PathBuf> =
            built.changes.added.iter().chain(&built.changes.modified).cloned().collect();
        self.check_room(&paths)?;

        let particulars = self.particulars_of(built);
        let mut verdict = if self.is_replayable(built)? {
            self.judge_rows(built, &particulars)?
        } else {
            Portability::Particular
        };
        if verdict == Portability::Portable {
            verdict = entry.gather(paths, &particulars, &staging)?;
        }
        if verdict >= Portability::Suspect {
            self.project.discard(&staging)?;
            // A warming worktree's name is in no result by chance, so there a suspicion is enough.
            if verdict == Portability::Particular || self.mode == Mode::Warming {
                CacheEntry { in_place: true, ..CacheEntry::new(built.key, self.worktree) }
                    .publish(self.project, &staging)?;
            }
            return Ok(());
        }
        let copies = if built.wrote_to_database { self.twins.copy_for(&mut entry)? } else { Vec::new() };
        entry.publish(self.project, &staging)?;
        fault::point("cache:published");
        self.twins.hand_over(self.project, &entry, &copies)
    }

    fn check_room(&self, paths: &[PathBuf]) -> Result<()> {
        let mut bytes = 0;
        for path in paths {
            bytes += tree::measure(&self.worktree.join(path))?.on_disk();
        }
        ensure!(tree::has_room(&self.project.state, bytes), "the disk is nearly full");
        ensure!(bytes <= self.max_size, "it is larger than `cache.max_size`");
        Ok(())
    }

    /// A changed file can be replayed only over the same file: an input, or an earlier result.
    fn is_replayable(&self, Built { step, inputs, changes, .. }: &Built<'_>) -> Result<bool> {
        let declared = resolved::globs(&step.dir, step.inputs.as_deref().unwrap_or_default())?;
        let is_keyed = |path: &PathBuf| {
            inputs.whole_tree || declared.is_match(path) || self.made.iter().any(|it| path.starts_with(it))
        };
        Ok(!changes.any_deleted && changes.modified.iter().all(is_keyed))
    }

    fn particulars_of(&self, built: &Built<'_>) -> BerthValues {
        if !built.inputs.reads_env {
            return BerthValues::default();
        }
        let mut particulars = self.particulars.clone();
        particulars.words.extend(self.may_use_name(built.step).then(|| self.name.to_owned()));
        particulars
    }

    /// A name such as `test` is in most results by chance, so it counts only if something reads it.
    fn may_use_name(&self, step: &Step) -> bool {
        let variables = (self.variables)(&step.dir).set;
        let mut carriers = variables.iter().filter(|(_, value)| *value == self.name).map(|(key, _)| key);
        let is_absent = |key: &str| {
            Git::at(self.worktree).output(&["grep", "-qF", key]).is_ok_and(|it| it.status.code() == Some(1))
        };
        self.mode == Mode::Warming
            || step.run.contains("basename")
            || carriers.any(|key| step.run.contains(key) || !is_absent(key))
    }

    fn judge_rows(&mut self, built: &Built<'_>, particulars: &BerthValues) -> Result<Portability> {
        let path = self.worktree.display().to_string();
        let distinct: Vec<String> = particulars.distinct.iter().cloned().chain([path]).collect();
        // Any table may hold a port's number by chance, so of the words only the name is looked for.
        let name = particulars.words.iter().filter(|word| *word == self.name).cloned();
        let all: Vec<String> = distinct.iter().cloned().chain(name).collect();
        Ok(if !built.wrote_to_database || !self.twins.mention(&all)? {
            Portability::Portable
        } else if self.twins.mention(&distinct)? {
            Portability::Particular
        } else {
            Portability::Suspect
        })
    }
}
