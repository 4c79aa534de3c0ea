//! Merges worked out in git's object store, touching no checkout, index or ref.

use crate::git;
use crate::git::Git;
use crate::git::gitdir::GitDir;
use anyhow::{Context, Result};
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

pub struct Merge {
    pub tree: String,
    /// Empty if it merges cleanly.
    pub conflicts: Vec<String>,
}

/// Merges each pair of commits, in one run of git.
pub fn try_pairs(git: &Git, pairs: &[(&str, &str)]) -> Result<Vec<Merge>> {
    let input: String = pairs.iter().map(|(ours, theirs)| format!("{ours} {theirs}\n")).collect();
    let args = ["merge-tree", "--stdin", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories"];
    let printed = String::from_utf8_lossy(&git.input(input).bytes(&args)?).into_owned();
    let mut fields = printed.split('\0');
    let mut next = || {
        let clean = fields.next()? == "1";
        let tree = fields.next()?.to_owned();
        let mut conflicts: Vec<String> =
            fields.by_ref().take_while(|it| !it.is_empty()).map(str::to_owned).collect();
        if !clean && conflicts.is_empty() {
            conflicts.push("(a renamed folder)".to_owned());
        }
        Some(Merge { tree, conflicts })
    };
    pairs.iter().map(|_| next().context("`git merge-tree` printed too little")).collect()
}

/// The files that `commit` has changed since it parted from `base`: all, if they share no history.
pub fn changed_since(git: &Git, base: &str, commit: &str) -> Result<Vec<String>> {
    let listing = git
        .bytes(&["diff-tree", "-r", "-z", "--name-only", "--merge-base", base, commit])
        .or_else(|_| git.bytes(&["ls-tree", "-r", "-z", "--name-only", commit]))?;
    Ok(git::fields(&listing).map(|name| String::from_utf8_lossy(name).into_owned()).collect())
}

/// A temporary object store over the repository's, so that uncommitted files never enter that.
pub struct Scratch {
    folder: tempfile::TempDir,
}

impl Scratch {
    pub fn new(common: &Path) -> Result<Self> {
        let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir()?;
        fs_err::create_dir_all(folder.path().join("objects/info"))?;
        let real = common.join("objects");
        fs_err::write(folder.path().join("objects/info/alternates"), real.as_os_str().as_encoded_bytes())?;
        Ok(Self { folder })
    }

    pub fn over(&self, git: Git) -> Git {
        git.env("GIT_OBJECT_DIRECTORY", self.folder.path().join("objects"))
    }

    /// A commit of all that `checkout` holds, on top of its HEAD.
    pub fn snapshot(&self, git_dir: &GitDir, checkout: &Path) -> Result<String> {
        let index = self.folder.path().join(crate::sys::hash::random_id());
        // The copied index keeps its modification time, which git needs to detect racily clean entries.
        crate::sys::tree::copy(&git_dir.0.join("index"), &index)?;
        let git = self
            .over(Git::split(&git_dir.0, checkout))
            .env("GIT_INDEX_FILE", index)
            .set("core.splitIndex", "false");
        // An unreadable file or an empty nested repository is left out.
        git.clone().set("core.safecrlf", "false").output(&["add", "--all", "--ignore-errors"])?;
        let tree = git.text(&["write-tree"])?;
        git.anonymous().text(&["commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", "snapshot", &tree])
    }
}
