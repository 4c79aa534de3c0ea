//! Which steps a berth has been through.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Serialize, Deserialize, Clone, Default)]
#[serde(default)]
pub struct Progress {
    /// By the step's id.
    pub done: BTreeMap<String, Done>,
    /// Whether its database has seed data.
    pub is_seeded: bool,
}

#[derive(Serialize, Deserialize, Clone, Default)]
#[serde(default)]
pub struct Done {
    pub recipe: String,
    /// The id of the cached result, or one that stands for a result that is not cached.
    pub result: String,
    /// The name of the manifest that says what it read.
    pub manifest: String,
    /// All that it made or changed.
    pub made: Vec<PathBuf>,
    /// Its declared outputs, of those that it made.
    pub outputs: Vec<PathBuf>,
    pub fills_database: bool,
}

impl Progress {
    /// The databases are as they were at `then`. The files stay as they are.
    pub fn take_databases_back_to(&mut self, then: &Self) {
        self.done.retain(|_, done| !done.fills_database);
        self.done.extend(then.done.clone().into_iter().filter(|(_, done)| done.fills_database));
        self.is_seeded = then.is_seeded;
    }
}
