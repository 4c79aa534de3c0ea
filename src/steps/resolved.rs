//! What a checkout's files decide: the settings in effect, and each step's inputs.
//! It is worked out once for a commit, and remembered.

use crate::app::sources;
use crate::config;
use crate::config::{Config, Detected, Settings, Step};
use crate::git::gitdir::GitDir;
use crate::project::Project;
use crate::sys::{both, hash, problem, store};
use crate::vcs::status::Freshness;
use crate::vcs::{other, status};
use anyhow::Result;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

type Listing = BTreeMap<PathBuf, String>;

#[derive(Serialize, Deserialize)]
pub struct ResolvedSteps {
    pub detected: Detected,
    /// One for each step.
    pub inputs: Vec<Inputs>,
}

#[derive(Serialize, Deserialize)]
pub struct Inputs {
    pub digest: String,
    pub whole_tree: bool,
    pub reads_env: bool,
}

/// Where the recipe for one commit is remembered.
pub struct ResolvedCache(PathBuf);

impl ResolvedCache {
    pub fn new(project: &Project, settings: &Settings, commit: &str, sparse: &[String]) -> Result<Self> {
        let parts = [settings.fingerprint()?, commit.to_owned(), sparse.join("\n")];
        Ok(Self(Self::folder(project).join(hash::of(parts))))
    }

    pub fn folder(project: &Project) -> PathBuf {
        project.cache().join("recipes")
    }

    pub fn recall(&self) -> Option<ResolvedSteps> {
        store::load(&self.0).ok().flatten()
    }

    pub fn keep(&self, recipe: &ResolvedSteps) {
        // Forgetting costs only time.
        let _ = store::save(&self.0, recipe);
    }
}

impl ResolvedSteps {
    pub fn of(project: &Project, settings: &Settings, checkout: &Path, freshness: Freshness) -> Result<Self> {
        let git_dir = GitDir::of(checkout).filter(|_| project.is_git());
        let (tracked, detected) = both(
            || git_dir.map(|git_dir| status::listing(&git_dir, checkout, freshness)),
            || settings.resolve(project, checkout),
        );
        let detected = detected?;
        let listing = match tracked {
            _ if detected.config.setup.is_empty() => Listing::new(),
            Some(tracked) => tracked?,
            None => other::listing(checkout)?,
        };
        let inputs =
            detected.config.setup.iter().map(|step| inputs(step, &detected.config, checkout, &listing));
        Ok(Self { inputs: inputs.collect::<Result<_>>()?, detected })
    }

    pub fn config(&self) -> &Config {
        &self.detected.config
    }
}

/// Globs relative to `dir`. One that names a folder covers all in it.
pub fn globs(dir: &Path, patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let mut path = PathBuf::from(globset::escape(&dir.to_string_lossy()));
        for part in Path::new(pattern).components() {
            match part {
                Component::ParentDir => drop(path.pop()),
                Component::Normal(name) => path.push(name),
                _ => {}
            }
        }
        for glob in [path.join("**"), path] {
            let glob = GlobBuilder::new(&glob.to_string_lossy()).literal_separator(true).build();
            set.add(glob.map_err(|error| problem(error, "correct that glob in the step's configuration"))?);
        }
    }
    Ok(set.build()?)
}

fn inputs(step: &Step, config: &Config, checkout: &Path, listing: &Listing) -> Result<Inputs> {
    let declared = step.inputs.as_ref().map(|patterns| globs(&step.dir, patterns)).transpose()?;
    let is_opaque = is_opaque(step, checkout, listing)?;
    // Inputs that match nothing are as good as unknown.
    let declared = declared
        .filter(|set| !is_opaque && (set.is_empty() || listing.keys().any(|path| set.is_match(path))));
    let reads_env = step.reads_env || step.database || is_opaque;
    let scripts: Vec<PathBuf> = step
        .run
        .split([' ', ';', '"', '\'', '\n', '<'])
        .map(|word| step.dir.join(word.trim_start_matches("./")))
        .collect();
    let mut digest = hash::Hasher::default();
    for (path, content) in listing {
        let name = store::file_name(path);
        let is_implied = scripts.contains(path)
            || config.toolchain.files.iter().any(|file| file == name)
            || reads_env && sources::is_env_name(name)
            || content.starts_with("160000 ");
        if is_implied || declared.as_ref().is_none_or(|set| set.is_match(path)) {
            digest.add(path.as_os_str().as_encoded_bytes()).add(content);
        }
    }
    Ok(Inputs { digest: digest.hex(), whole_tree: declared.is_none(), reads_env })
}

fn is_opaque(step: &Step, checkout: &Path, listing: &Listing) -> Result<bool> {
    for sign in &step.opaque_if {
        let (files, contain) =
            (globs(&step.dir, std::slice::from_ref(&sign.files))?, config::compile(&sign.contain)?);
        let except = sign.except.as_deref().map(config::compile).transpose()?;
        let is_own = |path: &&PathBuf| {
            !path.parent().and_then(|it| it.strip_prefix(&step.dir).ok()).is_some_and(is_fixture)
        };
        for path in listing.keys().filter(|path| files.is_match(path)).filter(is_own) {
            let Ok(bytes) = store::read_optional(&checkout.join(path)) else { return Ok(true) };
            let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
            if contain
                .find_iter(&text)
                .any(|found| except.as_ref().is_none_or(|it| !it.is_match(found.as_str())))
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn is_fixture(folder: &Path) -> bool {
    folder.iter().any(|name| name == "fixtures" || name == "__fixtures__")
}
