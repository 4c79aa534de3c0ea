//! What a step read of earlier steps' results. If those results change elsewhere, its own stays good.

use super::relocate;
use super::words::Words;
use crate::sys::{hash, ignores, store};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize, Default, Clone)]
pub struct GeneratedInputs {
    /// A digest of the earlier steps' results. While that is the same, nothing else needs checking.
    pub earlier: String,
    /// It used them in a way that cannot be checked, so any other results will not do.
    pub needs_the_same: bool,
    /// What those steps made.
    pub roots: BTreeSet<PathBuf>,
    pub files: BTreeMap<PathBuf, String>,
    /// The names in each folder that it listed, or passed through.
    pub folders: BTreeMap<PathBuf, BTreeSet<String>>,
    pub listed: BTreeSet<PathBuf>,
}

/// The same in every worktree, since the worktree's own path is left out.
pub fn digest(worktree: &Path, path: &Path) -> String {
    let file = worktree.join(path);
    let bytes = match std::fs::read_link(&file) {
        Ok(target) => target.into_os_string().into_encoded_bytes(),
        Err(_) => match store::read_optional(&file) {
            Ok(Some(bytes)) => bytes,
            Ok(None) => return String::new(),
            Err(_) => return hash::file(&file).unwrap_or_default(),
        },
    };
    hash::of([relocate::without_path(&bytes, worktree)])
}

pub fn names_in(worktree: &Path, folder: &Path) -> BTreeSet<String> {
    let children = store::list(&worktree.join(folder)).into_iter().filter(|it| !ignores::is_noise(it));
    children.map(|child| store::file_name(&child).to_owned()).collect()
}

impl GeneratedInputs {
    /// The first of these inputs that is not in `worktree` as it was, given that earlier steps made `roots`.
    pub fn first_change(&self, worktree: &Path, roots: &BTreeSet<PathBuf>, words: &Words) -> Option<PathBuf> {
        if let Some(root) = self.roots.symmetric_difference(roots).next() {
            return Some(root.clone());
        }
        if self.needs_the_same {
            return Some(roots.first().cloned().unwrap_or_else(|| "an earlier step's result".into()));
        }
        self.first_changed_file(worktree, words)
    }

    /// The first of the files and folders that the step was seen to use which has changed.
    pub fn first_changed_file(&self, worktree: &Path, words: &Words) -> Option<PathBuf> {
        if let Some((file, _)) = self.files.par_iter().find_first(|(it, old)| digest(worktree, it) != **old) {
            return Some(file.clone());
        }
        let mut changed = Vec::new();
        for (folder, old) in &self.folders {
            changed
                .extend(names_in(worktree, folder).symmetric_difference(old).map(|name| folder.join(name)));
        }
        changed.into_iter().find(|path| {
            let name = store::file_name(path);
            path.parent().is_some_and(|folder| self.listed.contains(folder))
                || words.spell(name)
                || self.quotes(worktree, name)
        })
    }

    /// Whether a file that was read asks for `name`, as in `require('pg-native')`.
    fn quotes(&self, worktree: &Path, name: &str) -> bool {
        let forms = ["\"{}\"", "'{}'", "\"{}/", "'{}/", "/{}\"", "/{}'"].map(|form| form.replace("{}", name));
        // A package.json names all that its authors develop with, and loads none of it.
        let code = self.files.par_iter().filter(|(path, _)| !path.ends_with("package.json"));
        code.any(|(path, _)| {
            let text = store::read_optional(&worktree.join(path)).ok().flatten().unwrap_or_default();
            forms.iter().any(|form| memchr::memmem::find(&text, form.as_bytes()).is_some())
        })
    }
}
