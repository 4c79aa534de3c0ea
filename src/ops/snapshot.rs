//! Saved states of a berth's databases. They have its private prefix, and so go with it.

use crate::berth::Berth;
use crate::berth::resources::OwnDatabase;
use crate::database::replace::Replacement;
use crate::database::{Filling, Servers, replace, sqlite};
use crate::resource::database::servers_of;
use crate::resource::initial_data::{LABEL as INITIAL, save_file};
use crate::sys::{problem, tree};
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::PathBuf;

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
    let mut servers = servers_of(&berth)?;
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
        for (server, database) in berth.record.databases() {
            copies.insert(
                database.name.clone(),
                Some(servers.make(server, Filling::CopyOfOwn(&database.name))?),
            );
        }
        for file in &berth.record.made.sqlite {
            copies.insert(file.display().to_string(), save_file(berth, file)?);
        }
        let replaced = berth.record.snapshots.insert(label.to_owned(), copies).unwrap_or_default();
        berth.record.note_snapshot(label);
        berth.save()?;
        for (name, copy) in replaced.iter().filter_map(|(name, copy)| Some((name, copy.as_ref()?))) {
            match berth.record.databases().find(|(_, database)| database.name == *name) {
                Some((server, _)) => servers.drop(server, copy)?,
                None => tree::remove(&berth.snapshots_folder().join(copy))?,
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
        let saved_databases = berth.record.databases().filter_map(|(server, OwnDatabase { name, main })| {
            Some(Replacement {
                server,
                name,
                filling: Filling::of_snapshot(copies.get(name)?.as_deref(), main),
            })
        });
        let saved_databases: Vec<Replacement<'_>> = saved_databases.collect();
        let saved_files = berth.record.made.sqlite.iter().filter_map(|file| {
            let copy = copies.get(&file.display().to_string())?;
            Some((
                berth.record.path.join(file),
                copy.as_ref().map(|name| berth.snapshots_folder().join(name)),
            ))
        });
        let saved_files: Vec<(PathBuf, Option<PathBuf>)> = saved_files.collect();

        // Whatever can be known to fail does so before the first change.
        if saved_files.iter().any(|(_, copy)| copy.as_ref().is_some_and(|it| !it.is_file())) {
            return Err(copy_is_gone());
        }
        for saved in &saved_databases {
            if let Filling::CopyOf(copy) = saved.filling
                && !servers.has(saved.server, copy)?
            {
                return Err(copy_is_gone());
            }
        }
        replace_files_then(berth, &saved_files, || replace::all(servers, &saved_databases))?;
        berth.record.note_reset(label.unwrap_or(INITIAL));
        berth.save()
    })
}

/// Copies the second of each pair over the first. If that or `rest` fails, the files get their data back.
fn replace_files_then(
    berth: &Berth,
    files: &[(PathBuf, Option<PathBuf>)],
    rest: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let Some(((file, copy), others)) = files.split_first() else { return rest() };
    let before = save_file(berth, file)?.map(|name| berth.snapshots_folder().join(name));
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
