//! The repository's hooks folder.

use crate::sys::{store, tree};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// By file name. The empty name is the folder itself, if that is a link.
pub type Hooks = BTreeMap<String, Hook>;

#[derive(Serialize, Deserialize, PartialEq)]
pub enum Hook {
    Link(PathBuf),
    File { bytes: Vec<u8>, mode: u32 },
}

/// What is known of the command that may have changed a hook.
pub struct Suspect<'a> {
    pub worktree: &'a Path,
    pub looked_for_git: bool,
}

impl Hook {
    fn read(path: &Path) -> Option<Self> {
        if let Ok(target) = path.read_link() {
            return Some(Self::Link(target));
        }
        let bytes = store::read_optional(path).ok()??;
        Some(Self::File { bytes, mode: path.metadata().ok()?.permissions().mode() & 0o7777 })
    }

    fn names(&self, folder: &Path) -> bool {
        match self {
            Self::Link(target) => target.starts_with(folder),
            Self::File { bytes, .. } => {
                memchr::memmem::find(bytes, folder.as_os_str().as_encoded_bytes()).is_some()
            }
        }
    }

    fn write(&self, path: &Path) -> Result<()> {
        fs_err::create_dir_all(store::parent(path)?)?;
        match self {
            Self::Link(target) => Ok(fs_err::os::unix::fs::symlink(target, path)?),
            Self::File { bytes, mode } => store::replace(path, bytes, *mode),
        }
    }
}

pub fn read(folder: &Path) -> Hooks {
    if let Some(link) = Hook::read(folder) {
        return Hooks::from([(String::new(), link)]);
    }
    let paths = store::list(folder).into_iter().filter(|path| !store::file_name(path).ends_with(".sample"));
    paths.filter_map(|path| Some((store::file_name(&path).to_owned(), Hook::read(&path)?))).collect()
}

/// What it takes away goes to the folder `replaced`, in case that was the user's after all.
pub fn put_back(folder: &Path, before: &Hooks, suspect: &Suspect, replaced: &Path) -> Result<()> {
    let now = read(folder);
    for name in before.keys().chain(now.keys()).collect::<BTreeSet<_>>() {
        let old = before.get(name);
        let new = now.get(name);
        if old == new || !(suspect.looked_for_git || new.is_some_and(|hook| hook.names(suspect.worktree))) {
            continue;
        }
        tracing::debug!(name, "putting back a git hook that a command changed");
        let path = tree::join(folder, Path::new(name));
        if let Some(new) = new {
            let kept = replaced.join(store::file_name(&path));
            tree::remove(&kept)?;
            new.write(&kept)?;
        }
        tree::remove(&path)?;
        old.map_or(Ok(()), |old| old.write(&path))?;
    }
    Ok(())
}
