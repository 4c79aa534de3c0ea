//! Runs sqlx's futures from ordinary code, giving up on a signal or a deadline.

use super::url::Server;
use crate::sys::{interrupt, problem};
use anyhow::{Result, bail};
use std::time::{Duration, Instant};

pub const CONNECT_LIMIT: Duration = Duration::from_secs(5);
/// For statements that take no longer on a larger database.
pub const QUICK: Duration = Duration::from_secs(30);
pub const SLOW: Duration = Duration::from_secs(25 * 60);

pub struct Runtime(Option<tokio::runtime::Runtime>);

impl Runtime {
    pub fn new() -> Result<Self> {
        Ok(Self(Some(tokio::runtime::Builder::new_current_thread().enable_all().build()?)))
    }

    pub fn wait<T>(&self, limit: Duration, work: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
        let Some(runtime) = &self.0 else { bail!("the connection is closed") };
        runtime.block_on(async {
            let start = Instant::now();
            let mut work = std::pin::pin!(work);
            loop {
                if let Ok(result) = tokio::time::timeout(Duration::from_millis(25), &mut work).await {
                    return Ok(result?);
                }
                interrupt::check()?;
                if start.elapsed() > limit {
                    bail!("no answer within {} s", limit.as_secs());
                }
            }
        })
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        // A plain drop would wait for a name lookup that hangs.
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

/// The SQLSTATE of an error from the server.
pub fn code(error: &anyhow::Error) -> Option<String> {
    Some(error.downcast_ref::<sqlx::Error>()?.as_database_error()?.code()?.into_owned())
}

/// The server's or the system's own words.
pub fn cause(error: &anyhow::Error) -> String {
    match error.downcast_ref::<sqlx::Error>() {
        Some(sqlx::Error::Database(error)) => error.message().to_owned(),
        Some(sqlx::Error::Io(error)) => error.to_string(),
        _ => error.to_string(),
    }
}

/// A server that is down, or that refuses our login.
#[derive(Debug)]
pub struct Unreachable(pub(super) anyhow::Error);

impl std::fmt::Display for Unreachable {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

impl std::error::Error for Unreachable {}

pub fn login_failure(server: &Server, error: &anyhow::Error) -> anyhow::Error {
    let failure = match code(error) {
        Some(code) if code.starts_with("28") => problem(
            format!("cannot log in to {server}: {}", cause(error)),
            "correct the user and password in the main checkout's env file or settings",
        ),
        _ => problem(
            format!("cannot connect to {server}: {}", cause(error)),
            "start the server, or correct the host and port in the main checkout's env file or settings",
        ),
    };
    Unreachable(failure).into()
}

pub fn failure(server: &Server, action: &str, error: &anyhow::Error) -> anyhow::Error {
    problem(
        format!("{server} could not {action}: {}", cause(error)),
        "check the server and its log, then try again",
    )
}
