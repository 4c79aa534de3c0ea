//! The berth's own Postgres and MySQL databases, one for each of the main checkout's.
//!
//! A database is the berth's while it has the name in the record, which was free when we took it.
//! That holds when a tool drops it and makes it again, and ends when someone renames it.

use super::lifecycle::{Lifecycle, Released, Removal, Stage};
use crate::app::services::{MainDatabase, Services};
use crate::app::sources::{self, Sources};
use crate::berth::Berth;
use crate::berth::resources::{Databases, OwnDatabase, Resource};
use crate::cache::databases::{Contents, StagedDatabase, StagedDatabases};
use crate::config::{InitialData, Settings};
use crate::database::names::{self, Owner, TEST_SUFFIX};
use crate::database::url::Server;
use crate::database::{self, Disposal, InUse, Listed, NamedBy, Neighbours, Servers};
use crate::project::Project;
use crate::sys::{interrupt, problem, store};
use anyhow::Result;
use std::collections::BTreeSet;

/// Connections on behalf of `owner`, which drop nothing that anyone else in `project` names.
pub fn servers(project: &Project, owner: Owner) -> Servers {
    let neighbours = ProjectFiles { project: project.clone(), owner_id: owner.id.clone() };
    Servers::new(owner, neighbours)
}

struct ProjectFiles {
    project: Project,
    owner_id: String,
}

impl Neighbours for ProjectFiles {
    fn in_use(&self) -> Result<InUse> {
        read_in_use(&self.project, &self.owner_id)
    }

    fn project_creates(&self, kind: &str, name: &str) -> bool {
        let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), ".");
        let statement = format!(r"create[[:space:]]+{kind}[^[:alnum:]_]+{name}([^[:alnum:]_]|$)");
        self.project.git().run(&["grep", "-qiE", &statement, "--", ":!*.md"]).is_ok()
    }
}

pub fn servers_of(berth: &Berth) -> Result<Servers> {
    Ok(servers(&berth.project, berth.database_owner()?))
}

pub fn servers_of_cache(project: &Project) -> Result<Servers> {
    Ok(servers(project, Owner::cache(project.id()?)))
}

pub fn read_in_use(project: &Project, owner_id: &str) -> Result<InUse> {
    let mut in_use = InUse::default();
    let add = |text: &mut String, bytes: &[u8]| *text += &(String::from_utf8_lossy(bytes) + "\n");
    let main = Sources::load(project)?;
    main.files.iter().for_each(|source| add(&mut in_use.main, source.file.bytes()));
    main.settings_files.iter().for_each(|file| add(&mut in_use.main, &file.bytes));
    for file in Berth::record_files(project, "berths") {
        let sibling = Berth::read(project, file.clone()).ok().flatten();
        if sibling.as_ref().is_some_and(|it| it.record.id == owner_id) {
            continue;
        }
        let env_files = sibling.iter().flat_map(|sibling| {
            let written = sibling.record.made.env_keys.keys().chain(sibling.record.made.files.keys());
            let named: BTreeSet<_> = written
                .filter(|path| sources::is_env_name(store::file_name(path)) || main.has_settings_file(path))
                .chain(&sibling.record.overlaid)
                .collect();
            named.into_iter().map(|path| sibling.record.path.join(path))
        });
        // Read as text, a damaged or newer record protects its databases too.
        for path in env_files.chain([file]) {
            add(&mut in_use.berths, &std::fs::read(path).unwrap_or_default());
        }
    }
    Ok(in_use)
}

/// The databases and Redis indexes that the main checkout names now.
pub fn named_by_main(project: &Project) -> Result<Vec<MainDatabase>> {
    let mut sources = Sources::load(project)?;
    Ok(Services::find(&mut sources, &Settings::load(project)?.own, &project.main)?.main_databases)
}

/// Records a name for the berth's database in place of `main`, unless it has one, and gives that.
/// The database itself is made later, by [`StagedDatabases::settle`].
pub fn acquire(
    berth: &mut Berth,
    main: &MainDatabase,
    from: InitialData,
    staged: &mut StagedDatabases,
) -> Result<String> {
    let main = &with_login_that_creates(main, &mut staged.servers);
    let repository = staged.servers.owner.repository.clone();
    let known = recorded_name(berth, main);
    let listed = match staged.servers.on(&main.host).and_then(|engine| engine.list()) {
        Err(_) if !main.is_required && !interrupt::received() => {
            berth.record.notes.push(format!(
                "{} is out of reach, so the worktree has no database in place of {}; start it and run `treeberth setup`",
                main.host, main.name
            ));
            // Even without a database of its own, the berth's files must not name the main one.
            return Ok(known.unwrap_or_else(|| names::own(&main.name, &berth.record.name, &repository, 0)));
        }
        listed => listed?,
    };
    let name = known.unwrap_or_else(|| free_name(berth, main, &repository, &listed));
    let exists = |name: &str| listed.iter().any(|it| it.name == name);
    let holds = exists(&name).then_some(Contents::Unique);
    let wanted = match from {
        _ if holds.is_some() => Contents::Unique,
        InitialData::Main if main.host.id() != main.server.id() => {
            return Err(problem(
                "`database.from = \"main\"` cannot copy from one server to another",
                "remove `database.server` or `database.from`",
            ));
        }
        InitialData::Main if exists(&main.name) => Contents::Main(main.name.clone()),
        InitialData::Main if main.is_required && !main.is_test => {
            return Err(problem(
                format!("there is no database {} to copy on {}", main.name, main.server),
                "create it, or remove `database.from`",
            ));
        }
        InitialData::Auto if main.host.id() == main.server.id() && exists(&main.name) => {
            Contents::Main(main.name.clone())
        }
        _ => Contents::Empty,
    };
    // All databases on a server share one connection, and so the first one's login.
    let mut logins = staged.list.iter().map(|database| &database.server);
    let server = logins.find(|it| it.id() == main.host.id()).unwrap_or(&main.host).clone();
    record(berth, &server, OwnDatabase { name: name.clone(), main: main.id() }, staged);
    staged.list.push(StagedDatabase { main_id: main.id(), server, name: name.clone(), holds, wanted });
    berth.save()?;
    Ok(name)
}

fn recorded_name(berth: &Berth, main: &MainDatabase) -> Option<String> {
    let mut databases = berth.record.databases();
    let found = databases.find(|(server, own)| own.main == main.id() && server.id() == main.host.id());
    found.map(|(_, own)| own.name.clone())
}

/// For a server that is down. The app's own tools may make the database later, so its name has to be recorded.
/// The name comes from the berth's id, and so cannot be in use.
pub fn hold_name_unchecked(berth: &mut Berth, main: &MainDatabase) -> Result<()> {
    if recorded_name(berth, main).is_some() {
        return Ok(());
    }
    let own = OwnDatabase { name: free_name(berth, main, &berth.record.id, &[]), main: main.id() };
    berth.hold([Resource::Databases(Databases { server: main.host.clone(), databases: vec![own] })])
}

/// An app may log in as a role with few rights, and keep the owner's login for its migrations.
fn with_login_that_creates(main: &MainDatabase, servers: &mut Servers) -> MainDatabase {
    let owner = servers.owner.clone();
    if !main.other_logins.is_empty() {
        for login in [&main.host].into_iter().chain(&main.other_logins) {
            if servers.on(login).and_then(|engine| engine.check_rights(&owner)).is_ok() {
                return MainDatabase { host: login.clone(), ..main.clone() };
            }
            servers.disconnect(login);
        }
    }
    main.clone()
}

/// Lists `own` after the databases that are `staged`, and before any that the app no longer asks
/// for. Those stay recorded, since they may hold data.
fn record(berth: &mut Berth, server: &Server, own: OwnDatabase, staged: &StagedDatabases) {
    let resources = &mut berth.record.resources;
    let is_on_server =
        |held: &mut Resource| matches!(held, Resource::Databases(it) if it.server.id() == server.id());
    let mut databases = Vec::new();
    let place = if staged.list.is_empty() { Some(0) } else { resources.iter_mut().position(is_on_server) };
    for held in resources.extract_if(.., is_on_server) {
        if let Resource::Databases(held) = held {
            databases.extend(held.databases);
        }
    }
    databases.retain(|other| other.name != own.name);
    let earlier = staged.list.iter().filter(|it| it.server.id() == server.id()).count();
    databases.insert(earlier.min(databases.len()), own);
    let resource = Resource::Databases(Databases { server: server.clone(), databases });
    resources.insert(place.unwrap_or(resources.len()), resource);
}

/// A name that is not in use, nor any that would count as derived from it.
fn free_name(berth: &Berth, main: &MainDatabase, salt: &str, listed: &[Listed]) -> String {
    let is_free = |name: &String| {
        !listed.iter().any(|it| it.name == *name || names::is_derived(&it.name, name))
            && !berth.record.databases().any(|(_, own)| own.name == *name)
    };
    // Test runners expect their database to be named after the development one.
    let first = berth.record.databases().next();
    let after_first = first.filter(|(server, _)| main.is_test && server.id() == main.host.id());
    let hashed = (0..).map(|attempt| names::own(&main.name, &berth.record.name, salt, attempt));
    after_first
        .map(|(_, own)| own.name.clone() + TEST_SUFFIX)
        .into_iter()
        .chain(hashed)
        .find(is_free)
        .unwrap_or_default()
}

impl Databases {
    fn includes(&self, name: &str, owner: &Owner) -> bool {
        owner.has_private_name(name)
            || self.databases.iter().any(|own| own.name == name || names::is_derived(name, &own.name))
    }

    /// The main checkout's login for this server, if its password has changed since it was recorded.
    fn newer_login(&self, project: &Project) -> Option<Server> {
        let mut hosts = named_by_main(project).ok()?.into_iter().map(|main| main.host);
        hosts.find(|host| host.id() == self.server.id()).filter(|host| *host != self.server)
    }
}

impl Lifecycle for Databases {
    fn stage(&self) -> Stage {
        Stage::Service
    }

    fn release(&self, berth: &Berth, removal: Removal) -> Result<Released> {
        let owner = berth.database_owner()?;
        let disposal = if removal == Removal::Quick { Disposal::Retire } else { Disposal::Drop };
        let dispose = |login: &Server| {
            servers_of(berth)?.dispose(login, disposal, |listed| {
                Ok(listed
                    .iter()
                    .map(|it| it.name.clone())
                    .filter(|name| self.includes(name, &owner))
                    .collect())
            })
        };
        let disposed = dispose(&self.server)
            .or_else(|error| dispose(&self.newer_login(&berth.project).ok_or(error)?))?;

        // A database that the main checkout names is kept for good. One that another berth names is dropped later.
        let waits_for_sibling = disposed.spared.iter().any(|(_, by)| *by == NamedBy::AnotherBerth);
        let is_mains =
            |own: &OwnDatabase| disposed.spared.contains(&(own.name.clone(), NamedBy::MainCheckout));
        let waiting = self.databases.iter().filter(|own| waits_for_sibling && !is_mains(own));
        let left = Databases { server: self.server.clone(), databases: waiting.cloned().collect() };
        let has_retired = disposal == Disposal::Retire && disposed.count > 0;
        let said: Vec<String> = disposed
            .spared
            .iter()
            .map(|(name, by)| format!("left {name} on {}: {by}", self.server))
            .collect();
        Ok(Released {
            said: (!said.is_empty()).then(|| said.join("\n")),
            left: (has_retired || waits_for_sibling).then_some(Resource::Databases(left)),
        })
    }

    fn facts(&self, _: &Berth) -> Vec<String> {
        let fact =
            |own: &OwnDatabase| format!("database {} ({})", own.name, self.server.public_url(&own.name));
        self.databases.iter().map(fact).collect()
    }

    /// Only the first counts, since test runners drop and make their own as they please.
    fn loss(&self, _: &Berth) -> Option<String> {
        let name = &self.databases.first()?.name;
        let listed = database::connect(&self.server).and_then(|mut engine| engine.list()).ok()?;
        listed.iter().all(|it| it.name != *name).then(|| format!("its database {name} is gone"))
    }
}
