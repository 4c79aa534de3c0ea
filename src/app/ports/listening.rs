//! Which variables of the env files say where the app itself listens, and not where another service does.

use crate::app::sources::Sources;
use crate::config::{Port, ServerKind};
use std::path::PathBuf;

/// Words that say nothing about whose port it is.
const PLAIN: &[&str] = &[
    "PORT",
    "ADDR",
    "ADDRESS",
    "LISTEN",
    "BIND",
    "HOST",
    "HTTP",
    "APP",
    "APPLICATION",
    "DEV",
    "LOCAL",
    "NODE",
    "PUBLIC",
    "VITE",
    "NEXT",
    "NUXT",
    "URL",
    "BASE",
    "ORIGIN",
];
const OF_A_SITE: &[&str] = &["WEB", "SITE", "FRONT", "FRONTEND", "CLIENT", "UI"];
const OF_A_SERVER: &[&str] = &["WEB", "SERVER", "SERVICE", "API", "REST", "BACK", "BACKEND", "EXPRESS"];
/// What a server listens for beside its requests.
const SIDE_PORTS: &[&str] = &[
    "GRPC",
    "WS",
    "WEBSOCKET",
    "HTTPS",
    "METRICS",
    "PROMETHEUS",
    "HEALTH",
    "HMR",
    "LIVERELOAD",
    "DEBUG",
    "INSPECT",
];

/// A variable whose value is a number, or a local address with no scheme.
pub struct PortVariable {
    pub dir: PathBuf,
    pub key: String,
    pub number: u16,
    /// Another variable gives the app's own URL with this port.
    is_in_own_url: bool,
    /// A bare number under another name may be anything.
    may_be_port: bool,
}

fn telling_words(key: &str) -> impl Iterator<Item = &str> {
    key.split('_').filter(|word| !word.is_empty() && !PLAIN.contains(word))
}

pub fn port_variables(sources: &Sources) -> Vec<PortVariable> {
    let all = sources.variables.iter().enumerate();
    let in_effect =
        all.filter(|(index, it)| sources.effective(&it.dir, &it.key) == Some(*index)).map(|(_, it)| it);
    let is_own_url = |key: &str| telling_words(key).all(|word| OF_A_SITE.contains(&word) || word == "SERVER");
    let own_urls: Vec<&str> =
        in_effect.clone().filter(|it| is_own_url(&it.key)).map(|it| it.value.as_str()).collect();
    let found = in_effect.filter_map(|variable| {
        let number: u16 = match variable.value.rsplit_once(':') {
            Some(("" | "0.0.0.0" | "[::]" | "localhost" | "127.0.0.1", port)) => port.parse().ok()?,
            None => variable.value.parse().ok()?,
            _ => return None,
        };
        let has_it =
            |url: &&str| url.split('/').nth(2).is_some_and(|host| host.ends_with(&format!(":{number}")));
        let is_in_own_url = own_urls.iter().any(has_it);
        let may_be_port = variable.key.ends_with("PORT") || variable.value.contains(':');
        Some(PortVariable {
            dir: variable.dir.clone(),
            key: variable.key.clone(),
            number,
            is_in_own_url,
            may_be_port,
        })
    });
    let in_settings = sources.settings_files.iter().filter_map(|file| {
        Some(PortVariable {
            dir: PathBuf::new(),
            key: "METRICS_PORT".to_owned(),
            number: file.metrics_port?,
            is_in_own_url: false,
            may_be_port: true,
        })
    });
    found.chain(in_settings).filter(|it| it.number != 0).collect()
}

/// How surely a variable is a server's, the least first.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
pub enum Likeness {
    InOwnUrl,
    /// Such as `APP_PORT`.
    Plain,
    /// Such as `BACKEND_PORT`.
    ByKind,
    /// It has the name of the server's port or folder.
    ByName,
    /// `PORT` in the server's own folder.
    Usual,
}

impl PortVariable {
    pub fn likeness(&self, name: &str, server: &Port) -> Option<Likeness> {
        if !self.may_be_port || !server.dir.starts_with(&self.dir) {
            return None;
        }
        let words: Vec<&str> = telling_words(&self.key).collect();
        let names = format!("{name}/{}", server.dir.display()).to_uppercase();
        let is_own = |word: &&str| names.split(['/', '-', '_']).any(|it| it == *word);
        let of_its_kind = match server.kind {
            ServerKind::Site => OF_A_SITE,
            ServerKind::Server => OF_A_SERVER,
            ServerKind::Tool => &[],
        };
        let is_here = self.dir == server.dir;
        if self.key == "PORT" && is_here {
            Some(Likeness::Usual)
        } else if words.iter().any(is_own) && words.iter().all(|it| is_own(it) || *it == "SERVER") {
            Some(Likeness::ByName)
        } else if server.kind == ServerKind::Tool {
            None
        } else if words.is_empty() {
            Some(Likeness::Plain)
        } else if words.iter().all(|word| of_its_kind.contains(word)) {
            Some(Likeness::ByKind)
        } else {
            (self.is_in_own_url && is_here).then_some(Likeness::InOwnUrl)
        }
    }

    /// `grpc` for `GRPC_SERVER_ADDRESS`.
    pub fn side_port(&self) -> Option<String> {
        let mut words = telling_words(&self.key).filter(|word| *word != "SERVER");
        match (words.next(), words.next()) {
            (Some(word), None) if self.may_be_port && SIDE_PORTS.contains(&word) => Some(word.to_lowercase()),
            _ => None,
        }
    }
}
