//! Fills the cache for the commit that the next worktree would get, and keeps spares of it.

mod needed;
mod refill;
mod scratch;

use super::sweep;
use crate::cache::entry::CacheEntry;
use crate::cache::{demand, index, pending};
use crate::command::Failed;
use crate::ledger::Ledger;
use crate::project::Project;
use crate::provision::settings::AllSettings;
use crate::resource::database::servers_of_cache;
use crate::sys::{HOUR, backup, now, problem, store, tree};
use crate::vcs::base;
use anyhow::Result;
use needed::Needed;
use refill::SparePools;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

const MOST_SPARES: usize = 16;
const RETRY_AFTER: u64 = 6 * HOUR;

#[derive(Clone, Copy, PartialEq)]
enum Effort {
    /// Only keeps the cache within its size.
    Trim,
    Build,
    /// Also builds what failed a short while ago.
    Retry,
}

/// How the last pass left the cache, for `ls`.
#[derive(Serialize, Deserialize, Default)]
#[serde(default)]
pub struct Summary {
    pub spares: usize,
    pub bytes: u64,
    pub failure: Option<String>,
    /// What the last build was for, and when. It is not tried again soon, whatever came of it.
    pub tried: Option<(String, u64)>,
}

impl Summary {
    fn file(project: &Project) -> PathBuf {
        project.cache().join("summary.json")
    }

    pub fn load(project: &Project) -> Self {
        store::load(&Self::file(project)).ok().flatten().unwrap_or_default()
    }
}

fn wanted_mark(project: &Project) -> PathBuf {
    project.cache().join("wanted")
}

/// Lets background passes build, from now until the cache is emptied.
pub fn want(project: &Project) -> Result<()> {
    store::open_append(&wanted_mark(project)).map(drop)
}

/// The caller holds the warm lock.
pub fn in_background(project: &Project, settings: &AllSettings) -> Result<()> {
    let may_build =
        settings.settings.own.cache.spares > 0 && wanted_mark(project).exists() && Ledger::knows(project);
    if may_build {
        demand::wait_for_lull(project)?;
    }
    fill(project, settings, if may_build { Effort::Build } else { Effort::Trim })
}

/// Builds whatever the settings say, and tries again what failed. The caller holds the warm lock.
pub fn now_and_wait(project: &Project, settings: &AllSettings) -> Result<Summary> {
    want(project)?;
    fill(project, settings, Effort::Retry)?;
    Ok(Summary::load(project))
}

/// The caller holds the warm lock.
pub fn empty(project: &Project) -> Result<()> {
    scratch::clear(project)?;
    project.discard(&project.staging("refill"))?;
    // Read first, since the cache's folder may have the only note of a server.
    crate::cache::databases::noted_servers(project)?;
    // Berths need their manifests, to tell which steps are due.
    let mut parts =
        store::list(&project.cache()).into_iter().filter(|path| *path != index::manifests_folder(project));
    parts.try_for_each(|path| project.discard(&path))?;
    sweep::earlier_formats(project)?;
    sweep::manifests(project, 0)?;
    sweep::databases(project, &mut servers_of_cache(project)?, &|_| false)
}

fn fill(project: &Project, settings: &AllSettings, effort: Effort) -> Result<()> {
    let may_build = effort != Effort::Trim;
    scratch::clear(project)?;
    sweep::earlier_formats(project)?;
    if project.cache().exists() {
        backup::exclude(&project.cache());
    }
    pending::complete(project, "", &project.staging("refill"))?;
    let mut summary = Summary::load(project);
    let mut pools = SparePools::new(project, settings)?;
    let least = settings.settings.own.cache.spares;
    let mut refilled = Ok(());
    if may_build && project.is_git() {
        let target = if least == 0 { 0 } else { least.max(demand::largest_burst(project).min(MOST_SPARES)) };
        refilled = build(project, settings, &mut summary, effort)
            .and_then(|(commit, current)| pools.refill(&commit, &current, target));
        // A step's failure stands until it is tried again. Others may pass by themselves.
        if summary.tried.is_none() || refilled.is_err() {
            summary.failure = refilled.as_ref().err().map(|error| format!("{error:#}"));
        }
    } else if least == 0 {
        pools.keep_no_spares()?;
    }
    let (spares, bytes) = pools.trim()?;
    summary.spares = spares;
    summary.bytes = bytes;
    sweep::manifests(project, HOUR)?;
    if may_build || summary.bytes > 0 {
        store::save(&Summary::file(project), &summary)?;
    }
    refilled
}

/// Makes sure of each step's result. Gives the commit, and the entries that a worktree of it takes.
fn build(
    project: &Project,
    settings: &AllSettings,
    summary: &mut Summary,
    effort: Effort,
) -> Result<(String, Needed)> {
    if !tree::has_room(&project.state, 0) {
        return Err(problem("the disk is nearly full, so nothing is built ahead", "free some space"));
    }
    let candidates = base::candidates(project, settings.checkout.base_ref)?;
    let commit = project.git().first_commit(&candidates)?.ok_or_else(base::no_commit)?;
    let needed = Needed::find(project, settings, &commit)?;
    let was_tried = |(goal, time): &(String, u64)| *goal == needed.goal && now() < time + RETRY_AFTER;
    if needed.is_complete {
        summary.tried = None;
    }
    if needed.is_complete || (effort != Effort::Retry && summary.tried.as_ref().is_some_and(was_tried)) {
        return Ok((commit, needed));
    }
    let built = scratch::build(project, settings, &commit);
    let needed = Needed::find(project, settings, &commit)?;
    let is_too_large = needed.entries.iter().map(CacheEntry::bytes).sum::<u64>()
        > settings.settings.own.cache.max_size.as_u64();
    let is_settled =
        built.as_ref().map_or_else(|error| error.is::<Failed>(), |()| !needed.is_complete || is_too_large);
    summary.tried = is_settled.then(|| (needed.goal.clone(), now()));
    summary.failure = None;
    built.map(|()| (commit, needed))
}
