//! Saved states of a berth's databases. They carry its mark, and so go with it.

use crate::berth::Berth;
use crate::berth::record::Database;
use crate::database::replace::Replacement;
use crate::database::{Servers, replace, sqlite};
use crate::steps::twins::{Contents, Twins};
use crate::sys::{hash, problem, store, tree};
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The label of the state at creation. No label that a user can give equals it.
const INITIAL: &str = "";

pub fn folder(berth: &Berth) -> PathBuf {
    berth.project.state.join("snapshots").join(&berth.record.id)
}

/// Saves a SQLite file, and gives the copy's name. `None` if there is no database yet.
fn save_file(berth: &Berth, file: &Path) -> Result<Option<String>> {
    let (source, name) = (berth.record.path.join(file), hash::random_id());
    if !source.is_file() {
        return Ok(None);
    }
    store::make_private_dir(&folder(berth))?;
    sqlite::copy(Some(&source), &folder(berth).join(&name))?;
    Ok(Some(name))
}

/// Notes what new databases start as. Usually that is a template, and nothing is copied.
pub fn note_initial(berth: &mut Berth, twins: &mut Twins) -> Result<()> {
    let mut initial = berth.record.snapshots.get(INITIAL).cloned().unwrap_or_default();
    for twin in &twins.list {
        if !initial.contains_key(&twin.name) {
            let copy = match &twin.wanted {
                Contents::Empty => None,
                Contents::Template(name) => Some(name.clone()),
                Contents::Main(_) | Contents::Unique => {
                    Some(twins.servers.make(&twin.server, Some(&twin.name))?)
                }
            };
            initial.insert(twin.name.clone(), copy);
        }
    }
    for file in &berth.record.made.sqlite {
        if let std::collections::btree_map::Entry::Vacant(slot) = initial.entry(file.display().to_string()) {
            slot.insert(save_file(berth, file)?);
        }
    }
    if !initial.is_empty() {
        berth.record.snapshots.insert(INITIAL.to_owned(), initial);
    }
    Ok(())
}

pub fn no_database(berth: &Berth) -> anyhow::Error {
    problem(
        format!("`{}` has no database", berth.record.name),
        "name one in the main checkout's env file, then run `treeberth setup`",
    )
}

fn with_databases(found: &Berth, work: impl FnOnce(&mut Berth, &mut Servers) -> Result<()>) -> Result<()> {
    let _lock = Berth::lock(&found.project, &found.record.name)?;
    let Some(mut berth) = found.reload()?.filter(|berth| !berth.record.database_names().is_empty()) else {
        return Err(no_database(found));
    };
    let mut servers = Servers::new(berth.database_owner()?);
    work(&mut berth, &mut servers)
}

/// An unset shell variable must not pass for the state at creation.
fn check_label(label: &str) -> Result<()> {
    if label == INITIAL {
        return Err(problem("a snapshot's label cannot be empty", "give it a word, or leave it out"));
    }
    Ok(())
}

pub fn save(found: &Berth, label: &str) -> Result<()> {
    check_label(label)?;
    with_databases(found, |berth, servers| {
        let mut copies = BTreeMap::new();
        for database in berth.record.sql_databases() {
            copies.insert(database.name.clone(), Some(servers.make(&database.server, Some(&database.name))?));
        }
        for file in &berth.record.made.sqlite {
            copies.insert(file.display().to_string(), save_file(berth, file)?);
        }
        let replaced = berth.record.snapshots.insert(label.to_owned(), copies).unwrap_or_default();
        berth.save()?;
        for (name, copy) in replaced.iter().filter_map(|(name, copy)| Some((name, copy.as_ref()?))) {
            match berth.record.sql_databases().find(|database| database.name == *name) {
                Some(database) => servers.on(&database.server)?.drop(copy)?,
                None => tree::remove(&folder(berth).join(copy))?,
            }
        }
        Ok(())
    })
}

fn labels(berth: &Berth) -> Vec<&str> {
    berth.record.snapshots.keys().map(String::as_str).filter(|label| *label != INITIAL).collect()
}

/// Goes back to `label`, or to the state at creation.
pub fn reset(found: &Berth, label: Option<&str>) -> Result<()> {
    label.into_iter().try_for_each(check_label)?;
    with_databases(found, |berth, servers| {
        let copies = berth.record.snapshots.get(label.unwrap_or(INITIAL)).ok_or_else(|| {
            let fix = match labels(berth).join(", ") {
                known if known.is_empty() => "make one with `treeberth db snapshot LABEL`".to_owned(),
                known => format!("choose one of: {known}"),
            };
            problem(format!("there is no snapshot `{}`", label.unwrap_or("of the initial state")), fix)
        })?;
        let saved_databases = berth.record.sql_databases().filter_map(|Database { server, name, .. }| {
            Some(Replacement { server, name, source: copies.get(name)?.as_deref() })
        });
        let saved_databases: Vec<Replacement<'_>> = saved_databases.collect();
        let saved_files = berth.record.made.sqlite.iter().filter_map(|file| {
            let copy = copies.get(&file.display().to_string())?;
            Some((berth.record.path.join(file), copy.as_ref().map(|name| folder(berth).join(name))))
        });
        let saved_files: Vec<(PathBuf, Option<PathBuf>)> = saved_files.collect();

        // Whatever can be known to fail does so before the first change.
        if saved_files.iter().any(|(_, copy)| copy.as_ref().is_some_and(|it| !it.is_file())) {
            return Err(copy_is_gone());
        }
        for saved in &saved_databases {
            let listed = servers.on(saved.server)?.list()?;
            if saved.source.is_some_and(|copy| listed.iter().all(|it| it.name != copy)) {
                return Err(copy_is_gone());
            }
            if listed.iter().any(|it| it.name == saved.name && it.mark.is_none()) {
                mark_if_remade_by_tests(berth, saved, servers)?;
            }
        }
        replace_files_then(berth, &saved_files, || replace::all(servers, &saved_databases))
    })
}

/// Copies the second of each pair over the first. If that or `rest` fails, the files get their data back.
fn replace_files_then(
    berth: &Berth,
    files: &[(PathBuf, Option<PathBuf>)],
    rest: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let Some(((file, copy), others)) = files.split_first() else { return rest() };
    let before = save_file(berth, file)?.map(|name| folder(berth).join(name));
    let mut replaced = sqlite::copy(copy.as_deref(), file);
    if replaced.is_ok() {
        replaced = replace_files_then(berth, others, rest);
        if replaced.is_err() {
            sqlite::copy(before.as_deref(), file)?;
        }
    }
    before.iter().try_for_each(|copy| tree::remove(copy))?;
    replaced
}

fn copy_is_gone() -> anyhow::Error {
    problem("that snapshot's copy has been deleted; nothing was changed", "choose another snapshot")
}

/// Test runners drop and recreate their database. It is still the berth's, but has lost its mark.
fn mark_if_remade_by_tests(berth: &Berth, database: &Replacement<'_>, servers: &mut Servers) -> Result<()> {
    let twins: Vec<String> = berth.record.sql_databases().map(|it| it.name.clone()).collect();
    if servers.owned(database.server, &twins)?.iter().any(|name| name == database.name) {
        let mark = servers.owner.mark();
        servers.on(database.server)?.mark(database.name, &mark)?;
    }
    Ok(())
}
