//! A loaded berth: its record, the file that holds that, and the locks under which it changes.

use super::record::{Record, State, Trust};
use super::resources::Resource;
use super::{name, upgrade};
use crate::database::names::Owner;
use crate::ledger::Ledger;
use crate::project::Project;
use crate::sys::lock::Lock;
use crate::sys::paths::{self, Instead};
use crate::sys::registry::Claimant;
use crate::sys::shell::Variables;
use crate::sys::{fault, hash, now, process, store, tree};
use anyhow::Result;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct Berth {
    pub project: Project,
    pub record: Record,
    pub file: PathBuf,
    /// The main checkout in the stored record, if the worktree was not where that record has it.
    pub(super) moved_from: Option<PathBuf>,
}

pub(super) fn load(file: &Path) -> Result<Option<Record>> {
    store::load_up_to(file, upgrade::VERSION, upgrade::parse)
}

fn write(file: &Path, record: &Record) -> Result<()> {
    store::save_version(file, upgrade::VERSION, record)
}

fn leftover_file(project: &Project, id: &str) -> PathBuf {
    project.state.join("leftovers").join(format!("{id}.json"))
}

impl Berth {
    /// Holds the berth's id in whatever treeberth starts, and so in its descendants.
    pub const STARTED_BY: &str = "TREEBERTH_STARTED_BY";

    /// The record is first written by [`Self::hold`].
    pub fn new(project: &Project, name: &str) -> Self {
        let record = Record {
            id: hash::random_id(),
            name: name.to_owned(),
            created: now(),
            main: project.main.clone(),
            repository: project.id().ok(),
            init: process::init(),
            ..Record::default()
        };
        let file = project.state.join("berths").join(name::key(name));
        Self { project: project.clone(), record, file, moved_from: None }
    }

    /// Held while a berth is made, changed or removed. Names that differ only in case share it.
    pub fn lock(project: &Project, name: &str) -> Result<Lock> {
        project.lock(&format!("name-{}", name::folded(name)), &format!("another command on `{name}`"))
    }

    pub fn try_lock(project: &Project, name: &str) -> Result<Option<Lock>> {
        project.try_lock(&format!("name-{}", name::folded(name)))
    }

    /// Held only while the record's file is read and replaced.
    fn lock_record(&self) -> Result<Lock> {
        self.project.lock(&format!("record-{}", self.record.id), "another change of the record")
    }

    fn stored(&self) -> Result<Option<Record>> {
        Ok(load(&self.file)?.filter(|stored| stored.id == self.record.id))
    }

    /// The caller holds the name's lock. What [`Self::update_sessions`] wrote meanwhile is kept.
    pub fn save(&self) -> Result<()> {
        if self.record.state == State::Creating {
            return write(&self.file, &self.record);
        }
        let _lock = self.lock_record()?;
        match self.stored()? {
            Some(Record { sessions, stopped, .. }) => {
                write(&self.file, &Record { sessions, stopped, ..self.record.clone() })
            }
            None => write(&self.file, &self.record),
        }
    }

    /// Changes `sessions` and `stopped`. It does not wait for the name's lock, which a `setup` holds for minutes.
    pub fn update_sessions(&self, change: impl FnOnce(&mut Record)) -> Result<()> {
        let _lock = self.lock_record()?;
        let Some(mut stored) = self.stored()? else { return Ok(()) };
        change(&mut stored);
        write(&self.file, &stored)
    }

    /// Writes `resources` into the record. Only then may they be made.
    pub fn hold(&mut self, resources: impl IntoIterator<Item = Resource>) -> Result<()> {
        let before = self.record.resources.len();
        for resource in resources {
            if !self.record.resources.contains(&resource) {
                self.record.resources.push(resource);
            }
        }
        if self.record.resources.len() > before {
            self.save()?;
            fault::point(&format!("record:{}", self.record.resources.len()));
        }
        Ok(())
    }

    fn repository(&self) -> Result<String> {
        self.record.repository.clone().map_or_else(|| self.project.id(), Ok)
    }

    pub fn ledger_file(&self) -> Result<PathBuf> {
        Ok(Ledger::of(&self.repository()?)?.record_file(&self.record.id))
    }

    /// Copies the record to where it outlives the repository.
    pub fn copy_to_ledger(&self) -> Result<()> {
        write(&self.ledger_file()?, &self.record)
    }

    pub fn is_ledger_current(&self) -> Result<bool> {
        let written = |file: &Path| file.metadata().and_then(|it| it.modified()).ok();
        Ok(written(&self.ledger_file()?) >= written(&self.file))
    }

    /// Puts back from the ledger the records that someone has deleted. Their databases would be lost otherwise.
    pub fn recover_records(project: &Project) -> Result<()> {
        for copy in store::list(&Ledger::of(&project.id()?)?.records_folder()) {
            let Ok(Some(Record { name, id, state: State::Ready, .. })) = load(&copy) else { continue };
            let file = project.state.join("berths").join(name::key(&name));
            let is_lost = || tree::is_absent(&file) && tree::is_absent(&leftover_file(project, &id));
            // A release deletes the copy first, so that is read again last.
            if is_lost()
                && let Some(_lock) = Self::try_lock(project, &name)?
                && is_lost()
                && let Some(record) = load(&copy)?
            {
                write(&file, &record)?;
            }
        }
        Ok(())
    }

    /// Frees the name. What is still to release stays recorded for the background pass.
    pub fn close(&mut self, left: Vec<Resource>) -> Result<()> {
        let _lock = self.lock_record()?;
        if left.is_empty() {
            tree::remove(&self.ledger_file()?)?;
            return tree::remove(&self.file);
        }
        if left != self.record.resources {
            self.record.resources = left;
            write(&self.file, &self.record)?;
        }
        let leftover = leftover_file(&self.project, &self.record.id);
        store::make_private_dir(store::parent(&leftover)?)?;
        fs_err::rename(&self.file, &leftover)?;
        self.file = leftover;
        Ok(())
    }

    pub fn key(&self) -> String {
        name::key(&self.record.name)
    }

    pub fn staging(&self) -> PathBuf {
        self.project.staging(&self.record.id)
    }

    pub fn log(&self) -> PathBuf {
        self.project.logs().join(self.key().replace(".json", ".log"))
    }

    /// Holds the copies of its SQLite files.
    pub fn snapshots_folder(&self) -> PathBuf {
        self.project.state.join("snapshots").join(&self.record.id)
    }

    /// A hidden place beside the worktree, for a folder on its way `in` from, or `out` to, another file system.
    pub fn in_transit(&self, direction: &str) -> PathBuf {
        self.record.path.with_file_name(format!(".treeberth-{}-{direction}", self.record.id))
    }

    /// Exists once treeberth has started a process in it, and lists those processes' sessions.
    pub fn started_mark(&self) -> PathBuf {
        self.project.state.join("started").join(&self.record.id)
    }

    /// Until this is called, removal need not search the machine's processes for ours.
    pub fn note_started(&self) -> Result<()> {
        store::open_append(&self.started_mark()).map(drop)
    }

    pub fn database_owner(&self) -> Result<Owner> {
        Ok(Owner { repository: self.repository()?, id: self.record.id.clone() })
    }

    pub fn claimant(&self) -> Claimant {
        Claimant { id: self.record.id.clone(), state: self.project.state.clone() }
    }

    pub fn branch(&self) -> Option<&str> {
        self.record.resources.iter().find_map(|resource| match resource {
            Resource::Branch(branch) => Some(branch.name.as_str()),
            _ => None,
        })
    }

    /// For any command in the worktree.
    pub fn variables(&self) -> Variables {
        let mut variables = self.record.shell.clone().with("TREEBERTH_NAME", &self.record.name);
        // A pull request could commit a `.venv/bin/ls`.
        let instead =
            if self.record.trust == Trust::Withheld { Instead::Nothing } else { Instead::Worktrees };
        paths::follow_inherited(&mut variables, &self.project.main, &self.record.path, instead);
        variables
            .with("TREEBERTH_PATH", self.record.path.display())
            .with("TREEBERTH_MAIN", self.project.main.display())
    }

    /// For a command that treeberth starts in `dir`, and will stop on removal.
    pub fn variables_in(&self, dir: &Path) -> Variables {
        let mut variables = self.variables().with(Self::STARTED_BY, &self.record.id);
        variables.session_log = Some(self.started_mark());
        // Sorted, so a folder's own come after those of the folders above it.
        for (_, own) in self.record.folders.iter().filter(|(folder, _)| dir.starts_with(folder)) {
            variables.set.extend(own.clone());
        }
        variables
    }
}
