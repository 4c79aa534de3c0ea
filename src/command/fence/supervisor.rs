//! The process that starts a command and keeps its fence.
//!
//! It forks first. The parent stands for the command: it stays in the command's process group, and ends
//! with its status. The child leaves that group, so it outlasts a kill of treeberth and can tidy up. It
//! ends with the last process that the command left running.

use super::gate::Gate;
#[cfg(target_os = "linux")]
use super::linux as system;
#[cfg(not(target_os = "linux"))]
use super::macos as system;
use super::policy::Enforcement;
use super::report::Report;
use super::request::{self, Answer, FenceRequest};
use crate::command::git_setup::GitSetup;
use crate::sys::wait_until;
use anyhow::{Result, bail};
use rustix::process::{Pid, Signal, WaitOptions, WaitStatus, getpid, kill_process, wait};
use std::fs::File;
use std::io::{PipeWriter, Read, Write};
use std::path::Path;
use std::process::{Child, ExitCode};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

/// In place of an exit status, for a command that a signal ended.
const KILLED: i32 = -1;

/// Has to be called before any thread starts.
pub fn supervise(request_file: &Path) -> Result<ExitCode> {
    let file = fs_err::OpenOptions::new().read(true).write(true).open(request_file)?.into_file();
    // It holds passwords.
    fs_err::remove_file(request_file)?;
    let (mut status_reader, status_writer) = std::io::pipe()?;
    // SAFETY: this process has one thread.
    match unsafe { libc::fork() } {
        -1 => Err(std::io::Error::last_os_error().into()),
        0 => run(&file, status_writer).map(|()| ExitCode::SUCCESS),
        _ => {
            drop(status_writer);
            let mut status = [0; 4];
            if status_reader.read_exact(&mut status).is_err() {
                bail!("the fence's supervisor ended before the command did");
            }
            let status = i32::from_ne_bytes(status);
            if status == KILLED {
                kill_process(getpid(), Signal::KILL)?;
            }
            Ok((status as u8).into())
        }
    }
}

fn run(file: &File, mut status_writer: PipeWriter) -> Result<()> {
    let FenceRequest { script, mut variables, policy, main } = request::read(file)?;
    let git_setup =
        main.map(|main| GitSetup::watch(&main, &policy.worktree, &mut variables)).transpose()?.flatten();
    let is_fenced = policy.enforcement != Enforcement::Off;
    let gate = Arc::new(Gate::new(policy));
    let started = if is_fenced {
        system::start(&script, &variables, &gate)
    } else {
        Ok(request::command("/bin/sh", &["-c", &script], &variables).spawn()?)
    };
    let child = match started {
        Ok(child) => child,
        Err(error) => {
            request::write(file, &Answer::NoFence(format!("{error:#}")))?;
            return Ok(status_writer.write_all(&0_i32.to_ne_bytes())?);
        }
    };
    rustix::process::setsid()?;
    std::env::set_current_dir("/")?;
    // A command that hangs after a refusal is stopped from outside, and the refusal has to be known then.
    let status = std::thread::scope(|scope| {
        let reporter = scope.spawn(|| report_until_the_end(file, &gate));
        let status = reap_until(&child);
        gate.command_has_ended.store(true, Ordering::Relaxed);
        reporter.thread().unpark();
        status
    })?;

    let git_failure = git_setup.and_then(|it| it.put_back(&script).err()).map(|error| format!("{error:#}"));
    let report = Report { was_fenced: is_fenced, git_failure, ..gate.report().clone() };
    request::write(file, &Answer::Ran(report))?;
    // Nobody reads it if treeberth was killed.
    let _ = status_writer.write_all(&status.exit_status().unwrap_or(KILLED).to_ne_bytes());

    if is_fenced {
        system::wait_for_daemons();
    }
    // What a client sent just before it ended may still be on its way.
    wait_until(Duration::from_secs(1), || Ok(gate.sessions.load(Ordering::Relaxed) == 0)).map(drop)
}

/// The command's orphans become our children. One that is not reaped looks alive to whoever waits for its end.
fn reap_until(child: &Child) -> Result<WaitStatus> {
    loop {
        match rustix::io::retry_on_intr(|| wait(WaitOptions::empty()))? {
            Some((pid, status)) if pid == Pid::from_child(child) => return Ok(status),
            _ => {}
        }
    }
}

fn report_until_the_end(file: &File, gate: &Gate) {
    while !gate.command_has_ended.load(Ordering::Relaxed) {
        std::thread::park_timeout(Duration::from_millis(200));
        let report = gate.report().clone();
        if !report.refusals.is_empty() {
            let _ = request::write(file, &Answer::Ran(report));
        }
    }
}
