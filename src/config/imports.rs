//! The project's own files that a source file imports, as a profile describes that for its language.

use crate::sys::tree;
use serde::Deserialize;
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Imports {
    /// Captures a module's name. One without a slash has dots for them.
    pub pattern: String,
    /// What turns that name into a file's.
    endings: Vec<String>,
}

impl Imports {
    /// Each module is looked for beside `file`, then in the folders above it, within `root`.
    pub fn locate<'a>(
        &self,
        modules: impl Iterator<Item = &'a str>,
        file: &Path,
        root: &Path,
    ) -> Vec<PathBuf> {
        let (file, root) = (tree::resolve(file), tree::resolve(root));
        let locate = |name: &str| {
            let name = if name.contains('/') { name.to_owned() } else { name.replace('.', "/") };
            let names =
                || self.endings.iter().map(|ending| format!("{}{ending}", name.trim_start_matches('/')));
            let folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(&root));
            let found =
                folders.flat_map(|folder| names().map(|name| folder.join(name))).find(|it| it.is_file())?;
            Some(tree::resolve(&found)).filter(|it| it.starts_with(&root))
        };
        modules.filter_map(locate).collect()
    }
}
