//! mise applies the settings of every folder above a worktree, over any inherited variable.

use super::replacements::Replacements;
use crate::sys::store;
use std::path::Path;

/// Read after the worktree's own files, and before those of any folder above it.
pub const OVERRIDE_FILE: &str = ".config/mise/conf.d/treeberth.toml";
/// The weakest first.
const NAMES: [&str; 4] = ["mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml"];

/// Whether `path` is named like one of mise's files or folders.
pub fn is_settings(path: &Path) -> bool {
    store::file_name(path).trim_start_matches('.').split('.').next() == Some("mise")
}

/// Whether `folder` has settings besides [`OVERRIDE_FILE`].
pub fn is_configured_in(folder: &Path) -> bool {
    let ours = folder.join(OVERRIDE_FILE);
    let mut places = ours.ancestors().skip(1).take_while(|place| place.starts_with(folder));
    places.any(|place| {
        let is_mises_own = place.starts_with(folder.join(".config/mise"));
        store::list(place).iter().any(|path| !ours.starts_with(path) && (is_mises_own || is_settings(path)))
    })
}

/// Settings that take back each main database which a folder above `main` names. `None` if none does.
pub fn overrides(main: &Path, replacements: &Replacements) -> Option<String> {
    if replacements.databases.is_empty() {
        return None;
    }
    let mut folders: Vec<&Path> = main.ancestors().skip(1).collect();
    folders.reverse();
    let files = folders.into_iter().flat_map(|folder| NAMES.map(|name| folder.join(name)));
    let tables = files.filter_map(|file| store::read_text(&file).ok()??.parse::<toml::Table>().ok());
    let in_effect: toml::Table =
        tables.filter_map(|mut it| it.remove("env")?.as_table().cloned()).flatten().collect();
    let renamed = in_effect.iter().filter_map(|(key, value)| {
        let text = value.as_str()?;
        let assignment = replacements.in_value(&format!("{key}={text}"));
        let own = assignment.split_once('=')?.1;
        (own != text).then(|| (key.clone(), own.into()))
    });
    let renamed: toml::Table = renamed.collect();
    (!renamed.is_empty()).then(|| format!("[env]\n{renamed}"))
}
