//! The set of databases that the app names: which are one, which is the main one, and which stay shared.

mod database_ref;
mod in_settings;
mod url_command;

use super::dotenv::EnvFile;
use super::search::words::Environment;
use super::sources::{Layer, Sources};
use crate::config::Config;
use crate::database::sqlite::Reference;
use crate::database::url::{Kind, Server, Url};
use crate::sys::{problem, store};
use anyhow::Result;
use database_ref::{DatabaseRef, Login, Reading};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub const USUAL_KEY: &str = "DATABASE_URL";
/// Where a local Supabase has its database, unless its settings say otherwise.
const SUPABASE_PORTS: [u16; 2] = [54322, 54329];
const POOLER_PORTS: [u16; 2] = [6432, 6543];

/// One of the main checkout's databases, or Redis indexes.
#[derive(Clone)]
pub struct Origin {
    pub server: Server,
    pub name: String,
    /// Where the worktrees' own are made.
    pub host: Server,
    pub is_test: bool,
    /// Whether the app cannot run without it. Others' servers may be down.
    pub is_required: bool,
    /// Further logins to `host` that the app has for it, such as the owner's beside an app role.
    pub other_logins: Vec<Server>,
}

impl Origin {
    pub fn id(&self) -> String {
        format!("{}/{}", self.server.id(), self.name)
    }
}

/// What a variable says. The numbers index [`Services::origins`].
pub enum Role {
    Url(usize),
    Name(usize),
    /// Text with databases inside it.
    Embedded,
    Sqlite(Reference),
    /// A part of a login, with its value on the configured server.
    Login(String),
}

#[derive(Default)]
pub struct Services {
    /// The app's main database comes first.
    pub origins: Vec<Origin>,
    /// By index into [`Sources::variables`].
    pub roles: BTreeMap<usize, Role>,
    /// The variable that names the main database.
    pub main: Option<usize>,
    /// The test database that no env file asks for, under `per_environment`.
    pub added_test: Option<usize>,
    /// The port variables by which the app reaches a database.
    pub port_keys: BTreeSet<String>,
    /// Variables that are part of a login, or that a note is about.
    pub explained: BTreeSet<usize>,
    /// The configuration files that alone name one of `origins`.
    pub own_files: Vec<String>,
    /// Those that name a database which stays shared.
    pub shared_files: Vec<String>,
    /// Those that put a database's name together from parts.
    pub unknown_files: Vec<String>,
    /// The databases on this machine that stay shared, which no step may change.
    pub shared: Vec<(Server, String)>,
    pub notes: Vec<String>,
    supabase_ports: Vec<u16>,
    /// The SQLite files that the app falls back on.
    default_sqlite: Vec<Reference>,
}

impl Services {
    pub fn find(sources: &mut Sources, config: &Config, main: &Path) -> Result<Self> {
        if config.database.enabled && !config.is_library() {
            url_command::fetch(sources, &config.database, main)?;
        }
        let inherited = std::env::var(USUAL_KEY).ok().filter(|text| {
            Url::parse(text).is_some_and(|url| url.kind != Kind::Redis && url.server(&|_| None).is_local())
        });
        let found = Self::in_sources(sources, config, main)?;
        let lacks_main = found.main.is_none() && found.named_sqlite().next().is_none();
        match inherited {
            Some(url) if config.database.enabled && !config.is_library() && lacks_main => {
                sources.inherit(USUAL_KEY, &url);
                Self::in_sources(sources, config, main)
            }
            _ => Ok(found),
        }
    }

    pub fn has_database(&self) -> bool {
        self.origins.iter().any(|it| it.server.kind != Kind::Redis) || self.sqlite().next().is_some()
    }

    pub fn sqlite(&self) -> impl Iterator<Item = &Reference> {
        self.named_sqlite().chain(&self.default_sqlite)
    }

    fn named_sqlite(&self) -> impl Iterator<Item = &Reference> {
        self.roles.values().filter_map(|role| match role {
            Role::Sqlite(reference) => Some(reference),
            _ => None,
        })
    }

    fn in_sources(sources: &Sources, config: &Config, main: &Path) -> Result<Self> {
        let mut services = Self::default();
        if config.is_library() {
            return Ok(services);
        }
        services.supabase_ports = supabase_ports(main, sources);
        let mut mentions = services.read_variables(sources, config, main);
        // The main database first, and URLs before the bare names that may only repeat them.
        mentions.sort_by_key(|mention| {
            let variable = &sources.variables[mention.variable];
            let is_side = is_for_tests(&variable.key)
                || variable.key.contains("SHADOW")
                || variable.layer != Layer::Development;
            (
                mention.server.kind == Kind::Redis,
                is_side,
                variable.key != USUAL_KEY,
                !mention.server.is_local(),
                mention.login.is_some(),
                mention.is_embedded,
            )
        });
        let configured = config.database.server.as_deref().map(configured_server).transpose()?;
        for mention in &mentions {
            services.admit(sources, mention, &mentions, configured.as_ref())?;
        }
        if config.database.enabled && services.shared.is_empty() {
            services.add_from_settings(sources, configured.as_ref());
            // The app's main database comes first, wherever it is named.
            services.put_databases_before_redis();
        }
        if config.database.per_environment {
            services.add_test_database(sources);
        }
        if config.database.enabled && !services.has_database() && !services.has_unreachable(sources) {
            if config.database.sqlite.is_empty()
                || !services.shared_files.is_empty()
                || names_a_server(sources)
            {
                services.notes.extend(example_note(sources, main));
            } else {
                services
                    .default_sqlite
                    .extend(config.database.sqlite.iter().map(|it| Reference::inside(main, it)));
            }
        }
        Ok(services)
    }

    /// Whether the app has a database that we know of, and give no worktree a copy of.
    fn has_unreachable(&self, sources: &Sources) -> bool {
        let is_secret = |it: &super::sources::Variable| it.key == USUAL_KEY && !it.value.is_empty();
        !self.shared.is_empty() || !sources.unreadable.is_empty() || sources.variables.iter().any(is_secret)
    }

    fn is_supabase(&self, server: &Server) -> bool {
        server.kind == Kind::Postgres && server.is_local() && self.supabase_ports.contains(&server.port)
    }

    /// Whether the worktree gives the variable `key` a database of its own.
    pub fn isolates(&self, sources: &Sources, key: &str) -> bool {
        self.roles.keys().any(|index| sources.variables[*index].key == key)
    }

    /// Takes in the SQLite files, and gives what is on servers.
    fn read_variables(&mut self, sources: &Sources, config: &Config, main: &Path) -> Vec<DatabaseRef> {
        let mut mentions = Vec::new();
        for (index, variable) in sources.variables.iter().enumerate() {
            if sources.hidden_by(index).is_some() {
                continue;
            }
            let mut found = Reading::new(sources, index).databases();
            if found.is_empty()
                && config.database.enabled
                && let Some(file) = Reference::parse(&variable.key, &variable.value, main, &variable.dir)
            {
                self.roles.insert(index, Role::Sqlite(file));
            }
            found.retain(|it| {
                if it.server.kind == Kind::Redis { config.redis.enabled } else { config.database.enabled }
            });
            mentions.extend(found);
        }
        mentions
    }

    fn admit(
        &mut self,
        sources: &Sources,
        mention: &DatabaseRef,
        all: &[DatabaseRef],
        configured: Option<&Server>,
    ) -> Result<()> {
        let variable = &sources.variables[mention.variable];
        let is_test = variable.layer == Layer::Test || is_for_tests(&variable.key);
        let is_required =
            variable.layer == Layer::Development && !is_test && !variable.key.contains("SHADOW");
        let is_main = mention.server.kind != Kind::Redis
            && self.main.is_none()
            && (is_required || variable.layer == Layer::Inherited)
            && (variable.key == USUAL_KEY || mention.server.is_local() || self.sqlite().next().is_none());

        let repeated = same_database(mention, all);
        let DatabaseRef { server, name, .. } = repeated.unwrap_or(mention);
        self.explained.extend(mention.login.iter().flat_map(|login| login.parts()).flatten());
        if self.is_supabase(server) {
            self.share_supabase(&variable.key, mention);
            return Ok(());
        }
        let elsewhere = configured.filter(|it| it.kind == server.kind).map(|it| with_login(it, server));
        let origin = Origin {
            server: server.clone(),
            name: name.clone(),
            host: elsewhere.clone().unwrap_or_else(|| server.clone()),
            is_test,
            is_required,
            other_logins: Vec::new(),
        };
        let index = match self.origins.iter().position(|known| known.id() == origin.id()) {
            Some(known) => {
                let first = &mut self.origins[known];
                if origin.host.user != first.host.user && origin.host.id() == first.host.id() {
                    first.other_logins.push(origin.host);
                }
                known
            }
            None if server.is_local() || is_main && elsewhere.is_some() => {
                self.origins.push(origin);
                self.origins.len() - 1
            }
            None if is_main => return Err(remote_main(sources, mention)),
            None => {
                let note = format!(
                    "{} names {}, which worktrees share: do not migrate or wipe it",
                    variable.key, mention.server
                );
                self.explained.insert(mention.variable);
                self.notes.extend((variable.layer != Layer::Other).then_some(note));
                return Ok(());
            }
        };
        self.main = self.main.or(is_main.then_some(mention.variable));
        let Some(login) = mention.login else {
            self.roles.insert(
                mention.variable,
                if mention.is_embedded { Role::Embedded } else { Role::Url(index) },
            );
            return Ok(());
        };
        self.roles.insert(mention.variable, Role::Name(index));
        // A name that only repeats a URL, with no host, is for the container.
        if repeated.is_none() || login.host.is_some() {
            self.port_keys.extend(login.port.map(|port| sources.variables[port].key.clone()));
        }
        if let Some(server) = elsewhere {
            self.redirect(login, server);
        }
        Ok(())
    }

    /// Its API, its Auth and its CLI all use the one database, so a copy would split the app in two.
    fn share_supabase(&mut self, key: &str, mention: &DatabaseRef) {
        if self.shared.is_empty() {
            self.notes.push(format!(
                "{key} names the local Supabase, which worktrees share whole: do not migrate, reset or wipe it"
            ));
        }
        self.explained.insert(mention.variable);
        self.shared.push((mention.server.clone(), mention.name.clone()));
    }

    fn put_databases_before_redis(&mut self) {
        let mut order: Vec<usize> = (0..self.origins.len()).collect();
        order.sort_by_key(|old| {
            let origin = &self.origins[*old];
            (origin.server.kind == Kind::Redis, !origin.is_required)
        });
        self.origins = order.iter().map(|old| self.origins[*old].clone()).collect();
        for role in self.roles.values_mut() {
            if let Role::Url(origin) | Role::Name(origin) = role {
                *origin = order.iter().position(|old| old == origin).unwrap_or(*origin);
            }
        }
    }

    fn redirect(&mut self, login: Login, server: Server) {
        let values = [server.host, Some(server.port.to_string()), server.user, server.password];
        let parts = login.parts().into_iter().zip(values);
        self.roles.extend(parts.filter_map(|(index, value)| Some((index?, Role::Login(value?)))));
    }

    fn add_test_database(&mut self, sources: &Sources) {
        let Some((main, Some(Role::Url(origin) | Role::Name(origin)))) =
            self.main.map(|main| (main, self.roles.get(&main)))
        else {
            return;
        };
        let (main, origin) = (&sources.variables[main], self.origins[*origin].clone());
        let is_own_test = |(index, role): (&usize, &Role)| {
            let variable = &sources.variables[*index];
            let names_another = matches!(role, Role::Url(other) | Role::Name(other) if self.origins[*other].id() != origin.id());
            variable.layer == Layer::Test
                && variable.dir == main.dir
                && variable.key == main.key
                && names_another
        };
        if self.roles.iter().any(is_own_test) {
            return;
        }
        let is_in_role = |index: usize| {
            self.roles.values().any(|role| matches!(role, Role::Url(it) | Role::Name(it) if *it == index))
        };
        let is_from_settings = |index: &usize| {
            let other = &self.origins[*index];
            other.is_test && other.host.id() == origin.host.id() && !is_in_role(*index)
        };
        self.added_test = (0..self.origins.len()).find(is_from_settings);
        if self.added_test.is_none() {
            self.added_test = Some(self.origins.len());
            self.origins.push(Origin { name: format!("{}/test", origin.name), is_test: true, ..origin });
        }
    }
}

fn is_for_tests(key: &str) -> bool {
    Environment::of(key) == Environment::Test
}

/// None unless the project uses Supabase, since plain Postgres containers take its port too.
fn supabase_ports(main: &Path, sources: &Sources) -> Vec<u16> {
    let text = store::read_text(&main.join("supabase/config.toml")).ok().flatten();
    if text.is_none() && !sources.variables.iter().any(|it| it.key.contains("SUPABASE")) {
        return Vec::new();
    }
    let settings: Option<toml::Table> = text.and_then(|text| text.parse().ok());
    let database = settings.as_ref().and_then(|settings| settings.get("db"));
    let tables = database.into_iter().chain(database.and_then(|it| it.get("pooler")));
    let configured = tables.filter_map(|table| u16::try_from(table.get("port")?.as_integer()?).ok());
    configured.chain(SUPABASE_PORTS).collect()
}

/// Whether the env files choose a database server, of a kind that we know or not.
fn names_a_server(sources: &Sources) -> bool {
    let chooses = crate::pattern!(r"^(?:DB|DATABASE|SQL|MONGO)\w*(?:CONNECTION|ENGINE|DRIVER|URL|URI)$");
    let mut variables = sources.variables.iter().filter(|it| it.layer == Layer::Development);
    variables.any(|it| chooses.is_match(&it.key) && !it.value.is_empty() && !it.value.contains("sqlite"))
}

fn remote_main(sources: &Sources, mention: &DatabaseRef) -> anyhow::Error {
    let variable = &sources.variables[mention.variable];
    let (file, scheme) = (sources.files[variable.source].path.display(), mention.server.kind.scheme());
    problem(
        format!("{} in {file} names {}, which is not on this machine", variable.key, mention.server),
        format!(
            "point it at a local server; or, under [database] in .claude/treeberth.toml, set `server = \"{scheme}://localhost\"` \
             to make worktrees' databases there, or `enabled = false` to let them share this one"
        ),
    )
}

/// The URL that `mention` only repeats: as a bare name, or through a connection pooler.
fn same_database<'a>(mention: &DatabaseRef, all: &'a [DatabaseRef]) -> Option<&'a DatabaseRef> {
    let is_pooler = |server: &Server| POOLER_PORTS.contains(&server.port);
    let mut urls = all.iter().filter(|it| {
        it.login.is_none() && it.name == mention.name && it.server.is_local() && !is_pooler(&it.server)
    });
    match mention.login {
        Some(Login { port, .. }) if mention.server.kind != Kind::Redis => urls
            .find(|it| port.is_none() || !mention.server.is_local() || it.server.port == mention.server.port),
        None if is_pooler(&mention.server) && mention.server.is_local() => urls.next(),
        _ => None,
    }
}

fn configured_server(text: &str) -> Result<Server> {
    let url = Url::parse(text).filter(|url| url.kind != Kind::Redis);
    let url = url.ok_or_else(|| {
        problem("`database.server` is not a Postgres or MySQL URL", "write it like postgres://localhost:5432")
    })?;
    Ok(url.server(&|_| None))
}

/// `configured`, logged in to as `own` is if it names no user. A remote login is never sent elsewhere.
fn with_login(configured: &Server, own: &Server) -> Server {
    // A name with no dot is a container's on this machine.
    let is_container =
        own.host.as_deref().is_some_and(|host| !host.contains(['.', ':']) || host == "host.docker.internal");
    let is_ours =
        own.is_local() || (is_container && own.option("hostaddr").is_none() && configured.is_local());
    match configured.user.is_none() && is_ours {
        true => Server { user: own.user.clone(), password: own.password.clone(), ..configured.clone() },
        false => configured.clone(),
    }
}

fn example_note(sources: &Sources, main: &Path) -> Option<String> {
    let names_database = |path: &&std::path::PathBuf| {
        let entries =
            EnvFile::new(store::read_optional(&main.join(path)).ok().flatten().unwrap_or_default()).entries();
        entries.iter().any(|it| {
            Url::parse(&it.spelling.raw).is_some()
                || crate::pattern!("DATABASE|DB_NAME|POSTGRES_DB").is_match(&it.key)
        })
    };
    let example = sources.examples.iter().find(names_database)?;
    Some(format!(
        "only {} names a database, so worktrees get none; copy it to {} in the main checkout, fill it in, and run `treeberth setup` in the worktree",
        example.display(),
        example.with_file_name(".env").display()
    ))
}
