//! Finds the repository around a folder, without running anything, and lays out our state in it.

use crate::git::gitdir::GitDir;
use crate::git::{Git, gitdir};
use crate::sys::ignores::Ignores;
use crate::sys::lock::Lock;
use crate::sys::{hash, namespace, problem, store, tree};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, PartialEq)]
pub enum VcsKind {
    /// With the folder that all its worktrees share.
    Git(PathBuf),
    /// Driven by a `[vcs]` table: the named built-in one, or the project's.
    Other(&'static str),
}

#[derive(Clone)]
pub struct Project {
    pub main: PathBuf,
    pub kind: VcsKind,
    pub state: PathBuf,
    /// The checkout or worktree that the search began in.
    pub here: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct RepositoryId {
    id: String,
    state: PathBuf,
}

/// What marks a checkout of another system, its name, and where our state goes.
const OTHER_SYSTEMS: [(&str, &str, &str); 3] = [
    (".hg", "hg", ".hg/treeberth"),
    (".svn", "svn", ".svn/treeberth"),
    (".claude/treeberth.toml", "custom", ".claude/treeberth-state"),
];

impl Project {
    pub fn find(start: &Path) -> Option<Self> {
        let start = start.canonicalize().unwrap_or_else(|_| tree::resolve(start));
        // A worktree whose link to its repository broke, when the repository was moved.
        let mut unlinked: Option<&Path> = None;
        let mut other: Option<Self> = None;
        for folder in start.ancestors() {
            let is_checkout_of_other = other.as_ref().is_some_and(|it| it.kind != VcsKind::Other("custom"));
            if !is_checkout_of_other && let Some(git_dir) = GitDir::of(folder) {
                let common = git_dir.common();
                let main = gitdir::main_checkout(&common, &git_dir, folder);
                let state = common.join("treeberth");
                let here = unlinked.unwrap_or(folder).to_owned();
                return Some(Self { main, kind: VcsKind::Git(common), state, here });
            }
            if folder.join(".git").is_file() {
                unlinked.get_or_insert(folder);
            }
            let system = OTHER_SYSTEMS.iter().find(|(mark, ..)| folder.join(mark).exists());
            if let Some((_, name, state)) = system {
                let here = other.as_ref().map_or(folder, |inner| &inner.here).to_owned();
                let found = Self {
                    main: folder.to_owned(),
                    kind: VcsKind::Other(name),
                    state: folder.join(state),
                    here,
                };
                if found.state.is_dir() {
                    return Some(found);
                }
                // The innermost checkout counts, but a known system outranks a custom one inside it.
                if other.is_none() || (!is_checkout_of_other && *name != "custom") {
                    other = Some(found);
                }
            }
        }
        other
    }

    pub fn require(start: &Path) -> Result<Self> {
        Self::find(start).ok_or_else(|| {
            problem(
                format!("{} is not in a git, Mercurial or Subversion repository", start.display()),
                "run this inside your project, or run `git init` there and commit",
            )
        })
    }

    /// Git's shared folder, or an error for what needs git.
    pub fn common(&self) -> Result<&Path> {
        match &self.kind {
            VcsKind::Git(common) => Ok(common),
            VcsKind::Other(_) => {
                Err(problem("this works only in git repositories", "use your version control's own commands"))
            }
        }
    }

    pub fn is_git(&self) -> bool {
        matches!(self.kind, VcsKind::Git(_))
    }

    pub fn git(&self) -> Git {
        Git::at(&self.main)
    }

    /// Whether treeberth has been initialised or used here.
    pub fn is_in_use(&self) -> bool {
        self.state.is_dir()
    }

    fn stored_id(state: &Path) -> Option<RepositoryId> {
        store::load(&state.join("identity.json")).ok().flatten()
    }

    /// The id of the repository whose state folder is `state`, if it has one. Nothing is written.
    pub fn id_at(state: &Path) -> Option<String> {
        Self::stored_id(state).map(|stored| stored.id)
    }

    /// The id in the names of this repository's databases. It survives a move. A copy gets a new
    /// one, and forgets the berths and the cache, which are the original's.
    pub fn id(&self) -> Result<String> {
        if let Some(stored) = Self::stored_id(&self.state).filter(|it| it.state == self.state) {
            return Ok(stored.id);
        }
        let _lock = self.lock("identity", "another treeberth command")?;
        let id = match Self::stored_id(&self.state) {
            Some(stored) if self.is_copy_of(&stored) => {
                for folder in ["berths", "leftovers", "cache", "staging", "snapshots", "started", "anchors"] {
                    self.discard(&self.state.join(folder))?;
                }
                hash::random_id()
            }
            Some(stored) => stored.id,
            None => hash::random_id(),
        };
        store::save(
            &self.state.join("identity.json"),
            &RepositoryId { id: id.clone(), state: self.state.clone() },
        )?;
        Ok(id)
    }

    fn is_copy_of(&self, original: &RepositoryId) -> bool {
        // A bind mount shows one folder at two paths. Our lock is then in both.
        let shares_our_lock = original.state.join("locks/identity").exists();
        Self::id_at(&original.state).as_ref() == Some(&original.id) && !shares_our_lock
    }

    /// Whether the repository has left `old_main`. If not, we see it, or a copy, at a second path.
    pub fn has_moved_from(&self, old_main: &Path) -> bool {
        if let Some(there) =
            Self::find(old_main).filter(|it| Self::id_at(&it.state) == Self::id_at(&self.state))
        {
            return there.state == self.state;
        }
        let nearest = old_main.ancestors().find_map(namespace::mount_of);
        nearest == namespace::mount_of(&self.state)
    }

    pub fn lock(&self, name: &str, holder: &str) -> Result<Lock> {
        Lock::wait(&self.state.join("locks").join(name), holder)
    }

    /// Git fails, and does not wait, when two change its shared configuration at once.
    pub fn lock_git_config(&self) -> Result<Lock> {
        self.lock("git-config", "another change of git's configuration")
    }

    pub fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        Lock::try_take(&self.state.join("locks").join(name))
    }

    /// The folder's name carries the cache's format: a new format starts a new folder.
    pub fn cache(&self) -> PathBuf {
        self.state.join("cache/v2")
    }

    pub fn logs(&self) -> PathBuf {
        self.state.join("logs")
    }

    pub fn garbage(&self) -> PathBuf {
        self.state.join("garbage")
    }

    /// Where `owner` assembles things before it publishes them by renaming.
    pub fn staging(&self, owner: &str) -> PathBuf {
        self.state.join("staging").join(owner)
    }

    pub fn discard(&self, path: &Path) -> Result<()> {
        tree::discard(path, &self.garbage())
    }

    fn exclude_file(&self) -> PathBuf {
        self.common().unwrap_or(&self.state).join("info/exclude")
    }

    pub fn ignores(&self, checkout: &Path) -> Ignores {
        Ignores::new(checkout, &self.exclude_file())
    }

    /// Makes git ignore `paths` in `checkout`, through the repository's own exclude file.
    pub fn exclude<'a>(&self, checkout: &Path, paths: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        let mut ignores = self.ignores(checkout);
        let mut missing = paths.into_iter().collect::<Vec<_>>();
        missing.retain(|path| !ignores.covers(path));
        if missing.is_empty() || !self.is_git() {
            return Ok(());
        }
        let _lock = self.lock("exclude", "another treeberth command")?;
        let known = fs_err::read(self.exclude_file()).unwrap_or_default();
        let known = String::from_utf8_lossy(&known);
        let mut lines: Vec<String> = missing
            .iter()
            .map(|path| {
                crate::pattern!(r"[\\*?\[ ]")
                    .replace_all(&format!("/{}", path.display()), r"\$0")
                    .into_owned()
            })
            .filter(|line| !known.lines().any(|present| present == line))
            .collect();
        if !lines.is_empty() && !known.is_empty() && !known.ends_with('\n') {
            lines.insert(0, String::new());
        }
        lines.iter().try_for_each(|line| store::append(&self.exclude_file(), line))
    }
}
