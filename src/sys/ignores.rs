//! Gitignore rules without running git, and the search of a checkout that they bound.

use anyhow::Result;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// Folders that package managers fill. No search enters them.
const DEPENDENCY_FOLDERS: &[&str] =
    &["node_modules", ".venv", "venv", "site-packages", ".tox", "__pycache__", "bower_components"];
/// Folders that builds and test runs fill, where a project ignores them.
const BUILD_FOLDERS: &[&str] = &[
    "target",
    "dist",
    "build",
    "coverage",
    "htmlcov",
    ".next",
    ".nuxt",
    ".output",
    ".svelte-kit",
    ".astro",
    ".turbo",
    ".vite",
    ".cache",
    ".parcel-cache",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".gradle",
];
const VCS_FOLDERS: &[&str] = &[".git", ".hg", ".svn"];
/// Folders that hold other checkouts, which a custom version control system does not mark with a `.git`.
const OWN_FOLDERS: &[&str] = &[".claude/worktrees", ".claude/treeberth-state"];

pub fn is_dependency_folder(name: &OsStr) -> bool {
    DEPENDENCY_FOLDERS.iter().any(|folder| name == *folder)
}

pub fn is_generated_folder(name: &OsStr) -> bool {
    is_dependency_folder(name) || BUILD_FOLDERS.iter().any(|folder| name == *folder)
}

/// Logs and caches that programs write as they run, and that are safe to delete.
pub fn is_noise(path: &Path) -> bool {
    ["__pycache__", "tmp/cache", "tmp/pids", "tmp/sockets", ".DS_Store"].iter().any(|end| path.ends_with(end))
        || (path.extension().is_some_and(|it| it == "log")
            && path.parent().is_some_and(|it| it.ends_with("log")))
}

pub fn is_vcs_folder(name: &OsStr) -> bool {
    VCS_FOLDERS.iter().any(|folder| name == *folder)
}

/// Patterns in gitignore syntax, for paths relative to a checkout.
pub fn patterns(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(".");
    for line in lines {
        builder.add_line(None, line.as_ref())?;
    }
    Ok(builder.build()?)
}

fn patterns_in(file: &Path) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    // Like git, pass over an absent file and a malformed line.
    builder.add(file);
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// What one checkout ignores. Paths are relative to it.
pub struct Ignores {
    root: PathBuf,
    by_folder: HashMap<PathBuf, Gitignore>,
    repository: Gitignore,
    user: Gitignore,
}

impl Ignores {
    pub fn new(root: &Path, exclude_file: &Path) -> Self {
        let user = GitignoreBuilder::new(".").build_global().0;
        Self { root: root.to_owned(), by_folder: HashMap::new(), repository: patterns_in(exclude_file), user }
    }

    fn names(&mut self, path: &Path, is_dir: bool) -> bool {
        for folder in path.ancestors().skip(1) {
            if !self.by_folder.contains_key(folder) {
                let rules = patterns_in(&self.root.join(folder).join(".gitignore"));
                self.by_folder.insert(folder.to_owned(), rules);
            }
            let verdict = self.by_folder[folder].matched(path.strip_prefix(folder).unwrap_or(path), is_dir);
            if !verdict.is_none() {
                return verdict.is_ignore();
            }
        }
        self.repository.matched(path, is_dir).or(self.user.matched(path, is_dir)).is_ignore()
    }

    /// Whether `path`, or a folder above it, is ignored.
    pub fn covers(&mut self, path: &Path) -> bool {
        let mut folders = path.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty());
        self.names(path, super::tree::is_folder(&self.root.join(path)))
            || folders.any(|folder| self.names(folder, true))
    }

    /// The files that `wanted` accepts by name, sorted. Folders that are ignored or hold
    /// dependencies are entered only if `enter` says so, and other checkouts never.
    pub fn search(&mut self, wanted: impl Fn(&str) -> bool, enter: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        self.search_by_place(|_, name| wanted(name), enter)
    }

    /// The same, where `wanted` is given the file's folder too.
    pub fn search_by_place(
        &mut self,
        wanted: impl Fn(&Path, &str) -> bool,
        enter: impl Fn(&Path) -> bool,
    ) -> Vec<PathBuf> {
        let mut found = Vec::new();
        let mut pending = vec![PathBuf::new()];
        while let Some(folder) = pending.pop() {
            let found_before = found.len();
            let pending_before = pending.len();
            for entry in std::fs::read_dir(self.root.join(&folder)).into_iter().flatten().flatten() {
                let name = entry.file_name();
                if is_vcs_folder(&name) {
                    if !folder.as_os_str().is_empty() {
                        found.truncate(found_before);
                        pending.truncate(pending_before);
                        break;
                    }
                } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    let path = folder.join(&name);
                    let is_plain = !is_dependency_folder(&name) && !self.names(&path, true);
                    if (is_plain || enter(&path)) && !OWN_FOLDERS.iter().any(|own| path == Path::new(own)) {
                        pending.push(path);
                    }
                } else if name.to_str().is_some_and(|name| wanted(&folder, name)) {
                    found.push(folder.join(name));
                }
            }
        }
        found.sort_by(|a, b| (a.components().count(), a).cmp(&(b.components().count(), b)));
        found
    }
}

/// Whether `folder` is set apart from the app itself: samples, fixtures, others' code.
pub fn is_aside(folder: &Path) -> bool {
    const ASIDE: &[&str] = &[
        "example",
        "examples",
        "sample",
        "samples",
        "demo",
        "demos",
        "fixtures",
        "__fixtures__",
        "test",
        "tests",
        "__tests__",
        "testdata",
        "spec",
        "benches",
        "docs",
        "template",
        "templates",
        "vendor",
        "third_party",
    ];
    let mut names = folder.iter().map(OsStr::to_string_lossy);
    names.any(|name| name.starts_with('.') || ASIDE.contains(&name.as_ref()))
}
