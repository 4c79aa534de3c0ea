//! Takes a berth through the project's setup steps.

use super::settings::AllSettings;
use crate::app::compose;
use crate::app::plan::Plan;
use crate::berth::Berth;
use crate::berth::record::{Purpose, Trust};
use crate::cache::databases::StagedDatabases;
use crate::cache::relocate::BerthValues;
use crate::command::Runner;
use crate::config::Config;
use crate::resource::{fence, initial_data, processes, teardown};
use crate::steps::resolved::{ResolvedCache, ResolvedSteps};
use crate::steps::run::{Mode, StepRunner};
use crate::steps::stand_ins::StandIns;
use crate::steps::{keys, made};
use crate::vcs::status::Freshness;
use anyhow::Result;

pub struct StepsStart<'a> {
    pub plan: &'a Plan,
    pub resolved: &'a ResolvedSteps,
    pub freshness: Freshness,
    /// Whether the databases are new, so that a template may stand for them.
    pub databases_are_new: bool,
}

pub fn resolve(berth: &Berth, settings: &AllSettings, freshness: Freshness) -> Result<ResolvedSteps> {
    let remembered = match &berth.record.base {
        Some(commit) if freshness == Freshness::JustCheckedOut => Some(ResolvedCache::new(
            &berth.project,
            &settings.settings,
            commit,
            &settings.checkout.sparse_paths,
        )?),
        _ => None,
    };
    if let Some(resolved) = remembered.as_ref().and_then(ResolvedCache::recall) {
        return Ok(resolved);
    }
    let resolved = ResolvedSteps::of(&berth.project, &settings.settings, &berth.record.path, freshness)?;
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
) -> Result<()> {
    let StepsStart { plan, resolved, freshness, databases_are_new } = *start;
    let mode = match (berth.record.trust, berth.record.purpose, freshness) {
        (Trust::Withheld, ..) => Mode::Untrusted,
        (_, Purpose::Warming, _) => Mode::Warming,
        (.., Freshness::JustCheckedOut) => Mode::Fresh,
        (.., Freshness::InUse) => Mode::InUse,
    };
    hold_teardown(berth, resolved.config(), mode)?;
    let project = &berth.project;
    let worktree = &berth.record.path;
    let keys = keys::for_plan(plan, &project.main, resolved, &settings.checkout.sparse_paths)?;
    let secrets = if mode == Mode::InUse { teardown::secrets(berth) } else { plan.sources.pairs() };
    let mut runner = StepRunner {
        project,
        name: &berth.record.name,
        worktree,
        staging: berth.staging(),
        mode,
        runner: Runner { log: berth.log(), secrets, main: project.main.clone() },
        policy: fence::policy(berth, &plan.services.origins),
        variables: &|dir| berth.variables_in(dir),
        // If we are killed, the teardown and the search for processes need the record as it is now.
        announce: &|| berth.note_started().and_then(|()| berth.save()),
        particulars: berth_values(berth),
        has_database: !staged.list.is_empty() || plan.services.sqlite().next().is_some(),
        twins: staged,
        databases_are_new,
        stand_ins: StandIns::new(project, worktree, &berth.record.made.links),
        max_size: settings.settings.own.cache.max_size.as_u64(),
        done: berth.record.steps.clone(),
        made: Vec::new(),
        notes: Vec::new(),
    };
    let ran = runner.run_all(resolved, &keys);
    let StepRunner { done, made, notes, .. } = runner;
    berth.record.steps = done.into_iter().filter(|key| keys.contains(key)).collect();
    berth.record.notes.extend(notes);
    made::note(berth, resolved.config(), &made, freshness)?;
    if ran? && mode != Mode::Warming {
        initial_data::note(berth, staged)?;
    }
    Ok(())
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

fn berth_values(berth: &Berth) -> BerthValues {
    let record = &berth.record;
    let ports = record.ports();
    let addresses =
        ports.values().flat_map(|port| ["localhost", "127.0.0.1"].map(|host| format!("{host}:{port}")));
    let databases = record.databases().map(|(_, own)| own.name.clone());
    let indexes = record.redis_indexes().map(|it| format!(":{}/{}", it.server.port, it.index));
    let containers = record.shell.set.get(compose::PROJECT_KEY).cloned();
    let branch = berth.branch().filter(|branch| branch.len() >= 8).map(str::to_owned);
    let commit =
        record.base.iter().flat_map(|id| (7..=12).chain([id.len()]).filter_map(|length| id.get(..length)));
    BerthValues {
        distinct: databases.chain(indexes).chain(addresses).chain(containers).collect(),
        words: ports.values().map(u16::to_string).chain(branch).chain(commit.map(str::to_owned)).collect(),
    }
}
