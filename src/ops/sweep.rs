//! Deletes what nothing refers to any more: garbage, old logs, and the cache's surplus.

use crate::cache::entry::CacheEntry;
use crate::cache::spares::Pool;
use crate::database::Servers;
use crate::database::names::Owner;
use crate::database::url::Server;
use crate::project::Project;
use crate::steps::resolved::ResolvedCache;
use crate::steps::twins;
use crate::sys::{DAY, HOUR, store, tree};
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::PathBuf;

const RECIPES_KEPT: usize = 64;
const RESERVE_BYTES: usize = 512 << 10;

fn reserve(project: &Project) -> PathBuf {
    project.state.join("reserve")
}

/// Frees the little room that a removal needs on a full disk.
pub fn spend_reserve(project: &Project) -> Result<()> {
    tree::remove(&reserve(project))
}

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
    if !reserve(project).exists() {
        // Where there is no room for it, there is nothing more to do.
        let _ = store::replace(&reserve(project), &vec![1; RESERVE_BYTES], 0o600);
    }
    removed.into_iter().collect()
}

pub fn cache_servers(project: &Project) -> Result<Servers> {
    Ok(Servers::new(Owner::cache(project.id()?)))
}

/// Drops the cache's databases but for the templates that an entry or a berth still refers to, and
/// the spares of the templates in `spared`.
pub fn databases(project: &Project, servers: &mut Servers, spared: &dyn Fn(&str) -> bool) -> Result<()> {
    let owner = servers.owner.clone();
    for file in store::list(&twins::servers_folder(project)) {
        let Ok(Some(server)) = store::load::<Server>(&file) else { continue };
        // A server that is down keeps them until a later pass.
        let Ok(engine) = servers.on(&server) else { continue };
        // Listed before the entries are read, since an entry is published before its templates.
        let listed = engine.list()?;
        let templates: Vec<String> = CacheEntry::all(project)?
            .into_iter()
            .flat_map(|entry| entry.templates)
            .map(|it| it.name)
            .collect();
        let spares = templates
            .iter()
            .filter(|name| spared(name))
            .flat_map(|name| twins::spares_of(name, &listed, &owner));
        let kept: BTreeSet<&String> = spares.map(|it| &it.name).chain(&templates).collect();
        // A berth's initial state is a template. Read as text, a damaged or newer record keeps its own too.
        let records =
            store::list(&project.state.join("berths")).into_iter().flat_map(std::fs::read_to_string);
        let records: String = records.collect();
        let is_wanted = |name: &String| kept.contains(name) || records.contains(name);
        for database in listed.iter().filter(|it| owner.owns(it) && !is_wanted(&it.name)) {
            engine.drop(&database.name)?;
        }
    }
    Ok(())
}

/// Throws out every pool of spares but `kept`.
pub fn pools(project: &Project, kept: &[Pool]) -> Result<()> {
    let stale =
        store::list(&Pool::all(project)).into_iter().filter(|pool| kept.iter().all(|it| it.0 != *pool));
    stale.into_iter().try_for_each(|pool| project.discard(&pool))
}
