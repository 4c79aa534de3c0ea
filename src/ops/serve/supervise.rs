//! Runs a berth's dev servers. However this process ends, they end too.

use super::loan;
use super::output::ServerLog;
use crate::berth::Berth;
use crate::berth::record::Trust;
use crate::land::promote;
use crate::ops::environment;
use crate::provision::settings::AllSettings;
use crate::resource::servers::{self, Ports};
use crate::sys::port::answers;
use crate::sys::process::Identity;
use crate::sys::shell::ProcessGroup;
use crate::sys::{interrupt, now, problem, progress, shell, store, tree, wait_until};
use anyhow::{Context, Result};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const PAUSE: Duration = Duration::from_millis(50);
const SLOW_START: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    /// A person at a terminal, whose preview keeps the berth from being reclaimed.
    Person,
    Pipe,
    /// Nobody: the output goes to the log.
    Log,
}

/// The servers' ports, the main one first.
pub fn ports(berth: &Berth) -> Vec<u16> {
    let ports = berth.record.ports();
    berth.record.servers.iter().filter_map(|server| ports.get(&server.name).copied()).collect()
}

/// Runs until we are interrupted, a server fails or all have ended. `on_answer` hears of each port once.
pub fn serve(
    found: &Berth,
    settings: &AllSettings,
    audience: Audience,
    ports: Ports,
    on_answer: impl FnMut(&Berth, u16),
) -> Result<()> {
    let berth = take_charge(found, settings, ports)?;
    if audience == Audience::Person {
        berth.update_sessions(|record| record.note_session(Identity::of(std::process::id())))?;
    }
    let mut readers = Vec::new();
    let served = start(&berth, audience, &mut readers).and_then(|jobs| {
        let watched = watch(&berth, &jobs, on_answer);
        ProcessGroup::stop_all(jobs, servers::GRACE);
        watched
    });
    // A daemon that left its session may hold a pipe open for ever.
    let _ = wait_until(Duration::from_millis(300), || Ok(readers.iter().all(JoinHandle::is_finished)));
    if audience == Audience::Person && berth.record.stopped.is_some() {
        // A person's preview does not resume a subagent that had stopped.
        berth.update_sessions(|record| record.stopped = Some(now()))?;
    }
    // The signal has been answered. Left standing, it would also cut short the rewriting of the files.
    interrupt::clear();
    served.and(loan::end_if_over(&berth, settings))
}

pub(super) fn require_servers(berth: &Berth) -> Result<()> {
    if berth.record.trust == Trust::Withheld {
        return Err(promote::unreviewed());
    }
    if berth.record.servers.is_empty() {
        return Err(problem(
            "no dev server was detected",
            "set `run` under [dev] in .claude/treeberth.toml, then run `treeberth setup` in the worktree",
        ));
    }
    Ok(())
}

/// Records this process as the supervisor, and gives the berth with the ports that it is to use.
fn take_charge(found: &Berth, settings: &AllSettings, wanted: Ports) -> Result<Berth> {
    let _lock = Berth::lock(&found.project, &found.record.name)?;
    let mut berth = found.reload()?.context("the worktree has been removed")?;
    require_servers(&berth)?;
    let fix = format!("use that one, or end it with `treeberth stop {}`", berth.record.name);
    if servers::are_running(&berth) {
        require_free_ports(&berth, &fix)?;
        return Err(problem("its servers are already starting", fix));
    }
    loan::end(&mut berth, settings)?;
    require_free_ports(&berth, "use that one, or stop it first")?;
    servers::delete_log(&berth)?;
    servers::acquire(&mut berth, wanted)?;
    if wanted == Ports::Main {
        let fix = "stop the main checkout's server, or the worktree's that has borrowed its port";
        if let Err(error) =
            loan::rewrite_files(&mut berth, settings).and_then(|()| require_free_ports(&berth, fix))
        {
            return loan::end(&mut berth, settings).and(Err(error));
        }
    }
    Ok(berth)
}

fn require_free_ports(berth: &Berth, fix: &str) -> Result<()> {
    match ports(berth).into_iter().find(|port| answers(*port)) {
        Some(port) => Err(problem(format!("a server already answers at {}", berth.record.url(port)), fix)),
        None => Ok(()),
    }
}

fn start(berth: &Berth, audience: Audience, readers: &mut Vec<JoinHandle<()>>) -> Result<Vec<ProcessGroup>> {
    let record = &berth.record;
    let mut jobs = Vec::new();
    if audience == Audience::Log {
        store::open_append(&servers::log(berth))?;
    }
    for server in &record.servers {
        let mut variables = environment::with_env_files(berth, &server.dir, berth.variables_in(&server.dir))?;
        if let Some(port) = record.ports().get(&server.name) {
            variables = variables.with("PORT", port);
        }
        let dir = tree::join(&record.path, &server.dir);
        let command = shell::script(&server.run);
        jobs.push(if audience == Audience::Log {
            let (reader, writer) = std::io::pipe()?;
            let prefix = if record.servers.len() > 1 { format!("[{}] ", server.name) } else { String::new() };
            readers.push(ServerLog::of(berth).follow(reader, prefix));
            // Python holds its output back unless that goes to a terminal.
            let variables = variables.with("PYTHONUNBUFFERED", 1);
            ProcessGroup::start(&command, &dir, &variables, |it| it.stderr_to_stdout().stdout_file(writer))?
        } else {
            ProcessGroup::start(&command, &dir, &variables, |it| it.stdout_to_stderr())?
        });
    }
    Ok(jobs)
}

fn watch(berth: &Berth, jobs: &[ProcessGroup], mut on_answer: impl FnMut(&Berth, u16)) -> Result<()> {
    let mut silent = ports(berth);
    let mut patience = Some(Instant::now() + SLOW_START);
    while !interrupt::received() && is_any_running(berth, jobs)? {
        silent.extract_if(.., |port| answers(*port)).for_each(|port| on_answer(berth, port));
        if patience.take_if(|end| Instant::now() > *end).is_some() {
            for port in &silent {
                progress::say(format_args!(
                    "nothing answers on port {port} yet; the server may not be reading PORT"
                ));
            }
        }
        std::thread::sleep(PAUSE);
    }
    Ok(())
}

/// An error if one has failed.
fn is_any_running(berth: &Berth, jobs: &[ProcessGroup]) -> Result<bool> {
    let mut is_running = false;
    for (job, server) in jobs.iter().zip(&berth.record.servers) {
        match job.handle.try_wait()?.map(|ended| ended.status) {
            None => is_running = true,
            Some(status) if status.success() => {}
            Some(status) => {
                let cause = format!("the server `{}` ended with {status}", server.name);
                return Err(problem(cause, "see its output above; `treeberth config` shows its command"));
            }
        }
    }
    Ok(is_running)
}
