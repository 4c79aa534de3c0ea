//! Docker Compose. A worktree is a project of its own, so that `up` and `down` there cannot touch
//! the main checkout's containers or volumes.

use crate::database::sqlite::OWN_FOLDER;
use crate::sys::shell::Variables;
use crate::sys::{shell, store, tree};
use anyhow::Result;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const PROJECT_KEY: &str = "COMPOSE_PROJECT_NAME";
pub const FILE_KEY: &str = "COMPOSE_FILE";
/// In the order that Compose looks for them.
const DEFAULT_NAMES: [&str; 4] = ["compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"];

pub fn is_file_name(name: &str) -> bool {
    let stem = name.strip_suffix(".yml").or(name.strip_suffix(".yaml")).unwrap_or("");
    matches!(stem.split('.').next(), Some("compose" | "docker-compose"))
}

#[derive(Default)]
pub struct Compose {
    /// The folder of the uppermost file.
    pub dir: PathBuf,
    /// Each folder that has a file. Compose reads the `.env` there.
    pub all_dirs: BTreeSet<PathBuf>,
    /// The variables that published ports come from.
    pub port_keys: BTreeSet<String>,
    pub notes: Vec<String>,
    /// Whether a file gives the project a name, in place of its folder's.
    names_project: bool,
    /// The files that a plain `docker compose` reads, from the checkout's root.
    defaults: Vec<PathBuf>,
    /// What those give a fixed name, which no project name separates: section and key.
    named: BTreeSet<(&'static str, String)>,
}

impl Compose {
    /// `chosen` is the main checkout's `COMPOSE_FILE`.
    pub fn read(checkout: &Path, files: &[PathBuf], chosen: Option<&str>) -> Option<Self> {
        let files: Vec<&PathBuf> = files.iter().filter(|file| checkout.join(file).is_file()).collect();
        let dir = files.first()?.parent()?.to_owned();
        let is_present = |path: &PathBuf| checkout.join(path).is_file();
        let first = DEFAULT_NAMES.iter().map(|name| dir.join(name)).find(is_present);
        let overrides = DEFAULT_NAMES.iter().map(|name| dir.join(name.replace(".y", ".override.y")));
        let defaults = match chosen {
            Some(list) => list.split(':').map(|name| dir.join(name)).collect(),
            None => {
                first.iter().cloned().chain(overrides.filter(is_present).take(first.iter().len())).collect()
            }
        };
        let mut compose = Self { dir, defaults, ..Self::default() };
        for file in files {
            compose.all_dirs.extend(file.parent().map(Path::to_owned));
            match parse(&checkout.join(file)) {
                Some(document) => compose.survey(file, &document),
                None => compose.notes.push(format!(
                    "cannot read {}, so its containers and volumes may be shared",
                    file.display()
                )),
            }
        }
        Some(compose)
    }

    fn survey(&mut self, file: &Path, document: &Value) {
        let section = |name: &str| document[name].as_object().into_iter().flatten();
        self.names_project |= document.get("name").is_some();
        let mut fixed_ports = Vec::new();
        for (service, port) in section("services")
            .flat_map(|(name, it)| it["ports"].as_array().into_iter().flatten().map(move |port| (name, port)))
        {
            let published = match port {
                Value::String(short) => crate::pattern!(r"(\$\{[^}]*\}|[^:]+):(?:\$\{[^}]*\}|[^:{}]+)$")
                    .captures(short)
                    .map(|it| it[1].to_owned()),
                long => Some(long.get("published").map(Value::to_string).unwrap_or_default())
                    .filter(|it| !it.is_empty()),
            };
            match published.as_deref().map(|text| crate::pattern!(r"\$\{?(\w+)").captures(text)) {
                Some(Some(variable)) => drop(self.port_keys.insert(variable[1].to_owned())),
                Some(None) if !fixed_ports.contains(&service.as_str()) => fixed_ports.push(service.as_str()),
                _ => {}
            }
        }
        let is_default = self.defaults.iter().any(|it| it == file);
        if is_default && !fixed_ports.is_empty() {
            self.notes.push(format!(
                "{} publishes fixed ports ({}), so only one checkout at a time can run those",
                file.display(),
                fixed_ports.join(", ")
            ));
        }
        for (name, field) in [("services", "container_name"), ("volumes", "name"), ("networks", "name")] {
            for (key, entry) in section(name) {
                let is_external = entry.get("external").is_some_and(|it| it != false);
                if (is_external && name == "volumes")
                    || (!is_external && !is_default && entry.get(field).is_some())
                {
                    self.notes
                        .push(format!("{} fixes the name of `{key}`, so worktrees share it", file.display()));
                } else if !is_external && entry.get(field).is_some() {
                    self.named.insert((name, key.clone()));
                    self.notes.extend((name == "volumes").then(|| {
                        format!("the volume `{key}` has a fixed name, so with `-f`, Compose uses the main checkout's")
                    }));
                }
            }
        }
    }

    /// Whether, without our variables, a worktree would use the main checkout's containers or volumes.
    pub fn has_fixed_names(&self) -> bool {
        self.names_project || !self.named.is_empty()
    }

    /// Writes a file that renames what has a fixed name. Gives its path, and the `COMPOSE_FILE` that adds it.
    pub fn rename_fixed(&self, worktree: &Path, project: &str) -> Result<Option<(PathBuf, String)>> {
        let path = Path::new(OWN_FOLDER).join("compose.json");
        if self.named.is_empty() || !tree::stays_inside(worktree, &path) {
            return Ok(None);
        }
        let mut document = json!({});
        for (section, key) in &self.named {
            let field = if *section == "services" { "container_name" } else { "name" };
            document[section][key][field] = format!("{project}-{key}").into();
        }
        fs_err::create_dir_all(worktree.join(OWN_FOLDER))?;
        store::replace(&worktree.join(&path), &serde_json::to_vec_pretty(&document)?, 0o644)?;
        let files: Vec<String> = self
            .defaults
            .iter()
            .chain([&path])
            .map(|file| worktree.join(file).display().to_string())
            .collect();
        Ok(Some((path, files.join(":"))))
    }
}

fn parse(file: &Path) -> Option<Value> {
    let mut document: serde_norway::Value = serde_norway::from_str(&store::read_text(file).ok()??).ok()?;
    document.apply_merge().ok()?;
    serde_json::to_value(document).ok()
}

/// Takes a project down by its name alone, since its files may be gone.
pub fn down(project: &str) -> Result<()> {
    let nowhere = tempfile::tempdir()?;
    let variables = Variables { unset: [FILE_KEY.to_owned()].into(), ..Variables::default() };
    let run = |words: &[&str]| shell::run(words, nowhere.path(), &variables, Duration::from_secs(120));
    for program in [&["docker", "compose"][..], &["docker-compose"]] {
        if run(&[program, &["version"]].concat())?.failure.is_none() {
            let down =
                run(&[program, &["--project-name", project, "down", "--volumes", "--remove-orphans"]]
                    .concat())?;
            return match &down.failure {
                Some(how) => anyhow::bail!("`docker compose down` {how}: {}", down.last_lines(1)),
                None => Ok(()),
            };
        }
    }
    Ok(())
}
