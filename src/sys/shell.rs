//! Runs users' commands: unattended, in a session of their own that dies with us.

use super::{interrupt, process};
use anyhow::{Context, Result};
use duct::{Expression, Handle};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{PipeWriter, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

const OUTPUT_LIMIT: u64 = 256 << 20;
const OUTPUT_KEPT: u64 = 1 << 20;

/// Leaves a watcher on the pipe that arrives as stdin. If the pipe closes unwritten, as it does
/// when we are killed, the watcher kills the whole group.
const LIFELINE: &str = r#"exec 3<&0 </dev/null
( (trap '' TERM INT; read -r _ <&3 || kill -s KILL 0) >/dev/null 2>&1 & )
exec "$@" 3<&-"#;

/// Changes to the inherited environment.
#[derive(Serialize, Deserialize, Default, Clone)]
pub struct Variables {
    pub set: BTreeMap<String, String>,
    pub unset: BTreeSet<String>,
    /// Folders that go before the inherited `PATH`.
    pub path: Vec<String>,
    /// A file that gets a line for each [`ProcessGroup`] started with these: its session's id, and the time.
    #[serde(skip)]
    pub session_log: Option<PathBuf>,
}

impl Variables {
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.set.insert(name.to_owned(), value.to_string());
        self
    }

    /// The variables to set, `PATH` among them if it changes.
    pub fn values(&self) -> BTreeMap<String, String> {
        let mut values = self.set.clone();
        if !self.path.is_empty() {
            let inherited = values.remove("PATH").or_else(|| std::env::var("PATH").ok()).unwrap_or_default();
            let rest = inherited.split(':').filter(|dir| !self.path.iter().any(|own| own == dir));
            let folders: Vec<&str> = self.path.iter().map(String::as_str).chain(rest).collect();
            values.insert("PATH".to_owned(), folders.join(":"));
        }
        values
    }

    pub fn apply(&self, command: &mut Command) {
        for name in &self.unset {
            command.env_remove(name);
        }
        command.envs(self.values());
    }

    /// Lines for a POSIX shell to evaluate.
    pub fn exports(&self) -> String {
        let unset = self.unset.iter().map(|name| format!("unset {name}\n"));
        let set = self.values().into_iter();
        let set = set.map(|(name, value)| format!("export {name}={}\n", quote(&value)));
        unset.chain(set).collect()
    }
}

/// Always in single quotes, since shells differ on what is special in a bare word: `{a,b}`, `=ls`, `~`.
pub fn quote(text: &str) -> String {
    // `'a'"'"'b'`, unlike `'a'\''b'`, never puts two single quotes together, which zsh's RC_QUOTES reads as one.
    let parts =
        text.split('\'').map(|part| if part.is_empty() { String::new() } else { format!("'{part}'") });
    let quoted = parts.collect::<Vec<_>>().join("\"'\"");
    if quoted.is_empty() { "\"\"".to_owned() } else { quoted }
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// The inherited variables that are text.
pub fn inherited() -> Vec<(String, String)> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}

/// Where `program` is on `PATH`.
pub fn find_program(program: &str) -> Option<PathBuf> {
    let runnable = |data: std::fs::Metadata| data.is_file() && data.permissions().mode() & 0o111 != 0;
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|dir| dir.join(program))
        .find(|path| path.is_absolute() && path.metadata().is_ok_and(runnable))
}

pub fn script(text: &str) -> [&str; 3] {
    ["sh", "-c", text]
}

/// Starts `command` in a new session: it has no terminal to prompt on, and leads its own group.
pub fn in_new_session(command: &mut Command) -> &mut Command {
    // SAFETY: `setsid` is async-signal-safe and touches no memory.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) }
}

/// A running command. Dropping it kills its whole group, unless it was let go.
pub struct ProcessGroup {
    pub handle: Handle,
    lifeline: Option<PipeWriter>,
}

impl ProcessGroup {
    /// `redirect` says where the output goes.
    pub fn start(
        words: &[&str],
        dir: &Path,
        variables: &Variables,
        redirect: impl FnOnce(Expression) -> Expression,
    ) -> Result<Self> {
        let (reader, writer) = std::io::pipe()?;
        let session_log = variables.session_log.clone();
        let variables = variables.clone().with("GIT_TERMINAL_PROMPT", 0).with("PWD", dir.display());
        let command = duct::cmd("/bin/sh", ["-c", LIFELINE, "sh"].iter().chain(words))
            .dir(dir)
            .stdin_file(reader)
            .unchecked()
            .before_spawn(move |command| {
                variables.apply(in_new_session(command));
                Ok(())
            });
        let handle = redirect(command).start();
        let handle = handle.with_context(|| format!("cannot run a command in {}", dir.display()))?;
        if let (Some(log), [leader]) = (session_log, handle.pids().as_slice()) {
            // On a full disk, the environment still tells which processes are ours.
            let _ = super::store::append(&log, &format!("{leader} {}", super::now()));
        }
        Ok(Self { handle, lifeline: Some(writer) })
    }

    fn signal(&self, signal: Signal) {
        for group in self.handle.pids().into_iter().filter_map(|pid| Pid::from_raw(pid as i32)) {
            let _ = kill_process_group(group, signal);
        }
    }

    /// Asks the jobs to end, and kills what is left of them after `grace`. It asks only once, since
    /// many servers take a second signal as an order to skip their clean-up.
    pub fn stop_all(jobs: Vec<Self>, grace: Duration) {
        jobs.iter().for_each(|job| job.signal(Signal::TERM));
        let deadline = Instant::now() + grace;
        // A job's shell ends at once, long before what it started. One member is the watcher, which stays.
        let is_stopping =
            |job: &Self| job.handle.pids().into_iter().any(|leader| process::session_size(leader) > 1);
        while Instant::now() < deadline && jobs.iter().any(is_stopping) {
            std::thread::sleep(Duration::from_millis(25));
        }
    }

    /// Leaves the command's background processes running when this is dropped.
    fn let_go(mut self) {
        if let Some(mut lifeline) = self.lifeline.take() {
            let _ = lifeline.write_all(b"\n");
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if self.lifeline.is_some() {
            self.signal(Signal::KILL);
            let _ = self.handle.wait_timeout(Duration::from_millis(200));
        }
    }
}

pub struct Outcome {
    /// How it failed, as in "it exited with status 1".
    pub failure: Option<String>,
    /// The end of stdout and stderr, together.
    pub output: String,
}

impl Outcome {
    pub fn last_lines(&self, count: usize) -> String {
        let lines: Vec<&str> = self.output.trim_end().lines().collect();
        let shown = lines[lines.len().saturating_sub(count)..].iter();
        shown.map(|line| &line[..line.floor_char_boundary(300)]).collect::<Vec<_>>().join("\n")
    }

    /// The output, or an error that says how `what` failed.
    pub fn or_fail(self, what: &str) -> Result<String> {
        match &self.failure {
            Some(how) => anyhow::bail!("{what} {how}:\n{}", self.last_lines(10)),
            None => Ok(self.output),
        }
    }
}

/// Runs a command to its end. Output goes to a file, since a grandchild could hold a pipe open.
pub fn run(words: &[&str], dir: &Path, variables: &Variables, limit: Duration) -> Result<Outcome> {
    let mut log = tempfile::tempfile()?;
    let sink = log.try_clone()?;
    let job = ProcessGroup::start(words, dir, variables, |it| it.stderr_to_stdout().stdout_file(sink))?;
    let start = Instant::now();
    let failure = loop {
        let status = job.handle.wait_timeout(Duration::from_millis(25))?.map(|done| done.status);
        match status.map(|status| status.code()) {
            Some(Some(0)) => break None,
            Some(Some(code)) => break Some(format!("exited with status {code}")),
            Some(None) => break Some("was killed by a signal".to_owned()),
            None if interrupt::received() => break Some("was interrupted".to_owned()),
            None if start.elapsed() > limit => {
                break Some(format!("did not end within {} s", limit.as_secs()));
            }
            None if log.metadata()?.len() > OUTPUT_LIMIT => {
                break Some(format!("printed over {} MiB", OUTPUT_LIMIT >> 20));
            }
            None => {}
        }
    };
    if failure.is_some() {
        ProcessGroup::stop_all(vec![job], Duration::from_millis(500));
        interrupt::check()?;
    } else {
        job.let_go();
    }
    let mut bytes = Vec::new();
    log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(OUTPUT_KEPT)))?;
    log.take(OUTPUT_KEPT).read_to_end(&mut bytes)?;
    Ok(Outcome { failure, output: String::from_utf8_lossy(&bytes).into_owned() })
}
