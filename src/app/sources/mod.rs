//! The main checkout's env files, with their variables as loaders layer them, and its configuration files.

mod read;

use super::dotenv::{EnvFile, Spelling};
use super::search::databases::NamedDatabase;
use super::search::sqlite::NamedFile;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

/// What a development server reads, the strongest first.
const DEVELOPMENT: [&str; 13] = [
    ".envrc",
    ".env.development.local",
    ".env.dev.local",
    ".env.local",
    ".env.development",
    ".env.dev",
    ".env",
    ".flaskenv",
    ".dev.vars",
    "local.env",
    "development.env",
    "dev.env",
    "app.env",
];
const EXAMPLES: [&str; 7] = ["example", "sample", "template", "dist", "defaults", "schema", "tpl"];
/// References may chain, but a file must not be able to double in size with every line.
const LONGEST_EXPANSION: usize = 8192;

#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    Development,
    Test,
    /// Another mode's file, or one in a folder of samples.
    Other,
    /// Not a file: the variable that treeberth was started with.
    Inherited,
}

pub struct Source {
    pub path: PathBuf,
    pub file: EnvFile,
    pub mode: u32,
    pub layer: Layer,
    /// If not, its variables come from the shell or from mise, and nothing is written to `path`.
    pub is_env_file: bool,
}

pub struct Variable {
    pub source: usize,
    pub dir: PathBuf,
    pub layer: Layer,
    pub key: String,
    pub spelling: Spelling,
    /// With references looked up.
    pub value: String,
}

/// A configuration file that names a database, or that is ignored and a worktree may need.
pub struct SettingsFile {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub mode: u32,
    /// If so, no checkout brings it to a worktree.
    pub is_ignored: bool,
    /// Whether a worktree needs it even if nothing in it changes.
    pub is_needed: bool,
    pub databases: Vec<NamedDatabase>,
    pub sqlite: Vec<NamedFile>,
    /// The port on which the app serves its metrics.
    pub metrics_port: Option<u16>,
}

#[derive(Default)]
pub struct Sources {
    pub files: Vec<Source>,
    /// The last of each key in each file.
    pub variables: Vec<Variable>,
    pub examples: Vec<PathBuf>,
    pub compose_files: Vec<PathBuf>,
    pub settings_files: Vec<SettingsFile>,
    /// Env files that are named pipes, which a secret manager fills on each read.
    pub unreadable: Vec<PathBuf>,
    /// The SQLite databases that git ignores.
    pub sqlite_files: Vec<PathBuf>,
    /// Variables whose values a command gave.
    fetched: BTreeMap<String, String>,
    /// Folders of apps that may refuse a key that they do not know.
    strict_dirs: BTreeSet<PathBuf>,
    /// In full, the files that list an app's dependencies.
    manifests: Vec<PathBuf>,
    vite_dirs: BTreeSet<PathBuf>,
    by_file: HashMap<(usize, String), usize>,
    by_folder: HashMap<(PathBuf, String), usize>,
}

pub fn is_env_name(name: &str) -> bool {
    name.starts_with(".env.") || name.ends_with(".env") || DEVELOPMENT.contains(&name)
}

fn has_word(name: &str, words: &[&str]) -> bool {
    name.to_lowercase().split(['.', '-', '_']).any(|word| words.contains(&word))
}

pub fn is_example(name: &str) -> bool {
    has_word(name, &EXAMPLES)
}

impl Sources {
    /// Counts a variable that is in no file as a source.
    pub fn inherit(&mut self, key: &str, url: &str) {
        let file = EnvFile::new(format!("{key}={}", Spelling::of(url, None)).into_bytes());
        self.add(Source {
            path: "(inherited)".into(),
            file,
            mode: 0,
            layer: Layer::Inherited,
            is_env_file: false,
        });
    }

    /// Gives `key` the value that a command printed, in place of what the files say.
    pub fn set_fetched(&mut self, key: &str, url: &str) {
        self.fetched.insert(key.to_owned(), url.to_owned());
        if !self.variables.iter().any(|it| it.key == key && it.layer == Layer::Development) {
            self.inherit(key, url);
        }
        self.expand();
    }

    pub fn has_settings_file(&self, path: &Path) -> bool {
        self.settings_files.iter().any(|file| file.path == path)
    }

    pub fn is_in_env_file(&self, index: usize) -> bool {
        self.files[self.variables[index].source].is_env_file
    }

    /// The text of all the manifests. They are read anew, since few apps need it.
    pub fn dependencies(&self) -> String {
        self.manifests.iter().filter_map(|file| std::fs::read_to_string(file).ok()).collect()
    }

    pub fn is_fetched(&self, key: &str) -> bool {
        self.fetched.contains_key(key)
    }

    /// Whether an app that reads the env file in `dir` may refuse a key that it does not know.
    pub fn may_refuse_keys(&self, dir: &Path) -> bool {
        self.strict_dirs.iter().any(|strict| strict.starts_with(dir))
    }

    fn add(&mut self, source: Source) {
        let index = self.files.len();
        let dir = source.path.parent().unwrap_or(Path::new(""));
        let mut entries = source.file.entries();
        let last: BTreeMap<String, usize> =
            entries.iter().enumerate().map(|(at, entry)| (entry.key.clone(), at)).collect();
        for (_, entry) in entries.drain(..).enumerate().filter(|(at, entry)| last[&entry.key] == *at) {
            self.by_file.insert((index, entry.key.clone()), self.variables.len());
            if source.layer == Layer::Development {
                self.by_folder.entry((dir.to_owned(), entry.key.clone())).or_insert(self.variables.len());
            }
            let value = entry.spelling.raw.clone();
            self.variables.push(Variable {
                source: index,
                dir: dir.to_owned(),
                layer: source.layer,
                key: entry.key,
                spelling: entry.spelling,
                value,
            });
        }
        self.files.push(source);
    }

    /// Twice, since a reference may point at a later line or a weaker file.
    fn expand(&mut self) {
        for index in (0..self.variables.len()).cycle().take(2 * self.variables.len()) {
            let Variable { key, layer, spelling, .. } = &self.variables[index];
            let value = match self.fetched.get(key) {
                Some(fetched) if *layer == Layer::Development => fetched.clone(),
                _ => self.expand_with(index, spelling, &|other| &self.variables[other].value),
            };
            self.variables[index].value = value;
        }
    }

    /// What `spelling` would mean in the place of variable `index`, given each variable's `value`.
    pub fn expand_with<'a>(
        &self,
        index: usize,
        spelling: &Spelling,
        value: &dyn Fn(usize) -> &'a str,
    ) -> String {
        if spelling.raw.len() > LONGEST_EXPANSION {
            return spelling.raw.clone();
        }
        let expanded =
            spelling.expand(&|name| match self.beside(index, name).filter(|other| *other != index) {
                Some(other) => {
                    Some(value(other)).filter(|it| it.len() <= LONGEST_EXPANSION).map(str::to_owned)
                }
                // What is inherited may be a berth's, and a line that refers to itself asks for just that.
                None if name == self.variables[index].key => None,
                None => std::env::var(name).ok(),
            });
        if expanded.len() > LONGEST_EXPANSION { spelling.raw.clone() } else { expanded }
    }

    /// The variable that a development server in `dir` gets for `key`.
    pub fn effective(&self, dir: &Path, key: &str) -> Option<usize> {
        self.by_folder.get(&(dir.to_owned(), key.to_owned())).copied()
    }

    /// The value that a development server in `dir` gets for `key`.
    pub fn value(&self, dir: &Path, key: &str) -> Option<&str> {
        self.effective(dir, key).map(|index| self.variables[index].value.as_str())
    }

    /// The variable that `key` means to whoever reads variable `index`.
    pub fn beside(&self, index: usize, key: &str) -> Option<usize> {
        let variable = &self.variables[index];
        let own = self.by_file.get(&(variable.source, key.to_owned())).copied();
        let layered = variable.dir.ancestors().find_map(|dir| self.effective(dir, key));
        if variable.layer == Layer::Development { layered } else { own.or(layered) }
    }

    /// The variable that hides variable `index`, if a stronger file has its key.
    pub fn hidden_by(&self, index: usize) -> Option<usize> {
        let variable = &self.variables[index];
        self.effective(&variable.dir, &variable.key)
            .filter(|other| variable.layer == Layer::Development && *other != index)
    }

    pub fn pairs(&self) -> Vec<(String, String)> {
        self.variables.iter().map(|it| (it.key.clone(), it.value.clone())).collect()
    }
}
