//! Fills in a profile's `{{ name }}`s for one folder, and leaves out the tables that do not apply there.

use super::condition::{self, Captured, Condition};
use super::files::CheckoutFiles;
use anyhow::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::collections::HashMap;
use std::path::Path;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Alternative {
    #[serde(default)]
    when: Vec<Value>,
    /// `\0` stands for the name that the conditions found, and `\1` to `\9` for their groups.
    r#use: String,
}

/// A choice is made when it is first used.
pub struct Chooser<'a> {
    files: &'a CheckoutFiles<'a>,
    dir: &'a Path,
    choices: &'a Map<String, Value>,
    made: HashMap<String, Option<String>>,
}

impl<'a> Chooser<'a> {
    pub fn new(files: &'a CheckoutFiles<'a>, dir: &'a Path, choices: &'a Map<String, Value>) -> Self {
        let folder = if dir.as_os_str().is_empty() { ".".into() } else { dir.to_string_lossy() };
        Self { files, dir, choices, made: HashMap::new() }.with("folder", &folder)
    }

    /// Gives `{{ name }}` a value, unless the profile has a choice of that name.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        if !self.choices.contains_key(name) {
            self.made.insert(name.to_owned(), Some(value.to_owned()));
        }
        self
    }

    /// `None` if `value` is absent or left out.
    pub fn read<T: DeserializeOwned>(&mut self, value: &Value) -> Result<Option<T>> {
        Ok(serde_json::from_value(self.settle(value)?.unwrap_or_default())?)
    }

    /// `value` with its choices filled in, or `None` if it is left out.
    fn settle(&mut self, value: &Value) -> Result<Option<Value>> {
        Ok(match value {
            Value::String(text) => self.fill(text, None)?.map(Value::String),
            Value::Array(items) => {
                let items = items.iter().filter_map(|item| self.settle(item).transpose());
                Some(Value::Array(items.collect::<Result<_>>()?))
            }
            Value::Object(table) if table.contains_key("use") => {
                self.value_of(&Alternative::deserialize(value)?)?.map(Value::String)
            }
            Value::Object(table) => self.settle_table(table)?.map(Value::Object),
            other => Some(other.clone()),
        })
    }

    pub fn settle_table(&mut self, table: &Map<String, Value>) -> Result<Option<Map<String, Value>>> {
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
        Ok(Some(settled))
    }

    /// Conditions may use choices too. One that needs a choice with no value does not hold.
    fn all_hold(&mut self, conditions: &[Value]) -> Result<Option<Captured>> {
        let mut settled: Vec<Condition> = Vec::new();
        for condition in conditions {
            let Some(condition) = self.settle(condition)? else { return Ok(None) };
            settled.push(serde_json::from_value(condition)?);
        }
        condition::all_hold(&settled, self.files, self.dir)
    }

    /// `None` if `text` needs a choice that has no value. Names that are no choice stay.
    fn fill(&mut self, text: &str, captured: Option<&Captured>) -> Result<Option<String>> {
        let mut filled = String::new();
        let mut done = 0;
        for slot in crate::pattern!(r"\{\{ ([^\s{}]+) \}\}|\\(\d)").captures_iter(text) {
            let value = match (slot.get(1), captured) {
                (Some(name), _) if self.knows(name.as_str()) => self.choice(name.as_str())?,
                (None, Some(captured)) => Some(match slot[2].parse::<usize>()? {
                    0 => captured.name.clone(),
                    group => captured.groups.get(group - 1).cloned().unwrap_or_default(),
                }),
                _ => continue,
            };
            let (Some(value), Some(span)) = (value, slot.get(0)) else { return Ok(None) };
            filled.extend([&text[done..span.start()], &value]);
            done = span.end();
        }
        Ok(Some(filled + &text[done..]))
    }

    fn value_of(&mut self, alternative: &Alternative) -> Result<Option<String>> {
        let Some(captured) = self.all_hold(&alternative.when)? else { return Ok(None) };
        self.fill(&alternative.r#use, Some(&captured))
    }

    fn knows(&self, name: &str) -> bool {
        self.made.contains_key(name) || self.choices.contains_key(name)
    }

    fn choice(&mut self, name: &str) -> Result<Option<String>> {
        if let Some(made) = self.made.get(name) {
            return Ok(made.clone());
        }
        // So that a choice which uses itself ends.
        self.made.insert(name.to_owned(), None);
        for alternative in Vec::<Alternative>::deserialize(&self.choices[name])? {
            if let Some(value) = self.value_of(&alternative)? {
                self.made.insert(name.to_owned(), Some(value.clone()));
                return Ok(Some(value));
            }
        }
        Ok(None)
    }
}
