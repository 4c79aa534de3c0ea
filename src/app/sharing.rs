//! Sorts the services that the env files name: the worktree's own, shared, or not known.

use super::overlay;
use super::ports::PlannedPort;
use super::search::words;
use super::services::{Role, Services};
use super::sources::{Layer, Sources, Variable};
use std::collections::BTreeMap;

/// How a key that locates a service ends.
const PLACES: [&str; 17] = [
    "host", "hosts", "hostname", "server", "servers", "endpoint", "addr", "address", "broker", "brokers",
    "bucket", "queue", "topic", "index", "url", "uri", "dsn",
];
/// Before one of those, these words mean the app's own address.
const APP_WORDS: [&str; 11] =
    ["frontend", "client", "app", "server", "http", "web", "bind", "listen", "site", "allowed", "phx"];
const MOST_NAMED: usize = 20;

/// Variables, or the files that stand for them.
#[derive(Default)]
pub struct Sharing {
    pub own: Vec<String>,
    shared: Vec<String>,
    unknown: Vec<String>,
}

impl Sharing {
    pub fn new(sources: &Sources, services: &Services, ports: &BTreeMap<String, PlannedPort>) -> Self {
        let mut sharing = Self {
            own: Vec::new(),
            shared: services.shared_files.clone(),
            unknown: services.unknown_files.clone(),
        };
        sharing.unknown.extend(sources.unreadable.iter().map(|path| path.display().to_string()));
        let moved: Vec<String> = ports.values().filter_map(|port| Some(format!(":{}", port.main?))).collect();
        for (index, variable) in sources.variables.iter().enumerate() {
            let is_read = sources.hidden_by(index).is_none()
                && (variable.layer != Layer::Other
                    || overlay::syntax_of(&sources.files[variable.source].path).is_some());
            let list = match services.roles.get(&index) {
                _ if !is_read => continue,
                Some(Role::Login(_)) => continue,
                Some(_) => &mut sharing.own,
                None if services.explained.contains(&index) || !may_name_service(variable) => continue,
                None if is_reference(&variable.value) => &mut sharing.unknown,
                None if moved.iter().any(|port| variable.value.contains(port)) => continue,
                None => &mut sharing.shared,
            };
            if !list.contains(&variable.key) {
                list.push(variable.key.clone());
            }
        }
        sharing.own.extend(services.own_files.iter().cloned());
        sharing
    }

    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.shared.is_empty() {
            let names = list(&self.shared);
            notes.push(format!("shared with the main checkout, so do not migrate or wipe: {names}"));
        }
        if !self.unknown.is_empty() {
            notes.push(format!(
                "not known, so do not migrate or wipe: {}; for a database, name the command that prints its URL \
                 in `database.url_command`",
                list(&self.unknown)
            ));
        }
        notes
    }
}

/// Short enough for one line.
pub fn list(names: &[String]) -> String {
    let shown = names[..names.len().min(MOST_NAMED)].join(", ");
    match names.len().saturating_sub(MOST_NAMED) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// A value that only a secret manager or a shell can turn into the real one.
pub fn is_reference(value: &str) -> bool {
    let marks = ["op://", "encrypted:", "ENC[", "vault:", "ref+", "bws://", "doppler://", "sm://", "ssm:"];
    marks.iter().any(|mark| value.starts_with(mark)) || value.contains("$(") || value.contains('`')
}

fn may_name_service(Variable { key, value, .. }: &Variable) -> bool {
    let mut words = words::of_key(key);
    let is_database = words::is_name_key(&words);
    words.pop_if(|word| word == "name");
    let is_place = match words.as_slice() {
        [owner, last] if APP_WORDS.contains(&owner.as_str()) => last == "bucket" || last == "queue",
        [only] => only != "host" && only != "hostname" && PLACES.contains(&only.as_str()),
        [.., allowed, _] if allowed == "allowed" => false,
        [.., last] => PLACES.contains(&last.as_str()),
        [] => false,
    };
    if is_reference(value) {
        return is_place || is_database;
    }
    let is_own_address = words.iter().any(|word| matches!(word.as_str(), "cors" | "origin" | "origins"))
        || matches!(words.as_slice(), [owner, _] if APP_WORDS.contains(&owner.as_str()) && value.starts_with("http"));
    let is_url = value.contains("://") && !value.starts_with("file:") && !is_own_address;
    let is_email = value.contains('@') && !value.contains(':');
    let is_flag = ["", "true", "false", "null"].contains(&value.to_ascii_lowercase().as_str())
        || value.parse::<u64>().is_ok();
    let is_path = value.starts_with(['/', '.']) || value.starts_with("file:");
    is_url || ((is_place || is_database) && !is_email && !is_flag && !is_path)
}
