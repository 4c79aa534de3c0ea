//! Looks at berths and at the project, and changes nothing.

use crate::app::plan::Plan;
use crate::app::services::Origin;
use crate::app::sources::Sources;
use crate::berth::Berth;
use crate::config::{Detected, Step};
use crate::database::url::Server;
use crate::project::Project;
use crate::provision::apply::AllSettings;
use crate::steps::run::reason_to_skip;
use crate::{database, sys};
use anyhow::Result;
use std::collections::BTreeMap;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::time::Duration;

/// What a worktree of the main checkout's files would be given.
pub struct Forecast {
    pub detected: Detected,
    pub origins: Vec<Origin>,
    pub sqlite: Vec<String>,
    pub ports: Vec<String>,
    /// The steps that would run.
    pub steps: Vec<Step>,
    /// What cannot be isolated, and the steps that would be skipped.
    pub notes: Vec<String>,
}

pub fn forecast(project: &Project) -> Result<Forecast> {
    let choices = AllSettings::load(project)?;
    let detected = choices.settings.resolve(project, &project.main)?;
    let mut plan = Plan::new(project, &detected.config, &project.main, Sources::load(project)?)?;
    let mut steps = Vec::new();
    for step in &detected.config.setup {
        let reason = reason_to_skip(step, plan.services.has_database(), &choices.client.symlink_directories)?;
        match reason {
            Some(reason) => plan.notes.push(format!("the step `{}` is skipped: {reason}", step.label())),
            None => steps.push(step.clone()),
        }
    }
    if project.is_in_use() {
        crate::resource::database::reserve_main_indexes(project, &plan.services)?;
    }
    let mut sqlite: Vec<String> =
        plan.services.sqlite().map(|file| file.twin.display().to_string()).collect();
    sqlite.dedup();
    Ok(Forecast {
        detected,
        sqlite,
        steps,
        origins: plan.services.origins,
        ports: plan.ports.into_keys().collect(),
        notes: plan.notes,
    })
}

/// Whether a server that answers no longer has one of the berth's databases.
pub fn lacks_a_database(berth: &Berth) -> bool {
    berth.record.sql_databases().next().is_some_and(|main| {
        let listed = database::connect(&main.server).and_then(|mut engine| engine.list());
        listed.is_ok_and(|listed| listed.iter().all(|it| it.name != main.name))
    })
}

/// The bytes in each berth's databases, by its id, where the servers answer.
pub fn database_sizes(berths: &[Berth]) -> BTreeMap<String, u64> {
    let mut engines: BTreeMap<&Server, _> = BTreeMap::new();
    let mut sizes = BTreeMap::new();
    for record in berths.iter().map(|berth| &berth.record) {
        let on_servers = record.sql_databases().filter_map(|database| {
            let engine =
                engines.entry(&database.server).or_insert_with(|| database::connect(&database.server).ok());
            engine.as_mut()?.size(&database.name).ok()
        });
        let in_files = record
            .made
            .sqlite
            .iter()
            .filter_map(|file| Some(sys::tree::measure(&record.path.join(file)).ok()?.bytes));
        sizes.extend(
            on_servers.chain(in_files).reduce(|all, one| all + one).map(|size| (record.id.clone(), size)),
        );
    }
    sizes
}

/// Whether a client is in the berth. A person's `treeberth dev` is a visitor too, but no agent.
pub fn has_agent(berth: &Berth) -> bool {
    let mut visitors = berth.record.visitors.iter();
    berth.record.stopped.is_none() && visitors.any(|it| it.is_alive() && !it.runs(env!("CARGO_PKG_NAME")))
}

/// `a, b`, or `none`.
pub fn list_or_none(items: &[String]) -> String {
    if items.is_empty() { "none".to_owned() } else { items.join(", ") }
}

pub fn url(port: u16) -> String {
    format!("http://localhost:{port}")
}

pub fn answers(port: u16) -> bool {
    let addresses: [SocketAddr; 2] = [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()];
    addresses.iter().any(|address| TcpStream::connect_timeout(address, Duration::from_millis(100)).is_ok())
}
