//! Everything after the checkout: ports, databases, files and steps. Create, restore and setup
//! share it, and it keeps whatever the berth already has.

use crate::app::compose;
use crate::app::plan::Plan;
use crate::app::services::Services;
use crate::app::sources::Sources;
use crate::berth::Berth;
use crate::berth::record::{Purpose, Resource, State, Trust};
use crate::command::Runner;
use crate::config::{Config, InitialData, Settings};
use crate::database::url::Kind;
use crate::database::{Servers, names};
use crate::host::claude::settings::WorktreeSettings;
use crate::ops::snapshot;
use crate::project::Project;
use crate::resource::{database, files, port};
use crate::steps::resolved::{ResolvedCache, ResolvedSteps};
use crate::steps::run::{BerthValues, Mode, StepRunner};
use crate::steps::stand_ins::StandIns;
use crate::sys::{fault, tree};
use crate::trash::work;
use crate::vcs::{checkout, submodule};
use anyhow::Result;

/// The user's settings and the client's.
pub struct AllSettings {
    pub settings: Settings,
    pub client: WorktreeSettings,
}

impl AllSettings {
    pub fn load(project: &Project) -> Result<Self> {
        Ok(Self { settings: Settings::load(project)?, client: WorktreeSettings::load(&project.main)? })
    }
}

/// What can be done while the checkout is being made.
pub struct Prefetched {
    sources: Sources,
    servers: Servers,
}

pub fn prefetch(project: &Project, config: &Config, owner: names::Owner) -> Result<Prefetched> {
    let (mut sources, mut servers) = (Sources::load(project)?, Servers::new(owner));
    let services = Services::find(&mut sources, config, &project.main)?;
    if let Some(main) = services.origins.first().filter(|it| it.is_required && it.host.kind != Kind::Redis) {
        // The first listing is the slow one, since it fills the session's catalog cache.
        servers.on(&main.host)?.list()?;
    }
    Ok(Prefetched { sources, servers })
}

/// A `pristine` worktree has just been checked out.
pub fn provision(
    berth: &mut Berth,
    choices: &AllSettings,
    prefetched: Prefetched,
    pristine: bool,
) -> Result<()> {
    let (project, worktree) = (berth.project.clone(), berth.record.path.clone());
    let recipe = recipe(berth, choices, pristine)?;
    let (config, is_withheld) = (recipe.config(), berth.record.trust == Trust::Withheld);
    let plan = Plan::new(&project, config, &worktree, prefetched.sources)?;
    berth.record.notes = plan.notes.clone();
    if project.is_git() {
        berth.record.notes.extend(submodule::fill(&worktree, &project.main, is_withheld)?);
    }
    berth.record.made.links =
        checkout::link_folders(&project.main, &worktree, &choices.client.symlink_directories)?;

    port::assign(berth, &plan.ports)?;
    let mut chosen = database::choose(berth, &plan.services, config.database.from, prefetched.servers)?;
    berth.record.notes.append(&mut chosen.notes);
    let databases_are_new = config.database.from == InitialData::Migrations
        && chosen.twins.list.iter().all(|twin| twin.holds.is_none())
        && plan.services.sqlite().all(|it| !worktree.join(&it.twin).exists());
    files::place(berth, &plan, config, chosen.names, pristine)?;
    fault::point("files:written");

    let mode = match (berth.record.trust, berth.record.purpose) {
        (Trust::Withheld, _) => Mode::Untrusted,
        (_, Purpose::Warming) => Mode::Warming,
        _ if pristine => Mode::Fresh,
        _ => Mode::InUse,
    };
    hold_teardown(berth, config, mode)?;
    let keys = plan.keys(&project, &recipe, &choices.client.sparse_paths)?;
    let mut site = StepRunner {
        project: &project,
        name: &berth.record.name,
        worktree: &worktree,
        staging: berth.staging(),
        mode,
        runner: Runner { log: berth.log(), secrets: plan.sources.pairs() },
        variables: &|dir| berth.variables_in(dir),
        // If we are killed, the teardown and the search for processes need the record as it is now.
        announce: &|| berth.note_started().and_then(|()| berth.save()),
        particulars: particulars(berth),
        has_database: !chosen.twins.list.is_empty() || plan.services.sqlite().next().is_some(),
        twins: &mut chosen.twins,
        databases_are_new,
        stand_ins: StandIns::new(&project, &worktree, &berth.record.made.links),
        max_size: choices.settings.own.cache.max_size.as_u64(),
        done: berth.record.steps.clone(),
        made: Vec::new(),
        notes: Vec::new(),
    };
    let ran = site.run_all(&recipe, &keys);
    let StepRunner { done, made, notes, .. } = site;
    berth.record.steps = done.into_iter().filter(|key| keys.contains(key)).collect();
    berth.record.notes.extend(notes);
    work::note_made(berth, config, &made, pristine)?;
    if ran? && mode != Mode::Warming {
        snapshot::note_initial(berth, &mut chosen.twins)?;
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
    berth.record.resources.retain(|held| !matches!(held, Resource::Teardown { .. }));
    let teardown = (is_due && !config.teardown.is_empty())
        .then(|| Resource::Teardown { commands: config.teardown.clone() });
    berth.hold(teardown.into_iter().chain([Resource::Processes]))
}

fn recipe(berth: &Berth, choices: &AllSettings, pristine: bool) -> Result<ResolvedSteps> {
    let commit = berth.record.base.as_ref().filter(|_| pristine);
    let memo = commit
        .map(|commit| {
            ResolvedCache::new(&berth.project, &choices.settings, commit, &choices.client.sparse_paths)
        })
        .transpose()?;
    if let Some(recipe) = memo.as_ref().and_then(ResolvedCache::recall) {
        return Ok(recipe);
    }
    let recipe = ResolvedSteps::of(&berth.project, &choices.settings, &berth.record.path, pristine)?;
    if let Some(memo) = memo.filter(|_| berth.record.trust == Trust::Own) {
        memo.keep(&recipe);
    }
    Ok(recipe)
}

fn particulars(berth: &Berth) -> BerthValues {
    let record = &berth.record;
    let at = |port: &u16| ["localhost", "127.0.0.1"].map(|host| format!("{host}:{port}"));
    let databases = record.databases.iter().map(|database| match database.server.kind {
        Kind::Redis => format!(":{}/{}", database.server.port, database.name),
        _ => database.name.clone(),
    });
    let containers = record.shell.set.get(compose::PROJECT_KEY).cloned();
    let branch = berth.branch().filter(|branch| branch.len() >= 8).map(str::to_owned);
    let commit =
        record.base.iter().flat_map(|id| (7..=12).chain([id.len()]).filter_map(|length| id.get(..length)));
    BerthValues {
        distinct: databases.chain(record.ports.values().flat_map(at)).chain(containers).collect(),
        words: record
            .ports
            .values()
            .map(u16::to_string)
            .chain(branch)
            .chain(commit.map(str::to_owned))
            .collect(),
    }
}

impl Berth {
    pub fn become_ready(&mut self) -> Result<()> {
        self.record.state = State::Ready;
        fault::point("create:provisioned");
        self.save()?;
        fault::point("create:ready");
        tree::remove(&self.staging())
    }
}
