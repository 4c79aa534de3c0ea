//! The words in what a step read. A look for an absent file leaves no trace, but its name is written somewhere.

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Nothing longer is a file's name or a variable's.
const LONGEST: usize = 80;
/// Names that module systems add by themselves.
const IMPLIED: [&str; 3] = ["index", "__init__", "main"];

#[derive(Serialize, Deserialize, Default, Clone)]
pub struct Words(BTreeSet<String>);

fn split(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| (1..=LONGEST).contains(&word.len())).map(str::to_lowercase)
}

impl Words {
    pub fn of(text: &str) -> Self {
        Self(split(text).collect())
    }

    pub fn add(&mut self, text: &str) {
        self.0.extend(split(text));
    }

    pub fn has(&self, word: &str) -> bool {
        self.0.contains(&word.to_lowercase())
    }

    /// Whether every word of `path` is here, but for its extension.
    pub fn spell(&self, path: &str) -> bool {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let stem =
            name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name);
        let is_implied = IMPLIED.contains(&stem) && !folder.is_empty();
        split(folder).chain(split(if is_implied { "" } else { stem })).all(|word| self.0.contains(&word))
    }
}
