//! Puts the env files into a worktree. It never edits a tracked file, nor writes through a link.

use super::dotenv::{EnvFile, Spelling};
use super::rewrite::Rewritten;
use super::sources::{Layer, Sources};
use crate::sys::{store, tree};
use anyhow::Result;
use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// What is already at an env file's place in the worktree.
#[derive(PartialEq)]
pub enum Present {
    /// Nothing, or only what we wrote before.
    Replaceable,
    /// A file with edits that have to stay.
    Users,
    Tracked,
}

#[derive(Default)]
pub struct Written {
    /// The files that hold nothing but what we wrote.
    pub files: Vec<PathBuf>,
    pub notes: Vec<String>,
}

pub fn write(
    sources: &Sources,
    rewritten: &Rewritten,
    worktree: &Path,
    present: impl Fn(&Path) -> Present,
) -> Result<Written> {
    let mut written = Written::default();
    let on_disk = sources.files.iter().filter(|source| source.layer != Layer::Inherited);
    let mut plan: BTreeMap<PathBuf, BTreeMap<String, Spelling>> =
        on_disk.map(|it| (it.path.clone(), BTreeMap::new())).collect();
    for (path, changes) in &rewritten.files {
        if present(path) != Present::Tracked {
            let spellings =
                changes.iter().filter_map(|(key, change)| Some((key.clone(), change.spelling.clone()?)));
            plan.entry(path.clone()).or_default().extend(spellings);
            continue;
        }
        let changed: Vec<&str> =
            changes.iter().filter(|(_, it)| it.spelling.is_some()).map(|(key, _)| key.as_str()).collect();
        if changed
            .iter()
            .any(|key| sources.variables.iter().any(|it| it.key == *key) || key.starts_with("COMPOSE_"))
        {
            written.notes.push(format!(
                "{} is tracked and stays unedited; outside the agent's shell, start tools that read only that file with `treeberth run --`",
                path.display()
            ));
        }
        if let Some(local) = override_of(path) {
            let is_set_there =
                |key: &str| rewritten.files.get(&local).is_some_and(|own| own.contains_key(key));
            let values = changes.iter().filter(|(key, _)| !changed.is_empty() && !is_set_there(key));
            let values: Vec<_> =
                values.map(|(key, change)| (key.clone(), Spelling::of(&change.value, None))).collect();
            if !values.is_empty() {
                plan.entry(local).or_default().extend(values);
            }
        }
    }
    for (path, values) in plan {
        let (target, present) = (worktree.join(&path), present(&path));
        if present == Present::Tracked || !tree::stays_inside(worktree, &path) {
            continue;
        }
        let source = sources.files.iter().find(|source| source.path == path);
        let (mut file, mut mode) =
            source.map_or((EnvFile::default(), 0o600), |it| (it.file.clone(), it.mode));
        if present == Present::Users
            && let Some(bytes) = store::read_optional(&target)?
        {
            mode = fs_err::metadata(&target)?.permissions().mode() & 0o777;
            file = keeping_typed_values(EnvFile::new(bytes), &file, &values);
        } else {
            written.files.push(path);
        }
        file.set(&values);
        fs_err::create_dir_all(store::parent(&target)?)?;
        store::replace(&target, file.bytes(), mode)?;
    }
    Ok(written)
}

fn override_of(path: &Path) -> Option<PathBuf> {
    let name = store::file_name(path);
    (name == ".env" || name.starts_with(".env.") && !name.ends_with(".local"))
        .then(|| path.with_file_name(format!("{name}.local")))
}

/// Notes in a comment each value of the user's that is about to be replaced.
fn keeping_typed_values(mut theirs: EnvFile, main: &EnvFile, values: &BTreeMap<String, Spelling>) -> EnvFile {
    let in_main = main.entries();
    for entry in theirs.entries() {
        let is_replaced = values.get(&entry.key).is_some_and(|value| value.raw != entry.spelling.raw);
        if is_replaced && !in_main.iter().any(|it| it.key == entry.key && it.spelling == entry.spelling) {
            theirs.add_line(&format!(
                "# was: {}={}",
                entry.key,
                entry.spelling.to_string().replace(['\r', '\n'], " ")
            ));
        }
    }
    theirs
}
