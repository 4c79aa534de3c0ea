//! Which cached results the next worktree would take, and whether they are all there.

use super::scratch;
use crate::app::plan::Plan;
use crate::app::services::Origin;
use crate::app::sources::Sources;
use crate::cache::databases;
use crate::cache::entry::{CacheEntry, Template};
use crate::config::InitialData;
use crate::database::url::Server;
use crate::project::Project;
use crate::provision::settings::AllSettings;
use crate::resource::database::servers_of_cache;
use crate::steps::keys;
use crate::steps::resolved::ResolvedCache;
use crate::steps::run::reason_to_skip;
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
    pub fn find(project: &Project, settings: &AllSettings, commit: &str) -> Result<Self> {
        let sparse = &settings.checkout.sparse_paths;
        let recipe = match ResolvedCache::new(project, &settings.settings, commit, sparse)?.recall() {
            Some(recipe) => recipe,
            None => scratch::study(project, settings, commit)?,
        };
        let plan = Plan::new(project, recipe.config(), &project.main, Sources::load(project)?)?;
        let mut needed = Self {
            keys: keys::for_plan(&plan, &project.main, &recipe, sparse)?,
            is_complete: true,
            ..Self::default()
        };
        let mut servers = servers_of_cache(project)?;
        let links: Vec<PathBuf> = settings
            .checkout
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
            match databases::templates_of(&entry, hosts, &mut servers)? {
                Some(templates) if templates.is_empty() => {}
                Some(templates) => needed.templates = templates,
                None => needed.is_complete = false,
            }
            needed.entries.push(entry);
        }
        Ok(needed)
    }
}
