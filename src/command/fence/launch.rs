//! Starts a supervisor, and reads its answer.

use super::policy::Policy;
use super::report::Report;
use super::request::{self, Answer, FenceRequest};
use crate::sys::process;
use crate::sys::shell::{self, Outcome, Variables};
use anyhow::Result;
use std::path::Path;
use std::time::Duration;

/// Runs the request's command under a supervisor.
pub fn launch(request: &FenceRequest, dir: &Path, limit: Duration) -> Result<(Outcome, Answer)> {
    let file = tempfile::NamedTempFile::new()?;
    request::write(file.as_file(), request)?;
    let program = process::own_program()?;
    let words = [&*program.to_string_lossy(), "fence", &file.path().to_string_lossy()];
    let variables = Variables { session_log: request.variables.session_log.clone(), ..Variables::default() };
    let outcome = shell::run(&words, dir, &variables, limit)?;
    // A command that was stopped may have no answer yet.
    let answer = request::read(file.as_file()).unwrap_or(Answer::Ran(Report::default()));
    Ok((outcome, answer))
}

/// Runs the self-test, and gives the reason if this machine has no fence.
pub fn why_unavailable() -> Result<Option<String>> {
    let request = FenceRequest {
        script: ":".to_owned(),
        variables: Variables::default(),
        policy: Policy::default(),
        main: None,
    };
    let (outcome, answer) = launch(&request, Path::new("/"), Duration::from_secs(30))?;
    outcome.or_fail("the fence's self-test")?;
    Ok(match answer {
        Answer::Ran(_) => None,
        Answer::NoFence(reason) => Some(reason),
    })
}
