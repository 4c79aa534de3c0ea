//! The tests on a folder's files by which profiles decide.

use super::files::{self, CheckoutFiles};
use super::schema::Names;
use super::scripts::Scripts;
use crate::sys::problem;
use anyhow::{Result, bail};
use regex_lite::Regex;
use serde::Deserialize;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// It holds if any of the texts that `file`, `script` or `text` gives passes the patterns.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    file: Option<Names>,
    /// The value at this key of a JSON, TOML or YAML `file`, in place of its whole text.
    key: Option<Names>,
    /// The commands that a script of `package.json` comes to, one on each line.
    script: Option<Names>,
    text: Option<String>,
    contains: Option<String>,
    lacks: Option<String>,
    /// The matches of this are cut out first.
    ignoring: Option<String>,
    #[serde(default)]
    look: Look,
    #[serde(default)]
    not: bool,
}

#[derive(Deserialize, Default, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Look {
    #[default]
    Here,
    /// Here, or in a folder above.
    Up,
    /// Only in a folder above.
    Above,
}

#[derive(Default)]
pub struct Captured {
    /// The file, key or script that the first condition found.
    pub name: String,
    /// The groups that took part in the last match that had any.
    pub groups: Vec<String>,
}

pub fn all_hold(conditions: &[Condition], files: &CheckoutFiles, dir: &Path) -> Result<Option<Captured>> {
    let mut captured = Captured::default();
    for (index, condition) in conditions.iter().enumerate() {
        match (condition.find(files, dir)?, condition.not) {
            (Some(Captured { name, groups }), false) => {
                if index == 0 {
                    captured.name = name;
                }
                if groups.iter().any(|group| !group.is_empty()) {
                    captured.groups = groups;
                }
            }
            (None, true) => {}
            _ => return Ok(None),
        }
    }
    Ok(Some(captured))
}

impl Condition {
    fn find(&self, files: &CheckoutFiles, dir: &Path) -> Result<Option<Captured>> {
        let candidates = self.candidates(files, dir)?;
        if candidates.is_empty() {
            return Ok(None);
        }
        let compiled = |pattern: &Option<String>| pattern.as_deref().map(compile).transpose();
        let contains = compiled(&self.contains)?;
        let lacks = compiled(&self.lacks)?;
        let ignoring = compiled(&self.ignoring)?;
        Ok(candidates.into_iter().find_map(|(name, text)| {
            let text = ignoring.as_ref().map_or(text.as_str().into(), |it| it.replace_all(&text, ""));
            if lacks.as_ref().is_some_and(|it| it.is_match(&text)) {
                return None;
            }
            let Some(contains) = &contains else { return Some(Captured { name, groups: Vec::new() }) };
            let found = contains.captures(&text)?;
            let groups = found.iter().skip(1).flatten().map(|group| group.as_str().to_owned()).collect();
            Some(Captured { name, groups })
        }))
    }

    /// Names, and their texts.
    fn candidates(&self, files: &CheckoutFiles, dir: &Path) -> Result<Vec<(String, String)>> {
        Ok(match (&self.file, &self.script, &self.text) {
            (Some(names), None, None) => {
                self.present(names, files, dir).iter().flat_map(|file| self.read(files, file, dir)).collect()
            }
            (None, Some(names), None) => {
                let scripts = Scripts::new(files);
                let found = patterns(names).into_iter().flat_map(|pattern| scripts.names(dir, &pattern));
                let expand = |name: String| {
                    let lines: Vec<_> =
                        scripts.script_runs(dir, &name).into_iter().map(|it| it.text).collect();
                    (name, lines.join("\n"))
                };
                found.map(expand).collect()
            }
            (None, None, Some(text)) => vec![(String::new(), text.clone())],
            _ => bail!("a condition takes one of `file`, `script` and `text`"),
        })
    }

    fn present(&self, names: &Names, files: &CheckoutFiles, dir: &Path) -> Vec<PathBuf> {
        let (skip, take) = match self.look {
            Look::Here => (0, 1),
            Look::Up => (0, usize::MAX),
            Look::Above => (1, usize::MAX),
        };
        let patterns = patterns(names);
        let folders = dir.ancestors().skip(skip).take(take);
        folders.flat_map(|folder| patterns.iter().flat_map(|pattern| files.find(folder, pattern))).collect()
    }

    fn read(&self, files: &CheckoutFiles, file: &Path, dir: &Path) -> Vec<(String, String)> {
        let Some(keys) = &self.key else {
            let name = file.strip_prefix(dir).unwrap_or(file).display().to_string();
            let is_searched = self.contains.is_some() || self.lacks.is_some();
            return vec![(name, if is_searched { files.text(file) } else { String::new() })];
        };
        let document = files.document(file);
        let values = patterns(keys).into_iter().flat_map(|key| files::values_at(&document, &key));
        let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        values.map(|(name, value)| (name.to_owned(), as_text(value))).collect()
    }
}

fn patterns(names: &Names) -> Vec<String> {
    names.as_slice().iter().flat_map(|name| files::unbrace(name)).collect()
}

pub fn compile(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| {
        problem(
            format!("`{pattern}` is no regular expression: {error}"),
            "correct it in the configuration or the profile",
        )
    })
}
