//! Chooses a berth's twin for each of the main checkout's databases and Redis indexes.

use crate::app::services::{Origin, Services};
use crate::berth::Berth;
use crate::berth::record::{Database, Resource};
use crate::config::InitialData;
use crate::database::names::TEST_SUFFIX;
use crate::database::redis::Redis;
use crate::database::url::{Kind, Server};
use crate::database::{Listed, Servers, names, redis};
use crate::steps::twins::{Contents, Twin, Twins};
use crate::sys::registry::Claimant;
use crate::sys::{fault, interrupt, problem};
use anyhow::Result;

pub struct Chosen {
    /// One for each origin.
    pub names: Vec<String>,
    pub twins: Twins,
    pub notes: Vec<String>,
}

/// Names the twins and records their servers. The SQL ones are made later, by [`Twins::settle`].
pub fn choose(berth: &mut Berth, services: &Services, seed: InitialData, servers: Servers) -> Result<Chosen> {
    let mut chosen =
        Chosen { names: Vec::new(), twins: Twins { servers, list: Vec::new() }, notes: Vec::new() };
    let earlier = std::mem::take(&mut berth.record.databases);
    for origin in &services.origins {
        let known = earlier
            .iter()
            .find(|it| it.origin == origin.id() && it.server.id() == origin.host.id())
            .map(|it| it.name.clone());
        let name = match origin.host.kind {
            Kind::Redis => Some(known.map_or_else(|| claim_index(berth, origin, services), Ok)?),
            _ => add_twin(berth, origin, known, seed, &mut chosen)?,
        };
        // One that cannot be made still must not point at the main checkout's.
        chosen.names.push(
            name.clone()
                .unwrap_or_else(|| names::twin(&origin.name, &berth.record.name, &berth.project.main, 0)),
        );
        berth.record.databases.extend(name.map(|name| Database {
            origin: origin.id(),
            server: origin.host.clone(),
            name,
        }));
    }
    let on = |server: &Server| {
        chosen
            .twins
            .list
            .iter()
            .filter(|it| it.server.id() == server.id())
            .map(|it| it.name.clone())
            .collect()
    };
    let mut hosts: Vec<&Server> = chosen.twins.list.iter().map(|twin| &twin.server).collect();
    hosts.dedup_by_key(|server| server.id());
    let held: Vec<Resource> = hosts
        .into_iter()
        .map(|server| Resource::Databases { server: server.clone(), twins: on(server) })
        .collect();
    berth.hold(held)?;
    Ok(chosen)
}

fn add_twin(
    berth: &Berth,
    origin: &Origin,
    known: Option<String>,
    seed: InitialData,
    chosen: &mut Chosen,
) -> Result<Option<String>> {
    let listed = match chosen.twins.servers.on(&origin.host).and_then(|engine| engine.list()) {
        Err(_) if !origin.is_required && !interrupt::received() => {
            chosen.notes.push(format!(
                "{} is out of reach, so {} has no twin; start it and run `treeberth setup`",
                origin.host, origin.name
            ));
            return Ok(None);
        }
        listed => listed?,
    };
    let existing = |name: &str| listed.iter().find(|it| it.name == name);
    let name = known.unwrap_or_else(|| free_name(berth, origin, &listed, &chosen.twins.list));
    let holds = existing(&name).map(|_| Contents::Unique);
    let wanted = match seed {
        _ if holds.is_some() => Contents::Unique,
        InitialData::Main if origin.host.id() != origin.server.id() => {
            return Err(problem(
                "`database.from = \"main\"` cannot copy from one server to another",
                "remove `database.server` or `database.from`",
            ));
        }
        InitialData::Main if existing(&origin.name).is_some() => Contents::Main(origin.name.clone()),
        InitialData::Main if origin.is_required && !origin.is_test => {
            return Err(problem(
                format!("there is no database {} to copy on {}", origin.name, origin.server),
                "create it, or remove `database.from`",
            ));
        }
        _ => Contents::Empty,
    };
    // All twins on a server share one connection, and so the first one's login.
    let login = chosen
        .twins
        .list
        .iter()
        .map(|twin| &twin.server)
        .find(|it| it.id() == origin.host.id())
        .unwrap_or(&origin.host);
    chosen.twins.list.push(Twin {
        origin: origin.id(),
        server: login.clone(),
        name: name.clone(),
        holds,
        wanted,
    });
    Ok(Some(name))
}

/// A name that is not in use, nor any that would count as derived from it.
fn free_name(berth: &Berth, origin: &Origin, listed: &[Listed], earlier: &[Twin]) -> String {
    let is_free = |name: &str| {
        !listed.iter().any(|it| it.name == name || names::is_derived(&it.name, name))
            && !earlier.iter().any(|twin| twin.name == name)
    };
    // Test runners drop and recreate their database, mark and all. Under this name it stays ours.
    let after_main = earlier.first().filter(|main| origin.is_test && main.server.id() == origin.host.id());
    let derived =
        (0..).map(|attempt| names::twin(&origin.name, &berth.record.name, &berth.project.main, attempt));
    after_main
        .map(|main| main.name.clone() + TEST_SUFFIX)
        .into_iter()
        .chain(derived)
        .find(|name| is_free(name))
        .unwrap_or_default()
}

/// Keeps other repositories' berths off the indexes that this main checkout uses.
pub fn reserve_main_indexes(project: &crate::project::Project, services: &Services) -> Result<()> {
    let main = Claimant { id: format!("main-{}", project.id()?), witness: project.state.clone() };
    for origin in services.origins.iter().filter(|origin| origin.server.kind == Kind::Redis) {
        let slot = redis::slot(&origin.server, origin.name.parse().unwrap_or(0))?;
        if !slot.is_taken() {
            slot.claim(&main)?;
        }
    }
    Ok(())
}

fn claim_index(berth: &mut Berth, origin: &Origin, services: &Services) -> Result<String> {
    reserve_main_indexes(&berth.project, services)?;
    let (server, mut connection) = (&origin.host, Redis::connect(&origin.host)?);
    let count = connection.count();
    // From the top, since people choose low numbers, and never 0, which is everyone's default.
    for (index, is_last_resort) in
        [false, true].into_iter().flat_map(|pass| (1..count).rev().map(move |index| (index, pass)))
    {
        let (slot, resource) =
            (redis::slot(server, index)?, Resource::Redis { server: server.clone(), index });
        if is_last_resort {
            slot.release_if_abandoned()?;
        }
        if slot.is_taken() || !connection.is_empty(index)? {
            continue;
        }
        berth.hold([resource.clone()])?;
        if slot.claim(&berth.claimant())? {
            fault::point("redis:claimed");
            return Ok(index.to_string());
        }
        berth.record.resources.retain(|held| *held != resource);
    }
    Err(problem(
        format!("all {count} databases of {server} are in use"),
        "remove worktrees with `treeberth gc`, or raise `databases` in redis.conf and restart it",
    ))
}
