//! Steps' pristine results, by key. An entry appears whole, by renaming, and never changes.

use super::relocate::{BerthValues, Portability, Scanner};
use super::spares::Pool;
use super::{relocate, spares};
use crate::project::Project;
use crate::sys::tree::Tally;
use crate::sys::{fault, hash, ignores, store, tree};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

const ENTRY: &str = "entry.json";

/// A cached result turned out to be unusable part-way. It will not be offered again, so starting over will do.
#[derive(Debug)]
pub struct Stale;

impl std::fmt::Display for Stale {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("a cached result was unusable")
    }
}

#[derive(Serialize, Deserialize, Clone, Default)]
pub struct CacheEntry {
    pub key: String,
    /// Tells its spares and templates from those of an earlier entry of the same key.
    pub id: String,
    /// The result is particular to its worktree, so nothing is kept, and no one waits for it.
    pub in_place: bool,
    /// Where the stored `0`, `1`, … belong in a worktree.
    pub paths: Vec<PathBuf>,
    pub tally: Tally,
    pub built_in: PathBuf,
    /// The files that hold that path.
    pub relocations: Vec<PathBuf>,
    pub templates: Vec<Template>,
}

/// A database as a step left it.
#[derive(Serialize, Deserialize, Clone)]
pub struct Template {
    pub origin: String,
    pub name: String,
    pub bytes: u64,
}

fn results(project: &Project) -> PathBuf {
    project.cache().join("results")
}

impl CacheEntry {
    pub fn new(key: &str, built_in: &Path) -> Self {
        Self { key: key.to_owned(), id: hash::random_id(), built_in: built_in.to_owned(), ..Self::default() }
    }

    pub fn find(project: &Project, key: &str) -> Option<Self> {
        store::load(&results(project).join(key).join(ENTRY)).ok().flatten()
    }

    /// Every entry, the least recently used first. Damaged ones are thrown out.
    pub fn all(project: &Project) -> Result<Vec<Self>> {
        let mut entries = Vec::new();
        for folder in store::list_folders(&results(project)) {
            match Self::find(project, store::file_name(&folder)) {
                Some(entry) => {
                    entries.push((folder.join(ENTRY).metadata().and_then(|it| it.modified()).ok(), entry))
                }
                None => project.discard(&folder)?,
            }
        }
        entries.sort_by_key(|(used, _)| *used);
        Ok(entries.into_iter().map(|(_, entry)| entry).collect())
    }

    fn folder(&self, project: &Project) -> PathBuf {
        results(project).join(&self.key)
    }

    pub fn pool(&self, project: &Project) -> Pool {
        Pool::named(project, &self.id)
    }

    pub fn bytes(&self) -> u64 {
        self.tally.on_disk() + self.templates.iter().map(|template| template.bytes).sum::<u64>()
    }

    pub fn fits(&self, worktree: &Path) -> bool {
        !self.in_place && (self.relocations.is_empty() || relocate::is_possible(&self.built_in, worktree))
    }

    /// Copies `paths` of the worktree into `staging`, and gives the worst verdict on any file.
    pub fn gather(
        &mut self,
        paths: Vec<PathBuf>,
        particulars: &BerthValues,
        staging: &Path,
    ) -> Result<Portability> {
        let (scanner, (sender, verdicts)) = (Scanner::new(&self.built_in, particulars), mpsc::channel());
        let examine = |file: &Path, metadata: &Metadata| {
            let is_wanted = !ignores::is_noise(file);
            let verdict = if is_wanted && !metadata.is_dir() {
                scanner.judge(file, metadata)?
            } else {
                Portability::Portable
            };
            if verdict != Portability::Portable {
                sender.send((verdict, file.strip_prefix(&self.built_in)?.to_owned()))?;
            }
            Ok(is_wanted)
        };
        store::make_private_dir(&staging.join("files"))?;
        for (index, path) in paths.iter().enumerate() {
            let copy = staging.join("files").join(index.to_string());
            self.tally += tree::copy_where(&self.built_in.join(path), &copy, examine)?;
        }
        let (verdicts, relocations): (Vec<Portability>, _) = verdicts.try_iter().unzip();
        (self.paths, self.relocations) = (paths, relocations);
        Ok(verdicts.into_iter().max().unwrap_or(Portability::Portable))
    }

    /// The caller holds the key's lock.
    pub fn publish(&self, project: &Project, staging: &Path) -> Result<()> {
        store::save(&staging.join(ENTRY), self)?;
        store::make_private_dir(&results(project))?;
        project.discard(&self.folder(project))?;
        fault::point("cache:gathered");
        Ok(fs_err::rename(staging, self.folder(project))?)
    }

    /// Its templates go at the next sweep.
    pub fn discard(&self, project: &Project) -> Result<()> {
        if Self::find(project, &self.key).is_some_and(|current| current.id == self.id) {
            project.discard(&self.folder(project))?;
        }
        project.discard(&self.pool(project).0)
    }

    pub fn copy_to(&self, project: &Project, target: &Path) -> Result<()> {
        store::make_private_dir(store::parent(target)?)?;
        ensure!(
            tree::copy(&self.folder(project).join("files"), target)? == self.tally,
            "the cached files are damaged"
        );
        Ok(())
    }

    /// Puts the files into `worktree`, from a spare if there is one.
    pub fn deliver(&self, project: &Project, worktree: &Path, staging: &Path) -> Result<()> {
        // The time of its last use decides what is evicted first.
        store::touch(&self.folder(project).join(ENTRY))?;
        let copy = staging.join(&self.id);
        let has_spare =
            || self.pool(project).take("", &copy).is_some() && spares::seems_intact(&copy, self.tally);
        if !self.paths.is_empty() && !has_spare() {
            project.discard(&copy)?;
            self.copy_to(project, &copy)?;
        }
        fault::point("cache:taken");
        for (index, path) in self.paths.iter().enumerate() {
            ensure!(tree::stays_inside(worktree, path), "{} leads out of the worktree", path.display());
            fs_err::create_dir_all(store::parent(&worktree.join(path))?)?;
            merge(&copy.join(index.to_string()), &worktree.join(path))?;
        }
        relocate::apply(&self.relocations, &self.built_in, worktree)
    }
}

/// Moves `from` to `to`. A folder that this commit already has there is filled, not replaced.
fn merge(from: &Path, to: &Path) -> Result<()> {
    if tree::is_folder(from) && tree::is_folder(to) {
        return fs_err::read_dir(from)?.try_for_each(|child| {
            let child = child?;
            merge(&child.path(), &to.join(child.file_name()))
        });
    }
    tree::relocate(from, to, &to.with_file_name(".treeberth-partial"))
}
