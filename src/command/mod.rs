//! Runs one of the project's commands, with a log that holds no secrets.

use crate::sys::shell::Variables;
use crate::sys::{problem, progress, redact, shell, store};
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
    /// Variables whose values may be secret.
    pub secrets: Vec<(String, String)>,
}

impl Runner {
    /// `label` is such as "the step `install`".
    pub fn run(
        &self,
        label: &str,
        command: &str,
        dir: &Path,
        variables: &Variables,
        limit: Duration,
    ) -> Result<()> {
        let secrets: Vec<_> = self.secrets.iter().cloned().chain(variables.set.clone()).collect();
        let label = redact::secrets(label, &secrets);
        let task = progress::task(format!("running {label}"));
        let mut outcome = shell::run(&shell::script(command), dir, variables, limit)?;
        drop(task);
        outcome.output = redact::secrets(&outcome.output, &secrets);
        // A log that cannot be written must not hide the outcome.
        let _ = store::append(&self.log, &format!("== {label}\n{}", outcome.output));
        let Some(how) = &outcome.failure else { return Ok(()) };
        let cause = format!(
            "{label} {how}. Its output ends:\n{}\nlog: {}",
            outcome.last_lines(20),
            self.log.display()
        );
        let fix = "make it pass with no terminal and no input, or replace it in .claude/treeberth.toml (`treeberth config` shows it)";
        Err(Failed(problem(cause, fix)).into())
    }
}
