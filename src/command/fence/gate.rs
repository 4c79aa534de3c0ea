//! Applies the policy to each connection and each request, and keeps the report.

use super::policy::{Policy, WatchedServer, Whose};
use super::report::{Operation, Refusal, Report};
use crate::database::url::{Kind, Server};
use socket2::SockAddr;
use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct Gate {
    pub policy: Policy,
    pub command_has_ended: AtomicBool,
    /// How many connections are being relayed.
    pub sessions: AtomicUsize,
    report: Mutex<Report>,
    /// For each server, the databases that the command has created.
    made: Vec<Mutex<BTreeSet<String>>>,
}

pub enum Route<'a> {
    Direct,
    Relay(Checkpoint<'a>),
    Refuse,
}

/// The gate, for one server.
#[derive(Clone, Copy)]
pub struct Checkpoint<'a> {
    pub gate: &'a Gate,
    pub watched: &'a WatchedServer,
    made: &'a Mutex<BTreeSet<String>>,
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Gate {
    pub fn new(policy: Policy) -> Self {
        let made = policy.servers.iter().map(|_| Mutex::default()).collect();
        Self { policy, command_has_ended: false.into(), sessions: 0.into(), report: Mutex::default(), made }
    }

    pub fn report(&self) -> MutexGuard<'_, Report> {
        locked(&self.report)
    }

    pub fn checkpoints(&self) -> impl Iterator<Item = Checkpoint<'_>> {
        self.policy.servers.iter().zip(&self.made).map(|(watched, made)| Checkpoint {
            gate: self,
            watched,
            made,
        })
    }

    /// False if `target` is sure to be direct. Unlike [`Self::route`], it never waits.
    pub fn may_concern(&self, target: &SockAddr) -> bool {
        match (target.as_socket(), target.as_pathname()) {
            (Some(address), _) => {
                self.policy.only_own_services
                    || self.policy.servers.iter().any(|it| it.port == address.port())
            }
            (_, Some(path)) => self.at_socket(path).is_some(),
            _ => false,
        }
    }

    /// Where a stream connection to `target` goes.
    pub fn route(&self, target: &SockAddr) -> Route<'_> {
        let Some(address) = target.as_socket() else {
            return target
                .as_pathname()
                .and_then(|path| self.at_socket(path))
                .map_or(Route::Direct, Route::Relay);
        };
        let address = SocketAddr::new(address.ip().to_canonical(), address.port());
        if self.policy.reach.iter().any(|entry| names_address(entry, address)) {
            return Route::Direct;
        }
        let on_port = || self.checkpoints().filter(|it| it.watched.port == address.port());
        let found = on_port().find(|it| listens_at(&it.watched.server, address.ip()));
        if let Some(own) = found.filter(|it| !it.watched.own.is_empty()) {
            if own.watched.server.kind != Kind::Redis {
                return Route::Relay(own);
            }
            self.report().reached_redis = true;
            return Route::Direct;
        }
        if self.policy.only_own_services
            && !(self.policy.own_ports.contains(&address.port()) && is_this_machine(address.ip()))
        {
            self.report().blocked.insert(address.to_string());
            return Route::Refuse;
        }
        let is_sql = |it: &Checkpoint| it.watched.server.kind != Kind::Redis;
        match found.filter(is_sql) {
            Some(local) if is_this_machine(address.ip()) => Route::Relay(local),
            // Reading a login to another machine would mean sending its password there without TLS.
            _ if !is_this_machine(address.ip())
                && (found.as_ref().is_some_and(is_sql) || [5432, 3306].contains(&address.port())) =>
            {
                let named = found.and_then(|it| it.watched.server.host.as_ref());
                let address = named.map_or(address.to_string(), |host| format!("{host}:{}", address.port()));
                self.report().refusals.insert(Refusal::Server { address });
                Route::Refuse
            }
            _ => Route::Direct,
        }
    }

    fn at_socket(&self, path: &Path) -> Option<Checkpoint<'_>> {
        let real = path.canonicalize().ok()?;
        self.checkpoints().find(|it| {
            let server = &it.watched.server;
            let is_postgres =
                server.kind == Kind::Postgres && real.ends_with(format!(".s.PGSQL.{}", server.port));
            let is_listed = it.watched.sockets.iter().any(|it| it.canonicalize().is_ok_and(|it| it == real));
            server.is_local() && (is_postgres || is_listed)
        })
    }
}

fn is_this_machine(address: IpAddr) -> bool {
    // Only an address of one of this machine's interfaces can be bound.
    address.is_loopback() || address.is_unspecified() || UdpSocket::bind((address, 0)).is_ok()
}

fn resolves_to(host: &str, address: IpAddr) -> bool {
    let is_same = |found: IpAddr| found == address || (is_this_machine(found) && is_this_machine(address));
    (host, 0).to_socket_addrs().is_ok_and(|mut found| found.any(|it| is_same(it.ip())))
}

fn listens_at(server: &Server, address: IpAddr) -> bool {
    match server.option("hostaddr").or(server.host.as_deref()) {
        Some(host) if !server.is_local() => resolves_to(host, address),
        _ => is_this_machine(address),
    }
}

/// Whether `entry` is a `host:port` for `address`.
fn names_address(entry: &str, address: SocketAddr) -> bool {
    entry.rsplit_once(':').is_some_and(|(host, port)| {
        port.parse() == Ok(address.port()) && resolves_to(host.trim_matches(['[', ']']), address.ip())
    })
}

impl Checkpoint<'_> {
    pub fn whose(&self, name: &str) -> Whose {
        self.watched.whose(name, &self.gate.policy.reach, &locked(self.made))
    }

    /// If that is not allowed, reports it and gives the message for the client.
    pub fn refusal(&self, action: Operation, name: &str) -> Option<String> {
        let whose = self.whose(name);
        let is_allowed = match whose {
            Whose::Own | Whose::Open => true,
            Whose::Main => false,
            // The server itself refuses to create one that exists.
            Whose::Sibling | Whose::Stranger => action == Operation::Create,
        };
        let mut report = self.gate.report();
        report.reached_own_database |= whose == Whose::Own;
        if is_allowed {
            return None;
        }
        let refusal = Refusal::Database {
            whose,
            name: name.to_owned(),
            action,
            server: self.watched.server.to_string(),
        };
        let message = format!("treeberth: a worktree's step may not {refusal}");
        report.refusals.insert(refusal);
        Some(message)
    }

    pub fn note_made(&self, name: String) {
        locked(self.made).insert(name);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::database::url::Url;

    /// Only decides: no connection is made. 198.51.100.0/24 is set aside for documentation.
    fn route(policy: &Policy, address: &str) -> &'static str {
        match Gate::new(policy.clone()).route(&address.parse::<SocketAddr>().unwrap().into()) {
            Route::Direct => "direct",
            Route::Relay(_) => "relay",
            Route::Refuse => "refuse",
        }
    }

    #[test]
    fn each_address_has_its_route() {
        let mut policy = Policy { reach: vec!["198.51.100.9:5432".to_owned()], ..Policy::default() };
        for url in ["postgres://localhost:6000", "redis://localhost:6001"] {
            policy.add_own(&Url::parse(url).unwrap().server(&|_| None), "own");
        }
        policy.watch_defaults(&|_| None);
        let strict = Policy { only_own_services: true, own_ports: [7000].into(), ..policy.clone() };
        for (address, usually, strictly) in [
            ("127.0.0.1:6000", "relay", "relay"),
            ("127.0.0.2:6000", "relay", "relay"),
            ("0.0.0.0:6000", "relay", "relay"),
            ("[::1]:6000", "relay", "relay"),
            ("[::ffff:127.0.0.1]:6000", "relay", "relay"),
            ("127.0.0.1:6001", "direct", "direct"),
            ("127.0.0.1:7000", "direct", "direct"),
            ("127.0.0.1:7001", "direct", "refuse"),
            ("127.0.0.1:5432", "relay", "refuse"),
            ("127.0.0.1:3306", "relay", "refuse"),
            ("198.51.100.1:443", "direct", "refuse"),
            ("198.51.100.1:6000", "direct", "refuse"),
            ("198.51.100.1:5432", "refuse", "refuse"),
            ("198.51.100.9:5432", "direct", "direct"),
        ] {
            assert_eq!([route(&policy, address), route(&strict, address)], [usually, strictly], "{address}");
        }
    }
}
