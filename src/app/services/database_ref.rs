//! Recognises the database that one variable names: by a URL, or by a name with a login beside it.

use crate::app::sources::Sources;
use crate::database::url::{Kind, Server, Url};
use crate::pattern;

/// A database as one variable names it. The numbers index [`Sources::variables`].
pub struct DatabaseRef {
    pub variable: usize,
    pub server: Server,
    pub name: String,
    /// `None` for a URL.
    pub login: Option<Login>,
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

    pub fn mention(self) -> Option<DatabaseRef> {
        self.as_url().or_else(|| self.as_bare_name())
    }

    /// Whether it looks like a store, given that it is no [`DatabaseRef`].
    pub fn is_unsupported_store(self) -> bool {
        let is_indexless_redis = self.key == "REDIS_HOST"
            && ["REDIS_DB", "REDIS_URL"].iter().all(|key| self.sources.beside(self.index, key).is_none());
        let is_bare_name =
            ["DB_NAME", "DB_DATABASE", "DATABASE_NAME"].contains(&self.key) && !self.value.is_empty();
        let is_other_address = || {
            pattern!(
                r"(?i)^(mongodb|sqlserver|mssql|oracle|cockroachdb|clickhouse|redis\+\w+|prisma|libsql)\S*://|\b(dbname|database)=|@(tcp|unix)\("
            )
            .is_match(self.value)
        };
        is_indexless_redis || is_bare_name || self.value.contains(['=', ':']) && is_other_address()
    }

    fn value_of(self, index: usize) -> String {
        self.sources.variables[index].value.clone()
    }

    fn lookup(self, key: &str) -> Option<String> {
        let beside = self.sources.beside(self.index, key);
        beside.map(|other| self.value_of(other)).or_else(|| std::env::var(key).ok())
    }

    /// The first variable, of a prefix plus an ending, that has a value.
    fn sibling(self, prefixes: &[&str], endings: &[&str]) -> Option<usize> {
        let keys =
            prefixes.iter().flat_map(|prefix| endings.iter().map(move |ending| format!("{prefix}{ending}")));
        keys.filter_map(|key| self.sources.beside(self.index, &key))
            .find(|other| !self.sources.variables[*other].value.is_empty())
    }

    fn as_url(self) -> Option<DatabaseRef> {
        let url = Url::parse(self.value.trim())?;
        let mut server = url.server(&|key| self.lookup(key));
        // JDBC URLs keep their login in variables of their own.
        let prefix = [self.key.trim_end_matches("URL")];
        let value = |endings: &[&str]| self.sibling(&prefix, endings).map(|other| self.value_of(other));
        server.user = server.user.or_else(|| value(&["USERNAME", "USER"]));
        server.password = server.password.or_else(|| value(&["PASSWORD"]));
        let name = url.database().or_else(|| match url.kind {
            Kind::Postgres => {
                self.lookup("PGDATABASE").or(server.user.clone()).or_else(|| Some("postgres".to_owned()))
            }
            Kind::Redis => Some("0".to_owned()),
            Kind::Mysql => None,
        })?;
        Some(DatabaseRef { variable: self.index, server, name, login: None })
    }

    fn as_bare_name(self) -> Option<DatabaseRef> {
        let prefixes = self.login_prefixes()?;
        let find = |endings: &[&str]| self.sibling(&prefixes, endings);
        let login = Login {
            host: find(&["HOST", "HOSTNAME", "SERVER", "SOCKET"]),
            port: find(&["PORT"]),
            user: find(&["USER", "USERNAME"]),
            password: find(&["PASSWORD", "PASS"]),
        };
        let driver = find(&["CONNECTION", "ENGINE", "DRIVER", "DIALECT", "TYPE", "CLIENT", "ADAPTER"]);
        let driver = driver.map(|other| self.value_of(other));
        let kind = match kind_named(&format!("{} {}", prefixes[0], driver.as_deref().unwrap_or(""))) {
            Some(kind) => kind,
            None if driver.is_some() => return None,
            None => self.guess_kind(login)?,
        };
        // Laravel writes `null` for no value.
        let values = login.parts().map(|part| Some(self.value_of(part?)).filter(|it| it != "null"));
        let server = Server::new(kind, values, &|key| self.lookup(key));
        Some(DatabaseRef { variable: self.index, server, name: self.value.to_owned(), login: Some(login) })
    }

    /// If it holds a database's name, what its login's variables may begin with, its own prefix first.
    fn login_prefixes(self) -> Option<[&'a str; 3]> {
        let may_be_name = ["DB", "DATABASE", "NAME"].iter().any(|word| self.key.contains(word))
            && !self.value.is_empty()
            && !self.value.contains(['/', ':', '.']);
        if !may_be_name || pattern!("MONGO|INFLUX|MSSQL|SQLITE|DYNAMO|COUCH|CLICKHOUSE").is_match(self.key) {
            return None;
        }
        let parts = pattern!(
            r"^((\w+_)?(?:PG_?|(?:POSTGRES|POSTGRESQL|MYSQL|MARIADB|REDIS|DB|DATABASE|SQL)_))(?:DB|DATABASE|DB_?NAME|NAME)(_TEST)?$"
        )
        .captures(self.key)?;
        let own = parts.get(1)?.as_str();
        // `TEST_DB_NAME` logs in as `DB_NAME` does, and `POSTGRES_DB` may go with `DB_HOST`.
        let inner = &own[parts.get(2).map_or(0, |outer| outer.len())..];
        Some([own, inner, if own.contains("REDIS") { own } else { "DB_" }])
    }

    /// For a name such as `DB_NAME`, where nothing says what the server is.
    fn guess_kind(self, login: Login) -> Option<Kind> {
        let [_, port, user, _] = login.parts().map(|part| part.map(|other| self.value_of(other)));
        match port.as_deref().unwrap_or("") {
            port if port.starts_with("330") && port.len() == 4 || port.contains("3306") => Some(Kind::Mysql),
            "27017" | "1433" | "1521" => None,
            port => {
                let mut urls = self.sources.variables.iter().filter_map(|other| Url::parse(&other.value));
                match urls
                    .find(|url| url.kind != Kind::Redis && url.database().as_deref() == Some(self.value))
                {
                    Some(url) => Some(url.kind),
                    None if port.is_empty() && user.as_deref() == Some("root") => Some(Kind::Mysql),
                    None => login.parts().iter().any(Option::is_some).then_some(Kind::Postgres),
                }
            }
        }
    }
}

fn kind_named(text: &str) -> Option<Kind> {
    let words = [
        ("redis", Kind::Redis),
        ("mysql", Kind::Mysql),
        ("mariadb", Kind::Mysql),
        ("pg", Kind::Postgres),
        ("postg", Kind::Postgres),
    ];
    words.into_iter().find(|(word, _)| text.to_lowercase().contains(word)).map(|(_, kind)| kind)
}
