//! A seed that the user did not ask for reaches only the berth's own services, and its failure blocks nothing.

use super::build::Destination;
use super::lookup::Job;
use super::runner::StepRunner;
use crate::cache::entry::CacheEntry;
use crate::command::Failed;
use crate::command::fence::NoFence;
use crate::config::{Fence, Step};
use crate::database::redis::Redis;
use crate::database::sqlite;
use crate::resource::initial_data;
use crate::sys::{HOUR, now, progress, tree};
use anyhow::Result;

/// For this long, new worktrees do not try a seed that has failed, unless something that it read changes.
const RETRY_AFTER: u64 = 6 * HOUR;

impl StepRunner<'_> {
    pub(super) fn try_detected_seed(&mut self, job: Job<'_>, destination: &Destination<'_>) -> Result<()> {
        self.deliver_all()?;
        let checkpoint = self.databases.checkpoint()?;
        let mut saved_files = Vec::new();
        for file in self.sqlite_files() {
            let copy = initial_data::save_file(self.berth, &file)?;
            saved_files
                .push((self.worktree().join(file), copy.map(|it| self.berth.snapshots_folder().join(it))));
        }
        let mut empty_indexes = Vec::new();
        for own in self.berth.record.redis_indexes() {
            if Redis::connect(&own.server)?.is_empty(own.index)? {
                empty_indexes.push(own.clone());
            }
        }

        let effects = self.run_for(&Step { fence: Fence::Strict, ..job.step.clone() }, destination)?;
        let how = match &effects.outcome {
            Err(error) if error.is::<NoFence>() => {
                Some("was not run, since it cannot be kept from outside services here")
            }
            Err(error) if error.is::<Failed>() => {
                progress::say(format_args!("{error:#}"));
                Some("failed")
            }
            _ => None,
        };
        if let Some(how) = how {
            let note = format!(
                "the seed `{}` {how}, so the database is migrated but has no seed data; `treeberth setup` tries again and says why",
                job.step.label()
            );
            let manifest = self.manifest_of(job, &effects, destination)?;
            self.databases.go_back(&checkpoint)?;
            if matches!(destination, Destination::Cache(_)) {
                for added in effects.changes.iter().flat_map(|changes| &changes.added) {
                    self.berth.project.discard(&self.worktree().join(added))?;
                }
                let expires = Some(now() + RETRY_AFTER);
                let entry =
                    CacheEntry { failure: Some(note.clone()), expires, ..CacheEntry::new(self.worktree()) };
                entry.publish(&self.berth.project, &self.berth.staging().join(&entry.id))?;
                self.save_manifest(job, manifest, Some(&entry))?;
                self.chain.add_cached(&entry);
            }
            saved_files.iter().try_for_each(|(file, copy)| sqlite::copy(copy.as_deref(), file))?;
            empty_indexes.iter().try_for_each(|own| Redis::connect(&own.server)?.empty(own.index))?;
            self.berth.record.notes.push(note);
        } else {
            self.conclude(job, effects, destination)?;
        }
        saved_files.iter().flat_map(|(_, copy)| copy).try_for_each(|copy| tree::remove(copy))?;
        self.databases.forget(&checkpoint)
    }
}
