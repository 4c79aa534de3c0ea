//! Runs git. Unless asked otherwise, it runs none of the repository's hooks.

pub mod config;
pub mod gitdir;
pub mod refs;

use crate::sys::lock::Lock;
use crate::sys::shell::Variables;
use crate::sys::{interrupt, problem, redact, shell};
use anyhow::{Result, bail};
use duct::Expression;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::Arc;
use std::time::Duration;

/// Inherited, these would send git, and steps that use it, to another repository.
pub const MISLEADING_VARIABLES: [&str; 15] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_CONFIG",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_SHALLOW_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

#[derive(Clone)]
pub struct Git {
    dir: PathBuf,
    options: Vec<String>,
    variables: Vec<(String, OsString)>,
    input: Option<Vec<u8>>,
    own_group: bool,
    lock: Option<Arc<File>>,
}

impl Git {
    /// Git as the user would run it, hooks and all.
    pub fn as_user(dir: &Path) -> Self {
        Self {
            dir: dir.to_owned(),
            options: Vec::new(),
            variables: Vec::new(),
            input: None,
            own_group: false,
            lock: None,
        }
    }

    /// Git that runs no hook and asks nothing. Even a checkout may go to a remote, for LFS or a partial clone.
    pub fn at(dir: &Path) -> Self {
        Self::as_user(dir)
            .set("core.hooksPath", "/dev/null")
            // A hook that the configuration defines ignores `core.hooksPath`. These are the events that we cause.
            .set("hook.reference-transaction.enabled", "false")
            .set("hook.post-index-change.enabled", "false")
            .set("hook.post-checkout.enabled", "false")
            .set("core.fsmonitor", "false")
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_ASKPASS", "")
            .env("SSH_ASKPASS_REQUIRE", "never")
            .env("GCM_INTERACTIVE", "never")
    }

    /// With `GIT_DIR` and `GIT_WORK_TREE` set, so that git cannot fall back to the checkout around `tree`.
    pub fn split(git_dir: &Path, tree: &Path) -> Self {
        Self::at(tree).env("GIT_DIR", git_dir).env("GIT_WORK_TREE", tree)
    }

    pub fn set(mut self, key: &str, value: impl AsRef<OsStr>) -> Self {
        // Unlike `-c`, this form is safe for keys that hold `=`.
        let carrier = format!("GIT_SETTING_{}", self.options.len());
        self.options.push(format!("--config-env={key}={carrier}"));
        self.env(&carrier, value)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    pub fn input(&self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(bytes.into()), ..self.clone() }
    }

    /// For commands that lock shared refs: a kill aimed at our group would leave the lock behind.
    pub fn sheltered(&self) -> Self {
        Self { own_group: true, ..self.clone() }
    }

    /// For a command that reads no input: `lock` stays held for as long as it runs, whatever becomes of us.
    pub fn holding(&self, lock: &Lock) -> Result<Self> {
        Ok(Self { lock: Some(Arc::new(lock.share()?)), ..self.clone() })
    }

    /// For commits that are bookkeeping, which must not depend on the user's identity or keys.
    pub fn anonymous(&self) -> Self {
        let names = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
        names.iter().fold(self.clone(), |git, name| git.env(name, "treeberth"))
    }

    pub fn command(&self, args: &[&str]) -> Expression {
        let words = self.options.iter().map(String::as_str).chain(args.iter().copied());
        let Self { variables, own_group, lock, .. } = self.clone();
        let command = duct::cmd("git", words).dir(&self.dir).before_spawn(move |command| {
            command.envs(variables.iter().cloned());
            if own_group {
                command.process_group(0);
            }
            if let Some(lock) = &lock {
                command.stdin(lock.try_clone()?);
            }
            Ok(())
        });
        match &self.input {
            Some(bytes) => command.stdin_bytes(bytes.clone()),
            None => command.stdin_null(),
        }
    }

    /// What git printed, whatever its status.
    pub fn output(&self, args: &[&str]) -> Result<Output> {
        let _span = tracing::trace_span!("git", command = args.first()).entered();
        let started = self.command(args).stdout_capture().stderr_capture().unchecked().start();
        let handle = started.map_err(|error| {
            problem(
                format!("cannot run git in {}: {error}", self.dir.display()),
                "install git 2.39 or later, and put it on PATH",
            )
        })?;
        while handle.wait_timeout(Duration::from_millis(25))?.is_none() {
            if interrupt::received() && !self.own_group {
                let pids = handle.pids().into_iter().filter_map(crate::sys::process::Identity::of);
                pids.for_each(|git| git.signal(rustix::process::Signal::TERM));
                interrupt::check()?;
            }
        }
        Ok(handle.into_output()?)
    }

    pub fn bytes(&self, args: &[&str]) -> Result<Vec<u8>> {
        let output = self.output(args)?;
        if !output.status.success() {
            let said = redact::urls(String::from_utf8_lossy(&output.stderr).trim());
            bail!("`git {}` failed: {said}", args.first().unwrap_or(&""));
        }
        Ok(output.stdout)
    }

    pub fn text(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(args)?).trim_end().to_owned())
    }

    pub fn run(&self, args: &[&str]) -> Result<()> {
        self.bytes(args).map(drop)
    }

    /// Waits for other gits' locks, and leaves none of its own if we are killed.
    pub fn update_ref(&self, args: &[&str]) -> Result<()> {
        let git =
            self.sheltered().set("core.packedRefsTimeout", "10000").set("core.filesRefLockTimeout", "2000");
        git.run(&[&["update-ref"], args].concat())
    }

    /// The object ids of `names`, in one call. `None` for each that does not exist.
    pub fn resolve(&self, names: &[impl AsRef<str>]) -> Result<Vec<Option<String>>> {
        let lines: String = names.iter().map(|name| name.as_ref().replace('\n', " ") + "\n").collect();
        let answer = self.input(lines).text(&["cat-file", "--batch-check=%(objectname)"])?;
        Ok(answer.lines().map(|line| (!line.contains(' ')).then(|| line.to_owned())).collect())
    }

    /// The commit of the first of `names` that has one.
    pub fn first_commit(&self, names: &[impl AsRef<str>]) -> Result<Option<String>> {
        let names: Vec<String> = names.iter().map(|name| format!("{}^{{commit}}", name.as_ref())).collect();
        Ok(self.resolve(&names)?.into_iter().flatten().next())
    }

    pub fn commit_of(&self, name: &str) -> Result<Option<String>> {
        self.first_commit(&[name])
    }

    /// Runs a command that talks to a remote: with no terminal to prompt on, and for at most `limit`.
    pub fn remote(&self, args: &[&str], limit: Duration) -> Result<String> {
        let variables = self
            .variables
            .iter()
            .fold(Variables::default(), |all, (name, value)| all.with(name, value.display()));
        let options = self.options.iter().map(String::as_str);
        let words: Vec<&str> = ["git"].into_iter().chain(options).chain(args.iter().copied()).collect();
        let mut outcome = shell::run(&words, &self.dir, &variables, limit)?;
        outcome.output = redact::urls(&outcome.output);
        outcome.or_fail(&format!("`git {}`", args.first().unwrap_or(&"")))
    }
}

/// The fields of `-z` output.
pub fn fields(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

pub fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn heads(branch: &str) -> String {
    format!("refs/heads/{branch}")
}
