//! What is known of a berth, kept as JSON under the repository's state folder.
//!
//! Later releases must open what this one writes: add fields with defaults, and rename none. Any
//! other change needs a new version, and a step in `upgrade`.

use super::progress::{Done, Progress};
use super::resources::{Databases, DevServers, OwnDatabase, PortClaim, RedisIndex, Resource};
use crate::config::Vcs;
use crate::database::url::Server;
use crate::sys::process::Identity;
use crate::sys::shell::Variables;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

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
    /// By env file, a digest of each value that we last had for it.
    pub env_keys: BTreeMap<PathBuf, BTreeMap<String, String>>,
    pub sqlite: BTreeSet<PathBuf>,
    pub links: Vec<PathBuf>,
    /// When the create ended, in nanoseconds. Ignored files that have not changed since are its own.
    pub ignored_until: Option<u64>,
    /// The cached results that the create put here, the outermost first.
    pub results: Vec<String>,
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
    /// The same for the folder around it. While that is missing or another, its disk may be away.
    pub parent_stamp: Option<String>,
    /// Process 1 of the PID namespace that it is used in.
    pub init: Option<Identity>,
    /// Another tool made the worktree, so only an explicit removal deletes it.
    pub adopted: bool,
    /// The branch that `promote` last landed it on.
    pub landed_on: Option<String>,
    /// While the index is as we left it, nothing is staged.
    pub index_stamp: Option<String>,
    /// The app's primary database comes before its others.
    pub resources: Vec<Resource>,
    /// By label, then by database: the copy that holds it, or none if it was empty.
    pub snapshots: BTreeMap<String, BTreeMap<String, Option<String>>>,
    /// Its primary database's digest after `setup` migrated it, if nobody had written to it before.
    pub migrated_digest: Option<String>,
    pub shell: Variables,
    /// Variables for commands in one folder, over those of the shell.
    pub folders: BTreeMap<PathBuf, BTreeMap<String, String>>,
    /// The variables and files that name one of its databases.
    pub named_by: Vec<String>,
    /// The tracked files that hold its values, unseen by git.
    pub overlaid: Vec<PathBuf>,
    pub servers: Vec<DevServer>,
    /// A name under `.localhost`, or 127.0.0.1, in place of `localhost` in its URLs.
    pub own_host: Option<String>,
    /// It was made with `--no-setup`, or its last `setup` failed.
    pub awaits_setup: bool,
    /// `None` in a record of an earlier release.
    pub progress: Option<Progress>,
    /// By label: its progress when that snapshot was made.
    pub progress_at: BTreeMap<String, Progress>,
    pub made: Made,
    pub notes: Vec<String>,
    /// The clients, and the people's previews, that have been in it.
    #[serde(rename = "visitors")]
    pub sessions: Vec<Identity>,
    /// When its subagent last stopped.
    pub stopped: Option<u64>,
    /// Its branch goes to the trash with it, whatever that holds.
    pub discard: bool,
    /// When releasing it first failed on a server.
    pub postponed: Option<u64>,
    /// The trash entry that it was restored from.
    pub restored_from: Option<String>,
    /// The repository's id when the berth was made.
    pub repository: Option<String>,
}

impl Record {
    /// The version control system, if that is not git.
    pub fn vcs(&self) -> Option<&Vcs> {
        self.resources.iter().find_map(|resource| match resource {
            Resource::Copy(copy) => Some(&copy.vcs),
            _ => None,
        })
    }

    /// Notes that a client, or a person's preview, is now in it.
    pub fn note_session(&mut self, session: Option<Identity>) {
        self.stopped = None;
        if let Some(session) = session.filter(|it| !self.sessions.contains(it)) {
            self.sessions.retain(|earlier| earlier.may_be_alive());
            self.sessions.push(session);
        }
    }

    pub fn done(&self, step_id: &str) -> Option<&Done> {
        self.progress.as_ref()?.done.get(step_id)
    }

    pub fn has_seed_data(&self) -> bool {
        self.progress.as_ref().is_some_and(|progress| progress.is_seeded)
    }

    /// Notes which steps the snapshot `label` has been through.
    pub fn note_snapshot(&mut self, label: &str) {
        self.progress_at.extend(self.progress.clone().map(|progress| (label.to_owned(), progress)));
    }

    /// Notes that the databases are back at the snapshot `label`.
    pub fn note_reset(&mut self, label: &str) {
        if let Some(progress) = &mut self.progress {
            progress.take_databases_back_to(&self.progress_at.get(label).cloned().unwrap_or_default());
        }
    }

    pub fn has_session(&self) -> bool {
        self.sessions.iter().any(|session| session.may_be_alive())
    }

    pub fn dev_servers(&self) -> Option<&DevServers> {
        self.resources.iter().find_map(|resource| match resource {
            Resource::Servers(servers) => Some(servers),
            _ => None,
        })
    }

    pub fn borrows_main_ports(&self) -> bool {
        self.dev_servers().is_some_and(|servers| servers.borrows_main_ports)
    }

    /// The ports that its servers use now, by name.
    pub fn ports(&self) -> BTreeMap<String, u16> {
        let claims = self.resources.iter().filter_map(|resource| match resource {
            Resource::Port(PortClaim { name, main: Some(main), .. }) if self.borrows_main_ports() => {
                Some((name.clone(), *main))
            }
            Resource::Port(claim) => Some((claim.name.clone(), claim.number)),
            _ => None,
        });
        claims.collect()
    }

    /// The host in its URLs now.
    pub fn host(&self) -> &str {
        match &self.own_host {
            Some(host) if !self.borrows_main_ports() => host,
            _ => "localhost",
        }
    }

    pub fn url(&self, port: u16) -> String {
        format!("http://{}:{port}", self.host())
    }

    /// The port that a person would open.
    pub fn main_port(&self) -> Option<u16> {
        let ports = self.ports();
        ports.get("web").or_else(|| ports.get(&self.servers.first()?.name)).copied()
    }

    /// Its Postgres and MySQL databases, the primary one first.
    pub fn databases(&self) -> impl Iterator<Item = (&Server, &OwnDatabase)> {
        let by_server = self.resources.iter().filter_map(|resource| match resource {
            Resource::Databases(Databases { server, databases }) => Some((server, databases)),
            _ => None,
        });
        by_server.flat_map(|(server, databases)| databases.iter().map(move |database| (server, database)))
    }

    pub fn redis_indexes(&self) -> impl Iterator<Item = &RedisIndex> {
        self.resources.iter().filter_map(|resource| match resource {
            Resource::Redis(index) => Some(index),
            _ => None,
        })
    }

    /// The SQL databases' names and the SQLite files, the primary one first.
    pub fn database_names(&self) -> Vec<String> {
        let on_servers = self.databases().map(|(_, database)| database.name.clone());
        on_servers.chain(self.made.sqlite.iter().map(|file| file.display().to_string())).collect()
    }
}
