//! Everything after the checkout: ports, databases, files and steps. Create, restore and setup
//! share it, and it keeps whatever the berth already has.

use super::settings::AllSettings;
use super::{bindings, steps};
use crate::app::plan::Plan;
use crate::app::services::{MainDatabase, Services};
use crate::app::sources::Sources;
use crate::berth::Berth;
use crate::berth::record::State;
use crate::cache::databases::{StagedDatabases, noted_servers};
use crate::config::{Config, InitialData};
use crate::database::Servers;
use crate::database::names::Owner;
use crate::database::url::{Kind, Server};
use crate::project::Project;
use crate::resource;
use crate::resource::{database, files, port, redis};
use crate::sys::{both, fault, now_in_nanoseconds, tree};
use crate::vcs::checkout;
use crate::vcs::status::Freshness;
use anyhow::Result;

#[derive(Clone, Copy, PartialEq, Default)]
pub enum Extent {
    #[default]
    Everything,
    /// No step runs, and a server that is down is done without. The files never name the main checkout's database.
    WithoutSteps,
}

/// What can be done while the checkout is being made.
pub struct Prefetched {
    sources: Sources,
    servers: Servers,
    extent: Extent,
}

#[tracing::instrument(level = "debug", skip_all)]
pub fn prefetch(project: &Project, config: &Config, owner: Owner) -> Result<Prefetched> {
    prefetch_for(Extent::Everything, project, config, owner)
}

pub fn prefetch_for(extent: Extent, project: &Project, config: &Config, owner: Owner) -> Result<Prefetched> {
    let mut servers = database::servers(project, owner);
    let read = || {
        let mut sources = Sources::load(project)?;
        let services = Services::find(&mut sources, config, &project.main)?;
        anyhow::Ok((sources, services))
    };
    let (opened, found) = both(|| open_usual_server(project, &mut servers), read);
    let (sources, services) = found?;
    let main = services.main_databases.first().filter(|it| it.host.kind != Kind::Redis);
    match (opened, main) {
        (Some(opened), Some(main)) if opened == main.host => {}
        (opened, main) => {
            opened.iter().for_each(|outdated| servers.disconnect(outdated));
            if let Some(main) = main.filter(|it| it.is_required)
                && extent == Extent::Everything
            {
                open(&mut servers, &main.host)?;
            }
        }
    }
    Ok(Prefetched { sources, servers, extent })
}

/// The first listing is the slow one, since it fills the session's catalog cache.
fn open(servers: &mut Servers, server: &Server) -> Result<()> {
    servers.on(server)?.list().map(drop)
}

/// Logs in to the server that holds the cache, before the env files have said that it is still the app's.
/// Only a local one is tried, since that answers or refuses at once.
fn open_usual_server(project: &Project, servers: &mut Servers) -> Option<Server> {
    let [usual] = <[Server; 1]>::try_from(noted_servers(project).ok()?).ok()?;
    (usual.is_local() && open(servers, &usual).is_ok()).then_some(usual)
}

#[tracing::instrument(level = "debug", skip_all)]
pub fn provision(
    berth: &mut Berth,
    settings: &AllSettings,
    prefetched: Prefetched,
    freshness: Freshness,
) -> Result<()> {
    let project = berth.project.clone();
    let worktree = berth.record.path.clone();
    berth.record.awaits_setup |=
        prefetched.extent == Extent::Everything || berth.record.state == State::Creating;
    let resolved = steps::resolve(berth, settings, freshness)?;
    let config = &resolved.config;
    let plan = Plan::new(&project, config, &worktree, prefetched.sources)?;
    berth.record.notes = plan.notes.clone();
    resource::checkout::complete(berth)?;
    let linked = &settings.checkout.symlink_directories;
    files::preserve(berth, linked.iter().cloned())?;
    berth.record.made.links = checkout::link_folders(&project.main, &worktree, linked)?;

    plan.ports.iter().try_for_each(|(name, planned)| port::acquire(berth, name, planned.main))?;
    let mut staged = StagedDatabases { servers: prefetched.servers, list: Vec::new() };
    let mut own_names = Vec::new();
    for main in &plan.services.main_databases {
        let is_done_without = prefetched.extent == Extent::WithoutSteps && main.is_required;
        if is_done_without && main.host.kind != Kind::Redis && staged.servers.on(&main.host).is_err() {
            database::hold_name_unchecked(berth, main)?;
        }
        let main = &MainDatabase {
            is_required: main.is_required && prefetched.extent == Extent::Everything,
            ..main.clone()
        };
        own_names.push(match main.host.kind {
            Kind::Redis => redis::acquire(berth, main, &plan.services)?.to_string(),
            Kind::Postgres | Kind::Mysql => {
                database::acquire(berth, main, config.database.from, &mut staged)?
            }
        });
    }
    let databases_are_new = config.database.from == InitialData::Migrations
        && staged.list.iter().all(|database| database.holds.is_none())
        && plan.services.sqlite().all(|it| !worktree.join(&it.own_file).exists());
    let index_update =
        bindings::write(berth, &plan, config, own_names, freshness, &settings.checkout.sparse_paths)?;
    files::note_written(berth)?;
    berth.copy_to_ledger()?;
    fault::point("files:written");
    if config.database.from == InitialData::Auto {
        berth.record.notes.extend(staged.settle_or_start_empty()?);
    }

    let start = steps::StepsStart { plan: &plan, resolved: &resolved, freshness, databases_are_new };
    match prefetched.extent {
        Extent::Everything => {
            steps::run(berth, settings, &start, &mut staged, index_update)?;
            berth.record.awaits_setup = false;
        }
        Extent::WithoutSteps => {
            berth.record.progress.get_or_insert_default();
            staged.settle()?;
            index_update.map_or(Ok(()), |update| update.wait(&mut berth.record.index_stamp))?;
        }
    }
    if freshness == Freshness::JustCheckedOut {
        berth.record.made.ignored_until = Some(now_in_nanoseconds());
    }
    Ok(())
}

pub fn become_ready(berth: &mut Berth) -> Result<()> {
    berth.record.state = State::Ready;
    fault::point("create:provisioned");
    berth.save()?;
    fault::point("create:ready");
    tree::remove(&berth.staging())
}
