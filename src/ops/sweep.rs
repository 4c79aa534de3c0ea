//! Deletes what nothing refers to any more: garbage, old logs, and the cache's surplus.

use crate::berth::Berth;
use crate::cache::entry::CacheEntry;
use crate::cache::spares::Pool;
use crate::cache::{databases, index};
use crate::database::{Disposal, Servers};
use crate::project::Project;
use crate::provision::reserve;
use crate::steps::resolved::ResolvedCache;
use crate::sys::{DAY, HOUR, store, tree};
use anyhow::Result;
use std::collections::BTreeSet;

/// Of the small files that save a create from working something out again.
const MEMOS_KEPT: usize = 256;

pub fn files(project: &Project) -> Result<()> {
    let logs =
        store::list(&project.logs()).into_iter().filter(|log| store::seconds_since_write(log) > 14 * DAY);
    let memos =
        [ResolvedCache::folder(project), index::fits_folder(project)].into_iter().flat_map(|folder| {
            let mut files = store::list(&folder);
            files.sort_by_cached_key(|file| store::seconds_since_write(file));
            files.into_iter().skip(MEMOS_KEPT)
        });
    // A kill between making a temporary file and renaming it leaves that behind.
    let registry = store::list(&store::user_state_dir()?.join("registry"));
    let folders = registry.into_iter().chain(["berths", "leftovers"].map(|name| project.state.join(name)));
    let entries = folders.flat_map(|folder| std::fs::read_dir(folder).into_iter().flatten().flatten());
    let temporary = entries
        .map(|entry| entry.path())
        .filter(|path| store::is_temporary(path) && store::seconds_since_write(path) > HOUR);
    let old = logs.chain(memos).chain(temporary);
    // One folder that cannot be deleted, such as a container's, must not keep the others.
    let removed: Vec<Result<()>> =
        old.chain(store::list(&project.garbage())).map(|path| tree::remove(&path)).collect();
    reserve::keep(project);
    removed.into_iter().collect()
}

/// Throws out the folders of earlier cache formats. Their databases go with [`databases`], since no entry names them.
pub fn earlier_formats(project: &Project) -> Result<()> {
    // Read first, since such a folder may have the only note of a server.
    databases::noted_servers(project)?;
    project.discard(&project.state.join("cache/v1"))
}

/// Deletes the manifests that neither a result nor a berth refers to, once they are `age` seconds old.
pub fn manifests(project: &Project, age: u64) -> Result<()> {
    let mut unused = store::list(&index::manifests_folder(project));
    unused.retain(|file| {
        store::seconds_since_write(file) >= age
            && CacheEntry::find(project, index::result_of(store::file_name(file))).is_none()
    });
    if unused.is_empty() {
        return Ok(());
    }
    let records: Vec<String> =
        Berth::record_files(project, "berths").into_iter().flat_map(std::fs::read_to_string).collect();
    unused.retain(|file| records.iter().all(|record| !record.contains(store::file_name(file))));
    unused.iter().try_for_each(|file| tree::remove(file))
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
