//! Where the fence cannot read a command's statements, this tells afterwards whether a main database changed.

use super::policy::Policy;
use crate::database::Servers;
use crate::database::url::{Kind, Server};
use anyhow::Result;

/// Reading every row of a larger database would take too long, so only its size is compared.
const LARGEST_READ: u64 = 256 << 20;

pub struct MainWatch(Vec<(Server, String, String)>);

fn state(servers: &mut Servers, server: &Server, name: &str) -> Result<String> {
    let engine = servers.on(server)?;
    if engine.list()?.iter().all(|it| it.name != name) {
        return Ok(String::new());
    }
    match engine.size(name)? {
        ..=LARGEST_READ => engine.digest(name),
        size => Ok(size.to_string()),
    }
}

impl MainWatch {
    /// Leaves out a database that cannot be read, or that the command may reach.
    pub fn begin(policy: &Policy, servers: &mut Servers) -> Self {
        let local = policy.servers.iter().filter(|it| it.server.kind != Kind::Redis && it.server.is_local());
        let mains = local.flat_map(|it| it.main.iter().map(|name| (it.server.clone(), name.clone())));
        let watched = mains.filter(|(_, name)| !policy.reach.contains(name)).filter_map(|(server, name)| {
            let before = state(servers, &server, &name).ok()?;
            Some((server, name, before))
        });
        Self(watched.collect())
    }

    /// The names of the databases that have changed.
    pub fn changed(self, servers: &mut Servers) -> Vec<String> {
        let changed = self
            .0
            .into_iter()
            .filter(|(server, name, before)| state(servers, server, name).is_ok_and(|now| now != *before));
        changed.map(|(_, name, _)| name).collect()
    }
}
