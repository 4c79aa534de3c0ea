//! The main database's URL, where only a command can give it.

use crate::app::sources::Sources;
use crate::config::DatabaseSettings;
use crate::database::url::Url;
use crate::sys::problem;
use crate::sys::shell::{self, Variables};
use anyhow::Result;
use std::path::Path;
use std::time::Duration;

/// Long enough for a password manager to ask its user.
const LIMIT: Duration = Duration::from_secs(60);

pub fn fetch(sources: &mut Sources, settings: &DatabaseSettings, main: &Path) -> Result<()> {
    let key = settings.url_variable.as_deref().unwrap_or("DATABASE_URL");
    let Some(command) = settings.url_command.as_deref() else { return Ok(()) };
    if sources.is_fetched(key) {
        return Ok(());
    }
    // Such tools prefer an inherited value, which in a worktree's shell is that worktree's.
    let variables = Variables { unset: [key.to_owned()].into(), ..Variables::default() };
    let outcome = shell::run(&shell::script(command), main, &variables, LIMIT)?;
    let url = outcome.output.lines().map(str::trim).rfind(|line| Url::parse(line).is_some());
    match (&outcome.failure, url) {
        (None, Some(url)) => {
            sources.set_fetched(key, url);
            Ok(())
        }
        // Its output may hold secrets, so none is shown.
        (failure, _) => Err(problem(
            format!(
                "`database.url_command` {}",
                failure.as_deref().unwrap_or("printed no Postgres or MySQL URL")
            ),
            "run it in the main checkout to see why; it has to print the URL on a line of its own",
        )),
    }
}
