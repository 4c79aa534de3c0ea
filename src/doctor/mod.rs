//! The checks behind `doctor`. Each gives a line of good news, or an error with its fix.

mod fence;
mod finding;
pub mod nesting;
pub mod registration;
mod storage;
mod tools;

use crate::database;
use crate::database::names::Owner;
use crate::database::redis::Redis;
use crate::database::url::{Kind, Server};
use crate::host::claude::settings;
use crate::land::guard;
use crate::ops::inspect;
use crate::ops::inspect::Forecast;
use crate::ops::warm::Summary;
use crate::project::Project;
use crate::sys::problem;
use anyhow::Result;
pub use finding::Finding;
use std::collections::BTreeSet;

/// Reports each finding as it is made, since a silent server takes a while.
pub fn examine(project: &Project, report: &mut dyn FnMut(Finding)) {
    report(registration::hooks(project).into());
    report(registration::program().into());
    if project.is_git() {
        report(tools::git(project).into());
    }
    report(fence::self_test());
    match settings::load_all(project).and_then(|settings| inspect::forecast(project, &settings)) {
        Ok(forecast) => examine_needs(project, &forecast, report),
        Err(error) => report(Finding::Failed(error)),
    }
    report(storage::leftovers(project).into());
    report(storage::disk(project).into());
}

/// Checks what the configuration asks for.
fn examine_needs(project: &Project, forecast: &Forecast, report: &mut dyn FnMut(Finding)) {
    let config = &forecast.detected.config;
    let stacks = inspect::list_or_none(&forecast.detected.stacks);
    report(Finding::Passed(format!("the configuration is valid; stacks: {stacks}")));
    if config.worktree.guard_push && project.is_git() {
        report(guard::check(project).map(|()| "the push guard is on".to_owned()).into());
    }
    if !forecast.named_by.is_empty() {
        report(Ok(format!("each worktree has its own: {}", forecast.named_by.join(", "))).into());
    }
    let mut seen = BTreeSet::new();
    for main_database in
        forecast.main_databases.iter().filter(|main_database| seen.insert(main_database.host.id()))
    {
        report(match server(&main_database.host) {
            Err(error) if !main_database.is_required => Finding::Note(format!("{error:#}")),
            outcome => outcome.into(),
        });
    }
    tools::needed(forecast).into_iter().for_each(|program| report(tools::installed(program).into()));
    if let Some(failure) = Summary::load(project).failure {
        report(Finding::Failed(problem(
            format!("warming failed: {}", failure.lines().next().unwrap_or_default()),
            "run `treeberth warm` to see why, and to try again",
        )));
    }
    let notes = forecast.notes.iter().cloned().chain(nesting::notes(project, config));
    notes.map(Finding::Note).for_each(report);
}

fn server(server: &Server) -> Result<String> {
    if server.kind == Kind::Redis {
        return Ok(format!("{server} answers, with {} databases", Redis::connect(server)?.count()));
    }
    database::connect(server)?.check_rights(&Owner::cache("doctor".to_owned()))?;
    Ok(format!("{server} answers, and lets us create databases"))
}
