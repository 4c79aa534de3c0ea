//! What a worktree is to be given, worked out from the files alone. Nothing here makes anything.

use super::compose::Compose;
use super::services::Services;
use super::sources::Sources;
use super::{compose, include};
use crate::config::{Config, Port};
use crate::project::Project;
use crate::steps::keys;
use crate::steps::keys::Surroundings;
use crate::steps::resolved::ResolvedSteps;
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

pub struct PlannedPort {
    pub variable: String,
    pub dir: PathBuf,
    /// The main checkout's. Values that carry it follow.
    pub main: Option<u16>,
    pub run: Option<String>,
    /// Published by a container. The app goes on using the main checkout's.
    pub is_compose: bool,
}

impl Plan {
    pub fn new(project: &Project, config: &Config, checkout: &Path, mut sources: Sources) -> Result<Self> {
        let services = Services::find(&mut sources, config, &project.main)?;
        let compose_dir =
            sources.compose_files.first().and_then(|file| file.parent()).unwrap_or(Path::new(""));
        let compose =
            Compose::read(checkout, &sources.compose_files, value(&sources, compose_dir, compose::FILE_KEY));
        let included = include::find(project, &config.files.copy, &sources)?;
        let shared = config.shared.iter().filter(|shared| {
            (config.database.enabled || !shared.database)
                && shared.unless_set.as_ref().is_none_or(|key| !services.isolates(&sources, key))
        });
        let notes = services.notes.iter().cloned().chain(shared.map(|shared| shared.note.clone())).collect();
        let mut plan = Self { sources, services, compose, ports: BTreeMap::new(), included, notes };
        if !config.is_library() {
            plan.add_app_ports(config);
            plan.add_compose_ports();
        }
        Ok(plan)
    }

    fn add_app_ports(&mut self, config: &Config) {
        let mut ports = config.ports.clone();
        let is_an_app = self.services.has_database()
            || config.dev.run.is_some()
            || value(&self.sources, Path::new(""), "PORT").is_some();
        if ports.is_empty() && is_an_app {
            ports.insert("web".to_owned(), Port::default());
        }
        let root_has_web = ports.get("web").is_some_and(|port| port.dir == Path::new(""));
        for (name, port) in ports {
            let variable = port.variable(&name);
            // A server in a folder of its own reads PORT from the env file there.
            let reads_port =
                port.run.is_some() && (name == "web" || port.dir != Path::new("") || !root_has_web);
            let in_files = [Some(variable.as_str()), reads_port.then_some("PORT")].into_iter().flatten();
            let main = in_files.filter_map(|key| value(&self.sources, &port.dir, key)?.parse().ok()).next();
            let main = main
                .or_else(|| port.main.as_ref()?.to_string().parse().ok())
                .or((name == "web").then_some(3000));
            self.ports.insert(
                name,
                PlannedPort { variable, dir: port.dir, main, run: port.run, is_compose: false },
            );
        }
    }

    fn add_compose_ports(&mut self) {
        let Some(compose) = &self.compose else { return };
        self.notes.extend(compose.notes.iter().cloned());
        for key in &compose.port_keys {
            let has_host = ["HOST", "SERVER"]
                .iter()
                .any(|it| value(&self.sources, &compose.dir, &key.replace("PORT", it)).is_some());
            if self.ports.values().any(|port| port.variable == *key) {
                continue;
            } else if self.services.port_keys.contains(key)
                || key == "PGPORT"
                || key.contains("PORT") && has_host
            {
                self.notes.push(format!("the app reaches the main checkout's container through {key}, so a worktree cannot publish that port too"));
            } else {
                let port = PlannedPort {
                    variable: key.clone(),
                    dir: compose.dir.clone(),
                    main: None,
                    run: None,
                    is_compose: true,
                };
                self.ports.insert(key.to_lowercase(), port);
            }
        }
    }

    pub fn keys(&self, project: &Project, recipe: &ResolvedSteps, sparse: &[String]) -> Result<Vec<String>> {
        let Self { sources, services, included, .. } = self;
        keys::of(recipe, &Surroundings { main: &project.main, sources, services, included, sparse })
    }
}

fn value<'a>(sources: &'a Sources, dir: &Path, key: &str) -> Option<&'a str> {
    sources.effective(dir, key).map(|index| sources.variables[index].value.as_str())
}
