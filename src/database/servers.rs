//! One owner's connections, and the one place that drops databases.

use super::engine::{Engine, Listed, Model};
use super::in_use::{InUse, NamedBy, Unused};
use super::names::Owner;
use super::url::{Kind, Server};
use super::{mysql, postgres};
use crate::sys::{both, fault, problem};
use anyhow::Result;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum Disposal {
    Drop,
    /// Only frees the name. The data goes to a private name, for the background pass to drop.
    Retire,
}

#[derive(Default)]
pub struct Disposed {
    /// How many were dropped or retired.
    pub count: usize,
    /// The databases that stay, because someone else names them.
    pub spared: Vec<(String, NamedBy)>,
}

/// What [`Servers`] has to know of the project, which is above this module.
pub trait Neighbours: Send + Sync {
    /// Read anew before each disposal.
    fn in_use(&self) -> Result<InUse>;
    /// See [`Model::project_creates`].
    fn project_creates(&self, kind: &str, name: &str) -> bool;
}

/// What a new database starts as.
#[derive(Clone, Copy)]
pub enum Filling<'a> {
    /// Empty, and set up like the main checkout's database of this id.
    EmptyLike(&'a str),
    CopyOf(&'a str),
    /// A copy of one of the owner's own, whose sessions may be ended for that.
    CopyOfOwn(&'a str),
}

impl<'a> Filling<'a> {
    /// For a snapshot, which has no `copy` if the database was empty.
    pub fn of_snapshot(copy: Option<&'a str>, main_id: &'a str) -> Self {
        copy.map_or(Self::EmptyLike(main_id), Self::CopyOf)
    }
}

/// One connection for each server, opened on first use.
pub struct Servers {
    pub owner: Owner,
    neighbours: Arc<dyn Neighbours>,
    open: BTreeMap<String, Box<dyn Engine>>,
}

impl Servers {
    pub fn new(owner: Owner, neighbours: impl Neighbours + 'static) -> Self {
        Self { owner, neighbours: Arc::new(neighbours), open: BTreeMap::new() }
    }

    pub fn on(&mut self, server: &Server) -> Result<&mut dyn Engine> {
        Ok(match self.open.entry(server.id()) {
            Entry::Occupied(open) => open.into_mut().as_mut(),
            Entry::Vacant(slot) => slot.insert(connect_as(server, Some(&self.owner))?).as_mut(),
        })
    }

    /// The next use of that server logs in afresh, as whoever it then names.
    pub fn disconnect(&mut self, server: &Server) {
        self.open.remove(&server.id());
    }

    pub fn has(&mut self, server: &Server, name: &str) -> Result<bool> {
        Ok(self.on(server)?.list()?.iter().any(|listed| listed.name == name))
    }

    /// Makes a database under a private name, which it gives.
    pub fn make(&mut self, server: &Server, filling: Filling<'_>) -> Result<String> {
        let name = self.owner.private_name();
        let neighbours = Arc::clone(&self.neighbours);
        let engine = self.on(server)?;
        match filling {
            Filling::CopyOf(source) => engine.copy(&name, source)?,
            Filling::CopyOfOwn(source) => engine.copy_own(&name, source)?,
            Filling::EmptyLike(main_id) => {
                // A main database on another server cannot be read through this connection.
                let main = main_id.strip_prefix(&format!("{}/", server.id())).unwrap_or_default();
                let project_creates = |kind: &str, name: &str| neighbours.project_creates(kind, name);
                engine.create(&name, &Model { name: main, project_creates: &project_creates })?;
            }
        }
        fault::point("database:made");
        Ok(name)
    }

    /// Gives a finished private database its name in the cache, as a template or a spare.
    pub fn publish(&mut self, server: &Server, private: &str, name: &str) -> Result<()> {
        let engine = self.on(server)?;
        engine.rename(private, name)?;
        fault::point("database:renamed");
        engine.seal(name)
    }

    /// Disposes of the databases that `select` picks from the server's list, unless someone else
    /// names them. One that fails holds up no other.
    pub fn dispose(
        &mut self,
        server: &Server,
        disposal: Disposal,
        select: impl FnOnce(&[Listed]) -> Result<Vec<String>>,
    ) -> Result<Disposed> {
        let neighbours = Arc::clone(&self.neighbours);
        let owner = self.owner.clone();
        let (in_use, selected) = both(
            || neighbours.in_use(),
            || {
                let engine = self.on(server)?;
                engine.await_earlier_statements()?;
                select(&engine.list()?)
            },
        );
        let selected = selected?;
        if selected.is_empty() {
            return Ok(Disposed::default());
        }
        let in_use = in_use?;
        let engine = self.on(server)?;
        let mut disposed = Disposed::default();
        let mut outcomes = Vec::new();
        for name in &selected {
            match (in_use.check(name), disposal) {
                (Ok(unused), Disposal::Drop) => outcomes.push(engine.drop(unused)),
                (Ok(_), Disposal::Retire) if owner.has_private_name(name) => outcomes.push(Ok(())),
                (Ok(unused), Disposal::Retire) => outcomes.push(engine.retire(unused, &owner)),
                (Err(named_by), _) => disposed.spared.push((name.clone(), named_by)),
            }
        }
        disposed.count = outcomes.len();
        tracing::debug!(%server, ?selected, spared = ?disposed.spared, "disposed of databases");
        outcomes.into_iter().collect::<Result<()>>().map(|()| disposed)
    }

    /// Drops one of the owner's private databases.
    pub fn drop(&mut self, server: &Server, name: &str) -> Result<()> {
        self.dispose(server, Disposal::Drop, |_| Ok(vec![name.to_owned()])).map(drop)
    }

    /// An error if someone else names a database whose contents are about to be replaced.
    pub fn require_unused<'a>(&self, name: &'a str) -> Result<Unused<'a>> {
        self.neighbours.in_use()?.check(name).map_err(|named_by| {
            problem(
                format!("the database {name} is left as it is, since {named_by}"),
                "point that env file at its own database, then try again",
            )
        })
    }
}

/// A connection that only looks.
pub fn connect(server: &Server) -> Result<Box<dyn Engine>> {
    connect_as(server, None)
}

fn connect_as(server: &Server, owner: Option<&Owner>) -> Result<Box<dyn Engine>> {
    let _span = tracing::debug_span!("connect", %server).entered();
    Ok(match server.kind {
        Kind::Postgres => Box::new(postgres::Postgres::connect(server, owner)?),
        Kind::Mysql => Box::new(mysql::Mysql::connect(server, owner)?),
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
