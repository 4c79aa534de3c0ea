//! Which of a berth's steps `treeberth setup` would run because its files changed. It writes nothing, and asks no server.

use super::decide::{self, Circumstances, DataUse};
use super::inputs::{Declared, Inputs};
use super::lookup::Job;
use super::{history, recipe};
use crate::berth::Berth;
use crate::berth::record::Trust;
use crate::cache::index;
use crate::cache::manifest::{self, Difference, Edit, LOCAL, Listing, Manifest};
use crate::config::Settings;
use crate::sys::tree;
use anyhow::Result;

pub struct Due {
    pub label: String,
    /// Such as "migrations/002.sql is new".
    pub reason: String,
}

pub fn due(berth: &Berth, settings: &Settings) -> Result<Vec<Due>> {
    let record = &berth.record;
    if record.progress.is_none() || record.trust == Trust::Withheld {
        return Ok(Vec::new());
    }
    let config = settings.resolve(&berth.project, &record.path)?.config;
    let has_database = !record.database_names().is_empty();
    let circumstances = Circumstances::of_new_worktree(has_database, DataUse::Used, &record.made.links);
    let mut steps: Vec<_> = config.setup.iter().filter(|step| step.is_cacheable() && !step.seed).collect();
    steps.retain(|step| decide::reason_to_skip(step, &circumstances).is_none());
    if steps.is_empty() {
        return Ok(Vec::new());
    }
    let inputs = Inputs::of_files(berth, Listing::new())?;
    let mut due = Vec::new();
    for step in steps {
        let reason = reason(berth, Job { step, recipe: "", config: &config, inputs: &inputs })?;
        due.extend(reason.map(|reason| Due { label: step.label(), reason }));
    }
    Ok(due)
}

fn reason(berth: &Berth, job: Job<'_>) -> Result<Option<String>> {
    let worktree = &berth.record.path;
    let Some(done) = berth.record.done(&recipe::step_id(job.step)) else {
        return Ok(Some("it has not run on this worktree as it is now".to_owned()));
    };
    if let Some(output) = history::missing_output(done, worktree) {
        return Ok(Some(format!("{} is missing", output.display())));
    }
    let Some(manifest) = index::load(&berth.project, &done.manifest) else { return Ok(None) };
    let declared = Declared::of(job.step, job.config)?;
    let mut differences = job.with_present(Some(worktree), |present| manifest.differences(present))?;
    differences.retain(|difference| {
        let is_only_unlisted =
            difference.edit == Edit::Removed && tree::exists(&worktree.join(&difference.path));
        !is_only_unlisted && is_telling(difference, job, &manifest, &declared)
    });
    Ok((!differences.is_empty()).then(|| manifest::describe(&differences)))
}

/// The cache has to assume the worst of every difference. A person is told only of those that are likely to matter.
fn is_telling(difference: &Difference, job: Job<'_>, manifest: &Manifest, declared: &Declared<'_>) -> bool {
    let path = &difference.path;
    let digest = manifest.files.get(path);
    if path.starts_with('$') || digest.is_some_and(|it| it.starts_with(LOCAL)) {
        false
    } else if declared.globs.is_match(path) {
        true
    } else if job.step.fills_database() {
        // Django and Rails load the whole app to migrate.
        crate::pattern!(r"(?i)migrat|alembic|schema|\.sql$").is_match(path)
    } else {
        !manifest.whole_tree && digest.is_some()
    }
}
