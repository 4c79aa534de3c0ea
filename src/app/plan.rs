//! What a worktree is to be given, worked out from the files alone. Nothing here makes anything.

use super::compose::Compose;
use super::overlay::Overlay;
pub use super::ports::PlannedPort;
use super::ports::PortPlan;
use super::services::Services;
use super::sharing::Sharing;
use super::sources::Sources;
use super::{compose, include};
use crate::config::{Config, InitialData};
use crate::project::Project;
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const NO_MIGRATIONS: &str = "no migrations were found, so a worktree's database starts as a copy of the main checkout's; \
    a [[setup]] step with `database = true` would fill it instead";

pub struct Plan {
    pub sources: Sources,
    pub services: Services,
    pub compose: Option<Compose>,
    pub ports: BTreeMap<String, PlannedPort>,
    pub included: BTreeMap<PathBuf, String>,
    /// The variables and files that name a database of the worktree's own.
    pub own: Vec<String>,
    /// The overlay that the checkout has already.
    pub earlier: Overlay,
    /// What cannot be isolated.
    pub notes: Vec<String>,
}

impl Plan {
    pub fn new(project: &Project, config: &Config, checkout: &Path, mut sources: Sources) -> Result<Self> {
        let mut included = include::find(project, &config.files.copy, &sources)?;
        sources.add_included(&project.main, included.keys())?;
        included.retain(|path, _| sources.files.iter().all(|source| source.path != *path));
        let services = Services::find(&mut sources, config, &project.main)?;
        let compose_dir =
            sources.compose_files.first().and_then(|file| file.parent()).unwrap_or(Path::new(""));
        let compose =
            Compose::read(checkout, &sources.compose_files, sources.value(compose_dir, compose::FILE_KEY));
        let shared = config.shared.iter().filter(|shared| {
            (config.database.enabled || !shared.database)
                && shared.unless_set.as_ref().is_none_or(|key| !services.isolates(&sources, key))
        });
        let earlier = Overlay::of(checkout)?;
        let mut as_committed = config.clone();
        as_committed.ports.values_mut().for_each(|port| earlier.clean_port(port));
        let PortPlan { ports, notes: port_notes } =
            PortPlan::new(&as_committed, &sources, &services, compose.as_ref());
        let mut notes = services.notes.clone();
        notes.extend(shared.map(|shared| shared.note.clone()));
        notes.extend(port_notes);
        if config.database.from == InitialData::Auto && services.has_database() {
            notes.push(NO_MIGRATIONS.to_owned());
        }
        if compose.as_ref().is_some_and(|it| it.has_fixed_names() && sources.may_refuse_keys(&it.dir)) {
            notes.push(format!(
                "the app may refuse {} in .env, so outside the agent's shell, start Compose with `treeberth run --`",
                compose::PROJECT_KEY
            ));
        }
        let sharing =
            if config.is_library() { Sharing::default() } else { Sharing::new(&sources, &services, &ports) };
        notes.extend(sharing.notes());
        Ok(Self { sources, services, compose, ports, included, own: sharing.own, earlier, notes })
    }
}
