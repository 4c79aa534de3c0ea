//! The user's own list of the repositories that they use treeberth in, kept outside all of them.
//!
//! It says where treeberth may run a project's code unasked. It also has a copy of each berth's
//! record, so that `gc` can release the databases and ports of a repository that has been deleted.

use crate::project::Project;
use crate::sys::{anchor, store};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::fs::FileTimes;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::SystemTime;

/// One repository's folder in the ledger.
pub struct Ledger {
    pub id: String,
    pub folder: PathBuf,
}

/// Where the repository was last used.
#[derive(Serialize, Deserialize, PartialEq)]
pub struct Location {
    pub main: PathBuf,
    pub state: PathBuf,
}

#[derive(PartialEq)]
pub enum Fate {
    /// It is where it was, or has been moved, or its disk is away.
    Exists,
    Deleted,
    /// It is not where it was, and there is no telling why.
    Missing,
}

fn root() -> Result<PathBuf> {
    Ok(store::user_state_dir()?.join("repositories"))
}

impl Ledger {
    pub fn of(id: &str) -> Result<Self> {
        anyhow::ensure!(id.bytes().all(|it| it.is_ascii_alphanumeric()), "{id:?} is no repository's id");
        Ok(Self { id: id.to_owned(), folder: root()?.join(id) })
    }

    pub fn all() -> Result<Vec<Self>> {
        Ok(store::list_folders(&root()?)
            .iter()
            .flat_map(|folder| Self::of(store::file_name(folder)))
            .collect())
    }

    /// Whether this user has run `init` or asked for a worktree in `project`. No file that comes
    /// with a repository can say so.
    pub fn knows(project: &Project) -> bool {
        Project::id_at(&project.state).is_some_and(|id| Self::of(&id).is_ok_and(|it| it.location().is_some()))
    }

    /// Notes that this user uses treeberth in `project`, and where that now is.
    pub fn enrol(project: &Project) -> Result<()> {
        let ledger = Self::of(&project.id()?)?;
        let location = Location { main: project.main.clone(), state: project.state.clone() };
        if ledger.location().as_ref() == Some(&location) {
            return Ok(());
        }
        let _lock = project.lock("ledger", "another treeberth command")?;
        let file = project.state.join("anchor");
        store::replace(&file, b"treeberth\n", 0o600)?;
        fs_err::File::open(&file)?.file().set_times(FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH))?;
        anchor::set(&file, &ledger.folder.join("anchor"));
        store::save(&ledger.folder.join("location.json"), &location)
    }

    pub fn location(&self) -> Option<Location> {
        store::load(&self.folder.join("location.json")).ok().flatten()
    }

    pub fn fate(&self, location: &Location) -> Fate {
        let anchor = self.folder.join("anchor");
        // A move to another disk is a copy and then a deletion. The copy reads the anchor, which nothing else does.
        let was_copied = anchor.metadata().is_ok_and(|it| it.atime() != 0);
        match anchor::is_deleted(&anchor) {
            _ if Project::id_at(&location.state).as_ref() == Some(&self.id) => Fate::Exists,
            Some(false) => Fate::Exists,
            Some(true) if !was_copied => Fate::Deleted,
            _ => Fate::Missing,
        }
    }

    /// The copy of the record of the berth with that id.
    pub fn record_file(&self, berth_id: &str) -> PathBuf {
        self.records_folder().join(format!("{berth_id}.json"))
    }

    pub fn records_folder(&self) -> PathBuf {
        self.folder.join("berths")
    }

    /// Has a file for each server that holds databases of the repository's cache.
    pub fn servers_folder(&self) -> PathBuf {
        self.folder.join("servers")
    }
}
