//! The set of databases that the app names: which are one, which is the main one, and which stay shared.

mod database_ref;
mod in_settings;
mod in_sqlite_files;
mod in_variables;
mod supabase;
mod url_command;

use super::dotenv::EnvFile;
use super::search::words::{self, Environment};
use super::sources::{Layer, Sources};
use crate::config::Config;
use crate::database::sqlite::Reference;
use crate::database::url::{Kind, Server, Url};
use crate::sys::{problem, store};
use anyhow::Result;
use database_ref::{DatabaseRef, Reading, is_for_tests};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub const USUAL_KEY: &str = "DATABASE_URL";

/// One of the main checkout's databases, or Redis indexes.
#[derive(Clone)]
pub struct MainDatabase {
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

impl MainDatabase {
    pub fn id(&self) -> String {
        format!("{}/{}", self.server.id(), self.name)
    }
}

/// What a variable says. The numbers index [`Services::main_databases`].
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
    pub main_databases: Vec<MainDatabase>,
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
    /// The configuration files that alone name one of `main_databases`.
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
        self.main_databases.iter().any(|it| it.server.kind != Kind::Redis) || self.sqlite().next().is_some()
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
        services.find_supabase(main, sources);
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
        if config.database.enabled && !services.has_unreachable(sources) {
            if services.shared_files.is_empty() && !names_a_server(sources) {
                services.add_sqlite_files(sources, &config.database, main);
            }
            if !services.has_database() {
                services.notes.extend(example_note(sources, main));
            }
        }
        Ok(services)
    }

    /// Whether the app has a database that we know of, and give no worktree a copy of.
    fn has_unreachable(&self, sources: &Sources) -> bool {
        let is_secret = |it: &super::sources::Variable| it.key == USUAL_KEY && !it.value.is_empty();
        !self.shared.is_empty() || !sources.unreadable.is_empty() || sources.variables.iter().any(is_secret)
    }

    /// Whether the worktree gives the variable `key` a database of its own.
    pub fn isolates(&self, sources: &Sources, key: &str) -> bool {
        self.roles.keys().any(|index| sources.variables[*index].key == key)
    }

    /// Takes in the SQLite files, and gives what is on servers.
    fn read_variables(&mut self, sources: &Sources, config: &Config, main: &Path) -> Vec<DatabaseRef> {
        let mut mentions = Vec::new();
        let uses_redis = config.redis.enabled && !switches_redis_off(sources);
        for (index, variable) in sources.variables.iter().enumerate() {
            if sources.hidden_by(index).is_some() || Environment::of(&variable.key) == Environment::Deployed {
                continue;
            }
            let mut found = Reading::new(sources, index).databases();
            // Elsewhere, only the name of a database on a server can be changed.
            let is_editable = sources.is_in_env_file(index);
            if found.is_empty()
                && config.database.enabled
                && let Some(file) = Reference::parse(&variable.key, &variable.value, main, &variable.dir)
                && (is_editable || !file.leads_to_main())
            {
                self.roles.insert(index, Role::Sqlite(file));
            }
            found.retain(|it| {
                if it.server.kind == Kind::Redis {
                    uses_redis && is_editable
                } else {
                    config.database.enabled
                }
            });
            mentions.extend(found);
        }
        mentions
    }

    fn put_databases_before_redis(&mut self) {
        let mut order: Vec<usize> = (0..self.main_databases.len()).collect();
        order.sort_by_key(|old| {
            let main_database = &self.main_databases[*old];
            (main_database.server.kind == Kind::Redis, !main_database.is_required)
        });
        self.main_databases = order.iter().map(|old| self.main_databases[*old].clone()).collect();
        for role in self.roles.values_mut() {
            if let Role::Url(main_database) | Role::Name(main_database) = role {
                *main_database = order.iter().position(|old| old == main_database).unwrap_or(*main_database);
            }
        }
    }

    fn add_test_database(&mut self, sources: &Sources) {
        let Some((main, Some(Role::Url(main_database) | Role::Name(main_database)))) =
            self.main.map(|main| (main, self.roles.get(&main)))
        else {
            return;
        };
        let main = &sources.variables[main];
        let main_database = self.main_databases[*main_database].clone();
        let is_own_test = |(index, role): (&usize, &Role)| {
            let variable = &sources.variables[*index];
            let names_another = matches!(role, Role::Url(other) | Role::Name(other) if self.main_databases[*other].id() != main_database.id());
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
            let other = &self.main_databases[*index];
            other.is_test && other.host.id() == main_database.host.id() && !is_in_role(*index)
        };
        self.added_test = (0..self.main_databases.len()).find(is_from_settings);
        if self.added_test.is_none() {
            self.added_test = Some(self.main_databases.len());
            self.main_databases.push(MainDatabase {
                name: format!("{}/test", main_database.name),
                is_test: true,
                ..main_database
            });
        }
    }
}

/// Such as `REDIS_ENABLED=false`. That server is then unlikely to be running.
fn switches_redis_off(sources: &Sources) -> bool {
    let mut in_effect = sources
        .variables
        .iter()
        .enumerate()
        .filter(|(index, it)| sources.effective(&it.dir, &it.key) == Some(*index));
    in_effect.any(|(_, variable)| {
        ["false", "0", "no", "off"].contains(&variable.value.to_lowercase().as_str())
            && ["redis enabled", "enable redis", "use redis"]
                .contains(&words::split(&variable.key).join(" ").as_str())
    })
}

fn configured_server(text: &str) -> Result<Server> {
    let url = Url::parse(text).filter(|url| url.kind != Kind::Redis);
    let url = url.ok_or_else(|| {
        problem("`database.server` is not a Postgres or MySQL URL", "write it like postgres://localhost:5432")
    })?;
    Ok(url.server(&|_| None))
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

/// Whether the env files choose a database server, of a kind that we know or not.
fn names_a_server(sources: &Sources) -> bool {
    let chooses = crate::pattern!(r"^(?:DB|DATABASE|SQL|MONGO)\w*(?:CONNECTION|ENGINE|DRIVER|URL|URI)$");
    let mut variables = sources.variables.iter().filter(|it| it.layer == Layer::Development);
    variables.any(|it| chooses.is_match(&it.key) && !it.value.is_empty() && !it.value.contains("sqlite"))
}
