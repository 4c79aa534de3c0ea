//! Finds where a configuration file names a database or a port, whatever its language.
//!
//! Nothing here knows a framework. It relies on what their files have in common: URLs, and
//! settings that are grouped by indentation, brackets or a prefix.

pub mod databases;
mod expression;
pub mod files;
pub mod hosts;
mod outline;
pub mod ports;
pub mod sqlite;
mod urls;
pub mod words;

use databases::NamedDatabase;
use files::Syntax;
use outline::Outline;
use ports::NamedPort;
use std::path::Path;
use words::Environment;

/// What a text names for development and tests.
#[derive(Default)]
pub struct References {
    pub databases: Vec<NamedDatabase>,
    pub ports: Vec<NamedPort>,
    pub sqlite: Vec<sqlite::NamedFile>,
    pub insists_on_localhost: bool,
    pub insists_on_address: bool,
}

impl References {
    /// Spans are offsets into `bytes`, which may be in any encoding that keeps ASCII as it is.
    pub fn in_file(path: &Path, bytes: &[u8], syntax: Syntax) -> Self {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        let outline = Outline::new(&text, syntax, Environment::of(&path.to_string_lossy()));
        let insists_on_localhost = outline.lines.iter().any(|(range, scope)| {
            hosts::insists_on_localhost(&text[range.clone()])
                && outline.environment_at(range.start, *scope) != Environment::Deployed
        });
        Self {
            databases: databases::find(&outline),
            ports: ports::find(&outline),
            sqlite: sqlite::find(&outline),
            insists_on_localhost,
            insists_on_address: outline.lines.iter().any(|(range, scope)| {
                hosts::insists_on_address(&text[range.start..])
                    && outline.environment_at(range.start, *scope) != Environment::Deployed
            }),
        }
    }

    /// Whether it has no bearing on a berth's databases, ports and host name.
    pub fn is_empty(&self) -> bool {
        self.databases.is_empty()
            && self.ports.is_empty()
            && !self.insists_on_localhost
            && !self.insists_on_address
    }
}

/// The databases inside a variable's value: in a list, in JSON, or as `host=… dbname=…`.
pub fn databases_in_value(value: &str) -> Vec<NamedDatabase> {
    if !databases::may_be_in(value.as_bytes()) {
        return Vec::new();
    }
    databases::find(&Outline::new(value, Syntax::Data, Environment::Unstated))
}
