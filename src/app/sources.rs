//! The main checkout's env files, and the variables in them as loaders layer them.

use super::compose;
use super::dotenv::{EnvFile, Spelling};
use crate::project::Project;
use crate::sys::{hash, ignores, problem, store};
use anyhow::Result;
use std::collections::{BTreeMap, HashMap};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// What a development server reads, the strongest first.
const DEVELOPMENT: [&str; 9] = [
    ".envrc",
    ".env.development.local",
    ".env.dev.local",
    ".env.local",
    ".env.development",
    ".env.dev",
    ".env",
    ".flaskenv",
    ".dev.vars",
];
const EXAMPLES: [&str; 7] = ["example", "sample", "template", "dist", "defaults", "schema", "tpl"];
const BACKUPS: [&str; 8] = ["bak", "backup", "old", "orig", "swp", "swo", "save", "vault"];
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

#[derive(Default)]
pub struct Sources {
    pub files: Vec<Source>,
    /// The last of each key in each file.
    pub variables: Vec<Variable>,
    pub examples: Vec<PathBuf>,
    pub compose_files: Vec<PathBuf>,
    by_file: HashMap<(usize, String), usize>,
    by_folder: HashMap<(PathBuf, String), usize>,
}

pub fn is_env_name(name: &str) -> bool {
    name.starts_with(".env.") || name.ends_with(".env") || DEVELOPMENT.contains(&name)
}

fn has_word(name: &str, words: &[&str]) -> bool {
    name.to_lowercase().split(['.', '-', '_']).any(|word| words.contains(&word))
}

impl Sources {
    pub fn load(project: &Project) -> Result<Self> {
        let mut sources = Self::default();
        let mut ignores = project.ignores(&project.main);
        let is_wanted =
            |name: &str| is_env_name(name) || name == "env.example" || compose::is_file_name(name);
        let mut paths = ignores.search(is_wanted, |_| false);
        let strength =
            |path: &Path| DEVELOPMENT.iter().position(|name| path.ends_with(name)).unwrap_or(usize::MAX);
        paths.sort_by_key(|path| (path.iter().count(), path.parent().map(Path::to_owned), strength(path)));
        for path in paths {
            let (name, is_aside) = (store::file_name(&path), ignores::is_aside(store::parent(&path)?));
            if has_word(name, &BACKUPS) || name.ends_with('~') || is_aside && !ignores.covers(&path, false) {
                continue;
            } else if compose::is_file_name(name) {
                sources.compose_files.push(path);
            } else if has_word(name, &EXAMPLES) {
                sources.examples.push(path);
            } else if let Some(bytes) = store::read_optional(&project.main.join(&path))? {
                if bytes.contains(&0) {
                    // Such as `.env.gpg`. No loader reads it as it is.
                    if !DEVELOPMENT.contains(&name) && !bytes.starts_with(b"\xff\xfe") {
                        continue;
                    }
                    return Err(problem(
                        format!("{} is not UTF-8 text; it may be UTF-16", path.display()),
                        "save it as UTF-8",
                    ));
                }
                let layer = match name {
                    _ if is_aside => Layer::Other,
                    _ if DEVELOPMENT.contains(&name) => Layer::Development,
                    _ if has_word(name, &["test", "testing"]) => Layer::Test,
                    _ => Layer::Other,
                };
                let mode = fs_err::metadata(project.main.join(&path))?.permissions().mode() & 0o777;
                sources.add(Source { path, file: EnvFile::new(bytes), mode, layer });
            }
        }
        sources.expand();
        Ok(sources)
    }

    /// Counts the inherited `DATABASE_URL` as a source, for projects that keep it in no file.
    pub fn inherit(&mut self, url: &str) {
        let file = EnvFile::new(format!("DATABASE_URL={}", Spelling::of(url, None)).into_bytes());
        self.add(Source { path: "(inherited)".into(), file, mode: 0, layer: Layer::Inherited });
    }

    fn add(&mut self, source: Source) {
        let (index, dir) = (self.files.len(), source.path.parent().unwrap_or(Path::new("")));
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
            let value = self
                .expand_with(index, &self.variables[index].spelling, &|other| &self.variables[other].value);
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
                None => std::env::var(name).ok().filter(|_| name != self.variables[index].key),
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

    pub fn digest(&self) -> String {
        let files = self.files.iter().filter(|source| source.layer != Layer::Inherited);
        hash::of(files.flat_map(|source| [source.path.as_os_str().as_encoded_bytes(), source.file.bytes()]))
    }
}
