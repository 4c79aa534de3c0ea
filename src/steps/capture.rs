//! Adds what a step has just built to the cache, if another worktree could use it.

use super::changes::Changes;
use super::decide::Mode;
use super::lookup::Job;
use super::observe;
use super::runner::StepRunner;
use crate::app::compose;
use crate::cache::entry::CacheEntry;
use crate::cache::manifest::{LOCAL, Manifest};
use crate::cache::pending;
use crate::cache::relocate::{BerthValues, Portability};
use crate::config::Step;
use crate::database::redis::Redis;
use crate::git::Git;
use crate::sys::tree::Tally;
use crate::sys::{DAY, access, fault, ignores, now, progress, store, tree};
use anyhow::{Result, ensure};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// How long data is served, since some of it may be dated from the clock.
const SEED_LIFE: u64 = DAY;
const MIGRATION_LIFE: u64 = 7 * DAY;
/// A result of more files is copied after the create has returned.
const QUICK_TO_COPY: u64 = 1000;

pub struct Built<'a> {
    pub job: Job<'a>,
    pub manifest: &'a Manifest,
    pub changes: &'a Changes,
    pub used_database: bool,
    /// The result that it started from.
    pub start: Option<&'a CacheEntry>,
}

impl StepRunner<'_> {
    /// Gives the entry, which may say only that every worktree has to build its own.
    pub(super) fn capture(&mut self, built: &Built<'_>) -> Result<Option<CacheEntry>> {
        let step = built.job.step;
        let project = self.berth.project.clone();
        let mut entry = CacheEntry {
            used_database: built.used_database,
            paths: built.changes.paths(),
            added_by_scripts: self.added_by_scripts(built),
            ..CacheEntry::new(self.worktree())
        };
        let staging = self.berth.staging().join(&entry.id);
        let size = self.check_room(&entry.paths)?;
        let values = self.berth_values(built);
        let reason_not_to_replay = self.reason_not_to_replay(built)?;
        let is_only_files = !built.used_database && !step.seed && reason_not_to_replay.is_none();
        if self.mode == Mode::Fresh && is_only_files && size.files > QUICK_TO_COPY {
            return pending::note(&project, built.job.recipe, &entry, values).map(|()| Some(entry));
        }

        let _task = progress::task(format!("caching `{}`", step.label()));
        let (verdict, reason) = match reason_not_to_replay {
            Some(reason) => (Portability::Particular, reason),
            None => match self.judge_rows(built, &values)? {
                Portability::Portable => entry.gather(&values, &staging, |_, _| true)?,
                verdict => (verdict, "its data names its worktree".to_owned()),
            },
        };
        if verdict >= Portability::Suspect {
            tracing::debug!(step = step.label(), "not cached: {reason}");
            project.discard(&staging)?;
            // A warming worktree's name is in no result by chance, so there a suspicion is enough.
            if verdict == Portability::Suspect && self.mode != Mode::Warming {
                return Ok(None);
            }
            let entry = entry.built_in_place(reason);
            return entry.publish(&project, &staging).map(|()| Some(entry));
        }
        let life = if step.seed { Some(SEED_LIFE) } else { built.used_database.then_some(MIGRATION_LIFE) };
        entry.expires = built.start.and_then(|start| start.expires).or(life.map(|life| now() + life));
        let copies = if built.used_database { self.databases.copy_for(&mut entry)? } else { Vec::new() };
        entry.publish(&project, &staging)?;
        fault::point("cache:published");
        self.databases.hand_over(&project, &entry, &copies)?;
        Ok(Some(entry))
    }

    /// Gives the size of `paths`, if the cache can take them.
    fn check_room(&self, paths: &[PathBuf]) -> Result<Tally> {
        let mut size = Tally::default();
        for path in paths {
            size += tree::measure(&self.worktree().join(path))?;
        }
        ensure!(tree::has_room(&self.berth.project.state, size.on_disk()), "the disk is nearly full");
        ensure!(size.on_disk() <= self.config.cache.max_size.as_u64(), "it is larger than `cache.max_size`");
        Ok(size)
    }

    fn reason_not_to_replay(&self, Built { manifest, changes, .. }: &Built<'_>) -> Result<Option<String>> {
        for own in self.berth.record.redis_indexes() {
            if manifest.uses_env && !Redis::connect(&own.server)?.is_empty(own.index)? {
                return Ok(Some("it may have written to Redis".to_owned()));
            }
        }
        if changes.any_deleted {
            return Ok(Some("it deletes files".to_owned()));
        }
        // A changed file can be replayed only over the same file: a tracked one, or an earlier result.
        let is_known = |path: &&PathBuf| {
            let is_tracked =
                manifest.files.get(&*path.to_string_lossy()).is_some_and(|digest| !digest.starts_with(LOCAL));
            (is_tracked && !self.berth.record.overlaid.contains(path))
                || path.ancestors().any(|root| self.chain.roots.contains(root))
        };
        Ok(changes
            .modified
            .iter()
            .find(|path| !is_known(path))
            .map(|path| format!("it changes {}", path.display())))
    }

    /// What the project's scripts put directly into the packages' folders. `None` if an update could not
    /// start from this result: they changed a package, or something else wrote outside those folders.
    fn added_by_scripts(&self, built: &Built<'_>) -> Option<Vec<PathBuf>> {
        let marked = observe::marker_time(built.job, self.worktree())?;
        let is_later = |_: &Path, metadata: &Metadata| access::modified_at(metadata) > marked;
        let is_born_later = |path: &Path| {
            let born = path.symlink_metadata().and_then(|it| it.created()).ok();
            born.and_then(|it| it.duration_since(SystemTime::UNIX_EPOCH).ok())
                .is_some_and(|it| it.as_nanos() as i128 > marked)
        };
        let mut added = Vec::new();
        for path in built.changes.paths() {
            let full = self.worktree().join(&path);
            if !path.file_name().is_some_and(ignores::is_dependency_folder) {
                if tree::any(&full, |path, metadata| !metadata.is_dir() && !is_later(path, metadata)) {
                    return None;
                }
                continue;
            }
            for child in store::list(&full) {
                if is_born_later(&child) {
                    added.push(path.join(child.file_name()?));
                } else if tree::any(&child, is_later) {
                    tracing::debug!(
                        "no update can start from this result: a script changed {}",
                        child.display()
                    );
                    return None;
                }
            }
        }
        Some(added)
    }

    fn berth_values(&self, built: &Built<'_>) -> BerthValues {
        let record = &self.berth.record;
        let step = built.job.step;
        let ports = record.ports();
        let addresses =
            ports.values().flat_map(|port| ["localhost", "127.0.0.1"].map(|host| format!("{host}:{port}")));
        let databases = record.databases().map(|(_, own)| own.name.clone());
        let indexes = record.redis_indexes().map(|it| format!(":{}/{}", it.server.port, it.index));
        let containers = record.shell.set.get(compose::PROJECT_KEY).cloned();
        let branch = self.berth.branch().filter(|branch| branch.len() >= 8).map(str::to_owned);
        let commit = record
            .base
            .iter()
            .flat_map(|id| (7..=12).chain([id.len()]).filter_map(|length| id.get(..length)));
        let name = self.may_use_name(step).then(|| record.name.clone());
        let outputs = step.outputs.iter().map(|output| step.dir.join(output));
        BerthValues {
            distinct: databases
                .chain(indexes)
                .chain(addresses)
                .chain(containers)
                .chain(record.own_host.clone().filter(|host| host.ends_with(".localhost")))
                .collect(),
            words: ports
                .values()
                .map(u16::to_string)
                .chain(branch)
                .chain(commit.map(str::to_owned))
                .chain(name)
                .collect(),
            packages: if step.reads_env { Vec::new() } else { outputs.collect() },
        }
    }

    /// A name such as `test` is in most results by chance, so it counts only if something reads it.
    fn may_use_name(&self, step: &Step) -> bool {
        let variables = self.berth.variables_in(&step.dir).set;
        let mut carriers =
            variables.iter().filter(|(_, value)| **value == self.berth.record.name).map(|(key, _)| key);
        let is_absent = |key: &str| {
            Git::at(self.worktree()).output(&["grep", "-qF", key]).is_ok_and(|it| it.status.code() == Some(1))
        };
        self.mode == Mode::Warming
            || step.run.contains("basename")
            || carriers.any(|key| step.run.contains(key) || !is_absent(key))
    }

    fn judge_rows(&mut self, built: &Built<'_>, values: &BerthValues) -> Result<Portability> {
        let path = self.worktree().display().to_string();
        let distinct: Vec<String> = values.distinct.iter().cloned().chain([path]).collect();
        // Any table may hold a port's number by chance, so of the words only the name is looked for.
        let name = values.words.iter().filter(|word| **word == self.berth.record.name).cloned();
        let all: Vec<String> = distinct.iter().cloned().chain(name).collect();
        Ok(if !built.used_database || !self.databases.mention(&all)? {
            Portability::Portable
        } else if self.databases.mention(&distinct)? {
            Portability::Particular
        } else {
            Portability::Suspect
        })
    }
}
