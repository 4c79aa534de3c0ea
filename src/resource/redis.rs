//! A numbered Redis database that was empty, and that no other berth or main checkout has claimed.

use super::database;
use super::lifecycle::{Lifecycle, Released, Removal, Stage};
use crate::app::services::{MainDatabase, Services};
use crate::berth::Berth;
use crate::berth::resources::{RedisIndex, Resource};
use crate::database::NamedBy;
use crate::database::redis::{self, Redis};
use crate::database::url::{Kind, Url};
use crate::project::Project;
use crate::sys::registry::Claimant;
use crate::sys::{fault, problem};
use anyhow::Result;

/// No server has this many, so an app that is given it fails, and does not fall back on the main checkout's.
const NO_INDEX: u16 = u16::MAX;

/// The id under which a repository claims the indexes of its main checkout.
pub fn main_claimant_id(repository: &str) -> String {
    format!("main-{repository}")
}

/// Keeps other repositories' berths off the indexes that this main checkout uses.
pub fn reserve_main_indexes(project: &Project, named: &[MainDatabase]) -> Result<()> {
    let main = Claimant { id: main_claimant_id(&project.id()?), state: project.state.clone() };
    for main_database in named.iter().filter(|main_database| main_database.server.kind == Kind::Redis) {
        let slot = redis::slot(&main_database.server, main_database.name.parse().unwrap_or(0))?;
        if !slot.is_taken() {
            slot.claim(&main)?;
        }
    }
    Ok(())
}

/// Gives the berth's index in place of `main`, claiming one unless it has one.
pub fn acquire(berth: &mut Berth, main: &MainDatabase, services: &Services) -> Result<u16> {
    if let Some(known) = berth.record.redis_indexes().find(|it| it.main == main.id()) {
        return Ok(known.index);
    }
    reserve_main_indexes(&berth.project, &services.main_databases)?;
    let server = &main.host;
    let mut connection = match Redis::connect(server) {
        Err(_) if !main.is_required => {
            berth.record.notes.push(format!("{server} is out of reach, so the worktree has no index there; start it and run `treeberth setup`"));
            return Ok(NO_INDEX);
        }
        connection => connection?,
    };
    let count = connection.count();
    // From the top, since people choose low numbers, and never 0, which is everyone's default.
    for index in (1..count).rev() {
        let slot = redis::slot(server, index)?;
        if slot.is_taken() || !connection.is_empty(index)? {
            continue;
        }
        let claim = Resource::Redis(RedisIndex { server: server.clone(), index, main: main.id() });
        berth.hold([claim.clone()])?;
        if slot.claim(&berth.claimant())? {
            fault::point("redis:claimed");
            return Ok(index);
        }
        berth.record.resources.retain(|held| *held != claim);
    }
    Err(problem(
        format!("all {count} databases of {server} are in use"),
        "remove worktrees with `treeberth gc`, or raise `databases` in redis.conf and restart it",
    ))
}

impl RedisIndex {
    /// Who else names it, if anyone does.
    fn named_by(&self, berth: &Berth) -> Result<Option<NamedBy>> {
        let id = format!("{}/{}", self.server.id(), self.index);
        if database::named_by_main(&berth.project)?.iter().any(|it| it.id() == id) {
            return Ok(Some(NamedBy::MainCheckout));
        }
        let siblings = database::read_in_use(&berth.project, &berth.record.id)?.berths;
        let lines = siblings.lines().filter(|line| !line.trim_start().starts_with('#'));
        let urls = lines.flat_map(|line| crate::pattern!(r#"(rediss?|valkey)://[^\s"']+"#).find_iter(line));
        let is_named = urls.filter_map(|found| Url::parse(found.as_str())).any(|url| {
            url.server(&|_| None).id() == self.server.id() && url.database() == Some(self.index.to_string())
        });
        Ok(is_named.then_some(NamedBy::AnotherBerth))
    }
}

impl Lifecycle for RedisIndex {
    fn stage(&self) -> Stage {
        Stage::Service
    }

    fn release(&self, berth: &Berth, _: Removal) -> Result<Released> {
        let slot = redis::slot(&self.server, self.index)?;
        let mut released = Released::default();
        if !slot.is_held_by(&berth.claimant()) {
            return Ok(released);
        }
        let mut connection = Redis::connect(&self.server)?;
        if !connection.is_empty(self.index)? {
            let named_by = self.named_by(berth)?;
            released.said = named_by.map(|by| format!("left index {} on {}: {by}", self.index, self.server));
            match named_by {
                None => connection.empty(self.index)?,
                Some(NamedBy::MainCheckout) => {}
                Some(NamedBy::AnotherBerth) => {
                    return Ok(Released { left: Some(Resource::Redis(self.clone())), ..released });
                }
            }
        }
        slot.release(&berth.claimant())?;
        Ok(released)
    }

    fn facts(&self, _: &Berth) -> Vec<String> {
        vec![format!("Redis index {}", self.index)]
    }
}
