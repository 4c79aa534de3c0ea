//! A checkout that git does not list yet: a folder that holds its working tree, `tree`, and its git directory, `admin`.

use crate::git;
use crate::git::config::GitConfig;
use crate::git::gitdir::GitDir;
use crate::git::{Git, gitdir};
use crate::project::Project;
use crate::sys::{hash, problem, shell, store, tree};
use anyhow::Result;
use std::path::{Path, PathBuf};

pub struct Checkout(pub PathBuf);

impl Checkout {
    pub fn tree(&self) -> PathBuf {
        self.0.join("tree")
    }

    pub fn git_dir(&self) -> GitDir {
        GitDir(self.0.join("admin"))
    }

    /// Checks `commit` out, or only the folders in `sparse`.
    pub fn fill(&self, project: &Project, commit: &str, sparse: &[String]) -> Result<()> {
        fs_err::create_dir_all(self.tree())?;
        GitDir::create(&self.git_dir().0, project.common()?, commit)?.inherit(project.common()?)?;
        let git = self.git()?.set("checkout.workers", "0");
        if !sparse.is_empty() {
            // The first sparse worktree writes the shared config file, and git fails at once if `config.lock` is taken.
            let _lock = project.lock_git_config()?;
            let set = git.input(sparse.join("\n")).run(&["sparse-checkout", "set", "--cone", "--stdin"]);
            set.map_err(|error| {
                problem(error, "list plain folders in `worktree.sparsePaths`, such as \"apps/web\"")
            })?;
        }
        git.run(&["read-tree", "--reset", "-u", "--no-recurse-submodules", commit]).map_err(|error| {
            problem(error, "check that `git worktree add` works here: it needs disk space, and any filter's program and server")
        })
    }

    /// Brings an untouched checkout of `from` to `to`, writing only the files that differ.
    pub fn advance(&self, from: &str, to: &str) -> Result<()> {
        let changed = ["diff-tree", "-r", "--name-only", from, to, "--", "*.gitattributes"];
        let (attributes, git) = crate::sys::both(|| self.git_dir().git().bytes(&changed), || self.git());
        anyhow::ensure!(attributes?.is_empty(), "new attributes may change any file");
        git?.run(&["read-tree", "-m", "-u", "--no-recurse-submodules", from, to])?;
        self.git_dir().detach(to)
    }

    fn git(&self) -> Result<Git> {
        without_local_filters(Git::split(&self.git_dir().0, &self.tree()))
    }
}

/// Switches off the commands that the repository's own configuration names, since anything that
/// can write to `.git` could plant one. Git LFS runs as the program on `PATH`.
pub fn without_local_filters(git: Git) -> Result<Git> {
    let commands = r"^(filter\..*\.(smudge|clean|process|required)|lfs\.(extension|customtransfer)\..*\.(smudge|clean|path))$";
    let listing = git.output(&["config", "-z", "--show-scope", "--get-regexp", commands])?.stdout;
    let fields: Vec<_> = git::fields(&listing).map(String::from_utf8_lossy).collect();
    let mut git = git;
    let mut has_local_lfs = false;
    let mut trusted = std::collections::HashMap::new();
    for [scope, setting] in fields.as_chunks().0 {
        let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
        if matches!(scope.as_ref(), "local" | "worktree") {
            has_local_lfs |= key.starts_with("filter.lfs.");
            git = git.set(key, trusted.get(key).unwrap_or(&""));
        } else {
            trusted.insert(key, value);
        }
    }
    // With no LFS filter set at all, git would take the content for an edit of its pointer.
    if has_local_lfs
        && !trusted.contains_key("filter.lfs.process")
        && shell::find_program("git-lfs").is_some()
    {
        git = git.set("filter.lfs.process", "git-lfs filter-process").set("filter.lfs.required", "true");
    }
    Ok(git)
}

/// The user's global attributes file, which need not exist.
pub fn user_attributes_file(project: &Project) -> Result<PathBuf> {
    Ok(user_attributes_in(&GitConfig::all(project.common()?)))
}

fn user_attributes_in(config: &GitConfig) -> PathBuf {
    let home = std::env::home_dir().unwrap_or_default();
    let configured = std::env::var_os("XDG_CONFIG_HOME").filter(|value| !value.is_empty());
    match config.value("core.attributesFile") {
        Some(file) => home.join(file.trim_start_matches("~/")),
        None => configured.map_or(home.join(".config"), PathBuf::from).join("git/attributes"),
    }
}

/// A digest of what, besides the commit, decides a checkout's files. It runs nothing.
pub fn checkout_config_hash(project: &Project, sparse: &[String]) -> Result<String> {
    let read = |file: PathBuf| std::fs::read_to_string(file).unwrap_or_default();
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let common = project.common()?;
    let config = GitConfig::all(common);

    let core = ["autocrlf", "eol", "symlinks", "sparseCheckout", "sparseCheckoutCone"]
        .map(|key| format!("core.{key}"));
    let filters = config.subsections("filter");
    let filters =
        filters.iter().flat_map(|name| ["smudge", "process"].map(|key| format!("filter.{name}.{key}")));
    let mut parts: Vec<String> =
        core.into_iter().chain(filters).map(|key| format!("{key} {:?}", config.value(&key))).collect();
    let user_attributes = user_attributes_in(&config);
    parts.extend([common.join("info/attributes"), user_attributes].map(read));
    parts.extend(gitdir::INHERITED.map(|file| read(common.join(file))));
    parts.push(format!("{:?}", (shell::find_program("git-lfs").is_some(), variable("GIT_LFS_SKIP_SMUDGE"))));
    Ok(hash::of(parts.iter().chain(sparse)))
}

/// Links `folders` of `worktree` to the main checkout's, where there is nothing in the way.
/// Gives those that are such links, whoever made them.
pub fn link_folders(main: &Path, worktree: &Path, folders: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut linked = Vec::new();
    for folder in folders.iter().filter(|folder| tree::stays_inside(worktree, folder)) {
        let source = main.join(folder);
        let link = worktree.join(folder);
        if source.exists() && !tree::exists(&link) {
            fs_err::create_dir_all(store::parent(&link)?)?;
            fs_err::os::unix::fs::symlink(&source, &link)?;
        }
        if link.is_symlink() && tree::resolve(&link) == tree::resolve(&source) {
            linked.push(folder.clone());
        }
    }
    Ok(linked)
}

/// Git looks for a relative `core.hooksPath` in each worktree. Unless `trusted_worktree` has that folder,
/// this points the setting at the main checkout's, as the client always does. A pull request's is not trusted.
pub fn keep_hooks(project: &Project, trusted_worktree: Option<&Path>) -> Result<()> {
    // The push guard's own setting is in our state folder.
    let setting = project
        .common()
        .ok()
        .and_then(|common| GitConfig::local(common).value_outside("core.hooksPath", &project.state));
    let Some(folder) = setting.map(PathBuf::from).filter(|it| it.is_relative()) else { return Ok(()) };
    let mains = project.main.join(&folder);
    if !mains.is_dir() || trusted_worktree.is_some_and(|worktree| worktree.join(&folder).is_dir()) {
        return Ok(());
    }
    let _lock = project.lock_git_config()?;
    project.git().sheltered().run(&["config", "core.hooksPath", &mains.to_string_lossy()])
}
