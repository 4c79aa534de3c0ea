//! Claude Code's settings files, and the `worktree` keys in them that its own creation honours.

use crate::config::Settings;
use crate::project::Project;
use crate::provision::settings::AllSettings;
use crate::sys::{problem, store};
use crate::vcs::settings::CheckoutSettings;
use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde::Deserialize;
use std::path::{Component, Path, PathBuf};

pub const PROJECT_SETTINGS: &str = ".claude/settings.json";
pub const LOCAL_SETTINGS: &str = ".claude/settings.local.json";

pub fn user_settings() -> Result<PathBuf> {
    let folder = std::env::var_os("CLAUDE_CONFIG_DIR").map(PathBuf::from);
    let folder = folder.or_else(|| Some(std::env::home_dir()?.join(".claude")));
    Ok(folder.context("HOME is not set")?.join("settings.json"))
}

/// The user's, the project's and the local file. The last wins, but lists add up.
pub fn settings_files(main: &Path) -> Result<[PathBuf; 3]> {
    Ok([user_settings()?, main.join(PROJECT_SETTINGS), main.join(LOCAL_SETTINGS)])
}

/// A settings file with its layout. An absent one is empty.
pub fn parse(path: &Path) -> Result<CstRootNode> {
    let strict = ParseOptions {
        allow_missing_commas: false,
        allow_loose_object_property_names: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(&store::read_text(path)?.unwrap_or_default(), &strict).map_err(|error| {
        problem(format!("{} is not valid JSON: {error}", path.display()), "correct that file")
    })
}

pub fn load_all(project: &Project) -> Result<AllSettings> {
    Ok(AllSettings { settings: Settings::load(project)?, checkout: checkout_settings(&project.main)? })
}

fn checkout_settings(main: &Path) -> Result<CheckoutSettings> {
    let mut merged = CheckoutSettings::default();
    for path in settings_files(main)? {
        let table = parse(&path)?.object_value().and_then(|root| root.object_value("worktree"));
        let Some(table) = table.and_then(|table| table.to_serde_value()) else { continue };
        let layer = CheckoutSettings::deserialize(&table).map_err(|error| {
            problem(format!("{}, key `worktree`: {error}", path.display()), "correct it there")
        })?;
        if table.get("baseRef").is_some() {
            merged.base_ref = layer.base_ref;
        }
        merged.sparse_paths.extend(layer.sparse_paths);
        // `./vendor/` has to be known for the folder that a step calls `vendor`.
        let plainly = |folder: &PathBuf| folder.components().filter(|it| *it != Component::CurDir).collect();
        merged.symlink_directories.extend(layer.symlink_directories.iter().map(plainly));
    }
    merged.symlink_directories.sort();
    merged.symlink_directories.dedup();
    Ok(merged)
}
