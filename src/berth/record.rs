//! What is known of a berth, kept as JSON under the repository's state folder.
//!
//! Later releases must open what this one writes: add fields with defaults, and rename none.

use crate::config::{Teardown, Vcs};
use crate::database::url::Server;
use crate::git::gitdir::GitDir;
use crate::sys::process::Identity;
use crate::sys::shell::Variables;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Creating,
    Ready,
    Removing,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    #[default]
    Named,
    Subagent,
    /// Made in the background to fill the cache, and listed nowhere.
    Warming,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default)]
#[serde(rename_all = "lowercase")]
pub enum Trust {
    #[default]
    Own,
    /// A pull request, in which nothing runs yet.
    Withheld,
    /// A pull request on which the user has run `treeberth setup`.
    Granted,
}

/// Declared in the order of making. They are released in reverse.
#[derive(Serialize, Deserialize, Clone, PartialEq)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Resource {
    /// `made` is set once the branch is known to be ours.
    Branch {
        name: String,
        made: bool,
    },
    /// `admin` is its folder's name under git's `worktrees`.
    Checkout {
        admin: String,
    },
    /// Of another version control system.
    Copy {
        vcs: Vcs,
    },
    Port {
        number: u16,
    },
    /// All that carries the berth's mark there, and what test runners derive from `twins`.
    Databases {
        server: Server,
        twins: Vec<String>,
    },
    Redis {
        server: Server,
        index: u16,
    },
    Compose {
        project: String,
    },
    Processes,
    Teardown {
        commands: Vec<Teardown>,
    },
}

impl Resource {
    pub fn rank(&self) -> u8 {
        match self {
            Self::Branch { .. } => 0,
            Self::Checkout { .. } | Self::Copy { .. } => 1,
            Self::Port { .. } | Self::Databases { .. } | Self::Redis { .. } | Self::Compose { .. } => 2,
            Self::Processes => 3,
            Self::Teardown { .. } => 4,
        }
    }
}

#[derive(Serialize, Deserialize, Clone)]
pub struct Database {
    /// The main checkout's database that it stands for.
    pub origin: String,
    pub server: Server,
    pub name: String,
}

#[derive(Serialize, Deserialize, Clone)]
pub struct DevServer {
    pub name: String,
    pub run: String,
    pub dir: PathBuf,
}

/// What treeberth and the steps put into the worktree, as against people's work.
#[derive(Serialize, Deserialize, Clone, Default)]
#[serde(default)]
pub struct Made {
    /// With digests of their contents.
    pub files: BTreeMap<PathBuf, String>,
    /// With the time, in nanoseconds, after which a change in them is someone else's.
    pub folders: BTreeMap<PathBuf, u64>,
    pub sqlite: BTreeSet<PathBuf>,
    pub links: Vec<PathBuf>,
    /// For a create that was killed before it could list all that it made: ignored files are its
    /// own unless they changed after this time, in nanoseconds.
    pub ignored_until: Option<u64>,
}

#[derive(Serialize, Deserialize, Clone, Default)]
#[serde(default)]
pub struct Record {
    pub id: String,
    pub name: String,
    pub state: State,
    pub purpose: Purpose,
    pub trust: Trust,
    pub created: u64,
    pub path: PathBuf,
    /// Where the main checkout was when `path` was noted.
    pub main: PathBuf,
    /// The commit that it started from.
    pub base: Option<String>,
    /// Tells the folder from another that takes its place.
    pub folder_stamp: Option<String>,
    /// While the index is as we left it, nothing is staged.
    pub index_stamp: Option<String>,
    pub resources: Vec<Resource>,
    pub ports: BTreeMap<String, u16>,
    /// The main one first. A Redis index is one too.
    pub databases: Vec<Database>,
    /// By label, then by database: the copy that holds it, or none if it was empty.
    pub snapshots: BTreeMap<String, BTreeMap<String, Option<String>>>,
    pub shell: Variables,
    /// Variables for commands in one folder, over those of the shell.
    pub folders: BTreeMap<PathBuf, BTreeMap<String, String>>,
    pub servers: Vec<DevServer>,
    /// The keys of the steps that it has been through.
    pub steps: BTreeSet<String>,
    pub made: Made,
    pub notes: Vec<String>,
    /// The clients, and the people's previews, that have been in it.
    pub visitors: Vec<Identity>,
    /// When its subagent last stopped.
    pub stopped: Option<u64>,
    /// Its branch goes to the trash with it, whatever that holds.
    pub discard: bool,
    /// The trash entry that it was restored from.
    pub restored_from: Option<String>,
    /// The repository's id as its databases' marks have it.
    pub repository: Option<String>,
}

pub fn folder_stamp(folder: &Path) -> Option<String> {
    let metadata = folder.symlink_metadata().ok().filter(|it| it.is_dir())?;
    // Inode numbers are used again at once, so one without a birth time proves nothing.
    Some(format!(
        "{} {:?}",
        metadata.ino(),
        metadata.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?
    ))
}

pub fn index_stamp(admin: &GitDir) -> Option<String> {
    let metadata = admin.0.join("index").metadata().ok()?;
    Some(format!("{} {} {}.{}", metadata.ino(), metadata.len(), metadata.mtime(), metadata.mtime_nsec()))
}

impl Record {
    /// The version control system, if that is not git.
    pub fn vcs(&self) -> Option<&Vcs> {
        self.resources.iter().find_map(|resource| match resource {
            Resource::Copy { vcs } => Some(vcs),
            _ => None,
        })
    }

    pub fn welcome(&mut self, visitor: Option<Identity>) {
        self.stopped = None;
        if let Some(visitor) = visitor.filter(|it| !self.visitors.contains(it)) {
            self.visitors.retain(|earlier| earlier.is_alive());
            self.visitors.push(visitor);
        }
    }

    pub fn has_visitor(&self) -> bool {
        self.visitors.iter().any(|visitor| visitor.is_alive())
    }

    /// The SQL databases' names and the SQLite files, the main one first.
    pub fn database_names(&self) -> Vec<String> {
        let on_servers = self.sql_databases().map(|database| database.name.clone());
        on_servers.chain(self.made.sqlite.iter().map(|file| file.display().to_string())).collect()
    }

    pub fn sql_databases(&self) -> impl Iterator<Item = &Database> {
        self.databases.iter().filter(|it| it.server.kind != crate::database::url::Kind::Redis)
    }

    /// The port that a person would open.
    pub fn main_port(&self) -> Option<u16> {
        self.ports.get("web").or_else(|| self.ports.get(&self.servers.first()?.name)).copied()
    }
}
