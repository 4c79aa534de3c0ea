//! What a command may reach. Pure data and decisions.

use crate::config::Fence;
use crate::database::url::{Kind, Server, Url};
use crate::pattern;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::PathBuf;

const PGBOUNCER_PORT: &str = "6432";
/// Where MySQL's packages put its socket.
const MYSQL_SOCKETS: [&str; 3] =
    ["/var/run/mysqld/mysqld.sock", "/tmp/mysql.sock", "/var/lib/mysql/mysql.sock"];

#[derive(Serialize, Deserialize, Clone, Copy, Default, PartialEq)]
pub enum Enforcement {
    /// The command has opted out.
    Off,
    /// Where there is no fence, it runs all the same.
    #[default]
    WherePossible,
    /// Where there is no fence, it does not run.
    Required,
}

#[derive(Serialize, Deserialize, Clone, Default)]
pub struct Policy {
    pub enforcement: Enforcement,
    pub worktree: PathBuf,
    /// The servers that the app names, and then those at the default addresses.
    pub servers: Vec<WatchedServer>,
    /// What else is open: databases, as globs, and whole servers, as `host:port`.
    pub reach: Vec<String>,
    /// Whether every connection is refused, but to the berth's own servers and `own_ports`.
    pub only_own_services: bool,
    pub own_ports: BTreeSet<u16>,
}

#[derive(Serialize, Deserialize, Clone)]
pub struct WatchedServer {
    pub server: Server,
    /// Its TCP port, which the URL of a MySQL socket does not give.
    pub port: u16,
    pub own: BTreeSet<String>,
    pub main: BTreeSet<String>,
    /// The databases from before the command began. `None` if we have no login to list them with.
    pub existing: Option<BTreeSet<String>>,
    /// MySQL's socket files. Postgres names its socket after its port.
    pub sockets: Vec<PathBuf>,
    /// Whether clients may use TLS, under which their statements cannot be read.
    pub allows_tls: bool,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Whose {
    Own,
    /// A maintenance database, one that the command makes, or one that it was allowed.
    Open,
    Main,
    Sibling,
    Stranger,
}

impl Policy {
    /// The berth's policy, with one command's settings.
    pub fn for_command(&self, fence: Fence, reach: &[String]) -> Self {
        let enforcement = match fence {
            Fence::Off => Enforcement::Off,
            Fence::Databases => Enforcement::WherePossible,
            Fence::Strict => Enforcement::Required,
        };
        Self { enforcement, reach: reach.to_vec(), only_own_services: fence == Fence::Strict, ..self.clone() }
    }

    pub fn add_main(&mut self, server: &Server, name: &str) {
        self.watched(server).main.insert(name.to_owned());
    }

    /// Adds the databases in the URLs among `variables`, which the app may share with the main checkout.
    pub fn add_shared(&mut self, variables: &[(String, String)]) {
        let (usual, others): (Vec<_>, Vec<_>) = variables.iter().partition(|(key, _)| key == "DATABASE_URL");
        let urls = usual.into_iter().chain(others).filter_map(|(_, value)| Url::parse(value));
        for url in urls.filter(|url| url.kind != Kind::Redis) {
            let watched = self.watched(&url.server(&|_| None));
            let Some(name) = url.database() else { continue };
            // Beside another database, a maintenance one is there for creating and dropping.
            let is_for_maintenance = watched.is_maintenance(&name) && !watched.main.is_empty();
            if !is_for_maintenance && !watched.own.iter().any(|own| name.contains(own)) {
                watched.main.insert(name);
            }
        }
    }

    pub fn add_own(&mut self, server: &Server, name: &str) {
        let watched = self.watched(server);
        watched.own.insert(name.to_owned());
        watched.allows_tls |= server.kind != Kind::Redis && (!server.is_local() || demands_tls(server));
    }

    /// Adds the addresses at which a tool with no settings looks. `lookup` gives the command's variables.
    pub(super) fn watch_defaults(&mut self, lookup: &dyn Fn(&str) -> Option<String>) {
        let local = |kind, port| Server::new(kind, [None, port, None, None], &|_| None);
        for port in [None, lookup("PGPORT"), Some(PGBOUNCER_PORT.to_owned())] {
            self.watched(&local(Kind::Postgres, port));
        }
        self.watched(&local(Kind::Mysql, None)).sockets.extend(MYSQL_SOCKETS.map(PathBuf::from));
    }

    /// Allows TLS to the berth's own servers, which we can ask about a session. False if that changes nothing.
    pub(super) fn allow_tls(&mut self) -> bool {
        let mut has_changed = false;
        for watched in self.servers.iter_mut().filter(|it| it.has_own_sql_database() && !it.allows_tls) {
            watched.allows_tls = true;
            has_changed = true;
        }
        has_changed
    }

    fn watched(&mut self, server: &Server) -> &mut WatchedServer {
        let known =
            self.servers.iter().position(|it| it.server.id() == server.id() && it.port == server.port);
        let index = known.unwrap_or_else(|| {
            self.servers.push(WatchedServer::at(server.clone()));
            self.servers.len() - 1
        });
        &mut self.servers[index]
    }
}

fn demands_tls(server: &Server) -> bool {
    let mode = server.option("sslmode").or(server.option("ssl-mode")).unwrap_or_default();
    pattern!("(?i)require|verify").is_match(mode)
}

impl WatchedServer {
    fn at(server: Server) -> Self {
        let socket = server.host.iter().filter(|host| server.kind == Kind::Mysql && host.starts_with('/'));
        Self {
            sockets: socket.map(PathBuf::from).collect(),
            port: server.port,
            server,
            own: BTreeSet::new(),
            main: BTreeSet::new(),
            existing: None,
            allows_tls: false,
        }
    }

    pub(super) fn has_own_sql_database(&self) -> bool {
        self.server.kind != Kind::Redis && !self.own.is_empty()
    }

    /// `made` are the databases that the command has created here.
    pub(super) fn whose(&self, name: &str, reach: &[String], made: &BTreeSet<String>) -> Whose {
        // Whether MySQL tells cases apart depends on its settings and its file system.
        let is_same =
            |it: &String| it == name || (self.server.kind == Kind::Mysql && it.eq_ignore_ascii_case(name));
        let matches =
            |glob: &String| globset::Glob::new(glob).is_ok_and(|it| it.compile_matcher().is_match(name));
        if self.own.contains(name) {
            Whose::Own
        } else if self.main.iter().any(is_same) {
            // A glob that happens to fit does not open the main database.
            if reach.iter().any(is_same) { Whose::Open } else { Whose::Main }
        } else if self.is_maintenance(name)
            || made.contains(name)
            // An own name ends in a digest, so no name holds one by chance.
            || self.own.iter().any(|own| name.contains(own))
            || reach.iter().any(matches)
        {
            Whose::Open
        } else if self.is_shaped_like_a_berths(name) {
            Whose::Sibling
        } else if self.existing.as_ref().is_none_or(|existing| existing.iter().any(is_same)) {
            Whose::Stranger
        } else {
            Whose::Open
        }
    }

    fn is_maintenance(&self, name: &str) -> bool {
        let names: &[&str] = match self.server.kind {
            Kind::Postgres => &["postgres", "template0", "template1"],
            Kind::Mysql => &["mysql", "information_schema", "performance_schema", "sys"],
            Kind::Redis => &[],
        };
        names.iter().any(|it| it.eq_ignore_ascii_case(name))
    }

    /// Another berth's database may appear while the command runs. Its name starts as an own one does.
    fn is_shaped_like_a_berths(&self, name: &str) -> bool {
        let stem = |name: &str| name.trim_start_matches("test_").split('_').next().map(str::to_owned);
        let has_digest = pattern!(r"_[0-9a-f]{8}(_test)?([-_](gw)?\d+)?$").is_match(name);
        pattern!("^tb_[0-9a-z]+_[0-9a-z]+_").is_match(name)
            || (has_digest && self.own.iter().any(|own| stem(own) == stem(name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn watching(url: &str, main: &str) -> Policy {
        let mut policy = Policy::default();
        let server = Url::parse(url).unwrap().server(&|_| None);
        policy.add_main(&server, main);
        policy.add_own(&server, "shop_a_0123abcd");
        policy.servers[0].existing = Some(["blog", "shop_old", "postgres"].map(String::from).into());
        policy.watch_defaults(&|_| None);
        policy
    }

    #[test]
    fn each_database_has_its_owner() {
        let policy = watching("postgres://localhost:6000", "shop");
        let made = BTreeSet::from(["shop_tmp_deadbeef".to_owned()]);
        for (name, whose) in [
            ("shop_a_0123abcd", Whose::Own),
            ("shop", Whose::Main),
            ("postgres", Whose::Open),
            ("template1", Whose::Open),
            ("test_shop_a_0123abcd_gw3", Whose::Open),
            ("shop_a_0123abcd_shadow", Whose::Open),
            ("prisma_migrate_shadow_db_5f1c0a9e-7b1d-4c58-9d0e-0a1b2c3d4e5f", Whose::Open),
            ("shop_tmp_deadbeef", Whose::Open),
            ("shop_b_89abcdef", Whose::Sibling),
            ("test_shop_b_89abcdef", Whose::Sibling),
            ("tb_1a2b3c_cache_0001", Whose::Sibling),
            ("blog", Whose::Stranger),
        ] {
            assert_eq!(policy.servers[0].whose(name, &[], &made), whose, "{name}");
        }
    }

    #[test]
    fn a_server_that_cannot_be_listed_has_only_its_maintenance_databases_open() {
        let default = &watching("postgres://localhost:6000", "postgres").servers[1];
        assert_eq!(default.server.port, 5432);
        assert_eq!(default.whose("postgres", &[], &BTreeSet::new()), Whose::Open);
        assert_eq!(default.whose("anything", &[], &BTreeSet::new()), Whose::Stranger);
    }

    #[test]
    fn a_database_that_only_a_variable_names_is_the_main_checkouts() {
        let mut policy = watching("postgres://localhost:6000", "shop");
        let variables = [
            ("ADMIN_URL", "postgres://localhost:6000/postgres"),
            ("OWN_URL", "postgres://localhost:6000/shop_a_0123abcd"),
            ("OTHER_URL", "postgres://localhost:7000/other"),
            ("DATABASE_URL", "postgres://localhost:7000/postgres"),
        ];
        policy.add_shared(&variables.map(|(key, value)| (key.to_owned(), value.to_owned())));
        let mains = policy.servers.iter().flat_map(|it| it.main.iter().map(|name| (it.port, name.as_str())));
        assert_eq!(Vec::from_iter(mains), [(6000, "shop"), (7000, "other"), (7000, "postgres")]);
    }

    #[test]
    fn the_main_database_opens_only_to_its_exact_name() {
        for (url, main, name, reach, whose) in [
            ("postgres://localhost", "postgres", "postgres", "", Whose::Main),
            ("postgres://localhost", "shop", "shop", "shop*", Whose::Main),
            ("postgres://localhost", "shop", "shop_old", "shop*", Whose::Open),
            ("postgres://localhost", "shop", "shop", "shop", Whose::Open),
            ("mysql://localhost", "shop", "SHOP", "", Whose::Main),
        ] {
            let found = watching(url, main).servers[0].whose(name, &[reach.to_owned()], &BTreeSet::new());
            assert_eq!(found, whose, "{name} with {reach}");
        }
    }
}
