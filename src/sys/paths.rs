//! Paths into the main checkout, as a worktree needs them.

use super::shell::{self, Variables};
use std::path::{Path, PathBuf};

/// False for a repository of a whole home folder, where the user's own programs are inside it too.
pub fn has_own_folder(main: &Path) -> bool {
    std::env::home_dir().is_none_or(|home| !home.starts_with(main))
}

/// The worktree's counterpart of `path`. `None` unless that is one of the main checkout's own files.
pub fn follow(path: &Path, main: &Path, worktree: &Path) -> Option<PathBuf> {
    let inside = path.strip_prefix(main).ok()?;
    let worktrees = worktree.parent().filter(|folder| !main.starts_with(folder)).unwrap_or(worktree);
    let is_apart = inside.starts_with(".git") || path.starts_with(worktrees);
    (!is_apart).then(|| worktree.join(inside).components().collect())
}

/// What a search path gets in place of a folder of the main checkout's.
#[derive(PartialEq, Clone, Copy)]
pub enum Instead {
    Worktrees,
    Nothing,
}

/// Takes the main checkout's folders out of the inherited search paths, such as `PATH` and `PYTHONPATH`.
pub fn follow_inherited(variables: &mut Variables, main: &Path, worktree: &Path, instead: Instead) {
    if !has_own_folder(main) {
        return;
    }
    for (name, value) in shell::inherited() {
        let is_decided = variables.set.contains_key(&name) || variables.unset.contains(&name);
        if !name.ends_with("PATH") || is_decided || !shell::is_variable_name(&name) {
            continue;
        }
        let entries = value.split(':').filter_map(|entry| match follow(Path::new(entry), main, worktree) {
            Some(own) => (instead == Instead::Worktrees).then(|| own.display().to_string()),
            None => Some(entry.to_owned()),
        });
        let followed = entries.collect::<Vec<_>>().join(":");
        if followed != value {
            variables.set.insert(name, followed);
        }
    }
}
