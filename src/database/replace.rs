//! Replaces the contents of several databases: of all, or after a failure, of none.

use super::Servers;
use super::url::Server;
use crate::sys::{problem, progress};
use anyhow::Result;

pub struct Replacement<'a> {
    pub server: &'a Server,
    pub name: &'a str,
    /// What it is to be a copy of. `None` makes it empty.
    pub source: Option<&'a str>,
}

/// A replacement under way.
struct Exchange<'a> {
    server: &'a Server,
    name: &'a str,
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
    for Exchange { server, name, aside, .. } in &exchanges {
        // What cannot be dropped now carries the berth's mark or name, and goes with it.
        let _ = servers.on(server).and_then(|engine| engine.drop(aside));
        if replaced.is_err() {
            let _ = servers.on(server).and_then(|engine| engine.reopen(name));
        }
    }
    replaced
}

fn prepare<'a>(servers: &mut Servers, replacement: &Replacement<'a>) -> Result<Exchange<'a>> {
    let &Replacement { server, name, source } = replacement;
    let present = servers.on(server)?.list()?.into_iter().find(|listed| listed.name == name);
    if present.as_ref().is_some_and(|listed| !servers.owner.owns(listed)) {
        return Err(problem(
            format!("the database {name} was made anew by something else, so treeberth leaves it alone"),
            "drop it yourself, then try again",
        ));
    }
    Ok(Exchange { server, name, exists: present.is_some(), aside: servers.make(server, source)? })
}

fn swap_all(servers: &mut Servers, exchanges: &mut [Exchange<'_>]) -> Result<()> {
    for exchange in exchanges.iter().filter(|exchange| exchange.exists) {
        servers.on(exchange.server)?.close(exchange.name)?;
    }
    for index in 0..exchanges.len() {
        if let Err(error) = exchanges[index].swap(servers) {
            for done in exchanges[..index].iter_mut().filter(|done| done.exists) {
                let closed = servers.on(done.server).and_then(|engine| engine.close(done.name));
                if closed.and_then(|()| done.swap(servers)).is_err() {
                    // Its old contents are better kept than dropped.
                    let kept = std::mem::replace(&mut done.aside, servers.owner.private_name());
                    progress::say(format_args!("{} was reset; its old data is in {kept}", done.name));
                }
            }
            return Err(error);
        }
    }
    Ok(())
}

impl Exchange<'_> {
    /// Doing it again undoes it.
    fn swap(&mut self, servers: &mut Servers) -> Result<()> {
        let (old, mark) = (servers.owner.private_name(), servers.owner.mark());
        let engine = servers.on(self.server)?;
        match self.exists {
            true => engine.swap(self.name, &self.aside, &old, &mark)?,
            false => engine.rename(&self.aside, self.name, &mark)?,
        }
        self.aside = old;
        Ok(())
    }
}
