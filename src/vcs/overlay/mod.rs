//! Lets one worktree's tracked files hold its berth's values while git sees no change.
//!
//! A clean and smudge filter does that. All of it is in the worktree's own git directory, so it goes
//! with the worktree, and no other checkout sees it. Its attributes take the place of the user's
//! global file, which is git's weakest, so a path that has another filter keeps that one.
//!
//! The overlaid files and their likes are cleaned by `sed`, which needs no treeberth but takes a process for each
//! file. All other files go through a second driver, one long-running `treeberth filter`, since a line may be moved anywhere.

pub mod protocol;
pub mod reversal;
pub mod tracked;

use crate::git::Git;
use crate::git::config::{GitConfig, quote};
use crate::git::gitdir::{GitDir, relative_path};
use crate::project::Project;
use crate::sys::process;
use crate::sys::{shell, store, tree};
use anyhow::Result;
use reversal::Reversal;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// A pathspec for the files that have a filter other than ours.
pub const WITH_OTHER_FILTER: [&str; 4] = [
    ".",
    ":(exclude,attr:!filter)",
    ":(exclude,attr:filter=treeberth)",
    ":(exclude,attr:filter=treeberth-elsewhere)",
];
const FOLDER: &str = "treeberth-overlay";
const INCLUDE: &str = "\n[include]\n\tpath = treeberth-overlay/config\n";
/// Git runs a filter at the top of the worktree, and has then set `GIT_DIR` for a linked one.
const FOLDER_IN_SHELL: &str = r#""${GIT_DIR:-$(git rev-parse --git-dir)}"/treeberth-overlay"#;

pub struct Filter {
    /// The overlaid files, each with what has to be undone in it alone.
    pub files: BTreeMap<PathBuf, Vec<Reversal>>,
    /// Undone after that, and also in the files that a line may be copied to.
    pub shared: Vec<Reversal>,
    /// What `treeberth smudge` and `treeberth filter` read.
    pub values: Vec<u8>,
    /// The user's own global attributes file.
    pub user_attributes: PathBuf,
}

fn folder(git_dir: &GitDir) -> PathBuf {
    git_dir.0.join(FOLDER)
}

pub fn values_file(git_dir: &GitDir) -> PathBuf {
    folder(git_dir).join("values.json")
}

impl Filter {
    /// Do this before writing the files, so that they are never there without it.
    pub fn install(&self, project: &Project, git_dir: &GitDir, worktree: &Path) -> Result<()> {
        allow_worktree_config(project)?;
        let folder = folder(git_dir);
        store::make_private_dir(&folder)?;
        let write = |name: &str, bytes: &[u8]| store::replace(&folder.join(name), bytes, 0o600);
        let mut clean = "case $1 in\n".to_owned();
        let own = self.files.iter().filter(|(_, reversals)| !reversals.is_empty());
        for (number, (path, reversals)) in own.enumerate() {
            let script = reversal::script(reversals) + &reversal::script(&self.shared);
            write(&format!("{number}.sed"), script.as_bytes())?;
            clean += &format!("{}) script={number} ;;\n", shell::quote(&path.to_string_lossy()));
        }
        clean += "*) script=shared ;;\nesac\nLC_ALL=C exec sed -E -f \"$folder/$script.sed\"\n";
        write("shared.sed", reversal::script(&self.shared).as_bytes())?;
        write("clean", clean.as_bytes())?;
        write("values.json", &self.values)?;
        let patterns: BTreeSet<String> = self.files.keys().flat_map(|path| patterns_for(path)).collect();
        let lines: String = patterns.iter().map(|it| format!("{} filter=treeberth\n", quote(it))).collect();
        let users = std::fs::read(&self.user_attributes).unwrap_or_default();
        write("attributes", &[b"* filter=treeberth-elsewhere\n", lines.as_bytes(), &users].concat())?;
        write_config(git_dir, worktree)?;

        // `git worktree add` copies this file to a worktree without our folder, where git passes over the line.
        let file = git_dir.0.join("config.worktree");
        let mut text = store::read_text(&file)?.unwrap_or_default();
        if !text.contains(INCLUDE) {
            text += INCLUDE;
            store::replace(&file, text.as_bytes(), 0o644)?;
        }
        Ok(())
    }
}

/// The file, and where its lines are likely to be copied or moved.
fn patterns_for(path: &Path) -> Vec<String> {
    let name = store::file_name(path);
    let whole = escape_glob(&format!("/{}", path.display()));
    let mut patterns = vec![whole.clone(), escape_glob(name), format!("{}.*", escape_glob(name))];
    patterns.extend([".env*", "*.env", "*.config.*", "*.toml", "*.ini", "*.properties"].map(str::to_owned));
    if let Some((stem, extension)) = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()) {
        let folder = whole.rsplit_once('/').map_or("", |(folder, _)| folder);
        let extension = escape_glob(extension);
        patterns.push(format!("{}*.{extension}", escape_glob(stem)));
        patterns.push(format!("{folder}/*.{extension}"));
        patterns.extend(["config", "settings"].map(|folder| format!("**/{folder}/*.{extension}")));
    }
    patterns
}

fn escape_glob(text: &str) -> String {
    let escaped =
        text.chars().flat_map(|letter| "\\*?[!".contains(letter).then_some('\\').into_iter().chain([letter]));
    escaped.collect()
}

/// `core.attributesFile` is set twice. The absolute path survives `git worktree move`. After a move of the
/// whole repository, its `includeIf` no longer matches, and the relative path applies.
fn write_config(git_dir: &GitDir, worktree: &Path) -> Result<()> {
    let attributes = folder(git_dir).join("attributes");
    let setting = |path: &Path| format!("[core]\n\tattributesFile = {}\n", quote(&path.to_string_lossy()));

    let program = shell::quote(&process::own_program()?.to_string_lossy());
    let run = |program: &str, arguments: String, otherwise: &str| {
        format!(
            "for program in {program} treeberth; do command -v \"$program\" >/dev/null && \
             exec \"$program\" {arguments}; done; {otherwise}"
        )
    };
    let clean = format!("folder={FOLDER_IN_SHELL}; set -- %f; . \"$folder/clean\"");
    let smudge =
        run(&program.replace('%', "%%"), format!("smudge -- {FOLDER_IN_SHELL}/values.json %f"), "exec cat");
    let elsewhere = run(&program, format!("filter -- {FOLDER_IN_SHELL}/values.json"), protocol::DECLINE);
    let in_place = format!("gitdir:{}", escape_glob(&git_dir.0.to_string_lossy()));
    let config = format!(
        "[filter \"treeberth\"]\n\tclean = {}\n\tsmudge = {}\n\trequired = true\n\
         [filter \"treeberth-elsewhere\"]\n\tprocess = {}\n{}[includeIf {}]\n\tpath = in-place\n",
        quote(&clean),
        quote(&smudge),
        quote(&elsewhere),
        setting(&relative_path(worktree, &attributes)),
        quote(&in_place),
    );
    store::replace(&folder(git_dir).join("in-place"), setting(&attributes).as_bytes(), 0o600)?;
    store::replace(&folder(git_dir).join("config"), config.as_bytes(), 0o600)
}

/// The one change to the shared configuration, made as `git sparse-checkout` makes it.
fn allow_worktree_config(project: &Project) -> Result<()> {
    let common = GitDir(project.common()?.to_owned());
    if GitConfig::local(&common.0).is_true("extensions.worktreeConfig") {
        return Ok(());
    }
    let _lock = project.lock_git_config()?;
    let config = GitConfig::local(&common.0);
    // With the extension on, these two would apply to every worktree.
    let mut mains = Vec::from_iter(config.value("core.worktree").map(|path| ("core.worktree", path)));
    mains.extend(config.is_true("core.bare").then(|| ("core.bare", "true".to_owned())));
    for (key, value) in &mains {
        common.edit_config("config.worktree", &[key, value])?;
    }
    project.git().sheltered().run(&["config", "--local", "extensions.worktreeConfig", "true"])?;
    mains.iter().try_for_each(|(key, _)| common.edit_config("config", &["--unset-all", key]))
}

/// After the worktree or its git directory has moved.
pub fn relink(git_dir: &GitDir, worktree: &Path) -> Result<()> {
    if folder(git_dir).exists() { write_config(git_dir, worktree) } else { Ok(()) }
}

/// `git` with the filter in effect wherever `git_dir` and the files now are, as in the trash.
pub fn through(git: Git, git_dir: &GitDir) -> Git {
    let attributes = folder(git_dir).join("attributes");
    if attributes.exists() { git.set("core.attributesFile", attributes) } else { git }
}

/// The files must no longer hold the berth's values.
pub fn uninstall(git_dir: &GitDir) -> Result<()> {
    let file = git_dir.0.join("config.worktree");
    match store::read_text(&file)? {
        Some(text) if text == INCLUDE => tree::remove(&file)?,
        Some(text) if text.contains(INCLUDE) => {
            store::replace(&file, text.replace(INCLUDE, "").as_bytes(), 0o644)?
        }
        _ => {}
    }
    tree::remove(&folder(git_dir))
}
