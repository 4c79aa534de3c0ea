//! What git knows of the tracked files that may be overlaid.

use super::WITH_OTHER_FILTER;
use crate::git::gitdir::GitDir;
use crate::git::{self, Git};
use crate::sys::both;
use crate::vcs::checkout::without_local_filters;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

#[derive(Serialize, Deserialize)]
pub struct TrackedFile {
    /// Its mode, object and stage, as `git ls-files --stage` prints them.
    entry: String,
    /// A path can have only one `filter` attribute, so one with git-crypt's cannot get ours too.
    pub has_other_filter: bool,
}

#[derive(Serialize, Deserialize, Default)]
pub struct TrackedFiles {
    pub files: BTreeMap<PathBuf, TrackedFile>,
    /// Whether any file of the checkout has another filter.
    has_filters: bool,
}

impl TrackedFiles {
    /// The regular files in the index that are `wanted`.
    pub fn list(git_dir: &GitDir, tree: &Path, wanted: impl Fn(&Path) -> bool) -> Result<Self> {
        let git = Git::split(&git_dir.0, tree);
        let (staged, filtered) = both(
            || git.bytes(&["ls-files", "--stage", "-z"]),
            || git.bytes(&[&["ls-files", "-z", "--"], &WITH_OTHER_FILTER[..]].concat()),
        );
        let filtered = filtered?;
        let filtered: HashSet<&Path> = git::fields(&filtered).map(git::path).collect();
        let mut files = BTreeMap::new();
        for field in git::fields(&staged?).filter(|field| field.starts_with(b"100")) {
            let Some((entry, path)) = str::from_utf8(field).ok().and_then(|it| it.split_once('\t')) else {
                continue;
            };
            let path = Path::new(path);
            if wanted(path) {
                let file = TrackedFile { entry: entry.to_owned(), has_other_filter: filtered.contains(path) };
                files.insert(path.to_owned(), file);
            }
        }
        Ok(Self { files, has_filters: !filtered.is_empty() })
    }

    /// Clears the stat data of `paths` in the index. Otherwise `git status` would call them modified
    /// for their size alone, without running the clean filter.
    fn forget_sizes<'a>(
        &self,
        git_dir: &GitDir,
        tree: &Path,
        paths: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<()> {
        let known = paths.filter_map(|path| Some((path, &self.files.get(path)?.entry)));
        // A file with conflicts is entered afresh when they are resolved.
        let merged = known.filter(|(_, entry)| entry.ends_with(" 0"));
        let input: String = merged.map(|(path, entry)| format!("{entry}\t{}\0", path.display())).collect();
        if input.is_empty() {
            return Ok(());
        }
        // Writing the index reads the files that are as new as it, through their filters.
        let git = Git::split(&git_dir.0, tree).set("core.attributesFile", "/dev/null");
        let git = if self.has_filters { without_local_filters(git)? } else { git };
        git.input(input).run(&["update-index", "-z", "--index-info"])
    }
}

/// A run of [`TrackedFiles::forget_sizes`] beside other work. Dropping it waits for it.
pub struct IndexUpdate {
    git_dir: GitDir,
    stamp_before: Option<String>,
    thread: Option<JoinHandle<Result<()>>>,
}

impl IndexUpdate {
    pub fn start(tracked: TrackedFiles, git_dir: &GitDir, tree: &Path, paths: Vec<PathBuf>) -> Self {
        let stamp_before = git_dir.index_stamp();
        let (its_git_dir, tree) = (GitDir(git_dir.0.clone()), tree.to_owned());
        let thread = std::thread::spawn(move || tracked.forget_sizes(&its_git_dir, &tree, paths.iter()));
        Self { git_dir: GitDir(git_dir.0.clone()), stamp_before, thread: Some(thread) }
    }

    /// `untouched` is the stamp of the index as treeberth left it. It follows this change, unless it is out of date.
    pub fn wait(mut self, untouched: &mut Option<String>) -> Result<()> {
        if let Some(thread) = self.thread.take() {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        }
        if *untouched == self.stamp_before {
            *untouched = self.git_dir.index_stamp();
        }
        Ok(())
    }
}

impl Drop for IndexUpdate {
    fn drop(&mut self) {
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
