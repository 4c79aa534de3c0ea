//! mise applies the settings of every folder above a worktree, over any inherited variable.

use crate::sys::{shell, store};
use std::collections::BTreeMap;
use std::path::Path;

/// Read after the worktree's own files, and before those of any folder above it.
pub const OVERRIDE_FILE: &str = ".config/mise/conf.d/treeberth.toml";
/// The weakest first.
pub const NAMES: [&str; 4] = ["mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml"];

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

/// The plain values under `[env]` in `file`. Templates are for mise to fill in.
pub fn variables(file: &Path) -> BTreeMap<String, String> {
    with_templates(file).into_iter().filter(|(_, value)| !value.contains("{{")).collect()
}

fn with_templates(file: &Path) -> BTreeMap<String, String> {
    let settings: Option<toml::Table> = store::read_text(file).ok().flatten().and_then(|it| it.parse().ok());
    let all = settings.iter().filter_map(|it| it.get("env")?.as_table()).flatten();
    let values = all.filter(|(key, _)| shell::is_variable_name(key)).filter_map(|(key, value)| match value {
        toml::Value::String(text) => Some((key.clone(), text.clone())),
        toml::Value::Integer(number) => Some((key.clone(), number.to_string())),
        _ => None,
    });
    values.collect()
}

/// Settings that take back each variable of a folder above `main` that `rename` changes. `None` if it changes none.
pub fn overrides(main: &Path, rename: impl Fn(&str) -> String) -> Option<String> {
    let mut folders: Vec<&Path> = main.ancestors().skip(1).collect();
    folders.reverse();
    let files = folders.into_iter().flat_map(|folder| NAMES.map(|name| folder.join(name)));
    let in_effect: BTreeMap<String, String> = files.flat_map(|file| with_templates(&file)).collect();
    let renamed = in_effect.iter().filter_map(|(key, text)| {
        let assignment = rename(&format!("{key}={text}"));
        let own = assignment.split_once('=')?.1;
        (own != text).then(|| (key.clone(), own.into()))
    });
    let renamed: toml::Table = renamed.collect();
    (!renamed.is_empty()).then(|| format!("[env]\n{renamed}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_template_above_the_checkout_is_overridden_but_is_no_plain_value() {
        let above = tempfile::tempdir().unwrap();
        let file = above.path().join("mise.toml");
        std::fs::write(&file, "[env]\nDATABASE_URL = 'postgres://{{ env.USER }}@localhost/shop'").unwrap();
        let overrides = super::overrides(&above.path().join("shop"), |it| it.replace("/shop", "/own"));
        assert!(overrides.unwrap().contains("postgres://{{ env.USER }}@localhost/own"));
        assert!(super::variables(&file).is_empty());
    }
}
