//! A berth's own host name. Cookies ignore ports, so without one, logging in to one worktree logs you out of the rest.

use super::overlays;
use crate::app::plan::Plan;
use crate::app::search::files as search_files;
use crate::app::search::{References, hosts};
use crate::app::{overlay, sources};
use crate::berth::{Berth, name};
use crate::config::Config;
use crate::git::gitdir::GitDir;
use crate::sys::{localhost, store};
use crate::vcs::status::Freshness;
use anyhow::Result;
use std::path::Path;

/// `None` if its URLs keep `localhost`.
pub fn choose(
    berth: &Berth,
    plan: &Plan,
    config: &Config,
    freshness: Freshness,
    sparse: &[String],
) -> Result<Option<String>> {
    let is_given = match config.dev.own_host {
        Some(is_given) => is_given,
        None if plan.ports.is_empty() || !berth.project.is_git() || !localhost::resolves_subdomains()? => {
            false
        }
        None => {
            let obstacle = what_insists_on_localhost(berth, plan, config, freshness, sparse)?;
            obstacle
                .as_ref()
                .inspect(|it| tracing::debug!("no own host name, since {it} insists on localhost"));
            obstacle.is_none()
        }
    };
    Ok(is_given.then(|| name::host(&berth.record.name, &berth.project.main)))
}

/// A variable or a file.
fn what_insists_on_localhost(
    berth: &Berth,
    plan: &Plan,
    config: &Config,
    freshness: Freshness,
    sparse: &[String],
) -> Result<Option<String>> {
    let in_files = plan.sources.variables.iter().filter(|it| it.layer != sources::Layer::Inherited);
    // Any digit can stand for a port that is still to be filled in.
    let configured = config.env.iter().map(|(key, value)| (key, value.to_string().replace(":{{", ":1")));
    let mut variables = in_files.map(|it| (&it.key, it.value.clone())).chain(configured);
    if let Some((key, _)) =
        variables.find(|(key, value)| hosts::insists_on_localhost(&format!("{key}={value}")))
    {
        return Ok(Some(key.clone()));
    }
    // An env file's lines have been judged above, with their references looked up.
    let insists = |path: &Path, bytes: &[u8]| {
        !sources::is_env_name(store::file_name(path))
            && overlay::syntax_of(path)
                .is_some_and(|syntax| References::in_file(path, bytes, syntax).insists_on_localhost)
    };
    let mut ignored = plan.sources.settings_files.iter().filter(|file| file.is_ignored);
    if let Some(file) = ignored.find(|file| insists(&file.path, &file.bytes)) {
        return Ok(Some(file.path.display().to_string()));
    }
    let Some(git_dir) = GitDir::of(&berth.record.path) else { return Ok(None) };
    let mut tracked = overlays::candidates(berth, &git_dir, freshness, sparse)?.files.into_keys();
    let found = tracked.find(|path| {
        search_files::read(&berth.record.path.join(path)).is_some_and(|bytes| insists(path, &bytes))
    });
    Ok(found.map(|path| path.display().to_string()))
}
