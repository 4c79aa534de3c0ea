//! The main checkout's databases and ports, each with the berth's, and how a text is changed to match.

use super::search::databases::NamedDatabase;
use super::search::files::Syntax;
use super::search::{self, References};
use crate::database::url::Kind;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct RenamedDatabase {
    pub kind: Kind,
    /// The server's.
    pub port: u16,
    pub main: String,
    pub own: String,
}

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct MovedPort {
    /// The folder of the server that listens on it.
    pub dir: PathBuf,
    pub main: u16,
    pub own: u16,
}

#[derive(Serialize, Deserialize, Default, Clone, PartialEq)]
pub struct Replacements {
    pub databases: Vec<RenamedDatabase>,
    pub ports: Vec<MovedPort>,
    /// Takes the place of `localhost` in front of a moved port.
    #[serde(default)]
    pub host: Option<String>,
}

impl Replacements {
    pub fn is_empty(&self) -> bool {
        self.databases.is_empty() && self.ports.is_empty()
    }

    /// Servers in several folders may have had one number, so the nearest to `path` counts.
    pub fn port(&self, path: &Path, main: u16) -> Option<u16> {
        let nearness = |port: &&MovedPort| path.starts_with(&port.dir).then(|| port.dir.iter().count());
        self.ports.iter().filter(|port| port.main == main).rev().max_by_key(nearness).map(|port| port.own)
    }

    fn database(&self, named: &NamedDatabase) -> Option<(Range<usize>, String)> {
        let renamed = self.databases.iter().find(|it| named.may_be(&it.main, it.kind, it.port))?;
        Some((named.span.clone(), renamed.own.clone()))
    }

    /// The berth's version of the configuration file at `path`.
    pub fn in_file(&self, path: &Path, bytes: &[u8], syntax: Syntax) -> Vec<u8> {
        let found = References::in_file(path, bytes, syntax);
        let databases = found.databases.iter().filter_map(|named| self.database(named));
        let ports = found.ports.iter().filter_map(|named| {
            let span = &named.span;
            let own = self.port(path, named.number)?;
            Some(match &self.host {
                Some(host) if bytes[..span.start].ends_with(b"localhost:") => {
                    (span.start - "localhost:".len()..span.end, format!("{host}:{own}"))
                }
                _ => (span.clone(), own.to_string()),
            })
        });
        splice(bytes, databases.chain(ports).collect())
    }

    /// A variable's value, with the databases inside it renamed.
    pub fn in_value(&self, value: &str) -> String {
        let edits =
            search::databases_in_value(value).iter().filter_map(|named| self.database(named)).collect();
        String::from_utf8_lossy(&splice(value.as_bytes(), edits)).into_owned()
    }
}

fn splice(bytes: &[u8], mut edits: Vec<(Range<usize>, String)>) -> Vec<u8> {
    edits.sort_by_key(|(span, _)| span.start);
    let mut edited = Vec::with_capacity(bytes.len());
    let mut done = 0;
    for (span, text) in edits {
        if span.start >= done {
            edited.extend(&bytes[done..span.start]);
            edited.extend(text.as_bytes());
            done = span.end;
        }
    }
    edited.extend(&bytes[done..]);
    edited
}
