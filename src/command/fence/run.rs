//! Runs a command behind the fence, or as its policy says where there is none.

use super::launch::launch;
use super::main_watch::MainWatch;
use super::policy::{Enforcement, Policy};
use super::report::Report;
use super::request::{Answer, FenceRequest};
use crate::database::Servers;
use crate::sys::problem;
use crate::sys::shell::Outcome;
use anyhow::Result;
use std::path::Path;
use std::time::Duration;

/// The error for a command that has not run, since its policy requires a fence. It holds the reason.
#[derive(Debug)]
pub struct NoFence(pub String);

impl std::fmt::Display for NoFence {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let fix = "take `fence = \"strict\"` away in .claude/treeberth.toml";
        problem(format!("a strict command cannot run, since there is no fence: {}", self.0), fix).fmt(out)
    }
}

impl std::error::Error for NoFence {}

/// Called with the reason before a command runs with no fence. An error keeps it from running.
pub type BeforeUnfenced<'a> = &'a mut dyn FnMut(&str, &mut Servers) -> Result<()>;

pub fn run(
    mut request: FenceRequest,
    dir: &Path,
    limit: Duration,
    servers: &mut Servers,
    before_unfenced: BeforeUnfenced<'_>,
) -> Result<(Outcome, Report)> {
    let has_opted_out = request.policy.enforcement == Enforcement::Off;
    if !has_opted_out {
        survey(&mut request.policy, servers);
        let lookup =
            |name: &str| request.variables.set.get(name).cloned().or_else(|| std::env::var(name).ok());
        request.policy.watch_defaults(&lookup);
    }
    // It goes round again at most twice: once with TLS, and once with no fence.
    loop {
        let policy = &request.policy;
        let is_blind =
            policy.enforcement == Enforcement::Off || policy.servers.iter().any(|it| it.allows_tls);
        let watch = (is_blind && !has_opted_out).then(|| MainWatch::begin(policy, servers));
        match launch(&request, dir, limit)? {
            (_, Answer::NoFence(reason)) if policy.enforcement == Enforcement::WherePossible => {
                tracing::debug!(reason, "there is no fence");
                before_unfenced(&reason, servers)?;
                request.policy.enforcement = Enforcement::Off;
            }
            (_, Answer::NoFence(reason)) => return Err(NoFence(reason).into()),
            (outcome, Answer::Ran(mut report)) => {
                let failed_for_tls =
                    outcome.failure.is_some() && report.insisted_on_tls && report.refusals.is_empty();
                if failed_for_tls && request.policy.allow_tls() {
                    tracing::debug!("a client insisted on TLS, so the command runs again with that allowed");
                    continue;
                }
                if let Some(watch) = watch
                    && (!report.was_fenced || report.used_tls)
                {
                    report.changed_main = watch.changed(servers);
                }
                return Ok((outcome, report));
            }
        }
    }
}

/// Asks the berth's own servers what they hold and where else they listen. One that is down stays unlisted.
fn survey(policy: &mut Policy, servers: &mut Servers) {
    for watched in policy.servers.iter_mut().filter(|it| it.has_own_sql_database()) {
        let Ok(engine) = servers.on(&watched.server) else { continue };
        watched.existing = engine.list().ok().map(|listed| listed.into_iter().map(|it| it.name).collect());
        if let Ok(Some((socket, port))) = engine.socket_and_port() {
            // A server in a container has another port inside than the one that reaches it.
            if !watched.sockets.is_empty() {
                watched.port = port;
            }
            watched.sockets.push(socket);
        }
    }
}
