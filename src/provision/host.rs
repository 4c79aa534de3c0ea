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

const ADDRESS: &str = "127.0.0.1";

/// The variables and files that tie the app to a host.
#[derive(Default)]
struct Ties {
    to_localhost: Option<String>,
    to_address: Option<String>,
}

impl Ties {
    fn add(&mut self, name: impl ToString, to_localhost: bool, to_address: bool) {
        self.to_localhost = self.to_localhost.take().or(to_localhost.then(|| name.to_string()));
        self.to_address = self.to_address.take().or(to_address.then(|| name.to_string()));
    }
}

/// `None` if its URLs keep `localhost`.
pub fn choose(
    berth: &Berth,
    plan: &Plan,
    config: &Config,
    freshness: Freshness,
    sparse: &[String],
) -> Result<Option<String>> {
    let own = || name::host(&berth.record.name, &berth.project.main);
    if config.dev.own_host == Some(true) {
        return Ok(Some(own()));
    } else if plan.ports.is_empty() || !berth.project.is_git() {
        return Ok(None);
    }
    let ties = ties(berth, plan, config, freshness, sparse)?;
    Ok(if let Some(name) = ties.to_address {
        tracing::debug!("no own host name, since {name} insists on {ADDRESS}");
        Some(ADDRESS.to_owned())
    } else if let Some(name) = ties.to_localhost {
        tracing::debug!("no own host name, since {name} insists on localhost");
        None
    } else {
        (config.dev.own_host.is_none() && localhost::resolves_subdomains()?).then(own)
    })
}

fn ties(
    berth: &Berth,
    plan: &Plan,
    config: &Config,
    freshness: Freshness,
    sparse: &[String],
) -> Result<Ties> {
    let mut ties = Ties::default();
    let in_files = plan.sources.variables.iter().filter(|it| it.layer != sources::Layer::Inherited);
    // Any digit can stand for a port that is still to be filled in.
    let configured = config.env.iter().map(|(key, value)| (key, value.to_string().replace(":{{", ":1")));
    for (key, value) in in_files.map(|it| (&it.key, it.value.clone())).chain(configured) {
        let line = format!("{key}={value}");
        ties.add(key, hosts::insists_on_localhost(&line), hosts::insists_on_address(&line));
    }
    let mut judge = |path: &Path, bytes: &[u8]| {
        // An env file's lines have been judged above, with their references looked up.
        if let Some(syntax) =
            overlay::syntax_of(path).filter(|_| !sources::is_env_name(store::file_name(path)))
        {
            let found = References::in_file(path, bytes, syntax);
            ties.add(path.display(), found.insists_on_localhost, found.insists_on_address);
        }
    };
    let ignored = plan.sources.settings_files.iter().filter(|file| file.is_ignored);
    ignored.for_each(|file| judge(&file.path, &file.bytes));
    if let Some(git_dir) = GitDir::of(&berth.record.path) {
        for path in overlays::candidates(berth, &git_dir, freshness, sparse)?.files.keys() {
            judge(path, &search_files::read(&berth.record.path.join(path)).unwrap_or_default());
        }
    }
    Ok(ties)
}
