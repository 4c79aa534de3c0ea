//! What a berth's databases held when it was made: for `db reset`, and to tell whether anyone has written to them.

use super::database;
use crate::berth::Berth;
use crate::cache::databases::{Contents, StagedDatabases};
use crate::database::{Filling, sqlite};
use crate::sys::{hash, store};
use anyhow::Result;
use std::collections::HashMap;
use std::collections::btree_map::Entry;
use std::path::Path;

/// The label of this snapshot. No label that a user can give equals it.
pub const LABEL: &str = "";

/// Saves a SQLite file, and gives the copy's name. `None` if there is no database yet.
pub fn save_file(berth: &Berth, file: &Path) -> Result<Option<String>> {
    let source = berth.record.path.join(file);
    if !source.is_file() {
        return Ok(None);
    }
    let name = hash::random_id();
    store::make_private_dir(&berth.snapshots_folder())?;
    sqlite::copy(Some(&source), &berth.snapshots_folder().join(&name))?;
    Ok(Some(name))
}

/// Notes what new databases start as. Usually that is a template, and nothing is copied.
pub fn note(berth: &mut Berth, staged: &mut StagedDatabases) -> Result<()> {
    let mut initial = berth.record.snapshots.get(LABEL).cloned().unwrap_or_default();
    for database in &staged.list {
        if let Entry::Vacant(slot) = initial.entry(database.name.clone()) {
            slot.insert(match &database.wanted {
                Contents::Empty => None,
                Contents::Template(name) => Some(name.clone()),
                Contents::Main(_) | Contents::Unique => {
                    Some(staged.servers.make(&database.server, Filling::CopyOfOwn(&database.name))?)
                }
            });
        }
    }
    for file in &berth.record.made.sqlite {
        if let Entry::Vacant(slot) = initial.entry(file.display().to_string()) {
            slot.insert(save_file(berth, file)?);
        }
    }
    if !initial.is_empty() {
        berth.record.snapshots.insert(LABEL.to_owned(), initial);
    }
    Ok(())
}

/// The digests of the initial databases that have been read, since berths share their templates.
#[derive(Default)]
pub struct InitialDigests(HashMap<String, String>);

/// Whether the schema or the rows of the berth's main database differ from what it started with.
/// The caller holds the name's lock.
pub fn has_changed(berth: &Berth, digests: &mut InitialDigests) -> Result<bool> {
    let record = &berth.record;
    let initial_of = |name: &str| record.snapshots.get(LABEL)?.get(name)?.as_deref();
    let Some((server, own)) = record.databases().next() else {
        let Some(file) = record.made.sqlite.first() else { return Ok(false) };
        let initial = initial_of(&file.display().to_string()).map(|copy| berth.snapshots_folder().join(copy));
        return Ok(sqlite::digest(Some(&record.path.join(file)))? != sqlite::digest(initial.as_deref())?);
    };
    let mut servers = database::servers_of(berth)?;
    if !servers.has(server, &own.name)? {
        return Ok(false);
    }
    let initial = initial_of(&own.name);
    let key = format!("{}/{}", server.id(), initial.unwrap_or(&own.main));
    if !digests.0.contains_key(&key) {
        // A template takes no connections, so a copy of it is read.
        let copy = servers.make(server, Filling::of_snapshot(initial, &own.main))?;
        let digest = servers.on(server)?.digest(&copy);
        servers.drop(server, &copy)?;
        digests.0.insert(key.clone(), digest?);
    }
    Ok(servers.on(server)?.digest(&own.name)? != digests.0[&key])
}
