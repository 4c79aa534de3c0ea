//! Runs a berth's dev servers. However we end, they end too.

use crate::berth::Berth;
use crate::berth::record::Trust;
use crate::land::promote;
use crate::resource::port;
use crate::sys::port::answers;
use crate::sys::process::Identity;
use crate::sys::shell::Job;
use crate::sys::{interrupt, now, problem, progress, shell, tree};
use anyhow::Result;
use std::time::{Duration, Instant};

const PAUSE: Duration = Duration::from_millis(50);
const GRACE: Duration = Duration::from_secs(5);
const SLOW_START: Duration = Duration::from_secs(60);

/// The servers' ports, the main one first.
pub fn ports(berth: &Berth) -> Vec<u16> {
    let record = &berth.record;
    record.servers.iter().filter_map(|server| record.ports().get(&server.name).copied()).collect()
}

/// Runs until we are interrupted, a server fails or all have ended. `on_answer` hears of each port
/// once. A person's preview, being `attended`, keeps the berth from being reclaimed.
pub fn serve(berth: &Berth, attended: bool, on_answer: impl FnMut(u16)) -> Result<()> {
    require_startable(berth)?;
    berth.note_started()?;
    if attended {
        berth.update_sessions(|record| record.note_session(Identity::of(std::process::id())))?;
    }
    let jobs = start(berth)?;
    let watched = watch(berth, &jobs, on_answer);
    Job::stop_all(jobs, GRACE);
    if attended && berth.record.stopped.is_some() {
        // Our visit did not resume its subagent.
        berth.update_sessions(|record| record.stopped = Some(now()))?;
    }
    watched
}

fn require_startable(berth: &Berth) -> Result<()> {
    if berth.record.trust == Trust::Withheld {
        return Err(promote::unreviewed());
    }
    if berth.record.servers.is_empty() {
        return Err(problem(
            "no dev server was detected",
            "set `run` under [dev] in .claude/treeberth.toml, then run `treeberth setup` in the worktree",
        ));
    }
    match ports(berth).into_iter().find(|port| answers(*port)) {
        Some(port) => Err(problem(
            format!("a server already answers at {}", port::url(port)),
            "use that one, or stop it first",
        )),
        None => Ok(()),
    }
}

fn start(berth: &Berth) -> Result<Vec<Job>> {
    let record = &berth.record;
    let jobs = record.servers.iter().map(|server| {
        let mut variables = berth.variables_in(&server.dir);
        if let Some(port) = record.ports().get(&server.name) {
            variables = variables.with("PORT", port);
        }
        let dir = tree::join(&record.path, &server.dir);
        Job::start(&shell::script(&server.run), &dir, &variables, |it| it.stdout_to_stderr())
    });
    jobs.collect()
}

fn watch(berth: &Berth, jobs: &[Job], mut on_answer: impl FnMut(u16)) -> Result<()> {
    let (mut silent, mut patience) = (ports(berth), Some(Instant::now() + SLOW_START));
    while !interrupt::received() && is_any_running(berth, jobs)? {
        silent.extract_if(.., |port| answers(*port)).for_each(&mut on_answer);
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
fn is_any_running(berth: &Berth, jobs: &[Job]) -> Result<bool> {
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
