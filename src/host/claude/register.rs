//! Our entries in the client's settings files. All else in those stays as it is, layout included.

use super::settings;
use crate::sys::{problem, store, tree};
use anyhow::Result;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::Value;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The plugin's entries are also the ones that `init` writes.
const ENTRIES: &str = include_str!("../../../hooks/hooks.json");
const MARK: &str = "\u{feff}";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct HookEntry {
    event: String,
    matcher: String,
    command: String,
}

/// What a settings file says about hooks.
pub struct Registered {
    hooks: Vec<HookEntry>,
    pub enables_plugin: Option<bool>,
    pub disables_hooks: Option<bool>,
}

fn is_ours(command: &str) -> bool {
    crate::pattern!(r#"treeberth["']? hook\b"#).is_match(command)
}

fn entries(settings: &Value) -> Vec<HookEntry> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let mut found = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for group in groups.as_array().into_iter().flatten() {
            found.extend(group["hooks"].as_array().into_iter().flatten().map(|hook| HookEntry {
                event: event.clone(),
                matcher: text(&group["matcher"]),
                command: text(&hook["command"]),
            }));
        }
    }
    found.sort();
    found
}

fn wanted() -> Value {
    serde_json::from_str(ENTRIES).unwrap_or_default()
}

impl Registered {
    pub fn read(file: &Path) -> Result<Self> {
        let settings = settings::parse(file)?.to_serde_value().unwrap_or_default();
        let plugins = settings["enabledPlugins"].as_object().into_iter().flatten();
        let ours = plugins.filter(|(name, _)| name.starts_with("treeberth@"));
        Ok(Self {
            hooks: entries(&settings),
            enables_plugin: ours.filter_map(|(_, is_on)| is_on.as_bool()).max(),
            disables_hooks: settings["disableAllHooks"].as_bool(),
        })
    }

    fn ours(&self) -> impl Iterator<Item = &HookEntry> {
        self.hooks.iter().filter(|hook| is_ours(&hook.command))
    }

    pub fn has_any(&self) -> bool {
        self.ours().next().is_some()
    }

    pub fn calls_us_on(&self, event: &str) -> bool {
        self.ours().any(|hook| hook.event == event)
    }

    /// Whether our entries are exactly those of this version.
    pub fn is_current(&self) -> bool {
        self.ours().eq(&entries(&wanted()))
    }

    pub fn has_other_create_hook(&self) -> bool {
        self.hooks.iter().any(|hook| hook.event == "WorktreeCreate" && !is_ours(&hook.command))
    }
}

pub fn other_create_hook(file: &Path) -> anyhow::Error {
    problem(
        format!(
            "{} has another WorktreeCreate hook; the client would run both, and one worktree would leak",
            file.display()
        ),
        "delete that hook and its WorktreeRemove, and move what else it does to [[setup]] in .claude/treeberth.toml",
    )
}

pub fn add(file: &Path) -> Result<()> {
    if Registered::read(file)?.is_current() {
        return Ok(());
    }
    let root = without_ours(file)?;
    let odd = || {
        problem(
            format!("the hooks in {} are not laid out as the client reads them", file.display()),
            "make `hooks` an object of lists",
        )
    };
    let hooks = root
        .object_value_or_create()
        .and_then(|settings| settings.object_value_or_create("hooks"))
        .ok_or_else(odd)?;
    for (event, groups) in wanted()["hooks"].as_object().into_iter().flatten() {
        hooks.array_value_or_create(event).ok_or_else(odd)?.append(input(&groups[0]));
    }
    rewrite(file, &root.to_string())
}

/// True if there was anything to remove.
pub fn remove(file: &Path) -> Result<bool> {
    if !Registered::read(file)?.has_any() {
        return Ok(false);
    }
    let root = without_ours(file)?;
    match root.to_string().split_whitespace().collect::<String>().as_str() {
        "{}" if !file.is_symlink() => tree::remove(file)?,
        _ => rewrite(file, &root.to_string())?,
    }
    Ok(true)
}

/// The file less our entries, and less whatever held only them.
fn without_ours(file: &Path) -> Result<CstRootNode> {
    let root = settings::parse(file)?;
    let Some(table) = root.object_value().and_then(|settings| settings.get("hooks")) else { return Ok(root) };
    let is_our_hook =
        |hook: &CstNode| hook.to_serde_value().is_some_and(|it| it["command"].as_str().is_some_and(is_ours));
    let is_emptied = |group: &CstNode| {
        let hooks = group.as_object().and_then(|it| it.array_value("hooks")).map(|it| it.elements());
        prune(hooks.unwrap_or_default(), is_our_hook, CstNode::remove)
    };
    let events = table.object_value().map(|it| it.properties()).unwrap_or_default();
    let is_only_ours = |event: &jsonc_parser::cst::CstObjectProp| {
        prune(event.array_value().map(|it| it.elements()).unwrap_or_default(), is_emptied, CstNode::remove)
    };
    if prune(events, is_only_ours, |event| event.remove()) {
        table.remove();
    }
    Ok(root)
}

/// Removes the items for which `goes` holds. True if there were some, and none is left.
fn prune<T>(items: Vec<T>, goes: impl Fn(&T) -> bool, remove: impl Fn(T)) -> bool {
    let total = items.len();
    total > 0 && items.into_iter().filter(goes).map(remove).count() == total
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Object(table) => {
            CstInputValue::Object(table.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::String(text) => CstInputValue::String(text.clone()),
        number => CstInputValue::Number(number.to_string()),
    }
}

/// Gives a person's file new text. It keeps its mode and its byte order mark, and a link, such as
/// one into their dotfiles, stays a link.
pub fn rewrite(file: &Path, text: &str) -> Result<()> {
    let file = tree::resolve(file);
    let had_mark = store::read_optional(&file)?.is_some_and(|bytes| bytes.starts_with(MARK.as_bytes()));
    let mode = file.metadata().map_or(0o644, |it| it.permissions().mode() & 0o777);
    fs_err::create_dir_all(store::parent(&file)?)?;
    store::replace(&file, [if had_mark { MARK } else { "" }, text].concat().as_bytes(), mode)
}
