//! A berth in hand: its record, the file that holds that, and the lock under which it changes.

use super::name;
use super::record::{Record, Resource};
use crate::database::names::Owner;
use crate::project::Project;
use crate::sys::lock::Lock;
use crate::sys::shell::Variables;
use crate::sys::{fault, hash, now, registry, store, tree};
use anyhow::Result;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct Berth {
    pub project: Project,
    pub record: Record,
    pub file: PathBuf,
}

impl Berth {
    /// Nothing is written until it holds something.
    pub fn new(project: &Project, name: &str) -> Self {
        let record = Record {
            id: hash::random_id(),
            name: name.to_owned(),
            created: now(),
            main: project.main.clone(),
            repository: project.id().ok(),
            ..Record::default()
        };
        Self { project: project.clone(), record, file: project.state.join("berths").join(name::key(name)) }
    }

    /// Held while a berth is made, changed or removed. Names that differ only in case share it.
    pub fn lock(project: &Project, name: &str) -> Result<Lock> {
        project.lock(&format!("name-{}", name::folded(name)), &format!("another command on `{name}`"))
    }

    pub fn try_lock(project: &Project, name: &str) -> Result<Option<Lock>> {
        project.try_lock(&format!("name-{}", name::folded(name)))
    }

    pub fn save(&self) -> Result<()> {
        store::save(&self.file, &self.record)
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
            self.record.resources.sort_by_key(Resource::rank);
            self.save()?;
            fault::point(&format!("record:{}", self.record.resources.len()));
        }
        Ok(())
    }

    /// Frees the name. What is still to release stays recorded for the background pass.
    pub fn close(&mut self, left: Vec<Resource>) -> Result<()> {
        if left.is_empty() {
            return tree::remove(&self.file);
        }
        let leftover = self.project.state.join("leftovers").join(format!("{}.json", self.record.id));
        if left != self.record.resources {
            self.record.resources = left;
            self.save()?;
        }
        store::make_private_dir(store::parent(&leftover)?)?;
        fs_err::rename(&self.file, &leftover)?;
        self.file = leftover;
        Ok(())
    }

    pub fn seconds_since_saved(&self) -> u64 {
        store::seconds_since_write(&self.file)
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

    pub fn database_owner(&self) -> Result<Owner> {
        let repository = self.record.repository.clone().map_or_else(|| self.project.id(), Ok)?;
        Ok(Owner { repository, id: self.record.id.clone() })
    }

    pub fn claimant(&self) -> registry::Claimant {
        registry::Claimant { id: self.record.id.clone(), witness: self.project.state.clone() }
    }

    pub fn branch(&self) -> Option<&str> {
        self.record.resources.iter().find_map(|resource| match resource {
            Resource::Branch { name, .. } => Some(name.as_str()),
            _ => None,
        })
    }

    /// For any command in the worktree.
    pub fn variables(&self) -> Variables {
        let variables = self.record.shell.clone().with("TREEBERTH_NAME", &self.record.name);
        variables
            .with("TREEBERTH_PATH", self.record.path.display())
            .with("TREEBERTH_MAIN", self.project.main.display())
    }

    /// For a command that treeberth starts in `dir`, and will stop on removal.
    pub fn variables_in(&self, dir: &Path) -> Variables {
        let mut variables = self.variables().with(crate::resource::processes::STARTED_BY, &self.record.id);
        // Sorted, so a folder's own come after those of the folders above it.
        for (_, own) in self.record.folders.iter().filter(|(folder, _)| dir.starts_with(folder)) {
            variables.set.extend(own.clone());
        }
        variables
    }

    /// Changes the record of a ready berth, unless a command is busy with it.
    pub fn update(&self, change: impl FnOnce(&mut Record)) -> Result<()> {
        let mut lock = None;
        crate::sys::wait_until(std::time::Duration::from_millis(500), || {
            lock = Self::try_lock(&self.project, &self.record.name)?;
            Ok(lock.is_some())
        })?;
        let Some(mut current) = self.reload()?.filter(|_| lock.is_some()) else { return Ok(()) };
        change(&mut current.record);
        current.save()
    }
}
