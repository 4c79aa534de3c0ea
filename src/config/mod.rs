//! Configuration: the user's layers, read from the main checkout, over the detected profiles.

mod choices;
mod condition;
mod delegation;
mod files;
mod own_steps;
mod profile;
mod schema;
mod scripts;
mod servers;
mod stacks;

use crate::project::{Project, VcsKind};
use crate::sys::{hash, problem, shell, store, tree};
use anyhow::Result;
use figment::providers::{Env, Format, Serialized, Toml};
use figment::value::{Dict, Map};
use figment::{Figment, Metadata, Profile, Provider};
pub use schema::*;
pub use stacks::{Detected, LIBRARY};
use std::path::{Path, PathBuf};

pub const PROJECT_FILE: &str = ".claude/treeberth.toml";
pub const LOCAL_FILE: &str = ".claude/treeberth.local.toml";
const TABLES: [&str; 8] = ["worktree", "files", "ports", "database", "redis", "dev", "cache", "vcs"];

/// What the user wrote, before any profile.
pub struct Settings {
    layers: Figment,
    /// The `[[setup]]` list of each file that has one. Unlike other lists, they add up.
    step_lists: Vec<Vec<Step>>,
    /// The layers over the defaults. Enough for all that comes before there is a checkout.
    pub own: Config,
}

#[derive(serde::Deserialize)]
struct OnlySteps {
    setup: Vec<Step>,
}

/// TOML text that errors name by its file.
struct File(PathBuf, String);

impl Provider for File {
    fn metadata(&self) -> Metadata {
        Metadata::named(self.0.display().to_string())
    }

    fn data(&self) -> figment::Result<Map<Profile, Dict>> {
        Toml::string(&self.1).data()
    }
}

impl Settings {
    pub fn load(project: &Project) -> Result<Self> {
        let mut layers = Figment::new();
        let built_in_vcs = match project.kind {
            VcsKind::Other("hg") => include_str!("vcs/hg.toml"),
            VcsKind::Other("svn") => include_str!("vcs/svn.toml"),
            _ => "",
        };
        layers = layers.merge(Toml::string(built_in_vcs));
        let mut step_lists = Vec::new();
        let user = store::user_config_dir()?.join("config.toml");
        for path in [user, project.main.join(PROJECT_FILE), project.main.join(LOCAL_FILE)] {
            if let Some(text) = store::read_text(&path)? {
                let layer = Figment::from(File(path, text.replace("\r\n", "\n").replace('\r', "\n")));
                if layer.contains("setup") {
                    step_lists.push(layer.extract::<OnlySteps>().map_err(|error| invalid(&error))?.setup);
                }
                layers = layers.merge(layer);
            }
        }
        layers = layers
            .merge(Env::prefixed("TREEBERTH_").filter_map(|name| key_of(name.as_str()).map(Into::into)));
        let own = with_steps(extract(&layers)?, Vec::new(), &step_lists)?;
        Ok(Self { layers, step_lists, own })
    }

    /// The settings in effect for the files in `checkout`.
    pub fn resolve(&self, project: &Project, checkout: &Path) -> Result<Detected> {
        let mut detected = stacks::detect(project, checkout, self.own.stack.as_ref())?;
        let profiles = Figment::from(Serialized::defaults(&detected.config));
        let merged = extract(&profiles.merge(self.layers.clone()))?;
        detected.config = with_steps(merged, detected.config.setup, &self.step_lists)?;
        let Config { database, setup, .. } = &mut detected.config;
        // A step of the user's may fill it without saying so.
        let may_be_filled = setup.iter().any(|step| step.fills_database() || !step.detected);
        if database.from == InitialData::Auto && (may_be_filled || detected.stacks.is_empty()) {
            database.from = InitialData::Migrations;
        }
        Ok(detected)
    }

    /// Changes whenever [`Self::resolve`] could give another result for the same files.
    pub fn fingerprint(&self) -> Result<String> {
        let mut written: Dict = self.layers.extract()?;
        written.remove("cache");
        let profiles = profile::sources()?.into_iter().map(|(name, text)| name + &text);
        let written = serde_json::to_string(&(written, &self.step_lists))?;
        Ok(hash::of(profiles.chain([written, env!("CARGO_PKG_VERSION").to_owned()])))
    }
}

/// `CACHE_MAX_SIZE` and `CACHE__MAX_SIZE` are `cache.max_size`. Names such as `PATH` are no key.
fn key_of(variable: &str) -> Option<String> {
    let name = variable.to_lowercase();
    match name.split_once('_') {
        None => (name == "stack").then_some(name),
        Some((table, key)) => TABLES
            .contains(&table)
            .then(|| format!("{table}.{}", key.trim_start_matches('_').replace("__", "."))),
    }
}

fn extract(layers: &Figment) -> Result<Config> {
    layers.extract().map_err(|error| invalid(&error))
}

fn invalid(error: &figment::Error) -> anyhow::Error {
    let source = error.metadata.as_ref().map_or("the configuration", |it| &it.name);
    let key = if error.path.is_empty() { String::new() } else { format!(", key `{}`", error.path.join(".")) };
    // A syntax error quotes its line, which may hold a secret.
    let cause = error.kind.to_string();
    let cause: Vec<&str> =
        cause.lines().filter(|line| !crate::pattern!(r"^[\d ]*\|").is_match(line)).collect();
    problem(
        format!("{source}{key}: {}", cause.join(": ")),
        "correct it there; `treeberth config --schema` lists every key",
    )
}

fn with_steps(config: Config, mut setup: Vec<Step>, lists: &[Vec<Step>]) -> Result<Config> {
    lists.iter().for_each(|list| own_steps::add(&mut setup, list));
    let config = Config { setup, ..config };
    check(&config)?;
    Ok(config)
}

fn check(config: &Config) -> Result<()> {
    if let Some(step) = config.setup.iter().find(|step| step.run.trim().is_empty()) {
        return Err(problem(
            format!("the step `{}` in the configuration has no `run`", step.name),
            "give it a command, or set `skip = true` to leave out the detected step of that name",
        ));
    }
    let ports = config.ports.iter().map(|(name, port)| port.variable(name));
    let named = config.env.keys().chain(config.shell.set.keys()).chain(&config.shell.unset);
    let named = named.chain(&config.database.url_variable);
    if let Some(name) = ports.chain(named.cloned()).find(|name| !shell::is_variable_name(name)) {
        return Err(problem(
            format!("the configuration names the variable `{name}`"),
            "use only letters, digits and `_`",
        ));
    }
    let outputs =
        config.setup.iter().flat_map(|step| step.outputs.iter().map(Path::new).chain([step.dir.as_path()]));
    let others = config.ports.values().map(|port| &port.dir).chain(&config.database.sqlite);
    let mut paths = outputs.chain(others.map(PathBuf::as_path));
    if let Some(path) = paths.find(|path| !tree::leads_down(path)) {
        let cause = format!("the configuration names `{}`, which is outside the worktree", path.display());
        return Err(problem(cause, "use a relative path without `..`"));
    }
    Ok(())
}
