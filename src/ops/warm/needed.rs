//! Which cached results the next worktree would take, and whether they are all there.

use super::scratch;
use crate::app::plan::Plan;
use crate::app::services::Origin;
use crate::app::sources::Sources;
use crate::cache::entry::{CacheEntry, Template};
use crate::config::InitialData;
use crate::database::url::Server;
use crate::ops::sweep;
use crate::project::Project;
use crate::provision::apply::AllSettings;
use crate::steps::resolved::ResolvedCache;
use crate::steps::run::reason_to_skip;
use crate::steps::twins;
use anyhow::Result;
use std::path::PathBuf;

/// What a worktree of one commit takes from the cache.
#[derive(Default, Clone)]
pub struct Needed {
    pub keys: Vec<String>,
    pub is_complete: bool,
    pub entries: Vec<CacheEntry>,
    /// The templates of the last entry that has any, with their servers.
    pub templates: Vec<(Server, Template)>,
}

impl Needed {
    pub fn find(project: &Project, choices: &AllSettings, commit: &str) -> Result<Self> {
        let sparse = &choices.client.sparse_paths;
        let recipe = match ResolvedCache::new(project, &choices.settings, commit, sparse)?.recall() {
            Some(recipe) => recipe,
            None => scratch::study(project, choices, commit)?,
        };
        let plan = Plan::new(project, recipe.config(), &project.main, Sources::load(project)?)?;
        let mut needed =
            Self { keys: plan.keys(project, &recipe, sparse)?, is_complete: true, ..Self::default() };
        let mut servers = sweep::cache_servers(project)?;
        let links: Vec<PathBuf> = choices
            .client
            .symlink_directories
            .iter()
            .filter(|it| project.main.join(it).exists())
            .cloned()
            .collect();
        let is_from_main = recipe.config().database.from == InitialData::Main;
        for (step, key) in recipe.config().setup.iter().zip(&needed.keys) {
            if !step.is_cacheable()
                || step.database && is_from_main
                || reason_to_skip(step, plan.services.has_database(), &links)?.is_some()
            {
                continue;
            }
            let Some(entry) = CacheEntry::find(project, key) else {
                needed.is_complete = false;
                continue;
            };
            // A server that was out of reach for the step has no template, and is not asked now.
            let is_held = |origin: &&Origin| entry.templates.iter().any(|it| it.origin == origin.id());
            let hosts = plan.services.origins.iter().filter(is_held).map(|it| (it.id(), &it.host));
            match twins::templates_of(&entry, hosts, &mut servers)? {
                Some(templates) if templates.is_empty() => {}
                Some(templates) => needed.templates = templates,
                None => needed.is_complete = false,
            }
            needed.entries.push(entry);
        }
        Ok(needed)
    }
}
