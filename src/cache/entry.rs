//! Steps' pristine results. An entry appears whole, by renaming, and its contents never change.

use super::relocate::{BerthValues, Portability, Scanner};
use super::spares::Pool;
use super::{relocate, spares};
use crate::project::Project;
use crate::sys::tree::Tally;
use crate::sys::{fault, hash, ignores, now, store, tree};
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
    pub id: String,
    /// Why the result is particular to its worktree. If it is, nothing is kept, and no one waits for it.
    pub in_place: Option<String>,
    /// The step is a seed that failed. This is the note that says so.
    pub failure: Option<String>,
    /// Where the stored `0`, `1`, … belong in a worktree.
    pub paths: Vec<PathBuf>,
    pub tally: Tally,
    pub built_in: PathBuf,
    /// The files that hold that path.
    pub relocations: Vec<PathBuf>,
    pub used_database: bool,
    /// Of the databases that the step wrote to.
    pub templates: Vec<Template>,
    /// The ids of all the main databases that the worktree had its own of, if the step wrote to any.
    #[serde(rename = "origins")]
    pub main_databases: Vec<String>,
    /// Data may be dated from the clock, so it is not served after this time.
    pub expires: Option<u64>,
    /// What the project's scripts added to the packages, if that is all that they did to them.
    pub added_by_scripts: Option<Vec<PathBuf>>,
}

/// What has been learnt about an entry since it was published.
#[derive(Clone, Copy)]
pub enum Experience {
    /// Running its step again on it changes nothing.
    Repeatable,
    NotRepeatable,
    /// Starting from it has gone wrong.
    NoStartingPoint,
    /// Running its step beside others has gone wrong.
    NotIndependent,
}

/// A database as a step left it.
#[derive(Serialize, Deserialize, Clone)]
pub struct Template {
    #[serde(rename = "origin")]
    pub main_id: String,
    pub name: String,
    pub bytes: u64,
}

fn results(project: &Project) -> PathBuf {
    project.cache().join("results")
}

impl CacheEntry {
    pub fn new(built_in: &Path) -> Self {
        Self { id: hash::random_id(), built_in: built_in.to_owned(), ..Self::default() }
    }

    pub fn find(project: &Project, id: &str) -> Option<Self> {
        let entry: Self = store::load(&results(project).join(id).join(ENTRY)).ok()??;
        entry.expires.is_none_or(|time| now() < time).then_some(entry)
    }

    /// Every entry, the least recently used first. Damaged and expired ones are thrown out.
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
        results(project).join(&self.id)
    }

    fn file_of(&self, project: &Project, experience: Experience) -> PathBuf {
        self.folder(project).join(match experience {
            Experience::Repeatable => "repeatable",
            Experience::NotRepeatable => "not-repeatable",
            Experience::NoStartingPoint => "no-starting-point",
            Experience::NotIndependent => "not-independent",
        })
    }

    pub fn is(&self, project: &Project, experience: Experience) -> bool {
        self.file_of(project, experience).exists()
    }

    pub fn note(&self, project: &Project, experience: Experience) {
        // An entry that has been evicted needs no note.
        let _ = std::fs::write(self.file_of(project, experience), "");
    }

    pub fn pool(&self, project: &Project) -> Pool {
        Pool::named(project, &self.id)
    }

    pub fn bytes(&self) -> u64 {
        self.tally.on_disk() + self.templates.iter().map(|template| template.bytes).sum::<u64>()
    }

    pub fn fits(&self, worktree: &Path) -> bool {
        self.relocations.is_empty() || relocate::is_possible(&self.built_in, worktree)
    }

    /// The entry that says, in place of this one, why each worktree has to build its own.
    pub fn built_in_place(self, reason: String) -> Self {
        let Self { id, built_in, used_database, .. } = self;
        Self { id, built_in, used_database, in_place: Some(reason), ..Self::default() }
    }

    /// Copies what `is_part` of its paths into `staging`. Gives the worst verdict on any file, and the reason.
    pub fn gather(
        &mut self,
        values: &BerthValues,
        staging: &Path,
        is_part: impl Fn(&Path, &Metadata) -> bool + Sync,
    ) -> Result<(Portability, String)> {
        let (scanner, (sender, verdicts)) = (Scanner::new(&self.built_in, values), mpsc::channel());
        let examine = |file: &Path, metadata: &Metadata| {
            let is_wanted = !ignores::is_noise(file) && is_part(file, metadata);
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
        let mut tally = tree::measure(&staging.join("files"))?;
        for (index, path) in self.paths.iter().enumerate() {
            let copy = staging.join("files").join(index.to_string());
            tally += tree::copy_where(&self.built_in.join(path), &copy, examine)?;
        }
        let verdicts: Vec<(Portability, PathBuf)> = verdicts.try_iter().collect();
        self.tally = tally;
        self.relocations = verdicts.iter().map(|(_, file)| file.clone()).collect();
        let (verdict, file) = verdicts.into_iter().max().unwrap_or((Portability::Portable, PathBuf::new()));
        Ok((verdict, format!("{} is particular to its worktree", file.display())))
    }

    pub fn publish(&self, project: &Project, staging: &Path) -> Result<()> {
        store::save(&staging.join(ENTRY), self)?;
        store::make_private_dir(&results(project))?;
        fault::point("cache:gathered");
        Ok(fs_err::rename(staging, self.folder(project))?)
    }

    /// Its templates go at the next sweep.
    pub fn discard(&self, project: &Project) -> Result<()> {
        project.discard(&self.folder(project))?;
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

    /// Puts the paths that are `wanted` into `worktree`, from a spare if there is one.
    pub fn deliver(
        &self,
        project: &Project,
        worktree: &Path,
        staging: &Path,
        wanted: impl Fn(&Path) -> bool,
    ) -> Result<()> {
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
        for (index, path) in self.paths.iter().enumerate().filter(|(_, path)| wanted(path)) {
            ensure!(tree::stays_inside(worktree, path), "{} leads out of the worktree", path.display());
            fs_err::create_dir_all(store::parent(&worktree.join(path))?)?;
            merge(&copy.join(index.to_string()), &worktree.join(path))?;
        }
        let relocations: Vec<PathBuf> =
            self.relocations.iter().filter(|path| wanted(path)).cloned().collect();
        relocate::apply(&relocations, &self.built_in, worktree)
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
