//! A worktree's databases while its steps run. They are made as late as possible, so that a run of
//! cached steps costs one rename, of the last one's spare.

use crate::cache::entry::{CacheEntry, Stale, Template};
use crate::database::names::Owner;
use crate::database::url::Server;
use crate::database::{Listed, Servers};
use crate::project::Project;
use crate::sys::{fault, store};
use anyhow::Result;
use std::path::PathBuf;

/// What a database holds, or is to hold.
#[derive(Clone, PartialEq)]
pub enum Contents {
    Empty,
    Template(String),
    /// A copy of this database of the main checkout's.
    Main(String),
    Unique,
}

pub struct Twin {
    pub origin: String,
    pub server: Server,
    pub name: String,
    /// `None` until it exists.
    pub holds: Option<Contents>,
    pub wanted: Contents,
}

pub struct Twins {
    pub servers: Servers,
    pub list: Vec<Twin>,
}

/// Where the servers that hold the cache's databases are noted, for the sweep.
pub fn servers_folder(project: &Project) -> PathBuf {
    project.cache().join("servers")
}

pub fn spares_of<'a>(
    template: &'a str,
    listed: &'a [Listed],
    cache: &'a Owner,
) -> impl Iterator<Item = &'a Listed> {
    let is_spare =
        move |it: &&Listed| it.name.strip_prefix(template).is_some_and(|rest| rest.starts_with('_'));
    listed.iter().filter(is_spare).filter(|it| it.mark == Some(cache.mark()))
}

fn cache_of(servers: &Servers) -> Owner {
    Owner::cache(servers.owner.repository.clone())
}

/// The template of `entry` for each origin, with its server. `None` if it has templates, but one is missing.
pub fn templates_of<'a>(
    entry: &CacheEntry,
    origins: impl Iterator<Item = (String, &'a Server)>,
    servers: &mut Servers,
) -> Result<Option<Vec<(Server, Template)>>> {
    let (mark, mut found) = (Some(cache_of(servers).mark()), Vec::new());
    for (origin, server) in origins.filter(|_| !entry.templates.is_empty()) {
        let Some(template) = entry.templates.iter().find(|it| it.origin == origin) else { return Ok(None) };
        if !servers.on(server)?.list()?.iter().any(|it| it.name == template.name && it.mark == mark) {
            return Ok(None);
        }
        found.push((server.clone(), template.clone()));
    }
    Ok(Some(found))
}

impl Twins {
    pub fn can_use(&mut self, entry: &CacheEntry) -> Result<bool> {
        let hosts = self.list.iter().map(|twin| (twin.origin.clone(), &twin.server));
        Ok(templates_of(entry, hosts, &mut self.servers)?.is_some())
    }

    pub fn want(&mut self, entry: &CacheEntry) {
        for twin in &mut self.list {
            if let Some(template) = entry.templates.iter().find(|it| it.origin == twin.origin) {
                twin.wanted = Contents::Template(template.name.clone());
            }
        }
    }

    /// Fails now, before a long install, if making the databases is bound to fail after it.
    pub fn check_rights(&mut self) -> Result<()> {
        let owner = self.servers.owner.clone();
        let mut missing = self.list.iter().filter(|twin| twin.holds.is_none());
        missing.try_for_each(|twin| self.servers.on(&twin.server)?.check_rights(&owner))
    }

    /// Makes each database hold what is wanted.
    pub fn settle(&mut self) -> Result<()> {
        let (owner, cache) = (self.servers.owner.clone(), cache_of(&self.servers));
        for twin in self.list.iter_mut().filter(|twin| twin.holds.as_ref() != Some(&twin.wanted)) {
            let source = match &twin.wanted {
                Contents::Template(name) | Contents::Main(name) => Some(name.as_str()),
                Contents::Empty | Contents::Unique => None,
            };
            let engine = self.servers.on(&twin.server)?;
            if twin.holds.take().is_some() {
                engine.retire(&twin.name, &owner)?;
            }
            let listed =
                if matches!(twin.wanted, Contents::Template(_)) { engine.list()? } else { Vec::new() };
            let mut spares: Vec<&Listed> = spares_of(source.unwrap_or_default(), &listed, &cache).collect();
            // Parallel creates each begin with another spare.
            spares.sort_by_key(|spare| crate::sys::hash::of([&spare.name, &owner.id]));
            if !spares.iter().any(|spare| engine.rename(&spare.name, &twin.name, &owner.mark()).is_ok()) {
                let made = self.servers.make_as(&twin.server, source, &twin.name, &owner);
                // The template may have been evicted since we saw it.
                let is_gone = matches!(&twin.wanted, Contents::Template(name) if listed.iter().all(|it| it.name != *name));
                made.map_err(|error| if is_gone { error.context(Stale) } else { error })?;
            }
            fault::point("database:named");
            twin.holds = Some(twin.wanted.clone());
        }
        Ok(())
    }

    /// Runs a step. A database that it drops and makes again, as `rails db:reset` does, stays the berth's.
    pub fn keeping_marks(&mut self, step: impl FnOnce() -> Result<()>) -> Result<()> {
        let marked = self.are_marked()?;
        let ran = step();
        let mark = self.servers.owner.mark();
        let kept = self.are_marked().and_then(|still_marked| {
            let states = self.list.iter().zip(marked.into_iter().zip(still_marked));
            states
                .filter(|(_, states)| *states == (Some(true), Some(false)))
                .try_for_each(|(twin, _)| self.servers.on(&twin.server)?.mark(&twin.name, &mark))
        });
        ran.and(kept)
    }

    /// For each database, whether it has the berth's mark. `None` if it does not exist.
    fn are_marked(&mut self) -> Result<Vec<Option<bool>>> {
        let owner = self.servers.owner.clone();
        let is_marked = |twin: &Twin| {
            let listed = self.servers.on(&twin.server)?.list()?;
            Ok(listed.iter().find(|it| it.name == twin.name).map(|it| owner.owns(it)))
        };
        self.list.iter().map(is_marked).collect()
    }

    pub fn activity(&mut self) -> Result<Vec<String>> {
        self.list.iter().map(|twin| self.servers.on(&twin.server)?.activity(&twin.name)).collect()
    }

    pub fn mark_written(&mut self) {
        for twin in self.list.iter_mut().filter(|twin| !matches!(twin.wanted, Contents::Main(_))) {
            (twin.holds, twin.wanted) = (Some(Contents::Unique), Contents::Unique);
        }
    }

    pub fn are_unique(&self) -> bool {
        self.list.iter().any(|twin| twin.wanted == Contents::Unique)
    }

    pub fn mention(&mut self, texts: &[String]) -> Result<bool> {
        for twin in &self.list {
            if self.servers.on(&twin.server)?.mentions(&twin.name, texts)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Copies the databases for `entry`. The copies stay the berth's until [`Self::hand_over`].
    pub fn copy_for(&mut self, entry: &mut CacheEntry) -> Result<Vec<String>> {
        let (prefix, mut copies) = (cache_of(&self.servers).prefix(), Vec::new());
        for (index, twin) in self.list.iter().enumerate() {
            let copy = self.servers.make(&twin.server, Some(&twin.name))?;
            let engine = self.servers.on(&twin.server)?;
            // A visitor's session would block every copy of it.
            engine.close(&copy)?;
            let name = format!("{prefix}{}{index:02}", entry.id);
            entry.templates.push(Template { origin: twin.origin.clone(), name, bytes: engine.size(&copy)? });
            copies.push(copy);
        }
        Ok(copies)
    }

    /// Gives `copies` to the cache, once `entry` is published: the sweep drops templates without one.
    pub fn hand_over(&mut self, project: &Project, entry: &CacheEntry, copies: &[String]) -> Result<()> {
        let mark = cache_of(&self.servers).mark();
        for ((twin, template), copy) in self.list.iter_mut().zip(&entry.templates).zip(copies) {
            store::save(&servers_folder(project).join(twin.server.id()), &twin.server)?;
            self.servers.on(&twin.server)?.rename(copy, &template.name, &mark)?;
            twin.wanted = Contents::Template(template.name.clone());
            twin.holds = Some(twin.wanted.clone());
        }
        Ok(())
    }
}
