//! Deletes what nothing refers to any more: garbage, old logs, and the cache's surplus.

use crate::cache::databases;
use crate::cache::entry::CacheEntry;
use crate::cache::spares::Pool;
use crate::database::{Disposal, Servers};
use crate::project::Project;
use crate::provision::reserve;
use crate::steps::resolved::ResolvedCache;
use crate::sys::{DAY, HOUR, store, tree};
use anyhow::Result;
use std::collections::BTreeSet;

const RECIPES_KEPT: usize = 64;

pub fn files(project: &Project) -> Result<()> {
    let logs =
        store::list(&project.logs()).into_iter().filter(|log| store::seconds_since_write(log) > 14 * DAY);
    let mut recipes = store::list(&ResolvedCache::folder(project));
    recipes.sort_by_key(|recipe| store::seconds_since_write(recipe));
    // A kill between making a temporary file and renaming it leaves that behind.
    let registry = store::list(&store::user_state_dir()?.join("registry"));
    let folders = registry.into_iter().chain(["berths", "leftovers"].map(|name| project.state.join(name)));
    let entries = folders.flat_map(|folder| std::fs::read_dir(folder).into_iter().flatten().flatten());
    let temporary = entries
        .map(|entry| entry.path())
        .filter(|path| store::is_temporary(path) && store::seconds_since_write(path) > HOUR);
    let old = logs.chain(recipes.into_iter().skip(RECIPES_KEPT)).chain(temporary);
    // One folder that cannot be deleted, such as a container's, must not keep the others.
    let removed: Vec<Result<()>> =
        old.chain(store::list(&project.garbage())).map(|path| tree::remove(&path)).collect();
    reserve::keep(project);
    removed.into_iter().collect()
}

/// Drops the cache's databases but for the templates that an entry or a berth still refers to, and
/// the spares of the templates in `spared`.
pub fn databases(project: &Project, servers: &mut Servers, spared: &dyn Fn(&str) -> bool) -> Result<()> {
    let owner = servers.owner.clone();
    for server in &databases::noted_servers(project)? {
        // A server that is down keeps them until a later pass.
        if servers.on(server).is_err() {
            continue;
        }
        // The entries are read after the server's list, since an entry is published before its templates.
        // A template that is a berth's initial data stays, since that berth's record names it.
        servers.dispose(server, Disposal::Drop, |listed| {
            let templates: Vec<String> = CacheEntry::all(project)?
                .into_iter()
                .flat_map(|entry| entry.templates)
                .map(|it| it.name)
                .collect();
            let spares = templates
                .iter()
                .filter(|name| spared(name))
                .flat_map(|name| databases::spares_of(name, listed));
            let kept: BTreeSet<&String> = spares.map(|it| &it.name).chain(&templates).collect();
            let names = listed.iter().map(|it| &it.name);
            Ok(names.filter(|name| owner.has_private_name(name) && !kept.contains(name)).cloned().collect())
        })?;
    }
    Ok(())
}

/// Throws out every pool of spares but `kept`.
pub fn pools(project: &Project, kept: &[Pool]) -> Result<()> {
    let stale =
        store::list(&Pool::all(project)).into_iter().filter(|pool| kept.iter().all(|it| it.0 != *pool));
    stale.into_iter().try_for_each(|pool| project.discard(&pool))
}
