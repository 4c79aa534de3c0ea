//! A checkout's files as detection reads them. Each folder is listed once, and each document parsed once.

use crate::sys::store;
use serde::Deserialize;
use serde_json::Value;
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Paths are relative to the checkout.
pub struct CheckoutFiles<'a> {
    root: &'a Path,
    listings: RefCell<HashMap<PathBuf, Rc<[String]>>>,
    documents: RefCell<HashMap<PathBuf, Rc<Value>>>,
}

impl<'a> CheckoutFiles<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, listings: RefCell::default(), documents: RefCell::default() }
    }

    fn listing(&self, folder: &Path) -> Rc<[String]> {
        let list = || {
            store::list(&self.root.join(folder)).iter().map(|it| store::file_name(it).to_owned()).collect()
        };
        self.listings.borrow_mut().entry(folder.to_owned()).or_insert_with(list).clone()
    }

    /// What is at `pattern` in `folder`. A `*` stands for any text within one name.
    pub fn find(&self, folder: &Path, pattern: &str) -> Vec<PathBuf> {
        let mut found = vec![folder.to_owned()];
        for part in pattern.split('/').filter(|part| !["", "."].contains(part)) {
            let enter = |folder: &PathBuf| -> Vec<PathBuf> {
                if part == ".." {
                    return folder.parent().map(Path::to_owned).into_iter().collect();
                }
                self.listing(folder).iter().filter(|it| fits(part, it)).map(|it| folder.join(it)).collect()
            };
            found = found.iter().flat_map(enter).collect();
        }
        found
    }

    /// With no BOM and no carriage returns. Empty if it cannot be read.
    pub fn text(&self, file: &Path) -> String {
        let bytes = store::read_optional(&self.root.join(file)).ok().flatten().unwrap_or_default();
        String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n")
    }

    /// A TOML, YAML or JSON file, by its ending. Null if it is none.
    pub fn document(&self, file: &Path) -> Rc<Value> {
        let parse = || {
            let text = self.text(file);
            let parsed = match file.extension().and_then(|it| it.to_str()) {
                Some("toml") => toml::from_str(&text).ok(),
                Some("yml" | "yaml") => {
                    let first = serde_norway::Deserializer::from_str(&text).next();
                    first.and_then(|document| Value::deserialize(document).ok())
                }
                _ => serde_json::from_str(&text).ok(),
            };
            Rc::new(parsed.unwrap_or_default())
        };
        self.documents.borrow_mut().entry(file.to_owned()).or_insert_with(parse).clone()
    }
}

/// Whether `name` is `pattern`, in which a `*` stands for any text.
pub fn fits(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == name };
    let Some(mut name) = name.strip_prefix(head) else { return false };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    for part in middle.split('*') {
        let Some((_, after)) = name.split_once(part) else { return false };
        name = after;
    }
    name.ends_with(tail)
}

/// Every name that `pattern` stands for, where `{a,b}` is either.
pub fn unbrace(pattern: &str) -> Vec<String> {
    let Some((head, rest)) = pattern.split_once('{') else { return vec![pattern.to_owned()] };
    let mut options = Vec::new();
    let mut depth = 0;
    let mut start = 0;
    for (at, letter) in rest.char_indices() {
        match (letter, depth) {
            ('{', _) => depth += 1,
            (',', 0) => {
                options.push(&rest[start..at]);
                start = at + 1;
            }
            ('}', 0) => {
                options.push(&rest[start..at]);
                let tail = &rest[at + 1..];
                return options.iter().flat_map(|it| unbrace(&format!("{head}{it}{tail}"))).collect();
            }
            ('}', _) => depth -= 1,
            _ => {}
        }
    }
    vec![pattern.to_owned()]
}

/// The values at a dotted `key`, each with its own name. A name may have dots itself.
pub fn values_at<'v>(document: &'v Value, key: &str) -> Vec<(&'v str, &'v Value)> {
    let mut found = Vec::new();
    for (name, value) in document.as_object().into_iter().flatten() {
        let is_nested_wildcard = key.contains('*') && key.contains('.');
        if fits(key, name) && !is_nested_wildcard {
            found.push((name.as_str(), value));
        }
        for (dot, _) in key.match_indices('.').filter(|(dot, _)| fits(&key[..*dot], name)) {
            found.extend(values_at(value, &key[dot + 1..]));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_and_braces() {
        for (pattern, name, expected) in [
            ("*.up.sql", "1.up.sql", true),
            ("*.up.sql", "1.down.sql", false),
            ("a*a", "a", false),
            ("seed*:*l", "seed:run:all", true),
            ("*", "", true),
        ] {
            assert_eq!(fits(pattern, name), expected, "{pattern} {name}");
        }
        assert_eq!(unbrace("{a,b}.{x,y}"), ["a.x", "a.y", "b.x", "b.y"]);
        assert_eq!(unbrace("{b{1,2},a}"), ["b1", "b2", "a"]);
    }

    #[test]
    fn a_key_is_found_nested_or_flat_in_each_format() {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("a.json", "\u{feff}{\"port\": 1,\r\n \"server\": {\"port\": 8081}}"),
            ("a.toml", "port = 1\n[server]\nport = 8081"),
            ("a.yml", "server:\n  port: 8081\n---\nserver:\n  port: 1"),
            ("b.yaml", "server.port: 8081"),
        ] {
            fs_err::write(root.path().join(name), text).unwrap();
            let document = CheckoutFiles::new(root.path()).document(Path::new(name));
            let values: Vec<_> = values_at(&document, "server.port").into_iter().map(|it| it.1).collect();
            assert_eq!(values, [8081], "{name}");
        }
    }
}
