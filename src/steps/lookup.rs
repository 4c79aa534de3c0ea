//! Finds the cached result whose manifest fits, or else how each one differs.

use super::inputs::{Declared, Inputs};
use crate::cache::entry::CacheEntry;
use crate::cache::index::{self, Fit};
use crate::cache::manifest::{self, Difference, Manifest, Present};
use crate::config::{Config, Step};
use crate::project::Project;
use crate::sys::hash;
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// What the steps so far have left for the next one.
#[derive(Clone)]
pub struct Chain {
    /// A digest of their results.
    pub earlier: String,
    /// The last result that filled the databases. `None` if no result stands for what they hold.
    pub data: Option<String>,
    /// What they made or changed.
    pub roots: BTreeSet<PathBuf>,
    /// One of them runs every time, and so may give something else under the same digest.
    pub may_vary: bool,
}

impl Chain {
    pub fn start(data: Option<String>) -> Self {
        Self { earlier: String::new(), data, roots: BTreeSet::new(), may_vary: false }
    }

    pub fn add(&mut self, result: &str, made: &[PathBuf]) {
        self.earlier = hash::of([&self.earlier, result]);
        self.roots.extend(made.iter().cloned());
    }

    pub fn add_cached(&mut self, entry: &CacheEntry) {
        self.add(&entry.id, &entry.paths);
        if entry.used_database {
            self.data = entry.in_place.is_none().then(|| entry.id.clone());
        }
    }
}

/// One step, with all that does not change while it is decided and carried out.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub step: &'a Step,
    pub recipe: &'a str,
    pub config: &'a Config,
    pub inputs: &'a Inputs,
}

impl Job<'_> {
    /// Gives `work` the files to compare a manifest with.
    pub fn with_present<T>(
        &self,
        worktree: Option<&Path>,
        work: impl FnOnce(&Present<'_>) -> T,
    ) -> Result<T> {
        let declared = Declared::of(self.step, self.config)?;
        Ok(work(&Present {
            listing: self.inputs.listing()?,
            is_declared: &|path| declared.covers(path),
            worktree,
        }))
    }

    /// Stands for a result that is not in the cache.
    pub fn uncached_result(&self) -> Result<String> {
        Ok(hash::of([self.recipe, &self.inputs.digest()?]))
    }
}

pub struct Hit {
    pub entry: CacheEntry,
    pub manifest: String,
}

pub struct Miss {
    pub entry: Option<CacheEntry>,
    pub manifest: Manifest,
    pub differences: Vec<Difference>,
    pub reason: String,
}

pub enum Found {
    Hit(Box<Hit>),
    /// The nearest first.
    Misses(Vec<Miss>),
}

pub struct Lookup<'a> {
    pub project: &'a Project,
    pub job: Job<'a>,
    pub chain: &'a Chain,
    /// A worktree that has the earlier steps' results. Without one, fewer results can be shown to fit.
    pub worktree: Option<&'a Path>,
}

/// Whether an entry's templates are on the servers.
pub type HasTemplates<'a> = &'a mut dyn FnMut(&CacheEntry) -> Result<bool>;

impl Lookup<'_> {
    /// The same wherever the step would give the same result for certain.
    pub fn situation(&self) -> String {
        let data = self.chain.data.as_deref().unwrap_or("unknown");
        hash::of([self.job.recipe, &self.job.inputs.id, &self.chain.earlier, data])
    }

    pub fn remember(&self, hit: &Hit) {
        let fit = Fit { manifest: hit.manifest.clone(), result: hit.entry.id.clone() };
        index::remember(self.project, &self.situation(), &fit);
    }

    pub fn find(&self, has_templates: HasTemplates<'_>) -> Result<Found> {
        if let Some(fit) = index::recall(self.project, &self.situation())
            && let Some(entry) = CacheEntry::find(self.project, &fit.result)
            && has_templates(&entry)?
        {
            return Ok(Found::Hit(Box::new(Hit { entry, manifest: fit.manifest })));
        }
        let mut misses = Vec::new();
        for fit in index::candidates(self.project, self.job.recipe) {
            let Some(manifest) = index::load(self.project, &fit.manifest) else { continue };
            let entry = CacheEntry::find(self.project, &fit.result);
            let differences =
                self.job.with_present(self.worktree, |present| manifest.differences(present))?;
            let reason = match &entry {
                _ if !differences.is_empty() => manifest::describe(&differences),
                None => "its cached result has expired or been evicted".to_owned(),
                Some(entry) => match self.obstacle(&manifest, entry, has_templates)? {
                    Some(obstacle) => obstacle,
                    None => return self.accept(entry.clone(), fit.manifest, &manifest),
                },
            };
            misses.push(Miss { entry, manifest, differences, reason });
        }
        misses.sort_by_key(|miss| miss.differences.len());
        Ok(Found::Misses(misses))
    }

    /// What stands against a result, apart from its manifest's differences.
    pub fn obstacle(
        &self,
        manifest: &Manifest,
        entry: &CacheEntry,
        has_templates: HasTemplates<'_>,
    ) -> Result<Option<String>> {
        if manifest.generated.earlier != self.chain.earlier {
            let Some(worktree) = self.worktree else { return Ok(Some("an earlier step changed".to_owned())) };
            if let Some(path) = manifest.generated.first_change(worktree, &self.chain.roots, &manifest.words)
            {
                return Ok(Some(format!("{} changed", path.display())));
            }
        }
        if manifest.data.is_some() && manifest.data != self.chain.data {
            return Ok(Some("an earlier step left other data in the database".to_owned()));
        }
        Ok((!has_templates(entry)?).then(|| "its cached database is gone".to_owned()))
    }

    /// A fit that took a worktree to show gets a manifest of its own, so that the next commit needs none.
    fn accept(&self, entry: CacheEntry, name: String, manifest: &Manifest) -> Result<Found> {
        let mut hit = Hit { entry, manifest: name };
        if self.worktree.is_some() {
            let mut updated =
                self.job.with_present(self.worktree, |present| manifest.brought_up_to(present))?;
            updated.generated.earlier.clone_from(&self.chain.earlier);
            hit.manifest = index::save(self.project, self.job.recipe, &updated)?;
        }
        self.remember(&hit);
        Ok(Found::Hit(Box::new(hit)))
    }
}
