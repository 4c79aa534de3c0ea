//! A checkout that git does not list yet: a folder that holds `tree` and `admin`.

use super::admin::Admin;
use super::git::{self, Git};
use crate::project::Project;
use crate::sys::{hash, shell, tree};
use anyhow::Result;
use std::path::{Path, PathBuf};

pub struct Checkout(pub PathBuf);

impl Checkout {
    pub fn tree(&self) -> PathBuf {
        self.0.join("tree")
    }

    pub fn admin(&self) -> Admin {
        Admin(self.0.join("admin"))
    }

    /// Checks `commit` out, or only the folders in `sparse`.
    pub fn fill(&self, project: &Project, commit: &str, sparse: &[String]) -> Result<()> {
        fs_err::create_dir_all(self.tree())?;
        Admin::create(&self.admin().0, project.common()?, commit)?;
        let git = self.git()?.set("checkout.workers", "0");
        if !sparse.is_empty() {
            // The first sparse worktree changes the shared configuration, which git cannot queue for.
            let _lock = project.lock("git-config", "another sparse checkout")?;
            git.input(sparse.join("\n")).run(&["sparse-checkout", "set", "--cone", "--stdin"])?;
        }
        git.run(&["read-tree", "--reset", "-u", "--no-recurse-submodules", commit])
    }

    /// Brings an untouched checkout of `from` to `to`, writing only the files that differ.
    pub fn advance(&self, from: &str, to: &str) -> Result<()> {
        let git = self.git()?;
        let attributes = git.bytes(&["diff-tree", "-r", "--name-only", from, to, "--", "*.gitattributes"])?;
        anyhow::ensure!(attributes.is_empty(), "new attributes may change any file");
        git.run(&["read-tree", "-m", "-u", "--no-recurse-submodules", from, to])?;
        self.admin().detach(to)
    }

    fn git(&self) -> Result<Git> {
        without_local_filters(Git::split(&self.admin().0, &self.tree()))
    }
}

/// Switches off the commands that the repository's own configuration names, since anything that
/// can write to `.git` could plant one. Git LFS runs as the program on `PATH`.
pub fn without_local_filters(git: Git) -> Result<Git> {
    let commands = r"^(filter\..*\.(smudge|clean|process|required)|lfs\.(extension|customtransfer)\..*\.(smudge|clean|path))$";
    let listing = git.output(&["config", "-z", "--show-scope", "--get-regexp", commands])?.stdout;
    let fields: Vec<_> = git::fields(&listing).map(String::from_utf8_lossy).collect();
    let mut git = git;
    let mut trusted = std::collections::HashMap::new();
    for [scope, setting] in fields.as_chunks().0 {
        let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
        if matches!(scope.as_ref(), "local" | "worktree") {
            git = git.set(key, trusted.get(key).unwrap_or(&""));
        } else {
            trusted.insert(key, value);
        }
    }
    if shell::find_program("git-lfs").is_some() && !trusted.contains_key("filter.lfs.process") {
        git = git.set("filter.lfs.process", "git-lfs filter-process").set("filter.lfs.required", "true");
    }
    Ok(git)
}

/// A digest of what, besides the commit, decides a checkout's files.
pub fn flavour(project: &Project, sparse: &[String]) -> Result<String> {
    let common = project.common()?;
    let home = std::env::home_dir().unwrap_or_default();
    let configs = [common.join("config"), home.join(".gitconfig"), home.join(".config/git/config")];
    let configs = configs.map(|file| std::fs::read_to_string(file).unwrap_or_default().to_lowercase());
    let settings = configs.iter().flat_map(|text| text.lines());
    let settings =
        settings.filter(|line| ["crlf", "eol", "symlinks", "smudge"].iter().any(|word| line.contains(word)));
    let attributes = std::fs::read_to_string(common.join("info/attributes")).unwrap_or_default();
    let lfs = shell::find_program("git-lfs").map_or("", |_| "lfs");
    Ok(hash::of(settings.chain(sparse.iter().map(String::as_str)).chain([attributes.as_str(), lfs])))
}

/// Links `folders` of `worktree` to the main checkout's, where there is nothing in the way.
pub fn link_folders(main: &Path, worktree: &Path, folders: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut linked = Vec::new();
    for folder in folders.iter().map(|folder| folder.components().collect::<PathBuf>()) {
        let (source, link) = (main.join(&folder), worktree.join(&folder));
        if tree::stays_inside(worktree, &folder) && source.exists() && !tree::exists(&link) {
            fs_err::create_dir_all(crate::sys::store::parent(&link)?)?;
            fs_err::os::unix::fs::symlink(source, link)?;
            linked.push(folder);
        }
    }
    Ok(linked)
}
