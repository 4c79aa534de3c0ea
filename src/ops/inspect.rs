//! Looks at berths and at the project, and changes nothing.

use crate::app::plan::Plan;
use crate::app::services::Origin;
use crate::app::sources::Sources;
use crate::berth::Berth;
use crate::config::{Detected, InitialData, Step};
use crate::database::url::Server;
use crate::project::Project;
use crate::provision::settings::AllSettings;
use crate::steps::decide::{self, Cached, Circumstances, DataUse, Decision, History};
use crate::{database, sys};
use anyhow::Result;
use std::collections::BTreeMap;

/// What a worktree of the main checkout's files would be given.
pub struct Forecast {
    pub detected: Detected,
    pub origins: Vec<Origin>,
    pub sqlite: Vec<String>,
    /// The variables and files that would name the worktree's own databases.
    pub named_by: Vec<String>,
    pub ports: Vec<String>,
    /// The steps that would run.
    pub steps: Vec<Step>,
    /// What cannot be isolated, and the steps that would be skipped.
    pub notes: Vec<String>,
}

pub fn forecast(project: &Project, settings: &AllSettings) -> Result<Forecast> {
    let detected = settings.settings.resolve(project, &project.main)?;
    let mut plan = Plan::new(project, &detected.config, &project.main, Sources::load(project)?)?;
    let mut steps = Vec::new();
    let data =
        if detected.config.database.from == InitialData::Main { DataUse::Used } else { DataUse::Unused };
    let links = &settings.checkout.symlink_directories;
    let circumstances = Circumstances::of_new_worktree(plan.services.has_database(), data, links);
    for step in &detected.config.setup {
        let nothing_cached = || anyhow::Ok(Cached::<(), ()>::Nothing(String::new()));
        match decide::decide(step, &circumstances, History::Nothing, nothing_cached)? {
            Decision::Skip(reason) => {
                plan.notes.push(format!("the step `{}` is skipped: {reason}", step.label()))
            }
            Decision::Keep => {}
            _ => steps.push(step.clone()),
        }
    }
    let mut sqlite: Vec<String> =
        plan.services.sqlite().map(|file| file.twin.display().to_string()).collect();
    sqlite.dedup();
    Ok(Forecast {
        detected,
        sqlite,
        steps,
        named_by: plan.own,
        origins: plan.services.origins,
        ports: plan.ports.into_keys().collect(),
        notes: plan.notes,
    })
}

/// The bytes in each berth's databases, by its id, where the servers answer.
pub fn database_sizes(berths: &[Berth]) -> BTreeMap<String, u64> {
    let mut engines: BTreeMap<&Server, _> = BTreeMap::new();
    let mut sizes = BTreeMap::new();
    for record in berths.iter().map(|berth| &berth.record) {
        let on_servers = record.databases().filter_map(|(server, database)| {
            let engine = engines.entry(server).or_insert_with(|| database::connect(server).ok());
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

/// Whether a client is in the berth. A person's `treeberth dev` is a session too, but no agent.
pub fn has_agent(berth: &Berth) -> bool {
    let mut sessions = berth.record.sessions.iter();
    berth.record.stopped.is_none() && sessions.any(|it| it.is_alive() && !it.runs(env!("CARGO_PKG_NAME")))
}

/// `a, b`, or `none`.
pub fn list_or_none(items: &[String]) -> String {
    if items.is_empty() { "none".to_owned() } else { items.join(", ") }
}
