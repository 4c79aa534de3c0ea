use crate::support::{World, names_in, read};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// A spare is made elsewhere and moved into place, so much has to be shown for both.
#[derive(Clone, Copy, Debug)]
pub enum Way {
    Afresh,
    FromSpare,
}

pub const WAYS: [Way; 2] = [Way::Afresh, Way::FromSpare];

/// A cached step that counts its runs in `~/runs`.
pub const COUNTED_STEP: &str = r#"
[[setup]]
name = "install"
run = "echo ran >> ~/runs && mkdir -p node_modules && cp deps.lock node_modules/installed"
inputs = ["deps.lock"]
outputs = ["node_modules"]
"#;

/// Each different git on `PATH`.
pub fn gits() -> BTreeSet<PathBuf> {
    let path = std::env::var_os("PATH").unwrap();
    std::env::split_paths(&path).filter_map(|folder| folder.join("git").canonicalize().ok()).collect()
}

/// The files below `root`, less git's own, sorted.
pub fn files_in(root: &Path) -> Vec<String> {
    let below = |name: String| match root.join(&name) {
        folder if folder.is_dir() && !folder.is_symlink() => {
            files_in(&folder).into_iter().map(|file| format!("{name}/{file}")).collect()
        }
        _ => vec![name],
    };
    names_in(root).into_iter().filter(|name| name != ".git").flat_map(below).collect()
}

impl World {
    pub(super) fn with_git(self, git: &Path) -> Self {
        std::os::unix::fs::symlink(git, self.root.join("bin/git")).unwrap();
        self
    }

    /// Runs a script in the main checkout.
    #[track_caller]
    pub(super) fn in_main(&self, script: &str) -> String {
        self.sh(&self.main, script)
    }

    pub(super) fn set_worktree_settings(&self, settings: Value) {
        self.write(".claude/settings.local.json", &json!({ "worktree": settings }).to_string());
    }

    /// Makes one spare checkout, and gives its folder's inode. No others are made behind the test's back.
    #[track_caller]
    pub(super) fn stock_a_spare(&self) -> u64 {
        self.settle();
        self.treeberth(&["warm"]).env("TREEBERTH_CACHE__SPARES", "1").ok();
        let common = self.in_main("git rev-parse --path-format=absolute --git-common-dir");
        let spares = self.in_main(&format!("ls -d '{common}'/treeberth/cache/*/spares/checkout-*/*/tree"));
        Path::new(spares.lines().next().unwrap()).metadata().unwrap().ino()
    }

    #[track_caller]
    pub(super) fn create_by(&self, way: Way, name: &str) -> PathBuf {
        let spare = matches!(way, Way::FromSpare).then(|| self.stock_a_spare());
        let worktree = self.create(name);
        if let Some(spare) = spare {
            assert_eq!(worktree.metadata().unwrap().ino(), spare, "the spare was not used");
        }
        worktree
    }

    #[track_caller]
    pub(super) fn head(&self, checkout: &Path) -> String {
        self.sh(checkout, "git rev-parse HEAD")
    }

    #[track_caller]
    pub(super) fn branch(&self, checkout: &Path) -> String {
        self.sh(checkout, "git branch --show-current")
    }

    /// Someone else runs `script` on the default branch and pushes the result to `target`. Gives the commit.
    #[track_caller]
    pub(super) fn push_from_elsewhere(&self, target: &str, script: &str) -> String {
        let push = format!("git add -Af && git commit -qm theirs && git push -qf origin HEAD:{target}");
        self.sh(
            &self.root,
            &format!("rm -rf theirs\ngit clone -q origin.git theirs\ncd theirs\n{script}\n{push}\ngit rev-parse HEAD"),
        )
    }

    /// Makes the last fetch, and treeberth's last try at one, years old.
    pub(super) fn age_the_last_fetch(&self) {
        self.settle();
        self.in_main("touch -c -t 202001010000 .git/FETCH_HEAD .git/treeberth/fetch-attempt");
    }

    /// What the agent hears on starting in `worktree`.
    pub fn briefing(&self, worktree: &Path) -> String {
        self.hook("SessionStart", json!({ "cwd": worktree })).ok()
    }

    /// How often [`COUNTED_STEP`] has run.
    pub(super) fn step_runs(&self) -> usize {
        let file = self.home.join("runs");
        if file.exists() { read(file).lines().count() } else { 0 }
    }

    pub fn is_in_trash(&self, name: &str) -> bool {
        self.treeberth(&["restore"]).ok().lines().any(|line| line.split_whitespace().any(|word| word == name))
    }
}
