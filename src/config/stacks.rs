//! Finds the stacks in a checkout's folders, and combines their profiles into one configuration.

use super::files::CheckoutFiles;
use super::profile::Profile;
use super::schema::{Config, Names};
use super::scripts::Scripts;
use super::servers::FoundServers;
use super::{delegation, profile};
use crate::project::Project;
use crate::sys::{ignores, problem, store, tree};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::Path;

pub const LIBRARY: &str = "library";
const DEEPEST_FOLDER: usize = 3;

#[derive(Serialize, Deserialize, Clone)]
pub struct Detected {
    /// Such as `python (backend)`.
    pub stacks: Vec<String>,
    pub config: Config,
}

impl Config {
    pub fn is_library(&self) -> bool {
        self.stack.as_ref().is_some_and(|names| names.as_slice().iter().any(|name| name == LIBRARY))
    }
}

pub fn detect(project: &Project, root: &Path, named: Option<&Names>) -> Result<Detected> {
    let profiles = profile::all()?;
    let named = named.map_or(&[][..], Names::as_slice).iter().map(|name| by_name(&profiles, name));
    let named: Vec<&Profile> = named.collect::<Result<_>>()?;
    // `library` only takes things away, so naming it alone leaves detection on.
    let detect_all = named.iter().all(|profile| profile.name == LIBRARY);
    let candidates = if detect_all { profiles.iter().collect() } else { named.clone() };

    let is_mark = |name: &str| candidates.iter().any(|it| it.detect.iter().any(|mark| mark == name));
    let marks = project.ignores(root).search(is_mark, |_| false);
    let mut found: Vec<(&Path, &Profile)> = Vec::new();
    for profile in candidates {
        let own =
            marks.iter().filter(|mark| profile.detect.iter().any(|name| name == store::file_name(mark)));
        let mut dirs: Vec<&Path> = own.filter_map(|mark| mark.parent()).collect();
        dirs.retain(|dir| dir.iter().count() <= DEEPEST_FOLDER && !ignores::is_aside(dir));
        dirs.dedup();
        if dirs.is_empty() && named.iter().any(|it| it.name == profile.name) {
            dirs.push(Path::new(""));
        }
        found.extend(dirs.into_iter().map(|dir| (dir, profile)));
    }
    found.sort_by_key(|(dir, _)| dir.iter().count());

    let mut detected = Detected { stacks: Vec::new(), config: Config::default() };
    let mut servers = FoundServers::default();
    let files = CheckoutFiles::new(root);
    for (dir, profile) in found {
        let (mut part, its_servers) = profile.apply(&files, dir)?;
        spare_shared_database(&mut part);
        servers.extend(its_servers);
        detected.stacks.push(located(&profile.name, dir));
        add(&mut detected.config, part, dir);
    }
    delegation::drop_repeats(&mut detected.config.setup, &Scripts::new(&files));
    // Every install comes before the first migration, which may need any of them.
    detected.config.setup.sort_by_key(|step| (step.seed, step.database));
    if named.iter().any(|profile| profile.name == LIBRARY) {
        detected.config.setup.retain(|step| !step.database && !step.seed);
        detected.config.shared.clear();
    } else {
        detected.config.ports = servers.into_ports();
    }
    Ok(detected)
}

fn by_name<'a>(profiles: &'a [Profile], name: &str) -> Result<&'a Profile> {
    let found = profiles.iter().find(|it| it.name == name || it.aliases.iter().any(|alias| alias == name));
    found.ok_or_else(|| {
        let known: Vec<&str> = profiles.iter().map(|profile| profile.name.as_str()).collect();
        problem(
            format!("there is no stack `{name}`"),
            format!("set `stack` to one of {}, or leave it out", known.join(", ")),
        )
    })
}

fn located(name: &str, dir: &Path) -> String {
    if dir.as_os_str().is_empty() { name.to_owned() } else { format!("{name} ({})", dir.display()) }
}

/// Keeps a profile's steps off a database that the app names in its code, which is the main checkout's.
fn spare_shared_database(part: &mut Config) {
    for shared in part.shared.iter().filter(|shared| shared.database) {
        let Some(key) = &shared.unless_set else {
            part.setup.retain(|step| !step.fills_database());
            continue;
        };
        // Detection is remembered for each commit, so only the step can see whether the variable is set.
        for step in part.setup.iter_mut().filter(|step| step.fills_database()) {
            let cause =
                "add it to an env file, since without it the app uses a database that worktrees share";
            step.run = format!(": \"${{{key}:?{cause}}}\" && {}", step.run);
        }
    }
}

/// Adds what a profile says for `dir`.
fn add(config: &mut Config, part: Config, dir: &Path) {
    let mut names = Vec::new();
    for mut step in part.setup {
        // Steps of one name are alternatives.
        if step.name.is_empty() || !names.contains(&step.name) {
            names.push(step.name.clone());
            step.name = located(&step.label(), dir);
            step.dir = tree::join(dir, &step.dir);
            step.detected = true;
            config.setup.push(step);
        }
    }
    config.files.copy.extend(part.files.copy.iter().map(|pattern| {
        if dir.as_os_str().is_empty() {
            pattern.clone()
        } else {
            format!("{}/{}", dir.display(), pattern.trim_start_matches('/'))
        }
    }));
    config.shell.path.extend(part.shell.path.iter().map(|path| dir.join(path)));
    config.shared.extend(part.shared.into_iter().map(|mut shared| {
        shared.note = located(&shared.note, dir);
        shared
    }));
    config.teardown.extend(part.teardown);
    config.env.extend(part.env);
    config.shell.set.extend(part.shell.set);
    for (all, more) in [
        (&mut config.shell.unset, part.shell.unset),
        (&mut config.toolchain.programs, part.toolchain.programs),
        (&mut config.toolchain.files, part.toolchain.files),
        (&mut config.toolchain.variables, part.toolchain.variables),
    ] {
        all.extend(more);
        all.sort();
        all.dedup();
    }
    config.dev.run = config.dev.run.take().or(part.dev.run);
    config.database.enabled &= part.database.enabled;
    config.database.per_environment |= part.database.per_environment;
    config.database.sqlite.extend(part.database.sqlite.iter().map(|file| dir.join(file)));
    config.redis.enabled &= part.redis.enabled;
}
