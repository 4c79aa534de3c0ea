//! A worktree's databases while its steps run. They are made as late as possible, so that a run of
//! cached steps costs one rename, of the last one's spare.

use super::entry::{CacheEntry, Stale, Template};
use crate::database::names::Owner;
use crate::database::url::Server;
use crate::database::{Disposal, Filling, Listed, Servers};
use crate::ledger::Ledger;
use crate::project::Project;
use crate::sys::{fault, hash, interrupt, progress, store, tree};
use anyhow::Result;
use std::path::PathBuf;

/// What a database holds, or is to hold.
#[derive(Clone, PartialEq)]
pub enum Contents {
    Empty,
    Template(String),
    /// A copy of this database, which is usually the main checkout's.
    Main(String),
    Unique,
}

pub struct StagedDatabase {
    pub main_id: String,
    pub server: Server,
    pub name: String,
    /// `None` until it exists.
    pub holds: Option<Contents>,
    pub wanted: Contents,
}

pub struct StagedDatabases {
    pub servers: Servers,
    pub list: Vec<StagedDatabase>,
}

/// Where the servers that hold the cache's databases are noted, for the sweep.
fn servers_folder(project: &Project) -> Result<PathBuf> {
    Ok(Ledger::of(&project.id()?)?.servers_folder())
}

pub fn noted_servers(project: &Project) -> Result<Vec<Server>> {
    // Format version 1 noted them inside the repository.
    let folder = servers_folder(project)?;
    for file in store::list(&project.state.join("cache/v1/servers")) {
        if let Ok(Some(server)) = store::load::<Server>(&file) {
            store::save(&folder.join(server.id()), &server)?;
        }
        tree::remove(&file)?;
    }
    Ok(store::list(&folder).iter().flat_map(|file| store::load(file)).flatten().collect())
}

pub fn spares_of<'a>(template: &'a str, listed: &'a [Listed]) -> impl Iterator<Item = &'a Listed> {
    let is_spare =
        move |it: &&Listed| it.name.strip_prefix(template).is_some_and(|rest| rest.starts_with('_'));
    listed.iter().filter(is_spare).filter(|it| it.is_whole)
}

fn has_template(servers: &mut Servers, server: &Server, name: &str) -> Result<bool> {
    Ok(servers.on(server)?.list()?.iter().any(|it| it.name == name && it.is_whole))
}

fn cache_of(servers: &Servers) -> Owner {
    Owner::cache(servers.owner.repository.clone())
}

/// Whether `entry` can stand for these databases: it was built with them all, and its templates are there.
pub fn has_templates<'a>(
    entry: &CacheEntry,
    main_databases: impl Iterator<Item = (String, &'a Server)>,
    servers: &mut Servers,
) -> Result<bool> {
    if entry.templates.is_empty() {
        return Ok(true);
    }
    for (main_id, server) in main_databases {
        let is_there = match entry.templates.iter().find(|it| it.main_id == main_id) {
            Some(template) => has_template(servers, server, &template.name)?,
            None => entry.main_databases.contains(&main_id),
        };
        if !is_there {
            return Ok(false);
        }
    }
    Ok(true)
}

impl StagedDatabase {
    fn become_unique(&mut self) {
        self.holds = Some(Contents::Unique);
        self.wanted = Contents::Unique;
    }

    /// False if there was none to take.
    fn take_spare(&self, servers: &mut Servers) -> Result<bool> {
        let Contents::Template(template) = &self.wanted else { return Ok(false) };
        let berth_id = servers.owner.id.clone();
        let engine = servers.on(&self.server)?;
        let listed = engine.list()?;
        let mut spares: Vec<&Listed> = spares_of(template, &listed).collect();
        // Parallel creates each begin with another spare.
        spares.sort_by_key(|spare| hash::of([&spare.name, &berth_id]));
        Ok(spares.iter().any(|spare| engine.take_spare(&spare.name, &self.name).is_ok()))
    }

    /// It is filled under a private name, so that it has its own only once it is whole.
    fn make(&self, servers: &mut Servers) -> Result<()> {
        let filling = match &self.wanted {
            Contents::Template(name) | Contents::Main(name) => Filling::CopyOf(name),
            Contents::Empty | Contents::Unique => Filling::EmptyLike(&self.main_id),
        };
        let made = servers.make(&self.server, filling);
        // The template may have been evicted before the copy, or during it.
        if let Contents::Template(template) = &self.wanted
            && !has_template(servers, &self.server, template)?
        {
            return Err(anyhow::anyhow!(Stale));
        }
        servers.on(&self.server)?.rename(&made?, &self.name)
    }
}

impl StagedDatabases {
    pub fn can_use(&mut self, entry: &CacheEntry) -> Result<bool> {
        let hosts = self.list.iter().map(|database| (database.main_id.clone(), &database.server));
        has_templates(entry, hosts, &mut self.servers)
    }

    pub fn want(&mut self, entry: &CacheEntry) {
        for database in &mut self.list {
            if let Some(template) = entry.templates.iter().find(|it| it.main_id == database.main_id) {
                database.wanted = Contents::Template(template.name.clone());
            }
        }
    }

    /// Fails now, before a long install, if making the databases is bound to fail after it.
    pub fn check_rights(&mut self) -> Result<()> {
        let owner = self.servers.owner.clone();
        let mut missing = self.list.iter().filter(|database| database.holds.is_none());
        missing.try_for_each(|database| self.servers.on(&database.server)?.check_rights(&owner))
    }

    /// Makes each database hold what is wanted.
    pub fn settle(&mut self) -> Result<()> {
        for database in self.list.iter_mut().filter(|it| it.holds.as_ref() != Some(&it.wanted)) {
            if database.holds.take().is_some() {
                self.servers
                    .dispose(&database.server, Disposal::Retire, |_| Ok(vec![database.name.clone()]))?;
            }
            if !database.take_spare(&mut self.servers)? {
                database.make(&mut self.servers)?;
            }
            fault::point("database:named");
            database.holds = Some(database.wanted.clone());
        }
        Ok(())
    }

    /// For a copy that nobody asked for, whose failure must not fail the create. Gives a note if it did fail.
    pub fn settle_or_start_empty(&mut self) -> Result<Option<String>> {
        let Err(error) = self.settle() else { return Ok(None) };
        interrupt::check()?;
        self.list.iter_mut().filter(|it| it.holds.is_none()).for_each(|it| it.wanted = Contents::Empty);
        self.settle()?;
        progress::say(format_args!("{error:#}"));
        Ok(Some("the main database could not be copied, so this worktree's is empty".to_owned()))
    }

    pub fn activity(&mut self) -> Result<Vec<String>> {
        self.list.iter().map(|database| self.servers.on(&database.server)?.activity(&database.name)).collect()
    }

    /// Notes that a command may have written to every database but those named in `unchanged`.
    pub fn mark_written(&mut self, unchanged: &[String]) {
        self.list
            .iter_mut()
            .filter(|it| !unchanged.contains(&it.name))
            .for_each(StagedDatabase::become_unique);
    }

    /// The digests of the databases that `is_wanted` picks, with their names.
    pub fn digests(&mut self, is_wanted: impl Fn(&StagedDatabase) -> bool) -> Result<Vec<(String, String)>> {
        let wanted = self.list.iter().filter(|database| is_wanted(database));
        wanted.map(|it| Ok((it.name.clone(), self.servers.on(&it.server)?.digest(&it.name)?))).collect()
    }

    /// What each database can be made again from. One that no template stands for is copied.
    pub fn checkpoint(&mut self) -> Result<Vec<Contents>> {
        let save = |database: &StagedDatabase| match &database.wanted {
            Contents::Unique => {
                self.servers.make(&database.server, Filling::CopyOfOwn(&database.name)).map(Contents::Main)
            }
            known => Ok(known.clone()),
        };
        self.list.iter().map(save).collect()
    }

    /// Throws away what was written since `checkpoint`.
    pub fn go_back(&mut self, checkpoint: &[Contents]) -> Result<()> {
        for (database, contents) in self.list.iter_mut().zip(checkpoint) {
            database.holds = Some(Contents::Unique);
            database.wanted = contents.clone();
        }
        self.settle()
    }

    /// Drops the copies that `checkpoint` made.
    pub fn forget(&mut self, checkpoint: &[Contents]) -> Result<()> {
        for (database, contents) in self.list.iter_mut().zip(checkpoint) {
            if let Contents::Main(copy) = contents {
                database.become_unique();
                self.servers.drop(&database.server, copy)?;
            }
        }
        Ok(())
    }

    /// Makes each database of `main_databases` that is still empty a copy of the first.
    pub fn copy_first_to(&mut self, main_databases: &[String]) -> Result<()> {
        let Some((first, others)) = self.list.split_first_mut() else { return Ok(()) };
        for other in others
            .iter_mut()
            .filter(|it| main_databases.contains(&it.main_id) && it.wanted == Contents::Empty)
        {
            other.wanted = match &first.wanted {
                Contents::Unique => Contents::Main(first.name.clone()),
                known => known.clone(),
            };
        }
        if first.wanted == Contents::Unique {
            let source = Contents::Main(first.name.clone());
            self.settle()?;
            self.list.iter_mut().filter(|it| it.wanted == source).for_each(StagedDatabase::become_unique);
        }
        Ok(())
    }

    pub fn mention(&mut self, texts: &[String]) -> Result<bool> {
        for database in self.list.iter().filter(|it| it.wanted == Contents::Unique) {
            if self.servers.on(&database.server)?.mentions(&database.name, texts)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Copies for `entry` the databases that were written to. The copies stay the berth's until [`Self::hand_over`].
    pub fn copy_for(&mut self, entry: &mut CacheEntry) -> Result<Vec<String>> {
        let prefix = cache_of(&self.servers).prefix();
        let mut copies = Vec::new();
        entry.main_databases = self.list.iter().map(|database| database.main_id.clone()).collect();
        for (index, database) in self.list.iter().filter(|it| it.wanted == Contents::Unique).enumerate() {
            let copy = self.servers.make(&database.server, Filling::CopyOfOwn(&database.name))?;
            let engine = self.servers.on(&database.server)?;
            // A stray session would block every copy of it.
            engine.close(&copy)?;
            let name = format!("{prefix}{}{index:02}", entry.id);
            entry.templates.push(Template {
                main_id: database.main_id.clone(),
                name,
                bytes: engine.size(&copy)?,
            });
            copies.push(copy);
        }
        Ok(copies)
    }

    /// Gives `copies` to the cache, once `entry` is published: the sweep drops templates without one.
    pub fn hand_over(&mut self, project: &Project, entry: &CacheEntry, copies: &[String]) -> Result<()> {
        let written = self.list.iter_mut().filter(|it| it.wanted == Contents::Unique);
        for ((database, template), copy) in written.zip(&entry.templates).zip(copies) {
            store::save(&servers_folder(project)?.join(database.server.id()), &database.server)?;
            self.servers.publish(&database.server, copy, &template.name)?;
            database.wanted = Contents::Template(template.name.clone());
            database.holds = Some(database.wanted.clone());
        }
        Ok(())
    }
}
