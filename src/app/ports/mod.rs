//! The ports that a worktree needs, each with its number in the main checkout.

mod listening;

use super::compose::Compose;
use super::services::Services;
use super::sources::Sources;
use crate::config::{Config, Port};
use listening::PortVariable;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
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
        let claimed = plan.add_app_ports(config, sources, services, compose);
        plan.unfix_commands();
        if let Some(compose) = compose {
            plan.add_compose_ports(compose, sources, services, &claimed);
        }
        plan
    }

    /// Gives the variables that carry these ports in the main checkout.
    fn add_app_ports(
        &mut self,
        config: &Config,
        sources: &Sources,
        services: &Services,
        compose: Option<&Compose>,
    ) -> BTreeSet<String> {
        let mut free = listening::port_variables(sources);
        free.retain(|it| !services.port_keys.contains(&it.key));
        let mut ports = config.ports.clone();
        let is_an_app = services.has_database()
            || config.dev.run.is_some()
            || sources.value(Path::new(""), "PORT").is_some();
        if ports.is_empty() && is_an_app {
            ports.insert("web".to_owned(), Port::default());
        }
        let mut found = claim_variables(&ports, &mut free, compose);
        let mut claimed = BTreeSet::new();
        for (name, port) in ports {
            let variable = found.remove(&name);
            let main = variable.as_ref().map(|it| it.number);
            let main = main
                .or_else(|| port.main.as_ref()?.to_string().parse().ok())
                .or((name == "web").then_some(3000));
            tracing::debug!(name, main, variable = variable.as_ref().map(|it| &it.key), "a port");
            claimed.extend(variable.map(|it| it.key));
            let variable = port.variable(&name);
            self.ports.insert(
                name,
                PlannedPort { variable, dir: port.dir, main, run: port.run, is_compose: false },
            );
        }
        claimed.extend(free.into_iter().filter_map(|variable| self.add_side_port(variable)));
        claimed
    }

    /// Such as gRPC's beside HTTP's. A server would fail to start if it stayed.
    fn add_side_port(&mut self, variable: PortVariable) -> Option<String> {
        let name = variable.side_port()?;
        let is_beside_a_server = self.ports.values().any(|port| port.dir.starts_with(&variable.dir));
        let is_known = self.ports.values().any(|port| port.main == Some(variable.number));
        if !is_beside_a_server || is_known || self.ports.contains_key(&name) {
            return None;
        }
        let port = PlannedPort {
            variable: Port::default().variable(&name),
            dir: variable.dir,
            main: Some(variable.number),
            run: None,
            is_compose: false,
        };
        self.ports.insert(name, port);
        Some(variable.key)
    }

    /// A command that was taken out of a dev script may spell the main checkout's ports.
    fn unfix_commands(&mut self) {
        let variables: BTreeMap<u16, String> =
            self.ports.values().filter_map(|port| Some((port.main?, port.variable.clone()))).collect();
        for port in self.ports.values_mut() {
            let Some(run) = &mut port.run else { continue };
            let fixed = crate::pattern!(r"(--port[ =]| -p |PORT=|(?:localhost|127\.0\.0\.1|tcp):)(\d+)\b");
            let unfixed = fixed.replace_all(run, |found: &regex_lite::Captures<'_>| {
                let number = found[2].parse().ok();
                match number.and_then(|number| variables.get(&number)) {
                    Some(_) if number == port.main => format!("{}${{PORT}}", &found[1]),
                    Some(variable) => format!("{}${{{variable}}}", &found[1]),
                    None => found[0].to_owned(),
                }
            });
            *run = unfixed.into_owned();
        }
    }

    fn add_compose_ports(
        &mut self,
        compose: &Compose,
        sources: &Sources,
        services: &Services,
        claimed: &BTreeSet<String>,
    ) {
        self.notes.extend(compose.notes.iter().cloned());
        for key in &compose.port_keys {
            let has_host = ["HOST", "SERVER"]
                .iter()
                .any(|it| sources.value(&compose.dir, &key.replace("PORT", it)).is_some());
            if claimed.contains(key) || self.ports.values().any(|port| port.variable == *key) {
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

/// Takes out of `free` the variable that has each port's number in the main checkout.
fn claim_variables(
    ports: &BTreeMap<String, Port>,
    free: &mut Vec<PortVariable>,
    compose: Option<&Compose>,
) -> BTreeMap<String, PortVariable> {
    let mut pairs = Vec::new();
    for (name, port) in ports {
        let own = port.variable(name);
        for (index, variable) in free.iter().enumerate() {
            let is_own = variable.key == own && port.dir.starts_with(&variable.dir);
            // What Compose publishes is a container's port, unless the server itself reads it.
            let is_published = compose.is_some_and(|it| it.port_keys.contains(&variable.key));
            let may_guess = (port.run.is_some() || name == "web") && (port.reads_its_port() || !is_published);
            let likeness = if may_guess { variable.likeness(name, port) } else { None };
            if is_own || likeness.is_some() {
                let order =
                    (is_own, likeness, port.reads_its_port(), variable.dir.iter().count(), name == "web");
                pairs.push((Reverse(order), name, index));
            }
        }
    }
    pairs.sort();
    let mut unclaimed: Vec<Option<PortVariable>> = free.drain(..).map(Some).collect();
    let mut claimed = BTreeMap::new();
    for (_, name, index) in pairs {
        if !claimed.contains_key(name)
            && let Some(variable) = unclaimed[index].take()
        {
            claimed.insert(name.clone(), variable);
        }
    }
    free.extend(unclaimed.into_iter().flatten());
    claimed
}
