//! The tests on a folder's files by which profiles decide.

use super::Names;
use crate::sys::{problem, store};
use anyhow::Result;
use regex_lite::{Captures, Regex};
use serde::Deserialize;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    /// Any of these exists. `{a,b}` stands for either, and a leading `*/` for any subfolder.
    file: Names,
    /// And matches this regular expression.
    contains: Option<String>,
    /// Once the matches of this one are cut out.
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

/// If all `conditions` hold in `dir` of `root`: the last group that one of them captured.
pub fn all_hold(conditions: &[Condition], root: &Path, dir: &Path) -> Result<Option<String>> {
    let mut captured = String::new();
    for condition in conditions {
        match (condition.find(root, dir)?, condition.not) {
            (Some(text), false) if !text.is_empty() => captured = text,
            (Some(_), false) | (None, true) => {}
            _ => return Ok(None),
        }
    }
    Ok(Some(captured))
}

impl Condition {
    fn find(&self, root: &Path, dir: &Path) -> Result<Option<String>> {
        let (skip, take) = match self.look {
            Look::Here => (0, 1),
            Look::Up => (0, usize::MAX),
            Look::Above => (1, usize::MAX),
        };
        let folders = dir.ancestors().skip(skip).take(take).map(|folder| root.join(folder));
        let names: Vec<String> = self.file.as_slice().iter().flat_map(|name| unbrace(name)).collect();
        let files = folders.flat_map(|folder| names.iter().flat_map(move |name| expand(&folder, name)));
        // Alternatives multiply, and listing a folder is quicker than asking for each name in it.
        let mut listings: HashMap<PathBuf, Vec<PathBuf>> = HashMap::new();
        let is_present = |file: &PathBuf| {
            let folder = file.parent().unwrap_or(root);
            listings
                .entry(folder.to_owned())
                .or_insert_with(|| store::list(folder))
                .binary_search(file)
                .is_ok()
        };
        let mut present = files.filter(is_present).peekable();
        match (present.peek(), &self.contains) {
            (None, _) => Ok(None),
            (Some(_), None) => Ok(Some(String::new())),
            (Some(_), Some(pattern)) => self.search(&compile(pattern)?, present.collect()),
        }
    }

    fn search(&self, pattern: &Regex, files: Vec<PathBuf>) -> Result<Option<String>> {
        let ignored = self.ignoring.as_deref().map(compile).transpose()?;
        for file in files {
            let bytes = store::read_optional(&file).ok().flatten().unwrap_or_default();
            let mut text = String::from_utf8_lossy(&bytes).into_owned();
            if let Some(ignored) = &ignored {
                text = ignored.replace_all(&text, "").into_owned();
            }
            if let Some(found) = pattern.captures(&text) {
                return Ok(Some(first_group(&found).unwrap_or_default().to_owned()));
            }
        }
        Ok(None)
    }
}

fn first_group<'a>(found: &Captures<'a>) -> Option<&'a str> {
    found.iter().skip(1).flatten().next().map(|group| group.as_str())
}

fn unbrace(name: &str) -> Vec<String> {
    let parts = name.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)));
    let Some((head, (options, tail))) = parts else { return vec![name.to_owned()] };
    options.split(',').flat_map(|option| unbrace(&format!("{head}{option}{tail}"))).collect()
}

fn expand(folder: &Path, name: &str) -> Vec<PathBuf> {
    match name.strip_prefix("*/") {
        Some(rest) => store::list(folder).iter().map(|child| child.join(rest)).collect(),
        None => vec![folder.join(name)],
    }
}

pub fn compile(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| {
        problem(
            format!("`{pattern}` is no regular expression: {error}"),
            "correct it in the configuration or the profile",
        )
    })
}
