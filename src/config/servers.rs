//! Names the servers that the profiles found, and picks the one whose URL is the worktree's.

use super::schema::{Port, ServerKind};
use crate::sys::{ignores, shell, store};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const MAIN: &str = "web";

pub struct FoundServer {
    /// As in the profile's `[ports.NAME]`.
    pub name: String,
    pub stack: String,
    /// A name that tells it from others in its folder.
    pub hint: Option<String>,
    /// Found through a script in another folder. What is detected in its own folder is better.
    pub is_second_hand: bool,
    pub port: Port,
}

/// A command that a dev script runs beside its servers, and that needs no port.
#[derive(PartialEq)]
pub struct Watcher {
    pub dir: PathBuf,
    pub run: String,
}

#[derive(Default)]
pub struct FoundServers {
    pub servers: Vec<FoundServer>,
    pub watchers: Vec<Watcher>,
}

impl FoundServers {
    pub fn extend(&mut self, more: Self) {
        self.servers.extend(more.servers);
        for watcher in more.watchers {
            if !self.watchers.contains(&watcher) {
                self.watchers.push(watcher);
            }
        }
    }

    /// The main server keeps its port's name. Others are named after their folder, script or stack.
    pub fn into_ports(self) -> BTreeMap<String, Port> {
        let servers = ranked(self.servers);
        let readers =
            servers.iter().skip(1).filter(|it| it.port.run.is_some() && it.port.reads_its_port()).count();
        let has_several = servers.len() > 1;
        let mut ports = BTreeMap::new();
        for server in servers {
            let name = free_name(&server, &ports);
            let mut port = server.port;
            port.env.take_if(|variable| ["", "PORT"].contains(&variable.as_str()));
            // An exported PORT would beat the one in each other server's own env file.
            if name == MAIN && has_several && (readers > 0 || port.dir != Path::new("")) {
                port.env.get_or_insert_with(|| "WEB_PORT".to_owned());
            }
            if ports.is_empty() {
                port.run = port.run.map(|run| self.watchers.iter().map(in_background).chain([run]).collect());
            }
            ports.insert(name, port);
        }
        ports
    }
}

fn in_background(Watcher { dir, run }: &Watcher) -> String {
    let folder = shell::quote(&dir.to_string_lossy());
    format!("(cd \"$TREEBERTH_PATH\"/{folder} && {run}) & ")
}

/// Each server once, the main one first.
fn ranked(mut servers: Vec<FoundServer>) -> Vec<FoundServer> {
    servers.sort_by_key(|server| server.is_second_hand);
    let delegated: Vec<PathBuf> =
        servers.iter().filter(|it| it.is_second_hand).map(|it| it.port.dir.clone()).collect();
    let mut kept: Vec<FoundServer> = Vec::new();
    for mut server in servers {
        // A dev script that starts packages, and passes over a tool, does so on purpose.
        if server.port.kind == ServerKind::Tool
            && !delegated.is_empty()
            && !delegated.contains(&server.port.dir)
        {
            server.port.run = None;
        }
        let repeats = |other: &FoundServer| {
            other.port.dir == server.port.dir && (!other.is_second_hand || other.port.run == server.port.run)
        };
        if !server.is_second_hand || !kept.iter().any(repeats) {
            kept.push(server);
        }
    }
    kept.sort_by_key(|FoundServer { port, .. }| {
        let is_front =
            ["", "web", "www", "site", "frontend", "client", "app"].contains(&store::file_name(&port.dir));
        let is_minor = ignores::is_aside(&port.dir) || port.kind == ServerKind::Tool;
        (is_minor, port.kind, !is_front)
    });
    kept
}

fn free_name(server: &FoundServer, taken: &BTreeMap<String, Port>) -> String {
    let FoundServer { name, stack, hint, port, .. } = server;
    let folder = store::file_name(&port.dir).trim_start_matches(|it: char| !it.is_ascii_alphabetic());
    let path = format!("{stack}-{}", port.dir.display());
    let names = [name, folder, hint.as_deref().unwrap_or(""), stack, path.trim_end_matches('-')];
    let names = names.map(str::to_owned).into_iter().chain((2..).map(|number| format!("{stack}-{number}")));
    names.filter(|it| !it.is_empty()).find(|it| !taken.contains_key(it)).unwrap_or_default()
}
