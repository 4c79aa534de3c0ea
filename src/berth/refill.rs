//! Keeps spares ready, and the cache within its size. Only the holder of the warm lock is here.

use super::provision::Choices;
use super::sweep;
use super::warm::Needed;
use crate::database::Servers;
use crate::project::Project;
use crate::steps::cache::Entry;
use crate::steps::pool::{self, Pool};
use crate::steps::twins;
use crate::sys::{fault, hash, progress, store, tree};
use crate::vcs::checkout::Checkout;
use anyhow::Result;
use std::path::{Path, PathBuf};

pub struct Stock<'a> {
    project: &'a Project,
    sparse: &'a [String],
    max_size: u64,
    servers: Servers,
    /// What spares are kept of. `None` leaves those that there are.
    needed: Option<Needed>,
    checkouts: Option<Pool>,
    /// Of the spare databases, which only a refill counts.
    database_bytes: u64,
}

/// A spare checkout's size is noted in it, with its count of files.
fn tally_of(spare: &Path) -> Option<tree::Tally> {
    store::load(&spare.join("tally.json")).ok().flatten()
}

impl<'a> Stock<'a> {
    pub fn new(project: &'a Project, choices: &'a Choices) -> Result<Self> {
        let (sparse, max_size) = (&choices.client.sparse_paths, choices.settings.own.cache.max_size.as_u64());
        project.discard(&project.staging("refill"))?;
        Ok(Self {
            project,
            sparse,
            max_size,
            servers: sweep::cache_servers(project)?,
            needed: None,
            checkouts: None,
            database_bytes: 0,
        })
    }

    pub fn keep_no_spares(&mut self) {
        self.needed = Some(Needed::default());
    }

    fn staging(&self) -> PathBuf {
        self.project.staging("refill").join(hash::random_id())
    }

    /// Brings the spares of `commit` up to `target` sets, a set at a time, while there is room.
    pub fn refill(&mut self, commit: &str, needed: Needed, target: usize) -> Result<()> {
        let (project, checkouts) = (self.project, Pool::of_checkouts(self.project, self.sparse)?);
        let (entries, templates) = (needed.entries.clone(), needed.templates.clone());
        (self.needed, self.checkouts) = (Some(needed), Some(Pool(checkouts.0.clone())));
        self.sweep()?;
        let with_files: Vec<&Entry> = entries.iter().filter(|entry| !entry.paths.is_empty()).collect();
        self.check(&checkouts, commit, &with_files, target)?;
        let (cache, mut counts) = (self.servers.owner.clone(), Vec::new());
        for (server, template) in &templates {
            let listed = self.servers.on(server)?.list()?;
            let spares: Vec<_> = twins::spares_of(&template.name, &listed, &cache).collect();
            spares
                .iter()
                .skip(target)
                .try_for_each(|surplus| self.servers.on(server)?.drop(&surplus.name))?;
            counts.push(spares.len().min(target));
            self.database_bytes += template.bytes * spares.len().min(target) as u64;
        }
        for set in 0..target {
            let label = |what: &str| format!("making a spare {what} ({} of {target})", set + 1);
            for (server, template) in
                templates.iter().zip(&counts).filter(|(_, count)| **count <= set).map(|(it, _)| it)
            {
                if self.make_room(template.bytes)? {
                    let _task = progress::task(label("database"));
                    self.servers.make_as(
                        server,
                        Some(&template.name),
                        &format!("{}_{}", template.name, hash::random_id()),
                        &cache,
                    )?;
                    self.database_bytes += template.bytes;
                }
            }
            for entry in with_files.iter().filter(|entry| entry.pool(project).spares().len() <= set) {
                if self.make_room(entry.tally.on_disk())? {
                    let (_task, staged) =
                        (progress::task(label(&entry.paths[0].display().to_string())), self.staging());
                    entry
                        .copy_to(project, &staged)
                        .or_else(|error| entry.discard(project).and(Err(error)))?;
                    fault::point("refill:copied");
                    entry.pool(project).put(&staged, "")?;
                }
            }
            let usual_size =
                checkouts.spares().iter().find_map(|spare| tally_of(spare)).unwrap_or_default().on_disk();
            if checkouts.spares().len() <= set && self.make_room(usual_size)? {
                let (_task, staged) = (progress::task(label("checkout")), Checkout(self.staging()));
                staged.fill(project, commit, self.sparse)?;
                self.shelve(&staged, &checkouts, commit)?;
            }
        }
        Ok(())
    }

    fn shelve(&self, checkout: &Checkout, pool: &Pool, commit: &str) -> Result<()> {
        store::save(&checkout.0.join("tally.json"), &tree::measure(&checkout.tree())?)?;
        fault::point("refill:checked-out");
        pool.put(&checkout.0, commit)
    }

    /// Throws out surplus and damaged spares, and brings the checkouts to `commit`.
    fn check(&self, checkouts: &Pool, commit: &str, entries: &[&Entry], target: usize) -> Result<()> {
        let mut bad = Vec::new();
        for entry in entries {
            let spares = entry.pool(self.project).spares().into_iter().enumerate();
            bad.extend(
                spares
                    .filter(|(number, spare)| *number >= target || !entry.is_intact(spare))
                    .map(|(_, spare)| spare),
            );
        }
        for (number, spare) in checkouts.spares().into_iter().enumerate() {
            let staged = Checkout(self.staging());
            if number >= target || tree::measure(&Checkout(spare.clone()).tree()).ok() != tally_of(&spare) {
                bad.push(spare);
            } else if pool::label(&spare) != commit
                && checkouts.take(pool::label(&spare), &staged.0).as_deref() == Some(pool::label(&spare))
            {
                staged.admin().attach(self.project.common()?)?;
                if staged.advance(pool::label(&spare), commit).is_ok() {
                    self.shelve(&staged, checkouts, commit)?;
                }
            }
        }
        bad.iter().try_for_each(|spare| self.project.discard(spare))
    }

    fn bytes(&self) -> Result<u64> {
        let entries = Entry::all(self.project)?;
        let results = entries.iter().map(|entry| {
            entry.bytes() + entry.tally.on_disk() * entry.pool(self.project).spares().len() as u64
        });
        let spares = store::list(&Pool::all(self.project)).into_iter().flat_map(|pool| store::list(&pool));
        Ok(results.chain(spares.filter_map(|spare| Some(tally_of(&spare)?.on_disk()))).sum::<u64>()
            + self.database_bytes)
    }

    /// Evicts results that are not needed, the least recently used first, until `bytes` more fit.
    fn make_room(&mut self, bytes: u64) -> Result<bool> {
        let is_needed =
            |entry: &Entry| self.needed.iter().flat_map(|it| &it.entries).any(|it| it.id == entry.id);
        for entry in Entry::all(self.project)?.iter().filter(|entry| !is_needed(entry)) {
            if self.bytes()? + bytes <= self.max_size {
                break;
            }
            entry.discard(self.project)?;
        }
        Ok(self.bytes()? + bytes <= self.max_size && tree::has_room(&self.project.state, bytes))
    }

    fn sweep(&mut self) -> Result<()> {
        if let Some(needed) = &self.needed {
            let pools = needed.entries.iter().map(|entry| entry.pool(self.project));
            sweep::pools(
                self.project,
                &pools.chain(self.checkouts.iter().map(|pool| Pool(pool.0.clone()))).collect::<Vec<_>>(),
            )?;
        }
        let is_spared = |name: &str| {
            self.needed.as_ref().is_none_or(|needed| needed.templates.iter().any(|(_, it)| it.name == name))
        };
        sweep::databases(self.project, &mut self.servers, &is_spared)
    }

    /// Brings everything within `max_size`. Gives the number of spare checkouts, and the bytes in all.
    pub fn trim(mut self) -> Result<(usize, u64)> {
        self.make_room(0)?;
        if self.bytes()? > self.max_size {
            // Even what is needed is too much. The spares go first, then the results.
            (self.needed, self.checkouts, self.database_bytes) = (Some(Needed::default()), None, 0);
            self.sweep()?;
            self.make_room(0)?;
        }
        self.sweep()?;
        self.project.discard(&self.project.staging("refill"))?;
        let spares =
            self.project.is_git().then(|| Pool::of_checkouts(self.project, self.sparse)).transpose()?;
        Ok((spares.map_or(0, |pool| pool.spares().len()), self.bytes()?))
    }
}
