//! The environment of the commands that people and agents start in a worktree.

use crate::app::environment;
use crate::berth::Berth;
use crate::berth::record::Trust;
use crate::database::url::Url;
use crate::sys::shell::{self, Variables};
use anyhow::Result;
use std::path::Path;

/// `variables`, with the whole env file for an app in `dir` that loads none itself.
pub fn with_env_files(berth: &Berth, dir: &Path, mut variables: Variables) -> Result<Variables> {
    // A pull request's own file could name a program to load.
    if berth.record.trust != Trust::Withheld {
        environment::complete(&mut variables, &berth.record.path, dir)?;
    }
    Ok(variables)
}

/// The variables that we were started with and that name one of the main checkout's databases.
pub fn inherited_main_urls(berth: &Berth) -> Vec<String> {
    let is_mains = |value: &str| {
        let url = Url::parse(value.trim())?;
        let id = format!("{}/{}", url.server(&|key| std::env::var(key).ok()).id(), url.database()?);
        Some(berth.record.databases().any(|(_, own)| own.main == id))
    };
    shell::inherited()
        .into_iter()
        .filter(|(_, value)| is_mains(value) == Some(true))
        .map(|(name, _)| name)
        .collect()
}
