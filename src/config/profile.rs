//! A profile is a configuration with three additions:
//!
//! - `detect`, the file names that mark a folder as this stack's;
//! - `when`, conditions without which a table is left out;
//! - `[choose]`, named alternatives for `{{ name }}`. The first whose conditions hold is used, and
//!   a table that needs a name with no such alternative is left out.

use super::condition::Condition;
use super::{Config, condition};
use crate::sys::{problem, store};
use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::path::Path;

/// Servers come before the asset pipelines that sit beside them.
const BUILT_IN: [(&str, &str); 5] = [
    ("python", include_str!("profiles/python.toml")),
    ("ruby", include_str!("profiles/ruby.toml")),
    ("rust", include_str!("profiles/rust.toml")),
    ("node", include_str!("profiles/node.toml")),
    ("library", include_str!("profiles/library.toml")),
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
    #[serde(flatten)]
    body: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Alternative {
    #[serde(default)]
    when: Vec<Value>,
    /// `\1` stands for the group that the conditions captured.
    r#use: String,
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
    /// What this profile says for `dir` of the checkout `root`.
    pub fn apply(&self, root: &Path, dir: &Path) -> Result<Config> {
        let applied = || {
            let mut folder = Folder { root, dir, choices: Vec::new() };
            for (name, alternatives) in &self.choose {
                let choice = folder.choose(Vec::deserialize(alternatives)?)?;
                folder.choices.push((format!("{{{{ {name} }}}}"), choice));
            }
            let body = folder.settle(&Value::Object(self.body.clone()))?;
            anyhow::Ok(body.map(serde_json::from_value).transpose()?.unwrap_or_default())
        };
        applied().map_err(|error| invalid(&self.name, error))
    }
}

struct Folder<'a> {
    root: &'a Path,
    dir: &'a Path,
    choices: Vec<(String, Option<String>)>,
}

impl Folder<'_> {
    fn choose(&self, alternatives: Vec<Alternative>) -> Result<Option<String>> {
        for alternative in alternatives {
            if let Some(text) = self.fill(&alternative.r#use)
                && let Some(group) = self.all_hold(&alternative.when)?
            {
                return Ok(Some(text.replace(r"\1", &group)));
            }
        }
        Ok(None)
    }

    /// Conditions may use choices too. One that needs a choice with no value does not hold.
    fn all_hold(&self, conditions: &[Value]) -> Result<Option<String>> {
        let mut settled: Vec<Condition> = Vec::new();
        for condition in conditions {
            let Some(condition) = self.settle(condition)? else { return Ok(None) };
            settled.push(serde_json::from_value(condition)?);
        }
        condition::all_hold(&settled, self.root, self.dir)
    }

    fn fill(&self, text: &str) -> Option<String> {
        self.choices.iter().try_fold(text.to_owned(), |text, (slot, choice)| {
            Some(if text.contains(slot) { text.replace(slot, choice.as_ref()?) } else { text })
        })
    }

    /// `value` with its choices filled in, or `None` if it is left out.
    fn settle(&self, value: &Value) -> Result<Option<Value>> {
        Ok(match value {
            Value::String(text) => self.fill(text).map(Value::String),
            Value::Array(items) => {
                let items = items.iter().filter_map(|item| self.settle(item).transpose());
                Some(Value::Array(items.collect::<Result<_>>()?))
            }
            Value::Object(table) => {
                let conditions = table.get("when").map(Vec::deserialize).transpose()?.unwrap_or_default();
                if self.all_hold(&conditions)?.is_none() {
                    return Ok(None);
                }
                let mut settled = Map::new();
                for (key, value) in table.iter().filter(|(key, _)| *key != "when") {
                    match self.settle(value)? {
                        Some(value) => drop(settled.insert(key.clone(), value)),
                        None if value.is_string() => return Ok(None),
                        None => {}
                    }
                }
                Some(Value::Object(settled))
            }
            other => Some(other.clone()),
        })
    }
}
