//! Where manifests are kept, by recipe, and which of them is known to fit a commit.

use super::manifest::Manifest;
use crate::project::Project;
use crate::sys::{hash, store};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// How many of a recipe's manifests a miss is compared with.
const MOST_COMPARED: usize = 24;

/// A manifest's name, and its result's.
#[derive(Serialize, Deserialize, Clone)]
pub struct Fit {
    pub manifest: String,
    pub result: String,
}

pub fn manifests_folder(project: &Project) -> PathBuf {
    project.cache().join("manifests")
}

pub fn fits_folder(project: &Project) -> PathBuf {
    project.cache().join("fits")
}

/// Gives its name.
pub fn save(project: &Project, recipe: &str, manifest: &Manifest) -> Result<String> {
    let name = format!("{recipe}-{}-{}", manifest.result.as_deref().unwrap_or_default(), hash::random_id());
    store::save(&manifests_folder(project).join(&name), manifest)?;
    Ok(name)
}

pub fn load(project: &Project, name: &str) -> Option<Manifest> {
    store::load(&manifests_folder(project).join(name)).ok().flatten()
}

/// The result that the manifest `name` describes, or the empty text.
pub fn result_of(name: &str) -> &str {
    name.split('-').nth(1).unwrap_or_default()
}

/// The manifests of `recipe` that describe a result, the newest first.
pub fn candidates(project: &Project, recipe: &str) -> Vec<Fit> {
    let mut files = store::list(&manifests_folder(project));
    files
        .retain(|it| store::file_name(it).starts_with(recipe) && !result_of(store::file_name(it)).is_empty());
    files.sort_by_cached_key(|file| std::cmp::Reverse(file.metadata().and_then(|it| it.modified()).ok()));
    let names = files.iter().take(MOST_COMPARED).map(|file| store::file_name(file));
    names.map(|name| Fit { manifest: name.to_owned(), result: result_of(name).to_owned() }).collect()
}

pub fn recall(project: &Project, situation: &str) -> Option<Fit> {
    store::load(&fits_folder(project).join(situation)).ok().flatten()
}

pub fn remember(project: &Project, situation: &str, fit: &Fit) {
    // Forgetting costs only a comparison.
    let _ = store::save(&fits_folder(project).join(situation), fit);
    let _ = store::touch(&manifests_folder(project).join(&fit.manifest));
}
