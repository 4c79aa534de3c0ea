//! What the fence saw of one command.

use super::policy::Whose;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Serialize, Deserialize, Clone, Default)]
pub struct Report {
    /// False if the command ran with no fence, so that nothing was seen or refused.
    pub was_fenced: bool,
    pub refusals: BTreeSet<Refusal>,
    /// The addresses refused under `only_own_services`.
    pub blocked: BTreeSet<String>,
    pub reached_own_database: bool,
    pub reached_redis: bool,
    /// A session used TLS, so its statements were not read.
    pub used_tls: bool,
    /// A client left when TLS was declined.
    pub insisted_on_tls: bool,
    /// The main databases that changed while it ran with no fence, or under TLS.
    pub changed_main: Vec<String>,
    /// Why git's hooks and config could not be put back.
    pub git_failure: Option<String>,
}

impl Report {
    /// True only if that is certain.
    pub fn never_reached_own_database(&self) -> bool {
        self.was_fenced && !self.used_tls && !self.reached_own_database
    }
}

#[derive(Serialize, Deserialize, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    Database {
        whose: Whose,
        name: String,
        action: Operation,
        server: String,
    },
    /// A server on another machine, on which the berth has no database.
    Server {
        address: String,
    },
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Operation {
    LogIn,
    Create,
    Drop,
    Change,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Server { address } => write!(out, "connect to the database server at {address}"),
            Self::Database { whose, name, action, server } => {
                let verb = match action {
                    Operation::LogIn => "log in to",
                    Operation::Create => "create",
                    Operation::Drop => "drop",
                    Operation::Change => "change",
                };
                let owner = match whose {
                    Whose::Main => "the main checkout's",
                    Whose::Sibling => "another worktree's",
                    Whose::Own | Whose::Open | Whose::Stranger => "not this worktree's",
                };
                write!(out, "{verb} the database `{}` on {server}, which is {owner}", name.escape_debug())
            }
        }
    }
}
