//! What a berth's databases held when it was made: for `db reset`, and to tell whether anyone has written to them.

use crate::berth::Berth;
use crate::cache::databases::{Contents, StagedDatabases};
use crate::database::{Filling, Servers, sqlite};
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

/// Of the schema and the rows of the berth's primary database. `None` if there is no such database.
fn present_digest(berth: &Berth, servers: &mut Servers) -> Result<Option<String>> {
    let record = &berth.record;
    match (record.databases().next(), record.made.sqlite.first()) {
        (Some((server, own)), _) if servers.has(server, &own.name)? => {
            servers.on(server)?.digest(&own.name).map(Some)
        }
        (None, Some(file)) => sqlite::digest(Some(&record.path.join(file))).map(Some),
        _ => Ok(None),
    }
}

/// Notes that only steps have written to the primary database so far.
pub fn note_migrated(berth: &mut Berth, servers: &mut Servers) -> Result<()> {
    berth.record.migrated_digest = present_digest(berth, servers)?;
    Ok(())
}

/// Whether the berth's primary database differs from what the create, or a later `setup`, made of it.
/// The caller holds the name's lock. `servers` are the berth's: MySQL lets an owner have only one connection.
pub fn has_changed(berth: &Berth, servers: &mut Servers, digests: &mut InitialDigests) -> Result<bool> {
    let record = &berth.record;
    let Some(present) = present_digest(berth, servers)? else { return Ok(false) };
    if record.migrated_digest.as_ref() == Some(&present) {
        return Ok(false);
    }
    let initial =
        record.database_names().first().and_then(|name| record.snapshots.get(LABEL)?.get(name)?.as_deref());
    let Some((server, own)) = record.databases().next() else {
        let initial = initial.map(|copy| berth.snapshots_folder().join(copy));
        return Ok(present != sqlite::digest(initial.as_deref())?);
    };
    let key = format!("{}/{}", server.id(), initial.unwrap_or(&own.main));
    if !digests.0.contains_key(&key) {
        // A template takes no connections, so a copy of it is read.
        let copy = servers.make(server, Filling::of_snapshot(initial, &own.main))?;
        let digest = servers.on(server)?.digest(&copy);
        servers.drop(server, &copy)?;
        digests.0.insert(key.clone(), digest?);
    }
    Ok(present != digests.0[&key])
}
