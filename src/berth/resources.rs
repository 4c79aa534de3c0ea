//! What a record says of each resource. How each is acquired and released is in `resource`.

use crate::config::{Teardown, Vcs};
use crate::database::url::Server;
use crate::sys::process::Identity;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Serialize, Deserialize, Clone, PartialEq)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Resource {
    Branch(Branch),
    Checkout(GitCheckout),
    Copy(WorkingCopy),
    Files(WrittenFiles),
    Approvals(Approvals),
    Port(PortClaim),
    Databases(Databases),
    Redis(RedisIndex),
    Compose(ComposeProject),
    Processes(Processes),
    Servers(DevServers),
    Teardown(Teardowns),
    /// Written by a later version. It is kept as it is.
    #[serde(untagged)]
    Unknown(serde_json::Value),
}

impl Resource {
    pub fn kind(&self) -> String {
        let stored = serde_json::to_value(self).unwrap_or_default();
        stored["kind"].as_str().unwrap_or_default().to_owned()
    }
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct Branch {
    pub name: String,
    /// Set once the branch is known to be ours.
    pub made: bool,
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct GitCheckout {
    /// The name of its git directory, under `.git/worktrees`.
    #[serde(rename = "admin")]
    pub git_dir: String,
}

/// A checkout of another version control system.
#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct WorkingCopy {
    pub vcs: Vcs,
}

/// The files that we write into a worktree which is not ours yet. What they replace is in the staging folder.
#[derive(Serialize, Deserialize, Clone, PartialEq, Default)]
pub struct WrittenFiles {
    /// Each with the digest of what we wrote, once that is known.
    pub written: BTreeMap<PathBuf, Option<String>>,
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct Approvals {
    /// The files in direnv's own folder that allow the worktree's `.envrc` files.
    pub direnv: Vec<PathBuf>,
    /// The worktree's folders that mise trusts.
    pub mise: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct PortClaim {
    pub name: String,
    pub number: u16,
    /// The main checkout's port for the same server.
    #[serde(default)]
    pub main: Option<u16>,
}

/// All that the berth has on one server: these databases, those that test runners derive from
/// their names, and those with the berth's private prefix, such as snapshots.
#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct Databases {
    pub server: Server,
    pub databases: Vec<OwnDatabase>,
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct OwnDatabase {
    /// It was free when the berth took it. Whatever database has this name is the berth's.
    pub name: String,
    /// The id of the main checkout's database that it stands for.
    #[serde(rename = "origin")]
    pub main: String,
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct RedisIndex {
    pub server: Server,
    pub index: u16,
    /// The id of the main checkout's index that it stands for.
    #[serde(rename = "origin")]
    pub main: String,
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct ComposeProject {
    pub project: String,
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct Processes {}

/// A run of `treeberth dev`, in the foreground or detached.
#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct DevServers {
    /// The process of ours that started them. They end when it does.
    pub supervisor: Identity,
    /// While this is set, the berth's files name the main checkout's ports.
    pub borrows_main_ports: bool,
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct Teardowns {
    pub commands: Vec<Teardown>,
}
