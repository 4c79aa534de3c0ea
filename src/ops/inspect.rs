//! Says what a new worktree would be given, and changes nothing.

use crate::app::plan::Plan;
use crate::app::services::MainDatabase;
use crate::app::sources::Sources;
use crate::config::{Detected, InitialData, Step};
use crate::ledger::Ledger;
use crate::project::Project;
use crate::provision::settings::AllSettings;
use crate::steps::decide::{self, Cached, Circumstances, DataUse, Decision, History};
use crate::sys::problem;
use anyhow::Result;

/// What a worktree of the main checkout's files would be given.
pub struct Forecast {
    pub detected: Detected,
    pub main_databases: Vec<MainDatabase>,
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
    if detected.config.database.url_command.is_some() && !Ledger::knows(project) {
        return Err(problem(
            "`database.url_command` is the project's code, so it does not run unasked",
            "read it, then run `treeberth init`",
        ));
    }
    let mut plan = Plan::new(project, &detected.config, &project.main, Sources::load(project)?)?;
    let mut steps = Vec::new();
    let data = if detected.config.database.from == InitialData::Migrations {
        DataUse::Unused
    } else {
        DataUse::Used
    };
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
        plan.services.sqlite().map(|file| file.own_file.display().to_string()).collect();
    sqlite.dedup();
    Ok(Forecast {
        detected,
        sqlite,
        steps,
        named_by: plan.own,
        main_databases: plan.services.main_databases,
        ports: plan.ports.into_keys().collect(),
        notes: plan.notes,
    })
}

/// `a, b`, or `none`.
pub fn list_or_none(items: &[String]) -> String {
    if items.is_empty() { "none".to_owned() } else { items.join(", ") }
}
