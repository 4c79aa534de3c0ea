//! Claude Code's settings files, and the `worktree` keys in them that its own creation honours.

use crate::sys::{problem, store};
use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde::Deserialize;
use serde_json::Value;
use std::path::{Path, PathBuf};

pub const PROJECT_SETTINGS: &str = ".claude/settings.json";
pub const LOCAL_SETTINGS: &str = ".claude/settings.local.json";

#[derive(Deserialize, Default, Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum BaseRef {
    #[default]
    Fresh,
    Head,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct WorktreeSettings {
    pub base_ref: BaseRef,
    pub sparse_paths: Vec<String>,
    pub symlink_directories: Vec<PathBuf>,
}

pub fn user_settings() -> Result<PathBuf> {
    let folder = std::env::var_os("CLAUDE_CONFIG_DIR").map(PathBuf::from);
    let folder = folder.or_else(|| Some(std::env::home_dir()?.join(".claude")));
    Ok(folder.context("HOME is not set")?.join("settings.json"))
}

/// The user's, the project's and the local file. The last wins.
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

impl WorktreeSettings {
    pub fn load(main: &Path) -> Result<Self> {
        let mut merged = serde_json::Map::new();
        for path in settings_files(main)? {
            let table = parse(&path)?.object_value().and_then(|root| root.object_value("worktree"));
            if let Some(table @ Value::Object(keys)) = &table.and_then(|table| table.to_serde_value()) {
                Self::deserialize(table).map_err(|error| {
                    problem(format!("{}, key `worktree`: {error}", path.display()), "correct it there")
                })?;
                merged.extend(keys.clone());
            }
        }
        Ok(serde_json::from_value(merged.into())?)
    }
}
