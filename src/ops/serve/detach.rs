//! Starts a berth's servers under a supervisor of their own, waits until they answer, and stops them.

use super::{loan, output, supervise};
use crate::berth::Berth;
use crate::ops::launch;
use crate::provision::settings::AllSettings;
use crate::resource::processes::{self, Activity};
use crate::resource::servers::{self, Ports};
use crate::sys::port::answers;
use crate::sys::{interrupt, problem, progress};
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

const START_LIMIT: Duration = Duration::from_secs(180);
/// Servers that have used next to no CPU time for this long have finished starting.
const QUIET_PERIOD: Duration = Duration::from_secs(4);
const QUIET_CPU_MILLISECONDS: u64 = 100;

/// Gives the berth once its servers answer. If they run already, nothing is started.
pub fn start(found: &Berth, settings: &AllSettings, wanted: Ports) -> Result<Berth> {
    supervise::require_servers(found)?;
    let name = &found.record.name;
    if servers::are_running(found) && wanted == Ports::Main && !found.record.borrows_main_ports() {
        return Err(problem(
            "its servers are running on their own ports",
            format!("run `treeberth stop {name}` first"),
        ));
    }
    let mut supervisor = None;
    if !servers::are_running(found) {
        let mut command = launch::detached_self()?;
        command.args(["dev", "--supervised"]).args((wanted == Ports::Main).then_some("--main-port"));
        servers::delete_log(found)?;
        supervisor = Some(command.args(["--", name]).current_dir(&found.project.main).spawn()?);
    }
    let started = Instant::now();
    let mut last_look = (started, 0);
    loop {
        let is_launching =
            supervisor.as_mut().is_some_and(|child| child.try_wait().is_ok_and(|it| it.is_none()));
        // Under the lock, since the supervisor holds that until it has settled which ports are meant.
        let berth = Berth::lock(&found.project, name).and_then(|_lock| found.reload())?;
        let berth = berth.context("the worktree has been removed")?;
        let ports = supervise::ports(&berth);
        let silent: Vec<u16> = ports.iter().copied().filter(|port| !answers(*port)).collect();
        if !servers::are_running(&berth) {
            if !is_launching {
                return Err(failure(&berth, "its servers ended", "mend that, then start them again"));
            }
        } else if silent.is_empty() {
            return Ok(berth);
        } else if last_look.0.elapsed() > QUIET_PERIOD {
            let Activity { cpu_milliseconds, listening } = processes::activity(&berth)?;
            let is_quiet = cpu_milliseconds.abs_diff(last_look.1) < QUIET_CPU_MILLISECONDS;
            last_look = (Instant::now(), cpu_milliseconds);
            let own: BTreeSet<u16> = berth.record.ports().into_values().collect();
            let strange: Vec<String> = listening.difference(&own).map(u16::to_string).collect();
            let is_late = started.elapsed() > START_LIMIT;
            if is_late || (is_quiet && !strange.is_empty()) {
                let error = not_answering(&berth, silent[0], &strange);
                return stop(&berth, settings).and(Err(error));
            } else if is_quiet && !silent.contains(&ports[0]) {
                progress::say(format_args!("note: nothing answers on port {} yet", silent[0]));
                return Ok(berth);
            }
        }
        interrupt::check()?;
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn not_answering(berth: &Berth, port: u16, strange: &[String]) -> anyhow::Error {
    let cause = match strange {
        [] => format!(
            "nothing answered on port {port} within {} s, so its servers were stopped",
            START_LIMIT.as_secs()
        ),
        _ => format!(
            "a server listened on port {}, not on its own, {port}, so it was stopped",
            strange.join(" and ")
        ),
    };
    failure(
        berth,
        &cause,
        "have it read PORT, or set `env` or `main` under [ports.NAME] in .claude/treeberth.toml",
    )
}

fn failure(berth: &Berth, cause: &str, fix: &str) -> anyhow::Error {
    let output = output::last_lines(berth, 30);
    // The supervisor's last words have their own fix.
    if output.contains("\nfix: ") {
        return anyhow::anyhow!("{cause}. Their output ends:\n{}", output.trim_end());
    }
    problem(format!("{cause}. Their output ends:\n{}", output.trim_end()), fix)
}

/// False if none was running.
pub fn stop(berth: &Berth, settings: &AllSettings) -> Result<bool> {
    let running = berth.record.dev_servers().filter(|it| it.supervisor.may_be_alive());
    if running.is_some_and(|it| !it.supervisor.is_alive()) {
        let cause =
            "its servers were started outside this sandbox or container, and cannot be reached from it";
        return Err(problem(cause, "stop them from where they were started"));
    }
    running.iter().try_for_each(|it| it.stop(2 * servers::GRACE))?;
    loan::end_if_over(berth, settings).map(|()| running.is_some())
}
