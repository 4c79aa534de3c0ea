//! Keeps spares ready, and the cache within its size. Only the holder of the warm lock is here.

use super::needed::{Needed, NeededTemplate};
use crate::cache::entry::CacheEntry;
use crate::cache::spares::{Pool, tally_of};
use crate::cache::{databases, spares};
use crate::database::{Filling, Servers};
use crate::ops::sweep;
use crate::project::Project;
use crate::provision::settings::AllSettings;
use crate::resource::database::servers_of_cache;
use crate::sys::{fault, hash, progress, store, tree};
use crate::vcs::checkout::Checkout;
use anyhow::Result;
use std::path::PathBuf;

/// How many sets of packages that came back from removed worktrees are kept on top of the spares.
const RETURNED: usize = 2;

pub struct SparePools<'a> {
    project: &'a Project,
    sparse: &'a [String],
    max_size: u64,
    has_clones: bool,
    servers: Servers,
    /// What spares are kept of. `None` leaves those that there are.
    needed: Option<Needed>,
    /// Of the spare databases, which only a refill counts.
    database_bytes: u64,
}

impl<'a> SparePools<'a> {
    pub fn new(project: &'a Project, settings: &'a AllSettings) -> Result<Self> {
        let sparse = &settings.checkout.sparse_paths;
        let max_size = settings.settings.own.cache.max_size.as_u64();
        let servers = servers_of_cache(project)?;
        let has_clones = tree::has_clones(&project.state);
        Ok(Self { project, sparse, max_size, has_clones, servers, needed: None, database_bytes: 0 })
    }

    pub fn keep_no_spares(&mut self) -> Result<()> {
        self.needed = Some(Needed::default());
        self.database_bytes = 0;
        sweep::pools(self.project, &[])
    }

    /// The space that a copy of a result takes.
    fn size_of_spare(&self, entry: &CacheEntry) -> u64 {
        if self.has_clones { entry.tally.as_clone() } else { entry.tally.on_disk() }
    }

    fn staging(&self) -> PathBuf {
        self.project.staging("refill").join(hash::random_id())
    }

    /// Brings the spares of `commit` up to `target` sets, a set at a time, while there is room.
    pub fn refill(&mut self, commit: &str, needed: &Needed, target: usize) -> Result<()> {
        let project = self.project;
        let checkouts = Pool::of_checkouts(self.project, self.sparse)?;
        let entries: Vec<&CacheEntry> =
            needed.entries.iter().filter(|entry| !entry.paths.is_empty()).collect();
        let pools = entries.iter().map(|entry| entry.pool(project)).chain([checkouts.clone()]);
        sweep::pools(project, &pools.collect::<Vec<_>>())?;
        self.needed = Some(needed.clone());
        let mut databases = Vec::new();
        let returned = if target == 0 { 0 } else { RETURNED };
        for kept in (0..=target + returned).rev() {
            self.thin_checkouts(&checkouts, commit, kept.min(target))?;
            self.thin_results(&entries, kept)?;
            databases = self.thin_databases(needed, kept.min(target))?;
            if self.evict_for(0)? {
                break;
            }
        }
        for set in 0..target {
            let task =
                |what: &str| progress::task(format!("making a spare {what} ({} of {target})", set + 1));
            for (NeededTemplate { server, template, uses }, count) in
                needed.templates.iter().zip(&mut databases)
            {
                while *count < (set + 1) * uses && self.make_room(template.bytes)? {
                    *count += 1;
                    let _task = task("database");
                    let name = format!("{}_{}", template.name, hash::random_id());
                    let copy = self.servers.make(server, Filling::CopyOf(&template.name))?;
                    self.servers.publish(server, &copy, &name)?;
                    self.database_bytes += template.bytes;
                }
            }
            for entry in &entries {
                if entry.pool(project).spares().len() <= set && self.make_room(self.size_of_spare(entry))? {
                    let _task = task(&entry.paths[0].to_string_lossy());
                    let staged = self.staging();
                    entry
                        .copy_to(project, &staged)
                        .or_else(|error| entry.discard(project).and(Err(error)))?;
                    fault::point("refill:copied");
                    entry.pool(project).put_files(&staged)?;
                }
            }
            let usual_size = checkouts.spares().iter().find_map(|spare| tally_of(spare)).unwrap_or_default();
            if checkouts.spares().len() <= set && self.make_room(usual_size.on_disk())? {
                let _task = task("checkout");
                let staged = Checkout(self.staging());
                staged.fill(project, commit, self.sparse)?;
                let tally = tree::measure(&staged.tree())?;
                if self.make_room(tally.on_disk())? {
                    checkouts.put_checkout(&staged, commit, tally)?;
                }
            }
        }
        Ok(())
    }

    /// Drops all but `sets` worktrees' spares of each template, and gives how many each has.
    fn thin_databases(&mut self, needed: &Needed, sets: usize) -> Result<Vec<usize>> {
        let mut counts = Vec::new();
        self.database_bytes = 0;
        for NeededTemplate { server, template, uses } in &needed.templates {
            let kept = sets * uses;
            let listed = self.servers.on(server)?.list()?;
            let spares: Vec<_> = databases::spares_of(&template.name, &listed).collect();
            spares.iter().skip(kept).try_for_each(|surplus| self.servers.drop(server, &surplus.name))?;
            counts.push(spares.len().min(kept));
            self.database_bytes += template.bytes * spares.len().min(kept) as u64;
        }
        Ok(counts)
    }

    /// Throws out damaged checkouts and all but `kept`, and brings those to `commit`.
    fn thin_checkouts(&self, checkouts: &Pool, commit: &str, kept: usize) -> Result<()> {
        // A spare that a create takes meanwhile looks damaged, and is no longer there to throw out.
        for (number, spare) in checkouts.spares().into_iter().enumerate() {
            let is_intact = |tally| spares::inspect(&Checkout(spare.clone()).tree(), tally);
            let at = spares::label(&spare);
            let staged = Checkout(self.staging());
            if number >= kept || !tally_of(&spare).is_some_and(is_intact) {
                self.project.discard(&spare)?;
            } else if at != commit
                && spares::take(&spare, &staged.0)
                && spares::revive(self.project, &staged, at, commit)
            {
                checkouts.put_checkout(&staged, commit, tree::measure(&staged.tree())?)?;
            }
        }
        Ok(())
    }

    fn thin_results(&self, entries: &[&CacheEntry], kept: usize) -> Result<()> {
        for entry in entries {
            for (number, spare) in entry.pool(self.project).spares().into_iter().enumerate() {
                if number >= kept || !spares::inspect(&spare, entry.tally) {
                    self.project.discard(&spare)?;
                }
            }
        }
        Ok(())
    }

    fn bytes(&self) -> Result<u64> {
        let with_spares = |entry: &CacheEntry| {
            entry.bytes() + self.size_of_spare(entry) * entry.pool(self.project).spares().len() as u64
        };
        let results: u64 = CacheEntry::all(self.project)?.iter().map(with_spares).sum();
        let spares = store::list(&Pool::all(self.project)).into_iter().flat_map(|pool| store::list(&pool));
        let checkouts: u64 = spares.filter_map(|spare| Some(tally_of(&spare)?.on_disk())).sum();
        Ok(results + checkouts + self.database_bytes)
    }

    /// Evicts results that are not needed, the least recently used first, until `bytes` more fit.
    fn evict_for(&self, bytes: u64) -> Result<bool> {
        let needed = || self.needed.iter().flat_map(|needed| &needed.entries);
        let mut others =
            CacheEntry::all(self.project)?.into_iter().filter(|it| needed().all(|entry| entry.id != it.id));
        while self.bytes()? + bytes > self.max_size {
            let Some(oldest) = others.next() else { return Ok(false) };
            oldest.discard(self.project)?;
        }
        Ok(true)
    }

    fn make_room(&self, bytes: u64) -> Result<bool> {
        Ok(tree::has_room(&self.project.state, bytes) && self.evict_for(bytes)?)
    }

    /// Brings everything within `max_size`. Gives the number of spare checkouts, and the bytes in all.
    pub fn trim(mut self) -> Result<(usize, u64)> {
        if !self.evict_for(0)? {
            // Even what is needed is too much.
            self.keep_no_spares()?;
            self.evict_for(0)?;
        }
        let is_spared = |name: &str| {
            self.needed
                .as_ref()
                .is_none_or(|needed| needed.templates.iter().any(|it| it.template.name == name))
        };
        sweep::databases(self.project, &mut self.servers, &is_spared)?;
        self.project.discard(&self.project.staging("refill"))?;
        let pool =
            self.project.is_git().then(|| Pool::of_checkouts(self.project, self.sparse)).transpose()?;
        Ok((pool.map_or(0, |pool| pool.spares().len()), self.bytes()?))
    }
}
