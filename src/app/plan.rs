//! What a worktree is to be given, worked out from the files alone. Nothing here makes anything.

use super::compose::Compose;
pub use super::ports::PlannedPort;
use super::ports::PortPlan;
use super::services::Services;
use super::sources::Sources;
use super::{compose, include};
use crate::config::Config;
use crate::project::Project;
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub struct Plan {
    pub sources: Sources,
    pub services: Services,
    pub compose: Option<Compose>,
    pub ports: BTreeMap<String, PlannedPort>,
    pub included: BTreeMap<PathBuf, String>,
    /// What cannot be isolated.
    pub notes: Vec<String>,
}

impl Plan {
    pub fn new(project: &Project, config: &Config, checkout: &Path, mut sources: Sources) -> Result<Self> {
        let services = Services::find(&mut sources, config, &project.main)?;
        let compose_dir =
            sources.compose_files.first().and_then(|file| file.parent()).unwrap_or(Path::new(""));
        let compose =
            Compose::read(checkout, &sources.compose_files, sources.value(compose_dir, compose::FILE_KEY));
        let included = include::find(project, &config.files.copy, &sources)?;
        let shared = config.shared.iter().filter(|shared| {
            (config.database.enabled || !shared.database)
                && shared.unless_set.as_ref().is_none_or(|key| !services.isolates(&sources, key))
        });
        let PortPlan { ports, notes: port_notes } =
            PortPlan::new(config, &sources, &services, compose.as_ref());
        let mut notes = services.notes.clone();
        notes.extend(shared.map(|shared| shared.note.clone()));
        notes.extend(port_notes);
        Ok(Self { sources, services, compose, ports, included, notes })
    }
}
