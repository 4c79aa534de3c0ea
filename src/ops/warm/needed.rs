//! Which cached results the next worktree would take, and whether they are all there.

use super::scratch;
use crate::app::plan::Plan;
use crate::app::services::MainDatabase;
use crate::app::sources::Sources;
use crate::cache::databases;
use crate::cache::entry::{CacheEntry, Template};
use crate::config::InitialData;
use crate::database::url::Server;
use crate::project::Project;
use crate::provision::settings::AllSettings;
use crate::resource::database::servers_of_cache;
use crate::steps::decide::{self, Cached, Circumstances, DataUse, Decision, History};
use crate::steps::inputs::{self, Inputs};
use crate::steps::lookup::{Chain, Found, Job, Lookup};
use crate::steps::resolved::ResolvedCache;
use crate::steps::{recipe, test_databases};
use crate::sys::hash;
use anyhow::Result;
use std::collections::BTreeMap;

/// What a worktree of one commit takes from the cache.
#[derive(Default, Clone)]
pub struct Needed {
    /// Changes whenever a build could come out differently.
    pub goal: String,
    pub is_complete: bool,
    pub entries: Vec<CacheEntry>,
    pub templates: Vec<NeededTemplate>,
}

#[derive(Clone)]
pub struct NeededTemplate {
    pub server: Server,
    pub template: Template,
    /// How many of a worktree's databases start as it.
    pub uses: usize,
}

impl Needed {
    pub fn find(project: &Project, settings: &AllSettings, commit: &str) -> Result<Self> {
        let checkout = &settings.checkout;
        let config = &match ResolvedCache::new(project, &settings.settings, commit, &checkout.sparse_paths)?
            .recall()
        {
            Some(resolved) => resolved.config,
            None => scratch::study(project, settings, commit)?.config,
        };
        let plan = Plan::new(project, config, &project.main, Sources::load(project)?)?;
        let recipes = recipe::of_steps(config, &project.main, checkout)?;
        let inputs = &Inputs::of_commit(project, commit, inputs::locals(&plan, config)?);
        let mut needed =
            Self { goal: hash::of(recipes.iter().chain([&inputs.id])), is_complete: true, ..Self::default() };

        let mut links = checkout.symlink_directories.clone();
        links.retain(|link| project.main.join(link).exists());
        let is_new = config.database.from == InitialData::Migrations;
        let data = if is_new { DataUse::Unused } else { DataUse::Used };
        let circumstances = Circumstances::of_new_worktree(plan.services.has_database(), data, &links);
        let mut chain = Chain::start(is_new.then(String::new));
        let mut servers = servers_of_cache(project)?;
        let mut has_templates = |entry: &CacheEntry| {
            // A server that was out of reach for the step has no template, and is not asked now.
            let is_held = |main_database: &&MainDatabase| entry.main_databases.contains(&main_database.id());
            let hosts = plan.services.main_databases.iter().filter(is_held).map(|it| (it.id(), &it.host));
            databases::has_templates(entry, hosts, &mut servers)
        };
        let mut migrated = None;
        for (step, recipe) in config.setup.iter().zip(&recipes) {
            let job = Job { step, recipe, config, inputs };
            let cached = || {
                anyhow::Ok(
                    match (Lookup { project, job, chain: &chain, worktree: None }).find(&mut has_templates)? {
                        Found::Hit(hit) => Cached::<_, ()>::Exact(hit.entry),
                        Found::Misses(misses) => {
                            Cached::Nothing(misses.into_iter().next().map(|it| it.reason).unwrap_or_default())
                        }
                    },
                )
            };
            if step.seed {
                migrated.get_or_insert(needed.entries.len());
            }
            match decide::decide(step, &circumstances, History::Nothing, cached)? {
                Decision::Skip(_) | Decision::Keep => {}
                Decision::Restore(entry) => {
                    chain.add_cached(&entry);
                    needed.entries.push(entry);
                }
                _ if !step.is_cacheable() || (step.fills_database() && chain.data.is_none()) => {
                    chain.add(&job.uncached_result()?, &[]);
                }
                decision => {
                    if let Decision::Build(reason) = decision {
                        tracing::debug!(step = step.label(), reason, "not in the cache");
                    }
                    needed.is_complete = false;
                    break;
                }
            }
        }
        let tests = test_databases::to_copy_into(&plan, config);
        needed.templates = templates(&plan.services.main_databases, &tests, &needed.entries, migrated);
        Ok(needed)
    }
}

/// The templates that a worktree's databases end up as. The first `migrated` entries come before the seed.
fn templates(
    main_databases: &[MainDatabase],
    tests: &[String],
    entries: &[CacheEntry],
    migrated: Option<usize>,
) -> Vec<NeededTemplate> {
    let last_in = |entries: &[CacheEntry], main_database: &MainDatabase| {
        entries
            .iter()
            .flat_map(|entry| &entry.templates)
            .rfind(|it| it.main_id == main_database.id())
            .cloned()
    };
    let mut by_name = BTreeMap::new();
    for main_database in main_databases {
        let before_seed = &entries[..migrated.unwrap_or(entries.len())];
        let copied = || {
            if tests.contains(&main_database.id()) {
                last_in(before_seed, main_databases.first()?)
            } else {
                None
            }
        };
        if let Some(template) = last_in(entries, main_database).or_else(copied) {
            let server = main_database.host.clone();
            by_name
                .entry(template.name.clone())
                .or_insert(NeededTemplate { server, template, uses: 0 })
                .uses += 1;
        }
    }
    by_name.into_values().collect()
}
