//! A step's key: a digest of all that its result depends on.

use super::resolved;
use super::resolved::ResolvedSteps;
use crate::app::plan::Plan;
use crate::app::services::Services;
use crate::app::sources::Sources;
use crate::sys::shell::Variables;
use crate::sys::{hash, shell, store};
use anyhow::Result;
use std::collections::BTreeMap;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// What a worktree has besides its commit.
pub struct Surroundings<'a> {
    pub main: &'a Path,
    pub sources: &'a Sources,
    pub services: &'a Services,
    /// Copied files, with digests.
    pub included: &'a BTreeMap<PathBuf, String>,
    pub sparse: &'a [String],
}

pub fn for_plan(
    plan: &Plan,
    main: &Path,
    resolved: &ResolvedSteps,
    sparse: &[String],
) -> Result<Vec<String>> {
    let Plan { sources, services, included, .. } = plan;
    of(resolved, &Surroundings { main, sources, services, included, sparse })
}

pub fn of(recipe: &ResolvedSteps, around: &Surroundings<'_>) -> Result<Vec<String>> {
    let config = recipe.config();
    if !config.setup.iter().any(|step| step.is_cacheable()) {
        return Ok(vec![String::new(); config.setup.len()]);
    }
    let mut common = hash::Hasher::default();
    common.add(around.main.as_os_str().as_encoded_bytes()).add(serde_json::to_vec(&(
        &config.env,
        &config.shell,
        around.sparse,
    ))?);
    for program in &config.toolchain.programs {
        common.add(version(program, around.main));
    }
    let mut inherited = shell::inherited();
    inherited.retain(|(name, _)| config.toolchain.variables.iter().any(|it| it.eq_ignore_ascii_case(name)));
    inherited.sort();
    common.add(serde_json::to_vec(&inherited)?);
    let home = std::env::home_dir().unwrap_or_default();
    for name in &config.toolchain.files {
        common.add(std::fs::read(home.join(name)).unwrap_or_default());
    }
    let hosts: Vec<String> = around.services.origins.iter().map(|it| it.id() + &it.host.id()).collect();
    let env = hash::of([around.sources.digest(), serde_json::to_string(&(&config.database, hosts))?]);

    let mut keys: Vec<String> = Vec::new();
    for (step, inputs) in config.setup.iter().zip(&recipe.inputs) {
        let mut key = common.clone();
        key.add(serde_json::to_vec(&(&step.run, &step.dir, &step.outputs, step.database))?)
            .add(&inputs.digest);
        key.add(
            step.run.split(' ').next().and_then(shell::find_program).map(|it| stamp(&it)).unwrap_or_default(),
        );
        if inputs.reads_env {
            key.add(&env);
        }
        if !around.included.is_empty() {
            let declared = resolved::globs(&step.dir, step.inputs.as_deref().unwrap_or_default())?;
            for (path, digest) in around
                .included
                .iter()
                .filter(|(path, _)| inputs.reads_env || inputs.whole_tree || declared.is_match(path))
            {
                key.add(path.as_os_str().as_encoded_bytes()).add(digest);
            }
        }
        // A step builds on the earlier ones in its line of folders, and on those that share the database with it.
        for ((earlier, its_inputs), its_key) in config.setup.iter().zip(&recipe.inputs).zip(&keys) {
            if step.dir.starts_with(&earlier.dir)
                || earlier.dir.starts_with(&step.dir)
                || inputs.reads_env && its_inputs.reads_env
            {
                key.add(its_key);
            }
        }
        keys.push(key.hex());
    }
    Ok(keys)
}

/// Changes when the program does, at no more cost than a look at its file.
fn stamp(program: &Path) -> String {
    let real = program.canonicalize().unwrap_or_default();
    real.metadata()
        .map(|it| format!("{} {} {} {}", real.display(), it.len(), it.mtime(), it.mtime_nsec()))
        .unwrap_or_default()
}

/// A version manager's shim stays the same while the version behind it changes, so that is asked.
fn version(name: &str, main: &Path) -> String {
    let Some(program) = shell::find_program(name) else { return String::new() };
    let mut start = [0; 2];
    let is_script = std::fs::File::open(&program).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"#!";
    let is_proxy = program.canonicalize().is_ok_and(|real| !store::file_name(&real).starts_with(name));
    if !is_script && !is_proxy {
        return stamp(&program);
    }
    let asked = shell::run(&[name, "--version"], main, &Variables::default(), Duration::from_secs(30));
    asked.map_or_else(|_| hash::random_id(), |outcome| outcome.output)
}
