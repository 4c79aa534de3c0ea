//! Replaces the contents of several databases: of all, or after a failure, of none.

use super::in_use::Unused;
use super::servers::{Filling, Servers};
use super::url::Server;
use crate::sys::progress;
use anyhow::Result;

pub struct Replacement<'a> {
    pub server: &'a Server,
    pub name: &'a str,
    pub filling: Filling<'a>,
}

/// A replacement under way.
struct Exchange<'a> {
    server: &'a Server,
    database: Unused<'a>,
    exists: bool,
    /// The contents that are not in use: the new ones before the swap, and the old ones after it.
    aside: String,
}

pub fn all(servers: &mut Servers, replacements: &[Replacement<'_>]) -> Result<()> {
    let mut exchanges = Vec::new();
    let replaced = replacements
        .iter()
        .try_for_each(|replacement| prepare(servers, replacement).map(|it| exchanges.push(it)))
        .and_then(|()| swap_all(servers, &mut exchanges));
    for Exchange { server, database, aside, .. } in &exchanges {
        // What cannot be dropped now has a private name, and goes with the berth.
        let _ = servers.drop(server, aside);
        if replaced.is_err() {
            let _ = servers.on(server).and_then(|engine| engine.reopen(database.name()));
        }
    }
    replaced
}

fn prepare<'a>(servers: &mut Servers, replacement: &Replacement<'a>) -> Result<Exchange<'a>> {
    let &Replacement { server, name, filling } = replacement;
    let database = servers.require_unused(name)?;
    let exists = servers.has(server, name)?;
    Ok(Exchange { server, database, exists, aside: servers.make(server, filling)? })
}

fn swap_all(servers: &mut Servers, exchanges: &mut [Exchange<'_>]) -> Result<()> {
    for exchange in exchanges.iter().filter(|exchange| exchange.exists) {
        servers.on(exchange.server)?.close(exchange.database.name())?;
    }
    for index in 0..exchanges.len() {
        if let Err(error) = exchanges[index].swap(servers) {
            for done in exchanges[..index].iter_mut().filter(|done| done.exists) {
                let closed = servers.on(done.server).and_then(|engine| engine.close(done.database.name()));
                if closed.and_then(|()| done.swap(servers)).is_err() {
                    // The swap could not be undone, so the database with the old contents is not dropped.
                    let kept = std::mem::replace(&mut done.aside, servers.owner.private_name());
                    progress::say(format_args!(
                        "{} was reset; its old data is in {kept}",
                        done.database.name()
                    ));
                }
            }
            return Err(error);
        }
    }
    Ok(())
}

impl Exchange<'_> {
    /// Swaps the two databases' names, so a second call undoes the first.
    fn swap(&mut self, servers: &mut Servers) -> Result<()> {
        let old = servers.owner.private_name();
        let engine = servers.on(self.server)?;
        match self.exists {
            true => engine.swap(self.database, &self.aside, &old)?,
            false => engine.rename(&self.aside, self.database.name())?,
        }
        self.aside = old;
        Ok(())
    }
}
