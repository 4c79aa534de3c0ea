//! The set of databases that the env files name: which are one, which is the main one, and which stay shared.

mod database_ref;

use super::dotenv::EnvFile;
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
const POOLER_PORTS: [u16; 2] = [6432, 6543];

/// One of the main checkout's databases, or Redis indexes.
#[derive(Clone)]
pub struct Origin {
    pub server: Server,
    pub name: String,
    /// Where its twins are made.
    pub host: Server,
    pub is_test: bool,
    /// Whether the app cannot run without it. Others' servers may be down.
    pub is_required: bool,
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
    /// The test twin that no env file asks for, under `per_environment`.
    pub added_test: Option<usize>,
    /// The port variables by which the app reaches a database.
    pub port_keys: BTreeSet<String>,
    pub notes: Vec<String>,
}

impl Services {
    pub fn find(sources: &mut Sources, config: &Config, main: &Path) -> Result<Self> {
        let inherited = std::env::var(USUAL_KEY).ok().filter(|text| {
            Url::parse(text).is_some_and(|url| url.kind != Kind::Redis && url.server(&|_| None).is_local())
        });
        let found = Self::in_sources(sources, config, main)?;
        let lacks_main = found.main.is_none() && found.sqlite().next().is_none();
        match inherited {
            Some(url) if config.database.enabled && !config.is_library() && lacks_main => {
                sources.inherit(&url);
                Self::in_sources(sources, config, main)
            }
            _ => Ok(found),
        }
    }

    pub fn has_database(&self) -> bool {
        self.origins.iter().any(|it| it.server.kind != Kind::Redis) || self.sqlite().next().is_some()
    }

    pub fn sqlite(&self) -> impl Iterator<Item = &Reference> {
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
        let mut mentions = services.read_variables(sources, config, main);
        // The main database first, and URLs before the bare names that may only repeat them.
        mentions.sort_by_key(|mention| {
            let variable = &sources.variables[mention.variable];
            let is_side = crate::pattern!("TEST|SHADOW").is_match(&variable.key)
                || variable.layer != Layer::Development;
            (
                mention.server.kind == Kind::Redis,
                is_side,
                variable.key != USUAL_KEY,
                !mention.server.is_local(),
                mention.login.is_some(),
            )
        });
        let configured = config.database.server.as_deref().map(configured_server).transpose()?;
        for mention in &mentions {
            services.admit(sources, mention, &mentions, configured.as_ref())?;
        }
        if config.database.per_environment {
            services.add_test_twin(sources);
        }
        if config.database.enabled && !services.has_database() {
            services.notes.extend(example_note(sources, main));
        }
        Ok(services)
    }

    /// Whether the worktree gives the variable `key` a database of its own.
    pub fn isolates(&self, sources: &Sources, key: &str) -> bool {
        self.roles.keys().any(|index| sources.variables[*index].key == key)
    }

    /// Takes in the SQLite files, and gives what is on servers.
    fn read_variables(&mut self, sources: &Sources, config: &Config, main: &Path) -> Vec<DatabaseRef> {
        let mut mentions = Vec::new();
        for (index, variable) in sources.variables.iter().enumerate() {
            let reading = Reading::new(sources, index);
            if sources.hidden_by(index).is_some() {
                continue;
            } else if let Some(mention) = reading.mention() {
                let is_redis = mention.server.kind == Kind::Redis;
                let is_enabled = if is_redis { config.redis.enabled } else { config.database.enabled };
                mentions.extend(is_enabled.then_some(mention));
            } else if !config.database.enabled {
                continue;
            } else if let Some(file) = Reference::parse(&variable.key, &variable.value, main, &variable.dir) {
                self.roles.insert(index, Role::Sqlite(file));
            } else if variable.layer == Layer::Development && reading.is_unsupported_store() {
                self.notes.push(format!(
                    "{} names a store that treeberth cannot isolate, so worktrees share it",
                    variable.key
                ));
            }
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
        let is_test = variable.layer == Layer::Test || variable.key.contains("TEST");
        let is_required =
            variable.layer == Layer::Development && !is_test && !variable.key.contains("SHADOW");
        let is_main = mention.server.kind != Kind::Redis
            && self.main.is_none()
            && (is_required || variable.layer == Layer::Inherited)
            && (variable.key == USUAL_KEY || mention.server.is_local() || self.sqlite().next().is_none());

        let repeated = same_database(mention, all);
        let DatabaseRef { server, name, .. } = repeated.unwrap_or(mention);
        let elsewhere = configured.filter(|it| it.kind == server.kind).map(|it| with_login(it, server));
        let origin = Origin {
            server: server.clone(),
            name: name.clone(),
            host: elsewhere.clone().unwrap_or_else(|| server.clone()),
            is_test,
            is_required,
        };
        let index = match self.origins.iter().position(|known| known.id() == origin.id()) {
            Some(known) => known,
            None if server.is_local() || is_main && elsewhere.is_some() => {
                self.origins.push(origin);
                self.origins.len() - 1
            }
            None if is_main => return Err(remote_main(sources, mention)),
            None => {
                let note = format!("{} names {}, which worktrees share", variable.key, mention.server);
                self.notes.extend((variable.layer != Layer::Other).then_some(note));
                return Ok(());
            }
        };
        self.main = self.main.or(is_main.then_some(mention.variable));
        let Some(login) = mention.login else {
            self.roles.insert(mention.variable, Role::Url(index));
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

    fn redirect(&mut self, login: Login, server: Server) {
        let values = [server.host, Some(server.port.to_string()), server.user, server.password];
        let parts = login.parts().into_iter().zip(values);
        self.roles.extend(parts.filter_map(|(index, value)| Some((index?, Role::Login(value?)))));
    }

    fn add_test_twin(&mut self, sources: &Sources) {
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
        if !self.roles.iter().any(is_own_test) {
            self.added_test = Some(self.origins.len());
            self.origins.push(Origin { name: format!("{}/test", origin.name), is_test: true, ..origin });
        }
    }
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
    match configured.user.is_none() && own.is_local() {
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
