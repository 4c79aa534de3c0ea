//! The databases that the env files name, recognised by their values.

use super::file::EnvFile;
use super::sources::{Layer, Sources};
use crate::config::Config;
use crate::database::sqlite::Reference;
use crate::database::url::{Kind, Server, Url};
use crate::sys::{problem, store};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const USUAL_KEY: &str = "DATABASE_URL";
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

/// A database as one variable names it.
struct Mention {
    variable: usize,
    server: Server,
    name: String,
    /// For a name on its own, the variables that hold host, port, user and password.
    login: Option<[Option<usize>; 4]>,
}

impl Services {
    pub fn find(sources: &mut Sources, config: &Config, main: &Path) -> Result<Self> {
        let inherited = std::env::var(USUAL_KEY).ok().filter(|text| {
            Url::parse(text).is_some_and(|url| url.kind != Kind::Redis && url.server(&|_| None).is_local())
        });
        let found = Self::in_sources(sources, config, main)?;
        match inherited {
            Some(url) if config.database.enabled && !config.is_library() && !found.has_database() => {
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
        let mut mentions = Vec::new();
        for (index, variable) in
            sources.variables.iter().enumerate().filter(|(index, _)| sources.hidden_by(*index).is_none())
        {
            if let Some(mention) = url_mention(sources, index).or_else(|| split_mention(sources, index)) {
                let is_enabled = if mention.server.kind == Kind::Redis {
                    config.redis.enabled
                } else {
                    config.database.enabled
                };
                mentions.extend(is_enabled.then_some(mention));
            } else if !config.database.enabled {
                continue;
            } else if let Some(reference) =
                Reference::parse(&variable.key, &variable.value, main, &variable.dir)
            {
                services.roles.insert(index, Role::Sqlite(reference));
            } else if variable.layer == Layer::Development && is_unsupported(sources, index) {
                services.notes.push(format!(
                    "{} names a store that treeberth cannot isolate, so worktrees share it",
                    variable.key
                ));
            }
        }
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

    fn admit(
        &mut self,
        sources: &Sources,
        mention: &Mention,
        all: &[Mention],
        configured: Option<&Server>,
    ) -> Result<()> {
        let variable = &sources.variables[mention.variable];
        let is_redis = mention.server.kind == Kind::Redis;
        let is_test = variable.layer == Layer::Test || variable.key.contains("TEST");
        let is_required =
            variable.layer == Layer::Development && !is_test && !variable.key.contains("SHADOW");
        let is_main = !is_redis
            && self.main.is_none()
            && (is_required || variable.layer == Layer::Inherited)
            && (variable.key == USUAL_KEY || mention.server.is_local() || self.sqlite().next().is_none());

        let reached = same_database(mention, all).unwrap_or(mention);
        let host =
            configured.filter(|it| it.kind == mention.server.kind).map(|it| with_login(it, &reached.server));
        let id = |server: &Server, name: &str| (server.id(), name.to_owned());
        let known =
            self.origins.iter().position(|it| id(&it.server, &it.name) == id(&reached.server, &reached.name));
        if known.is_none() && !reached.server.is_local() && !(is_main && host.is_some()) {
            if is_main {
                return Err(problem(
                    format!(
                        "{} in {} names {}, which is not on this machine",
                        variable.key,
                        sources.files[variable.source].path.display(),
                        mention.server
                    ),
                    "point it at a local server; or, under [database] in .claude/treeberth.toml, set `server = \"postgres://localhost\"` \
                     to make worktrees' databases there, or `enabled = false` to let them share this one",
                ));
            }
            if variable.layer != Layer::Other {
                self.notes.push(format!("{} names {}, which worktrees share", variable.key, mention.server));
            }
            return Ok(());
        }
        let origin = known.unwrap_or_else(|| {
            let (server, name) = (reached.server.clone(), reached.name.clone());
            self.origins.push(Origin {
                host: host.clone().unwrap_or_else(|| server.clone()),
                server,
                name,
                is_test,
                is_required,
            });
            self.origins.len() - 1
        });
        self.main = self.main.or(is_main.then_some(mention.variable));
        self.roles.insert(
            mention.variable,
            if mention.login.is_some() { Role::Name(origin) } else { Role::Url(origin) },
        );
        if let Some(login) = mention.login {
            let stands_alone = std::ptr::eq(reached, mention) || login[0].is_some();
            self.port_keys
                .extend(login[1].filter(|_| stands_alone).map(|port| sources.variables[port].key.clone()));
            if let Some(host) = host {
                let parts = [host.host, Some(host.port.to_string()), host.user, host.password];
                self.roles.extend(
                    login
                        .into_iter()
                        .zip(parts)
                        .filter_map(|(index, part)| Some((index?, Role::Login(part?)))),
                );
            }
        }
        Ok(())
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

fn lookup(sources: &Sources, index: usize, key: &str) -> Option<String> {
    sources
        .beside(index, key)
        .map(|other| sources.variables[other].value.clone())
        .or_else(|| std::env::var(key).ok())
}

/// The first of `prefix` plus one of `endings` that has a value beside variable `index`.
fn sibling(sources: &Sources, index: usize, prefixes: &[&str], endings: &[&str]) -> Option<usize> {
    let keys =
        prefixes.iter().flat_map(|prefix| endings.iter().map(move |ending| format!("{prefix}{ending}")));
    keys.filter_map(|key| sources.beside(index, &key))
        .find(|other| !sources.variables[*other].value.is_empty())
}

fn url_mention(sources: &Sources, index: usize) -> Option<Mention> {
    let variable = &sources.variables[index];
    let url = Url::parse(variable.value.trim())?;
    let mut server = url.server(&|key| lookup(sources, index, key));
    // JDBC URLs keep their login in variables of their own.
    let prefix = [variable.key.trim_end_matches("URL")];
    let value = |endings: &[&str]| {
        sibling(sources, index, &prefix, endings).map(|other| sources.variables[other].value.clone())
    };
    server.user = server.user.or_else(|| value(&["USERNAME", "USER"]));
    server.password = server.password.or_else(|| value(&["PASSWORD"]));
    let name = url.database().or_else(|| match url.kind {
        Kind::Postgres => lookup(sources, index, "PGDATABASE")
            .or(server.user.clone())
            .or_else(|| Some("postgres".to_owned())),
        Kind::Redis => Some("0".to_owned()),
        Kind::Mysql => None,
    })?;
    Some(Mention { variable: index, server, name, login: None })
}

fn split_mention(sources: &Sources, index: usize) -> Option<Mention> {
    let variable = &sources.variables[index];
    if !["DB", "DATABASE", "NAME"].iter().any(|ending| variable.key.contains(ending)) {
        return None;
    }
    let key = crate::pattern!(
        r"^((\w+_)?(?:PG_?|(?:POSTGRES|POSTGRESQL|MYSQL|MARIADB|REDIS|DB|DATABASE|SQL)_))(?:DB|DATABASE|DB_?NAME|NAME)(_TEST)?$"
    );
    let parts = key.captures(&variable.key)?;
    if variable.value.is_empty()
        || variable.value.contains(['/', ':', '.'])
        || crate::pattern!("MONGO|INFLUX|MSSQL|SQLITE|DYNAMO|COUCH|CLICKHOUSE").is_match(&variable.key)
    {
        return None;
    }
    // `TEST_DB_NAME` logs in as `DB_NAME` does, and `POSTGRES_DB` may go with `DB_HOST`.
    let own = &parts[1];
    let prefixes = [
        own,
        &own[parts.get(2).map_or(0, |outer| outer.len())..],
        if own.contains("REDIS") { own } else { "DB_" },
    ];
    let find = |endings: &[&str]| sibling(sources, index, &prefixes, endings);
    let login = [
        find(&["HOST", "HOSTNAME", "SERVER", "SOCKET"]),
        find(&["PORT"]),
        find(&["USER", "USERNAME"]),
        find(&["PASSWORD", "PASS"]),
    ];
    let values =
        login.map(|part| part.map(|other| sources.variables[other].value.clone()).filter(|it| it != "null"));
    let driver = find(&["CONNECTION", "ENGINE", "DRIVER", "DIALECT", "TYPE", "CLIENT", "ADAPTER"]);
    let named =
        format!("{own} {}", driver.map_or("", |other| &sources.variables[other].value)).to_lowercase();
    let kind = match values[1].as_deref().unwrap_or("") {
        _ if named.contains("redis") => Kind::Redis,
        _ if named.contains("mysql") || named.contains("mariadb") => Kind::Mysql,
        _ if named.contains("pg") || named.contains("postg") => Kind::Postgres,
        _ if driver.is_some() => return None,
        port if port.starts_with("330") && port.len() == 4 || port.contains("3306") => Kind::Mysql,
        "27017" | "1433" | "1521" => return None,
        "" if values[2].as_deref() == Some("root") => Kind::Mysql,
        // A name with no login beside it counts only if a URL has it too.
        _ if login.iter().all(Option::is_none)
            && !names_in_urls(sources).any(|name| name == variable.value) =>
        {
            return None;
        }
        _ => Kind::Postgres,
    };
    let server = Server::new(kind, values, &|key| lookup(sources, index, key));
    Some(Mention { variable: index, server, name: variable.value.clone(), login: Some(login) })
}

fn names_in_urls(sources: &Sources) -> impl Iterator<Item = String> {
    sources.variables.iter().filter_map(|variable| Url::parse(&variable.value)?.database())
}

/// The URL that `mention` only repeats: as a bare name, or through a connection pooler.
fn same_database<'a>(mention: &Mention, all: &'a [Mention]) -> Option<&'a Mention> {
    let is_pooler = |server: &Server| POOLER_PORTS.contains(&server.port);
    let mut urls = all.iter().filter(|it| {
        it.login.is_none() && it.name == mention.name && it.server.is_local() && !is_pooler(&it.server)
    });
    match mention.login {
        Some([_, port, ..]) if mention.server.kind != Kind::Redis => urls
            .find(|it| port.is_none() || !mention.server.is_local() || it.server.port == mention.server.port),
        None if is_pooler(&mention.server) && mention.server.is_local() => urls.next(),
        _ => None,
    }
}

fn is_unsupported(sources: &Sources, index: usize) -> bool {
    let variable = &sources.variables[index];
    let is_other_store = || {
        crate::pattern!(
            r"(?i)^(mongodb|sqlserver|mssql|oracle|cockroachdb|clickhouse)\S*://|\b(dbname|database)="
        )
        .is_match(&variable.value)
    };
    let is_indexless_redis = variable.key == "REDIS_HOST"
        && ["REDIS_DB", "REDIS_URL"].iter().all(|key| sources.beside(index, key).is_none());
    let is_bare_name = ["DB_NAME", "DB_DATABASE", "DATABASE_NAME"].contains(&variable.key.as_str())
        && !variable.value.is_empty();
    is_indexless_redis || is_bare_name || variable.value.contains(['=', ':']) && is_other_store()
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
