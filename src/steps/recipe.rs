//! A step's recipe: a digest of its settings and its toolchain. Results of one recipe differ only in their inputs.

use crate::config::{Config, Step};
use crate::sys::shell::Variables;
use crate::sys::{hash, shell, store};
use crate::vcs::settings::CheckoutSettings;
use anyhow::Result;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

/// What a berth's record knows the step by.
pub fn step_id(step: &Step) -> String {
    hash::of([&step.run, &*step.dir.to_string_lossy()])
}

/// One for each step.
pub fn of_steps(config: &Config, main: &Path, checkout: &CheckoutSettings) -> Result<Vec<String>> {
    if !config.setup.iter().any(Step::is_cacheable) {
        return Ok(config.setup.iter().map(step_id).collect());
    }
    let mut common = hash::Hasher::default();
    common.add(main.as_os_str().as_encoded_bytes());
    common.add(serde_json::to_vec(&(&config.shell, &checkout.sparse_paths, &checkout.symlink_directories))?);
    for program in &config.toolchain.programs {
        common.add(version(program, main));
    }
    let mut inherited = shell::inherited();
    inherited.retain(|(name, _)| config.toolchain.variables.iter().any(|it| it.eq_ignore_ascii_case(name)));
    inherited.sort();
    common.add(serde_json::to_vec(&inherited)?);
    let home = std::env::home_dir().unwrap_or_default();
    for name in &config.toolchain.files {
        common.add(std::fs::read(home.join(name)).unwrap_or_default());
    }
    let recipe = |step: &Step| {
        let settings = serde_json::to_vec(&Step { name: String::new(), timeout: 0, ..step.clone() })?;
        let program = step.run.split(' ').next().and_then(shell::find_program);
        Ok(common.clone().add(settings).add(program.map(|it| stamp(&it)).unwrap_or_default()).hex())
    };
    config.setup.iter().map(recipe).collect()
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
