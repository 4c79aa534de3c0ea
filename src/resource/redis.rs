//! A numbered Redis database that was empty, and that no other berth or main checkout has claimed.

use super::lifecycle::{Lifecycle, Released, Removal, Stage};
use crate::app::services::{MainDatabase, Services};
use crate::berth::Berth;
use crate::berth::resources::{RedisIndex, Resource};
use crate::database::redis::{self, Redis};
use crate::database::url::Kind;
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
    fn is_named_by_main(&self, project: &Project) -> bool {
        let id = format!("{}/{}", self.server.id(), self.index);
        super::database::named_by_main(project).is_ok_and(|named| named.iter().any(|it| it.id() == id))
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
        if self.is_named_by_main(&berth.project) {
            released.said =
                Some(format!("left index {} on {}: the main checkout names it", self.index, self.server));
        } else {
            Redis::connect(&self.server)?.empty(self.index)?;
        }
        slot.release(&berth.claimant())?;
        Ok(released)
    }

    fn facts(&self, _: &Berth) -> Vec<String> {
        vec![format!("Redis index {}", self.index)]
    }
}
