//! Running a program, and what came of it.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

pub struct Cmd {
    pub command: Command,
    input: Vec<u8>,
}

#[derive(Debug)]
pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Cmd {
    pub fn new(command: Command) -> Self {
        Self { command, input: Vec::new() }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.command.current_dir(dir);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// Starts it as the leader of a new process group, as the client does.
    pub fn spawn(mut self) -> Child {
        let piped =
            self.command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {:?}: {error}", self.command.get_program()));
        let mut stdin = child.stdin.take().unwrap();
        // The program may stop reading early.
        std::thread::spawn(move || stdin.write_all(&self.input));
        child
    }

    /// Starts it with an input that never ends, as at a prompt.
    pub fn spawn_waiting(mut self) -> Child {
        self.command.process_group(0).stdin(Stdio::piped()).spawn().unwrap()
    }

    pub fn run(self) -> Run {
        Run::of(self.spawn())
    }

    /// Its stdout, trimmed. It has to succeed.
    #[track_caller]
    pub fn ok(self) -> String {
        self.run().ok()
    }
}

impl Run {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn ok(&self) -> String {
        assert_eq!(self.code, Some(0), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self.stdout.trim_end().to_owned()
    }

    #[track_caller]
    pub fn path(&self) -> PathBuf {
        self.ok().into()
    }

    /// It failed with an empty stdout, and named a fix and each of `phrases`.
    #[track_caller]
    pub fn refused(&self, phrases: &[&str]) {
        assert_eq!((self.code, self.stdout.as_str()), (Some(1), ""), "stderr:\n{}", self.stderr);
        for phrase in phrases.iter().chain(&["fix: "]) {
            assert!(self.stderr.contains(phrase), "no {phrase:?} in:\n{}", self.stderr);
        }
    }
}
