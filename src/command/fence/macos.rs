//! The fence on macOS. A connection cannot be diverted there, so `sandbox-exec` denies the servers'
//! addresses, and the command's variables name a relay in their place. It compiles on every system.

use super::gate::Gate;
use super::policy::{Policy, WatchedServer};
use super::{relay, request};
use crate::database::url::{Kind, Server, Url};
use crate::sys::process;
use crate::sys::shell::Variables;
use anyhow::{Context, Result, ensure};
use socket2::{SockAddr, Socket};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::process::Child;
use std::sync::Arc;
use std::time::Duration;

const SANDBOX: &str = "/usr/bin/sandbox-exec";
/// Marks the processes that may use this supervisor's relays.
const SUPERVISOR: &str = "TREEBERTH_FENCE";

/// Starts the command behind the fence. After an error, it has not started.
pub fn start(script: &str, variables: &Variables, gate: &Arc<Gate>) -> Result<Child> {
    let mut variables = variables.clone().with(SUPERVISOR, std::process::id());
    let mut relays = Vec::new();
    for (index, watched) in gate.policy.servers.iter().enumerate() {
        if !watched.has_own_sql_database() {
            continue;
        }
        let listener = relay::listen(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into())?;
        let port = listener.local_addr()?.as_socket().context("the relay has no port")?.port();
        ensure!(
            point_at_relay(&mut variables, watched, port),
            "no exported variable holds the TCP address of {}, so the relay's cannot take its place",
            watched.server
        );
        relays.push(port);
        let gate = Arc::clone(gate);
        std::thread::Builder::new().spawn(move || serve(&listener, &gate, index))?;
    }
    test_self(&gate.policy, &relays)?;
    let profile = profile(&gate.policy, &relays, &[]);
    // Whether it connects to Redis cannot be seen here.
    gate.report().reached_redis = true;
    Ok(request::command(SANDBOX, &["-p", &profile, "/bin/sh", "-c", script], &variables).spawn()?)
}

/// Waits for whatever the command left running.
pub fn wait_for_daemons() {
    let mark = format!("{SUPERVISOR}={}", std::process::id()).into();
    while process::all().is_ok_and(|all| all.processes().values().any(|it| it.environ().contains(&mark))) {
        std::thread::sleep(Duration::from_secs(2));
    }
}

/// Under the same profile, one port of ours has to be open and another closed.
fn test_self(policy: &Policy, relays: &[u16]) -> Result<()> {
    let listeners =
        [TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?];
    let open = listeners[0].local_addr()?.port();
    let closed = listeners[1].local_addr()?.port();
    let profile = profile(policy, &[relays, &[open]].concat(), &[closed]);
    let probe = format!("(: </dev/tcp/127.0.0.1/{open}) && ! (: </dev/tcp/127.0.0.1/{closed})");
    let test = duct::cmd(SANDBOX, ["-p", &profile, "/bin/bash", "-c", &probe]);
    test.stdout_null().stderr_null().run().map(drop).ok().context("its self-test under sandbox-exec failed")
}

/// In a profile, the last rule that matches counts.
fn profile(policy: &Policy, open: &[u16], closed: &[u16]) -> String {
    let rule = |verb: &str, filter: String| format!("({verb} network-outbound {filter})");
    let port = |verb: &str, port: u16| rule(verb, format!("(remote tcp \"*:{port}\")"));
    let mut rules = vec!["(version 1)(allow default)".to_owned()];
    if policy.only_own_services {
        rules.push(rule("deny", "(remote tcp \"*:*\")".to_owned()));
        rules.extend(
            policy.own_ports.iter().map(|it| rule("allow", format!("(remote tcp \"localhost:{it}\")"))),
        );
    }
    for watched in &policy.servers {
        let server = &watched.server;
        if server.kind == Kind::Redis {
            rules.extend((!watched.own.is_empty()).then(|| port("allow", server.port)));
            continue;
        }
        rules.push(port("deny", watched.port));
        let postgres = format!(r#"(path-regex #"/\.s\.PGSQL\.{}$")"#, server.port);
        let sockets = watched.sockets.iter().filter_map(|path| path.canonicalize().ok());
        let sockets = sockets.map(|path| format!("(path-literal {path:?})"));
        rules.extend(
            sockets.chain([postgres]).map(|path| rule("deny", format!("(remote unix-socket {path})"))),
        );
    }
    let reached = policy.reach.iter().filter_map(|entry| entry.rsplit_once(':')?.1.parse().ok());
    rules.extend(reached.chain(open.iter().copied()).map(|it| port("allow", it)));
    rules.extend(closed.iter().map(|it| port("deny", *it)));
    rules.join("\n")
}

/// False if no variable names the server.
fn point_at_relay(variables: &mut Variables, watched: &WatchedServer, port: u16) -> bool {
    let server = &watched.server;
    if !server.is_local() || server.host.as_ref().is_none_or(|host| host.starts_with('/')) {
        return false;
    }
    let mut is_named = false;
    for (name, value) in &mut variables.set {
        let url = Url::parse(value).map(|url| (url.server(&|_| None), url));
        if let Some((named, mut url)) = url.filter(|(named, _)| named.id() == server.id()) {
            url.point_at(&Server { host: Some(Ipv4Addr::LOCALHOST.to_string()), port, ..named });
            *value = url.to_string();
            is_named = true;
        } else if name.ends_with("PORT") && *value == server.port.to_string() {
            *value = port.to_string();
            is_named = true;
        }
    }
    is_named
}

fn serve(listener: &Socket, gate: &Gate, index: usize) {
    let Some(checkpoint) = gate.checkpoints().nth(index) else { return };
    let server = &checkpoint.watched.server;
    let addresses = (server.host.as_deref().unwrap_or("localhost"), server.port).to_socket_addrs();
    let addresses: Vec<SockAddr> = addresses.into_iter().flatten().map(SockAddr::from).collect();
    let addresses = &addresses;
    std::thread::scope(|scope| {
        while let Ok((client, _)) = listener.accept() {
            scope.spawn(move || {
                if let Some(server) = addresses.iter().find_map(|address| relay::connect(address).ok()) {
                    relay::carry(checkpoint, &client, &server);
                }
            });
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy() -> Policy {
        let mut policy = Policy::default();
        policy.add_own(&Url::parse("postgres://localhost:6000").unwrap().server(&|_| None), "own");
        policy
    }

    #[test]
    fn variables_that_name_the_server_name_the_relay() {
        for (name, before, after) in [
            ("URL", "postgres://u:p@localhost:6000/own?schema=x", "postgres://u:p@127.0.0.1:7/own?schema=x"),
            ("DB_PORT", "6000", "7"),
            ("LIMIT", "6000", "6000"),
            ("OTHER", "postgres://localhost:6001/x", "postgres://localhost:6001/x"),
        ] {
            let mut variables = Variables::default().with(name, before);
            assert_eq!(point_at_relay(&mut variables, &policy().servers[0], 7), before != after, "{name}");
            assert_eq!(variables.set[name], after);
        }
    }

    #[test]
    fn the_strict_profile_opens_only_the_berths_ports_and_the_relay() {
        let strict = Policy { only_own_services: true, own_ports: [4000].into(), ..policy() };
        insta::assert_snapshot!(profile(&strict, &[7], &[]), @r#"
        (version 1)(allow default)
        (deny network-outbound (remote tcp "*:*"))
        (allow network-outbound (remote tcp "localhost:4000"))
        (deny network-outbound (remote tcp "*:6000"))
        (deny network-outbound (remote unix-socket (path-regex #"/\.s\.PGSQL\.6000$")))
        (allow network-outbound (remote tcp "*:7"))
        "#);
    }
}
