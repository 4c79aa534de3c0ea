//! Recognises the database that one variable names: by a URL, or by a name with a login beside it.

use crate::app::search::words::Environment;
use crate::app::search::{self, words};
use crate::app::sources::Sources;
use crate::database::url::{Kind, Server, Url};

/// A database as one variable names it. The numbers index [`Sources::variables`].
pub struct DatabaseRef {
    pub variable: usize,
    pub server: Server,
    pub name: String,
    /// `None` for a URL.
    pub login: Option<Login>,
    /// Whether it is only a part of the value.
    pub is_embedded: bool,
}

/// The variables that go with a bare name.
#[derive(Clone, Copy)]
pub struct Login {
    pub host: Option<usize>,
    pub port: Option<usize>,
    pub user: Option<usize>,
    pub password: Option<usize>,
}

impl Login {
    /// In the order that [`Server::new`] takes.
    pub fn parts(self) -> [Option<usize>; 4] {
        [self.host, self.port, self.user, self.password]
    }
}

/// One variable, among those that its reader also sees.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    sources: &'a Sources,
    index: usize,
    key: &'a str,
    value: &'a str,
}

impl<'a> Reading<'a> {
    pub fn new(sources: &'a Sources, index: usize) -> Self {
        let variable = &sources.variables[index];
        Self { sources, index, key: &variable.key, value: &variable.value }
    }

    pub fn databases(self) -> Vec<DatabaseRef> {
        let embedded = self.embedded();
        match self.as_url().or_else(|| self.as_bare_name()) {
            Some(whole) if embedded.len() < 2 => vec![whole],
            _ => embedded,
        }
    }

    fn embedded(self) -> Vec<DatabaseRef> {
        let found = search::databases_in_value(self.value).into_iter();
        let found = found.filter(|named| !named.is_partial()).filter_map(|named| {
            let server = named.server(named.kind?, &|key| self.lookup(key));
            Some(DatabaseRef {
                variable: self.index,
                server,
                name: named.name,
                login: None,
                is_embedded: true,
            })
        });
        found.collect()
    }

    fn value_of(self, index: usize) -> String {
        self.sources.variables[index].value.clone()
    }

    fn lookup(self, key: &str) -> Option<String> {
        let beside = self.sources.beside(self.index, key);
        beside.map(|other| self.value_of(other)).or_else(|| std::env::var(key).ok())
    }

    /// The first variable, of a prefix plus an ending, that has a value. It is spelled in the case of
    /// our key, and may end in the same environment, as `DB_HOST_TEST` does for `DB_NAME_TEST`.
    fn sibling(self, prefixes: &[String], endings: &[&str]) -> Option<usize> {
        let environment = self.key.rfind('_').map(|at| &self.key[at..]).filter(|it| is_environment(it));
        let is_lower_case = !self.key.contains(|letter: char| letter.is_ascii_uppercase());
        let keys =
            prefixes.iter().flat_map(|prefix| endings.iter().map(move |ending| format!("{prefix}{ending}")));
        let keys = keys.flat_map(|key| environment.map(|it| format!("{key}{it}")).into_iter().chain([key]));
        keys.map(|key| if is_lower_case { key.to_lowercase() } else { key.to_uppercase() })
            .filter_map(|key| self.sources.beside(self.index, &key))
            .find(|other| !self.sources.variables[*other].value.is_empty())
    }

    fn as_url(self) -> Option<DatabaseRef> {
        let url = Url::parse(self.value.trim())?;
        let mut server = url.server(&|key| self.lookup(key));
        // JDBC URLs keep their login in variables of their own.
        let prefix = [self.key.trim_end_matches("URL").to_owned()];
        let value = |endings: &[&str]| self.sibling(&prefix, endings).map(|other| self.value_of(other));
        server.user = server.user.or_else(|| value(words::USER));
        server.password = server.password.or_else(|| value(&["password"]));
        let name = url.database().or_else(|| match url.kind {
            Kind::Postgres => {
                self.lookup("PGDATABASE").or(server.user.clone()).or_else(|| Some("postgres".to_owned()))
            }
            Kind::Redis => Some("0".to_owned()),
            Kind::Mysql => None,
        })?;
        Some(DatabaseRef { variable: self.index, server, name, login: None, is_embedded: false })
    }

    fn as_bare_name(self) -> Option<DatabaseRef> {
        let is_flag = ["", "true", "false"].contains(&self.value);
        if is_flag || self.value.contains(['/', ':', '.', ' ', '=']) || words::names_other_store(self.key) {
            return None;
        }
        let prefixes = LoginPrefixes::of(self.key)?;
        let find = |endings: &[&str]| self.sibling(&prefixes.list, endings);
        let [host, port, user, password] = words::LOGIN.map(find);
        let mut login = Login { host, port, user, password };
        let driver = find(words::DRIVER).map(|other| self.value_of(other));
        if !prefixes.are_a_servers && user.is_none() && driver.is_none() {
            // Beside `APP_DB`, `APP_HOST` and `APP_PORT` are the app's own.
            login = Login { host: None, port: None, user: None, password: None };
        }
        let kind = match words::kind_named(&format!("{} {}", self.key, driver.as_deref().unwrap_or(""))) {
            Some(kind) => kind,
            None if driver.is_some() => return None,
            None => self.guess_kind(login)?,
        };
        let is_index = self.value.parse::<u16>().is_ok();
        let chooses_product = words::split(self.key).len() == 1 && words::kind_named(self.value).is_some();
        if is_index != (kind == Kind::Redis) || chooses_product {
            return None;
        }
        // Laravel writes `null` for no value.
        let values = login.parts().map(|part| Some(self.value_of(part?)).filter(|it| it != "null"));
        let server = Server::new(kind, values, &|key| self.lookup(key));
        let name = self.value.to_owned();
        Some(DatabaseRef { variable: self.index, server, name, login: Some(login), is_embedded: false })
    }

    /// For a name such as `DB_NAME`, where nothing says what the server is.
    fn guess_kind(self, login: Login) -> Option<Kind> {
        let [_, port, user, _] = login.parts().map(|part| part.map(|other| self.value_of(other)));
        let by_login = words::kind_by_login(port.as_deref(), user.as_deref())?;
        let is_told_by_port =
            port.as_ref().is_some_and(|port| port.contains("5432") || port.contains("3306"));
        let by_login = if is_told_by_port {
            by_login
        } else {
            words::kind_by_drivers(&self.sources.dependencies(), by_login)?
        };
        let mut urls = self.sources.variables.iter().filter_map(|other| Url::parse(&other.value));
        match urls.find(|url| url.kind != Kind::Redis && url.database().as_deref() == Some(self.value)) {
            Some(url) if port.is_none() || by_login == Kind::Postgres => Some(url.kind),
            _ => login.parts().iter().any(Option::is_some).then_some(by_login),
        }
    }
}

pub fn is_for_tests(key: &str) -> bool {
    Environment::of(key) == Environment::Test
}

fn is_environment(part: &str) -> bool {
    Environment::of(part) != Environment::Unstated
}

/// What the variables of a name's login may begin with, the nearest first.
struct LoginPrefixes {
    list: Vec<String>,
    /// Whether the key itself says that they are a database server's.
    are_a_servers: bool,
}

impl LoginPrefixes {
    /// `None` if `key` does not hold a database's name.
    fn of(key: &str) -> Option<Self> {
        if !words::is_name_key(&words::of_key(key)) {
            return None;
        }
        let mut parts = words::split(key);
        parts.pop_if(|last| is_environment(last));
        let last = parts.pop()?;
        let is_servers =
            |part: &String| words::means_database(part) || part == "sql" || words::kind_named(part).is_some();
        let prefix = |parts: &[String]| parts.join("_") + "_";
        let mut list = Vec::new();
        // As the key spells it: `PGDATABASE` goes with `PGHOST`, `DBNAME` with `DBHOST`, and `DB__NAME` with `DB__HOST`.
        list.extend(key.to_lowercase().strip_suffix(&last).filter(|it| !it.is_empty()).map(str::to_owned));
        list.push(prefix(&parts));
        // `TEST_DB_NAME` logs in as `DB_NAME` does, `REDIS_CACHE_DB` as `REDIS_DB`, and `POSTGRES_DB` may go with `DB_HOST`.
        let server = parts.iter().position(is_servers);
        if let Some(at) = server {
            list.extend([prefix(&parts[at..]), prefix(&parts[at..=at])]);
        }
        let are_a_servers = server.is_some() || parts.iter().all(|part| is_environment(part));
        if words::kind_named(key) == Some(Kind::Postgres) {
            list.extend(["pg_", "postgres_"].map(str::to_owned));
        }
        if are_a_servers && words::kind_named(key) != Some(Kind::Redis) {
            list.extend(["db_", "database_"].map(str::to_owned));
        }
        Some(Self { list, are_a_servers })
    }
}
