//! Database URLs, taken apart and put together again with every other byte kept.
//!
//! URL libraries normalise, and reject forms that drivers accept, such as a user with no host.

use crate::pattern;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::net::IpAddr;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Postgres,
    Mysql,
    Redis,
}

impl Kind {
    pub fn scheme(self) -> &'static str {
        match self {
            Self::Postgres => "postgres",
            Self::Mysql => "mysql",
            Self::Redis => "redis",
        }
    }

    fn default_port(self) -> u16 {
        match self {
            Self::Postgres => 5432,
            Self::Mysql => 3306,
            Self::Redis => 6379,
        }
    }

    fn name_key(self) -> &'static str {
        if self == Self::Redis { "db" } else { "dbname" }
    }
}

/// How to reach a server. It has no `Debug`, and `Display` leaves the password out.
#[derive(Serialize, Deserialize, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Server {
    pub kind: Kind,
    /// A name, an address, a socket's path, or nothing for the driver's default.
    pub host: Option<String>,
    pub port: u16,
    pub user: Option<String>,
    pub password: Option<String>,
    /// Query parameters that matter to a login: TLS settings and `hostaddr`.
    pub options: Vec<(String, String)>,
}

impl fmt::Display for Server {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let product = match self.kind {
            Kind::Postgres => "Postgres",
            Kind::Mysql => "MySQL",
            Kind::Redis => "Redis",
        };
        write!(out, "{product} at {}:{}", self.address().unwrap_or("localhost"), self.port)
    }
}

impl Server {
    /// Fills what is missing, Postgres's parts from the variables that its drivers read.
    pub fn new(
        kind: Kind,
        [host, port, user, password]: [Option<String>; 4],
        lookup: &dyn Fn(&str) -> Option<String>,
    ) -> Self {
        let or = |own: Option<String>, name: &str| {
            own.filter(|it| !it.is_empty())
                .or_else(|| lookup(name).filter(|it| kind == Kind::Postgres && !it.is_empty()))
        };
        Self {
            kind,
            host: or(host, "PGHOST"),
            port: or(port, "PGPORT").and_then(|port| port.parse().ok()).unwrap_or(kind.default_port()),
            user: or(user, "PGUSER"),
            password: or(password, "PGPASSWORD"),
            options: or(None, "PGHOSTADDR")
                .map(|address| ("hostaddr".to_owned(), address))
                .into_iter()
                .collect(),
        }
    }

    pub fn option(&self, key: &str) -> Option<&str> {
        self.options.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// Where a connection really goes.
    fn address(&self) -> Option<&str> {
        self.option("hostaddr").or(self.host.as_deref())
    }

    pub fn is_local(&self) -> bool {
        // libpq takes a list of hosts, and tries each in turn.
        self.address().is_none_or(|hosts| hosts.to_lowercase().split(',').all(is_this_machine))
    }

    /// The same for every spelling of one server.
    pub fn id(&self) -> String {
        let host = if self.is_local() { "local" } else { self.address().unwrap_or("local") };
        format!("{}-{}-{}", self.kind.scheme(), host.replace('/', "_"), self.port)
    }

    /// Without the password, which a command line or an error could expose.
    pub fn public_url(&self, database: &str) -> String {
        let query: Vec<String> =
            self.options.iter().map(|(key, value)| format!("{key}={}", encode(value))).collect();
        let mut url = Url {
            kind: self.kind,
            scheme: format!("{}://", self.kind.scheme()),
            login: String::new(),
            host: String::new(),
            name: Some(encode(database)),
            query: (!query.is_empty()).then(|| query.join("&")),
        };
        url.point_at(&Self { password: None, ..self.clone() });
        url.to_string()
    }
}

fn is_this_machine(host: &str) -> bool {
    let name = host.trim_end_matches('.');
    let is_loopback = |address: IpAddr| address.to_canonical().is_loopback() || address.is_unspecified();
    let is_own_name = || rustix::system::uname().nodename().to_string_lossy().eq_ignore_ascii_case(name);
    name.starts_with(['/', '@'])
        || ["localhost", "localhost.localdomain", "ip6-localhost"].contains(&name)
        || name.ends_with(".localhost")
        || name.parse().map_or_else(|_| is_own_name(), is_loopback)
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The parts are as written, still percent-encoded.
#[derive(Clone)]
pub struct Url {
    pub kind: Kind,
    scheme: String,
    /// With its `@`.
    login: String,
    /// With its port.
    host: String,
    name: Option<String>,
    query: Option<String>,
}

impl fmt::Display for Url {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}{}", self.scheme, self.login, self.host)?;
        self.name.iter().try_for_each(|name| write!(out, "/{name}"))?;
        self.query.iter().try_for_each(|query| write!(out, "?{query}"))
    }
}

impl Url {
    pub fn parse(text: &str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://")?;
        let lower = scheme.to_lowercase();
        let kind = match lower.trim_start_matches("jdbc:").trim_start_matches("r2dbc:").split('+').next()? {
            "postgres" | "postgresql" | "postgis" | "pgsql" | "psql" | "ecto" => Kind::Postgres,
            "mysql" | "mysql2" | "mariadb" | "trilogy" => Kind::Mysql,
            "redis" | "rediss" | "valkey" => Kind::Redis,
            _ => return None,
        };
        // A password may hold an unescaped `/`, `?` or `@`, and a query an `@`.
        let parts = pattern!(r"^([^?/]*@|[^:/?@]*:(?:[^=]*|[^?]*)@)?([^/?@]*)(?:/([^?@]*))?(?:\?(.*))?$")
            .captures(rest)?;
        let part = |number: usize| parts.get(number).map(|found| found.as_str().to_owned());
        Some(Self {
            kind,
            scheme: format!("{scheme}://"),
            login: part(1).unwrap_or_default(),
            host: part(2).unwrap_or_default(),
            name: part(3),
            query: part(4),
        })
    }

    fn parameters(&self) -> impl Iterator<Item = (&str, &str)> {
        self.query.iter().flat_map(|query| query.split('&')).filter_map(|pair| pair.split_once('='))
    }

    pub fn parameter(&self, key: &str) -> Option<String> {
        self.parameters().filter(|(name, _)| *name == key).last().map(|(_, value)| decode(value))
    }

    /// Changes or removes the parameters for which `change` gives `Some`.
    fn edit_query(&mut self, change: impl Fn(&str) -> Option<Option<String>>) {
        let edit = |pair: &str| match pair.split_once('=').and_then(|(key, _)| Some((key, change(key)?))) {
            Some((key, value)) => Some(format!("{key}={}", value?)),
            None => Some(pair.to_owned()),
        };
        let pairs = self.query.as_ref().map(|query| query.split('&').filter_map(edit).collect::<Vec<_>>());
        self.query = pairs.filter(|pairs| !pairs.is_empty()).map(|pairs| pairs.join("&"));
    }

    /// The database's name, or a Redis index.
    pub fn database(&self) -> Option<String> {
        self.parameter(self.kind.name_key())
            .or(self.name.as_deref().map(decode))
            .filter(|name| !name.is_empty())
    }

    pub fn set_database(&mut self, name: &str) {
        let key = self.kind.name_key();
        if self.parameter(key).is_none() || self.name.as_ref().is_some_and(|own| !own.is_empty()) {
            self.name = Some(encode(name));
        }
        self.edit_query(|found| (found == key).then(|| Some(encode(name))));
    }

    /// `lookup` gives the variables beside this URL.
    pub fn server(&self, lookup: &dyn Fn(&str) -> Option<String>) -> Server {
        let login = self.login.strip_suffix('@').unwrap_or_default();
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        fn split_port(address: &str) -> (&str, &str) {
            address.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((address, ""))
        }
        // Of several hosts we use the first, unless a later one is on another machine.
        let is_remote = |(host, _): &(&str, &str)| {
            !is_this_machine(&decode(host.trim_matches(['[', ']'])).to_lowercase())
        };
        let addresses = || self.host.split(',').map(split_port);
        let (host, port) = addresses().find(is_remote).or(addresses().next()).unwrap_or_default();
        let part =
            |keys: &[&str], own: &str| keys.iter().find_map(|key| self.parameter(key)).or(Some(decode(own)));
        let parts = [
            part(&["host", "socket", "unix_socket", "socketPath"], host.trim_matches(['[', ']'])),
            part(&["port"], port),
            part(&["user"], user),
            part(&["password"], password),
        ];
        let mut server = Server::new(self.kind, parts, lookup);
        let kept = self.parameters().filter(|(key, _)| {
            ["hostaddr", "sslmode", "sslrootcert", "sslcert", "sslkey", "ssl-mode", "ssl-ca"].contains(key)
        });
        server.options.extend(kept.map(|(key, value)| (key.to_owned(), decode(value))));
        server
    }

    /// Sends this URL to `server`.
    pub fn point_at(&mut self, server: &Server) {
        let password = server.password.as_ref().map(|password| format!(":{}", encode(password)));
        let login = server.user.as_deref().map(encode).unwrap_or_default() + &password.unwrap_or_default();
        let is_jdbc = self.parameter("user").is_some();
        self.login = if login.is_empty() || is_jdbc { String::new() } else { login + "@" };
        self.host = match server.host.as_deref().unwrap_or("localhost") {
            host if host.contains(':') && !host.starts_with('/') => format!("[{host}]:{}", server.port),
            host => format!("{}:{}", encode(host), server.port),
        };
        self.edit_query(|key| match key {
            "user" => Some(server.user.as_deref().map(encode)),
            "password" => Some(server.password.as_deref().map(encode)),
            "host" | "port" | "socket" | "channel_binding" => Some(None),
            "hostaddr" | "sslmode" | "ssl-mode" => Some(server.option(key).map(encode)),
            _ => None,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn server(text: &str) -> Server {
        Url::parse(text).unwrap().server(&|_| None)
    }

    #[test]
    fn only_the_name_changes() {
        for (before, after) in [
            (
                "postgresql+psycopg://u:p%40@localhost/shop?sslmode=disable",
                "postgresql+psycopg://u:p%40@localhost/own?sslmode=disable",
            ),
            (
                "jdbc:postgresql://localhost:5432/shop?user=a@b",
                "jdbc:postgresql://localhost:5432/own?user=a@b",
            ),
            ("postgres://me@/shop?host=/run/pg", "postgres://me@/own?host=/run/pg"),
            ("postgres://[::1]:5433?dbname=shop&schema=shop", "postgres://[::1]:5433?dbname=own&schema=shop"),
            ("postgres://shop:shop@localhost", "postgres://shop:shop@localhost/own"),
            ("postgres://u:a/b@c@localhost/shop", "postgres://u:a/b@c@localhost/own"),
            ("postgres://u:a/b=@localhost/shop", "postgres://u:a/b=@localhost/own"),
            ("postgres:///shop", "postgres:///own"),
        ] {
            let mut url = Url::parse(before).unwrap();
            assert_eq!(url.to_string(), before);
            url.set_database("own");
            assert_eq!(url.to_string(), after);
        }
    }

    #[test]
    fn the_query_decides_where_a_connection_goes() {
        for local in [
            "postgres:///a",
            "postgres://LOCALHOST/a",
            "postgres://[::1]/a",
            "postgres://%2Frun/a",
            "postgres://localhost./a",
            "postgres://[::ffff:127.0.0.1]/a",
            "postgres://localhost:5432,127.0.0.1:5433/a",
            "postgres://db.invalid/a?host=/run",
        ] {
            assert!(server(local).is_local(), "{local}");
        }
        for remote in [
            "postgres://db.invalid/a",
            "postgres://localhost/a?host=db.invalid",
            "postgres://localhost/a?hostaddr=db.invalid",
            "postgres://localhost.invalid/a",
            "postgres://localhost:5432,db.invalid:5433/a",
        ] {
            assert!(!server(remote).is_local(), "{remote}");
        }
    }
}
