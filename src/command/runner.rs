//! Runs a step or a teardown, logs it, and words its failure.

use super::fence::{self, BeforeUnfenced, FenceRequest, Policy, Report, Scene};
use crate::database::Servers;
use crate::sys::shell::{self, Outcome, Variables};
use crate::sys::{problem, progress, redact, store};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Marks an error as the command's own, which trying again is unlikely to cure.
#[derive(Debug)]
pub struct Failed(anyhow::Error);

impl std::fmt::Display for Failed {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

impl std::error::Error for Failed {}

pub struct Runner {
    pub log: PathBuf,
    /// The env files' variables, any of which may be secret.
    pub secrets: Vec<(String, String)>,
    /// The main checkout.
    pub main: PathBuf,
}

pub struct Invocation<'a> {
    /// Such as "the step `install`".
    pub label: &'a str,
    pub script: &'a str,
    pub dir: &'a Path,
    pub variables: Variables,
    pub limit: Duration,
    pub policy: Policy,
    pub before_unfenced: BeforeUnfenced<'a>,
}

impl Runner {
    /// A command that was refused a database has failed, whatever its status. `notes` gets what the user
    /// has to hear of in either case. The error is [`fence::NoFence`] if the policy kept it from running.
    pub fn run(
        &self,
        invocation: Invocation<'_>,
        servers: &mut Servers,
        notes: &mut Vec<String>,
    ) -> Result<Report> {
        let Invocation { label, script, dir, variables, limit, mut policy, before_unfenced } = invocation;
        let set: Vec<_> = variables.set.clone().into_iter().collect();
        let label = redact::secrets(label, &[&self.secrets[..], &set].concat());
        policy.add_shared(&[&self.secrets[..], &shell::inherited()].concat());
        let worktree = policy.worktree.clone();
        let request = FenceRequest {
            script: script.to_owned(),
            variables: variables.clone(),
            policy,
            main: Some(self.main.clone()),
        };
        let task = progress::task(format!("running {label}"));
        let (mut outcome, report) = fence::run(request, dir, limit, servers, before_unfenced)?;
        drop(task);
        outcome.output = redact::output(&outcome.output, &self.secrets, &set);
        // A log that cannot be written must not hide the outcome.
        let _ = store::append(&self.log, &format!("== {label}\n{}", outcome.output));

        for name in &report.changed_main {
            let warning = format!(
                "the main checkout's database `{name}` changed while {label} ran {}; unless something else wrote to it, that command does not use the worktree's own",
                if report.was_fenced { "under TLS" } else { "with no fence" }
            );
            progress::say(format_args!("warning: {warning}"));
            notes.push(warning);
        }
        notes.extend(
            report
                .git_failure
                .iter()
                .map(|why| format!("{label} may have changed git's hooks or config: {why}")),
        );
        let scene = Scene { script, output: &outcome.output, worktree: &worktree, variables: &variables };
        match fence::refused(&label, &report.refusals, &scene)
            .or_else(|| self.failure(&label, &outcome, &report))
        {
            Some(error) => Err(Failed(error).into()),
            None => Ok(report),
        }
    }

    fn failure(&self, label: &str, outcome: &Outcome, report: &Report) -> Option<anyhow::Error> {
        let how = outcome.failure.as_ref()?;
        let mut cause = format!(
            "{label} {how}. Its output ends:\n{}\nlog: {}",
            outcome.last_lines(20),
            self.log.display()
        );
        if !report.blocked.is_empty() {
            let addresses: Vec<&str> = report.blocked.iter().map(String::as_str).take(5).collect();
            cause += &format!(
                "\nIt may use only the worktree's own services, and was kept from {}.",
                addresses.join(", ")
            );
        }
        let needs_privileges =
            crate::pattern!(r"no new privileges|snap-confine|newuidmap|sudo: |Operation not permitted");
        let fix = if report.insisted_on_tls {
            "it needs TLS to a database server on which the worktree has no database; if it is meant to go there, give it `reach = [\"HOST:PORT\"]` in .claude/treeberth.toml"
        } else if report.was_fenced && needs_privileges.is_match(&outcome.output) {
            "the fence may have stopped it, as it does sudo and snaps; if so, give it `fence = \"off\"` in .claude/treeberth.toml (`treeberth config` shows it)"
        } else {
            "make it pass with no terminal and no input, or replace it in .claude/treeberth.toml (`treeberth config` shows it)"
        };
        Some(problem(cause, fix))
    }
}
