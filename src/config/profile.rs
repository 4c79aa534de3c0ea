//! A profile is a configuration with these additions:
//!
//! - `detect`, the file names that mark a folder as this stack's;
//! - `when`, conditions without which a table is left out;
//! - `[choose]`, named alternatives for `{{ name }}`. The first whose conditions hold is used, and
//!   a table that needs a name with no such alternative is left out;
//! - `[dev_script]`, for a script that starts several processes.

use super::choices::Chooser;
use super::files::CheckoutFiles;
use super::schema::{Config, Port};
use super::scripts::{ScriptProcess, Scripts};
use super::servers::{FoundServer, FoundServers, Watcher};
use crate::sys::{problem, shell, store, tree};
use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::path::Path;

/// Servers come before the asset pipelines that sit beside them.
const BUILT_IN: [(&str, &str); 9] = [
    ("python", include_str!("profiles/python.toml")),
    ("ruby", include_str!("profiles/ruby.toml")),
    ("php", include_str!("profiles/php.toml")),
    ("elixir", include_str!("profiles/elixir.toml")),
    ("java", include_str!("profiles/java.toml")),
    ("go", include_str!("profiles/go.toml")),
    ("rust", include_str!("profiles/rust.toml")),
    ("node", include_str!("profiles/node.toml")),
    ("library", include_str!("profiles/library.toml")),
];

/// Programs that ask a framework, which a profile has as one quoted word under these names.
const PROBES: [(&str, &str); 2] = [
    ("django_own_file", include_str!("probes/django_own_file.py")),
    ("rails_own_files", include_str!("probes/rails_own_files.rb")),
];

#[derive(Deserialize)]
pub struct Profile {
    #[serde(skip)]
    pub name: String,
    #[serde(default)]
    pub detect: Vec<String>,
    /// Other names that `stack` accepts for it.
    #[serde(default)]
    pub aliases: Vec<String>,
    #[serde(default)]
    choose: Map<String, Value>,
    #[serde(default)]
    dev_script: Value,
    #[serde(default)]
    ports: Value,
    #[serde(flatten)]
    body: Map<String, Value>,
}

/// The script whose processes `[ports]` is applied to, one by one.
#[derive(Deserialize)]
struct DevScript {
    name: String,
    /// The package manager's command for a script.
    run: String,
}

/// Names and texts. A user's profile replaces a built-in one of its name.
pub fn sources() -> Result<Vec<(String, String)>> {
    let mut sources: Vec<_> =
        BUILT_IN.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect();
    for path in store::list(&store::user_config_dir()?.join("profiles")) {
        if let Some(name) = store::file_name(&path).strip_suffix(".toml") {
            sources.retain(|(known, _)| known != name);
            sources.extend(store::read_text(&path)?.map(|text| (name.to_owned(), text)));
        }
    }
    Ok(sources)
}

fn invalid(name: &str, error: impl std::fmt::Display) -> anyhow::Error {
    problem(
        format!("the profile {name}.toml is invalid: {error}"),
        "correct it in the `profiles` folder of your treeberth configuration",
    )
}

pub fn all() -> Result<Vec<Profile>> {
    let parse = |(name, text): (String, String)| {
        let profile: Profile = toml::from_str(&text).map_err(|error| invalid(&name, error))?;
        Ok(Profile { name, ..profile })
    };
    sources()?.into_iter().map(parse).collect()
}

impl Profile {
    /// What this profile says for `dir`, and the servers there.
    pub fn apply(&self, files: &CheckoutFiles, dir: &Path) -> Result<(Config, FoundServers)> {
        let applied = || {
            let mut chooser = Chooser::new(files, dir, &self.choose);
            for (name, program) in PROBES {
                chooser = chooser.with(name, &shell::quote(program));
            }
            let Some(body) = chooser.settle_table(&self.body)? else { return Ok(Default::default()) };
            let servers = match chooser.read(&self.dev_script)? {
                Some(script) => self.script_servers(files, dir, &script)?,
                None if self.dev_script.is_null() => {
                    FoundServers { servers: self.servers(&mut chooser, dir)?, watchers: Vec::new() }
                }
                None => FoundServers::default(),
            };
            anyhow::Ok((serde_json::from_value(body.into())?, servers))
        };
        applied().map_err(|error| invalid(&self.name, error))
    }

    fn servers(&self, chooser: &mut Chooser, dir: &Path) -> Result<Vec<FoundServer>> {
        let ports: BTreeMap<String, Port> = chooser.read(&self.ports)?.unwrap_or_default();
        let servers = ports.into_iter().map(|(name, port)| FoundServer {
            name,
            stack: self.name.clone(),
            hint: None,
            is_second_hand: false,
            port: Port { dir: tree::join(dir, &port.dir), ..port },
        });
        Ok(servers.collect())
    }

    fn script_servers(&self, files: &CheckoutFiles, dir: &Path, script: &DevScript) -> Result<FoundServers> {
        let processes = Scripts::new(files).processes(dir, &script.name, &script.run);
        let mut found = FoundServers::default();
        for process in &processes {
            let mut chooser = Chooser::new(files, &process.dir, &self.choose)
                .with("command", &process.command)
                .with("program", &process.program);
            let servers = self.servers(&mut chooser, &process.dir)?;
            if servers.is_empty() && processes.len() > 1 {
                let run = chooser.read(&self.dev_script["watcher"])?;
                found.watchers.extend(run.map(|run| Watcher { dir: process.dir.clone(), run }));
            }
            let hint = if processes.len() > 1 { hint(process) } else { None };
            let is_second_hand = process.dir != dir;
            found.servers.extend(servers.into_iter().map(|it| FoundServer {
                hint: hint.clone(),
                is_second_hand,
                ..it
            }));
        }
        Ok(found)
    }
}

/// `api` for the script `dev:api`, or for `node api/index.js`.
fn hint(process: &ScriptProcess) -> Option<String> {
    let text = process.script.as_deref().or(process.program.split(' ').rfind(|word| word.contains('.')))?;
    let mut words = text.split(|letter: char| !letter.is_ascii_alphabetic());
    words
        .find(|word| word.len() > 2 && !["dev", "start", "watch", "src", "dist"].contains(word))
        .map(str::to_lowercase)
}
