//! Database servers. Only this module creates, renames and drops databases.

mod mysql;
pub mod names;
mod postgres;
pub mod redis;
pub mod replace;
mod runtime;
pub mod sqlite;
pub mod url;

use crate::sys::fault;
use anyhow::Result;
use names::Owner;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use url::{Kind, Server};

#[derive(Clone)]
pub struct Listed {
    pub name: String,
    /// Its comment, whoever wrote that.
    pub mark: Option<String>,
}

/// What differs between Postgres and MySQL.
pub trait Engine: Send {
    fn list(&mut self) -> Result<Vec<Listed>>;
    /// Waits until no earlier process of `owner` has a statement running, and keeps later ones waiting.
    fn serialise(&mut self, owner: &Owner) -> Result<()>;
    /// Makes `name`: empty, or a copy of `source`, whose sessions are not disturbed.
    fn create(&mut self, name: &str, source: Option<&str>) -> Result<()>;
    /// Renames a database that has no sessions, and marks it. Of two who try at once, one fails.
    fn rename(&mut self, from: &str, to: &str, mark: &str) -> Result<()>;
    fn mark(&mut self, name: &str, mark: &str) -> Result<()>;
    /// Ends the sessions on `name`, and keeps new ones out where the server can.
    fn close(&mut self, name: &str) -> Result<()>;
    fn reopen(&mut self, name: &str) -> Result<()>;
    fn drop(&mut self, name: &str) -> Result<()>;
    fn size(&mut self, name: &str) -> Result<u64>;
    /// Changes whenever someone else may have written to `name`.
    fn activity(&mut self, name: &str) -> Result<String>;
    /// Whether any row holds one of `texts`.
    fn mentions(&mut self, name: &str, texts: &[String]) -> Result<bool>;
    fn check_rights(&mut self, owner: &Owner) -> Result<()>;

    /// Frees the name of a database that is to go, as quickly as the server allows.
    fn retire(&mut self, name: &str, owner: &Owner) -> Result<()> {
        self.close(name)?;
        self.rename(name, &owner.private_name(), &owner.mark())
    }

    /// Puts `fresh` in the place of `name`, which becomes `old`. A failure leaves both as they were.
    fn swap(&mut self, name: &str, fresh: &str, old: &str, mark: &str) -> Result<()>;
}

/// One connection for each server, opened on first use.
pub struct Servers {
    pub owner: Owner,
    open: BTreeMap<String, Box<dyn Engine>>,
}

impl Servers {
    pub fn new(owner: Owner) -> Self {
        Self { owner, open: BTreeMap::new() }
    }

    pub fn on(&mut self, server: &Server) -> Result<&mut dyn Engine> {
        Ok(match self.open.entry(server.id()) {
            Entry::Occupied(open) => open.into_mut().as_mut(),
            Entry::Vacant(slot) => {
                let mut engine = connect(server)?;
                engine.serialise(&self.owner)?;
                slot.insert(engine).as_mut()
            }
        })
    }

    /// Makes a database under a private name, which it gives.
    pub fn make(&mut self, server: &Server, source: Option<&str>) -> Result<String> {
        let name = self.owner.private_name();
        self.on(server)?.create(&name, source)?;
        fault::point("database:made");
        Ok(name)
    }

    /// Makes `name` for `owner`. It appears whole and marked, or not at all.
    pub fn make_as(
        &mut self,
        server: &Server,
        source: Option<&str>,
        name: &str,
        owner: &Owner,
    ) -> Result<()> {
        let made = self.make(server, source)?;
        self.on(server)?.rename(&made, name, &owner.mark())
    }

    /// The owner's databases on `server`, and the unmarked ones that test runners derived from `twins`.
    pub fn owned(&mut self, server: &Server, twins: &[String]) -> Result<Vec<String>> {
        let owner = self.owner.clone();
        let listed = self.on(server)?.list()?;
        // A later berth of the same name may have taken a twin's name over.
        let is_taken_over =
            |twin: &str| listed.iter().any(|it| it.name == twin && it.mark.is_some() && !owner.owns(it));
        let is_derived = |it: &Listed| {
            it.mark.is_none()
                && twins.iter().any(|twin| names::is_derived(&it.name, twin) && !is_taken_over(twin))
        };
        Ok(listed.iter().filter(|it| owner.owns(it) || is_derived(it)).map(|it| it.name.clone()).collect())
    }
}

pub fn connect(server: &Server) -> Result<Box<dyn Engine>> {
    Ok(match server.kind {
        Kind::Postgres => Box::new(postgres::Postgres::connect(server)?),
        Kind::Mysql => Box::new(mysql::Mysql::connect(server)?),
        Kind::Redis => anyhow::bail!("{server} holds no SQL databases"),
    })
}

/// The server's own client, logged in to `database`.
pub fn client(server: &Server, database: &str) -> std::process::Command {
    match server.kind {
        Kind::Mysql => mysql::client(server, database),
        _ => postgres::client(server, database),
    }
}
