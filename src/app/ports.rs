//! The ports that a worktree needs, each with its number in the main checkout.

use super::compose::Compose;
use super::services::Services;
use super::sources::Sources;
use crate::config::{Config, Port};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub struct PlannedPort {
    pub variable: String,
    pub dir: PathBuf,
    /// The main checkout's. Values that carry it follow.
    pub main: Option<u16>,
    pub run: Option<String>,
    /// Published by a container. The app goes on using the main checkout's.
    pub is_compose: bool,
}

#[derive(Default)]
pub struct PortPlan {
    pub ports: BTreeMap<String, PlannedPort>,
    /// What cannot be isolated.
    pub notes: Vec<String>,
}

impl PortPlan {
    pub fn new(config: &Config, sources: &Sources, services: &Services, compose: Option<&Compose>) -> Self {
        let mut plan = Self::default();
        if config.is_library() {
            return plan;
        }
        plan.add_app_ports(config, sources, services);
        if let Some(compose) = compose {
            plan.add_compose_ports(compose, sources, services);
        }
        plan
    }

    fn add_app_ports(&mut self, config: &Config, sources: &Sources, services: &Services) {
        let mut ports = config.ports.clone();
        let is_an_app = services.has_database()
            || config.dev.run.is_some()
            || sources.value(Path::new(""), "PORT").is_some();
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
            let main = in_files.filter_map(|key| sources.value(&port.dir, key)?.parse().ok()).next();
            let main = main
                .or_else(|| port.main.as_ref()?.to_string().parse().ok())
                .or((name == "web").then_some(3000));
            self.ports.insert(
                name,
                PlannedPort { variable, dir: port.dir, main, run: port.run, is_compose: false },
            );
        }
    }

    fn add_compose_ports(&mut self, compose: &Compose, sources: &Sources, services: &Services) {
        self.notes.extend(compose.notes.iter().cloned());
        for key in &compose.port_keys {
            let has_host = ["HOST", "SERVER"]
                .iter()
                .any(|it| sources.value(&compose.dir, &key.replace("PORT", it)).is_some());
            if self.ports.values().any(|port| port.variable == *key) {
                continue;
            } else if services.port_keys.contains(key)
                || key == "PGPORT"
                || (key.contains("PORT") && has_host)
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
}
