//! Takes a berth through the project's setup steps.

use super::settings::AllSettings;
use crate::app::plan::Plan;
use crate::berth::Berth;
use crate::berth::record::{Purpose, Trust};
use crate::cache::databases::StagedDatabases;
use crate::config::{Config, Detected};
use crate::resource::{initial_data, processes, teardown};
use crate::steps::decide::Mode;
use crate::steps::inputs::{self, Declared, Inputs};
use crate::steps::lookup::Chain;
use crate::steps::recipe;
use crate::steps::resolved::ResolvedCache;
use crate::steps::runner::StepRunner;
use crate::vcs::overlay::tracked::IndexUpdate;
use crate::vcs::status::Freshness;
use anyhow::Result;

pub struct StepsStart<'a> {
    pub plan: &'a Plan,
    pub resolved: &'a Detected,
    pub freshness: Freshness,
    /// Whether the databases are new, so that a template may stand for them.
    pub databases_are_new: bool,
}

/// The commit that the worktree is known to equal.
fn pristine_commit(berth: &Berth, freshness: Freshness) -> Option<&String> {
    if freshness == Freshness::JustCheckedOut { berth.record.base.as_ref() } else { None }
}

pub fn resolve(berth: &Berth, settings: &AllSettings, freshness: Freshness) -> Result<Detected> {
    let remembered = pristine_commit(berth, freshness)
        .map(|commit| {
            ResolvedCache::new(&berth.project, &settings.settings, commit, &settings.checkout.sparse_paths)
        })
        .transpose()?;
    if let Some(resolved) = remembered.as_ref().and_then(ResolvedCache::recall) {
        return Ok(resolved);
    }
    let resolved = settings.settings.resolve(&berth.project, &berth.record.path)?;
    for step in &resolved.config.setup {
        // A mistake in a glob shows before anything runs.
        Declared::of(step, &resolved.config).and(inputs::globs(&step.dir, &step.outputs))?;
    }
    if let Some(remembered) = remembered
        && berth.record.trust == Trust::Own
    {
        remembered.keep(&resolved);
    }
    Ok(resolved)
}

pub fn run(
    berth: &mut Berth,
    settings: &AllSettings,
    start: &StepsStart<'_>,
    staged: &mut StagedDatabases,
    index_update: Option<IndexUpdate>,
) -> Result<()> {
    let StepsStart { plan, resolved, freshness, databases_are_new } = *start;
    // What is remembered for a commit leaves the cache's own settings out.
    let config = &Config { cache: settings.settings.own.cache.clone(), ..resolved.config.clone() };
    let mode = match (berth.record.trust, berth.record.purpose, freshness) {
        (Trust::Withheld, ..) => Mode::Untrusted,
        (_, Purpose::Warming, _) => Mode::Warming,
        (.., Freshness::JustCheckedOut) => Mode::Fresh,
        (.., Freshness::InUse) => Mode::InUse,
    };
    hold_teardown(berth, config, mode)?;
    let recipes = recipe::of_steps(config, &berth.project.main, &settings.checkout)?;
    let locals = inputs::locals(plan, config)?;
    let inputs = match pristine_commit(berth, freshness) {
        Some(commit) => Inputs::of_commit(&berth.project, commit, locals),
        None => Inputs::of_files(berth, locals)?,
    };
    let was_seeded = berth.record.has_seed_data();
    let mut runner = StepRunner {
        berth,
        databases: staged,
        plan,
        config,
        mode,
        chain: Chain::start(databases_are_new.then(String::new)),
        undelivered: Vec::new(),
        made: Vec::new(),
        untouched: Default::default(),
        index_update,
    };
    if !runner.run_all(&recipes, &inputs)? || mode == Mode::Warming {
        return Ok(());
    }
    let record = &mut berth.record;
    // A database that has only now been seeded was unused, so `db reset` goes back to this state.
    if record.has_seed_data() && !was_seeded {
        record.snapshots.remove(initial_data::LABEL);
    }
    if !record.snapshots.contains_key(initial_data::LABEL) {
        record.note_snapshot(initial_data::LABEL);
    }
    initial_data::note(berth, staged)
}

fn hold_teardown(berth: &mut Berth, config: &Config, mode: Mode) -> Result<()> {
    let is_due = match mode {
        Mode::Untrusted => false,
        // It has something to tear down only if it runs a step that is not cached.
        Mode::Warming => {
            config.setup.iter().rev().skip_while(|step| !step.is_cacheable()).any(|step| !step.is_cacheable())
        }
        Mode::Fresh | Mode::InUse => true,
    };
    berth.hold([processes::RESOURCE])?;
    teardown::acquire(berth, if is_due { &config.teardown } else { &[] })
}
