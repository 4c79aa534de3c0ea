//! A checkout's git directory: `.git`, or `.git/worktrees/NAME`, as `gitrepository-layout` describes.
//!
//! We write these ourselves and publish them by renaming. `git worktree add` reads every sibling,
//! so it slows as they grow in number, and it fails on one that is half made.

use super::Git;
use super::config::GitConfig;
use crate::git;
use crate::sys::{store, tree};
use anyhow::Result;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The file that names the berth's record. The pre-push guard looks for it too.
const MARK: &str = "treeberth";
/// The main checkout's files that a new worktree starts with a copy of.
pub const INHERITED: [&str; 2] = ["config.worktree", "info/sparse-checkout"];

#[derive(Clone, PartialEq)]
pub struct GitDir(pub PathBuf);

fn read_path(file: &Path, prefix: &str) -> Option<PathBuf> {
    let bytes = std::fs::read(file).ok()?;
    let target = git::path(bytes.strip_prefix(prefix.as_bytes())?.trim_ascii_end());
    Some(tree::resolve(&file.parent()?.join(target)))
}

pub fn write_path(file: &Path, prefix: &str, target: &Path) -> Result<()> {
    Ok(fs_err::write(file, [prefix.as_bytes(), target.as_os_str().as_bytes(), b"\n"].concat())?)
}

/// The relative path from one folder to another path.
pub fn relative_path(from: &Path, to: &Path) -> PathBuf {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    from.iter().skip(shared).map(|_| "..".as_ref()).chain(to.iter().skip(shared)).collect()
}

/// Where the `.git` file in `checkout` points, whether or not anything is there.
pub fn link_of(checkout: &Path) -> Option<PathBuf> {
    read_path(&checkout.join(".git"), "gitdir: ")
}

impl GitDir {
    /// The one for the checkout or bare repository whose root is `folder`.
    pub fn of(folder: &Path) -> Option<Self> {
        let dot_git = folder.join(".git");
        let is_bare =
            || folder.join("objects").is_dir() && folder.join("config").is_file() && says_bare(folder);
        let found = if dot_git.is_dir() {
            dot_git
        } else {
            link_of(folder).or_else(|| is_bare().then(|| folder.to_owned()))?
        };
        found.join("HEAD").is_file().then_some(Self(found))
    }

    /// Makes one that git can use but does not list, detached at `commit`.
    pub fn create(path: &Path, common: &Path, commit: &str) -> Result<Self> {
        let git_dir = Self(path.to_owned());
        fs_err::create_dir_all(path)?;
        git_dir.attach(common)?;
        if uses_reftable(common) {
            fs_err::create_dir_all(path.join("reftable"))?;
            fs_err::create_dir_all(path.join("refs"))?;
            fs_err::write(path.join("HEAD"), "ref: refs/heads/.invalid\n")?;
        }
        git_dir.detach(commit)?;
        Ok(git_dir)
    }

    /// Git for this checkout's refs and index, which needs no files.
    pub fn git(&self) -> Git {
        Git::at(&self.0).env("GIT_DIR", &self.0)
    }

    pub fn common(&self) -> PathBuf {
        read_path(&self.0.join("commondir"), "").unwrap_or_else(|| tree::resolve(&self.0))
    }

    /// Writes its `commondir` file for where it now is. The path is relative, so as to survive a move.
    pub fn attach(&self, common: &Path) -> Result<()> {
        self.attach_as_at(&self.0, common)
    }

    fn attach_as_at(&self, place: &Path, common: &Path) -> Result<()> {
        let depth = place.strip_prefix(common)?.iter().count();
        write_path(&self.0.join("commondir"), "", &std::iter::repeat_n("..", depth).collect::<PathBuf>())
    }

    /// Takes over the main checkout's own settings and sparse patterns, as `git worktree add` does.
    pub fn inherit(&self, common: &Path) -> Result<()> {
        for file in INHERITED.iter().filter(|file| common.join(file).is_file()) {
            fs_err::create_dir_all(store::parent(&self.0.join(file))?)?;
            fs_err::copy(common.join(file), self.0.join(file))?;
        }
        if self.0.join("config.worktree").exists() {
            for key in ["core.bare", "core.worktree"] {
                self.edit_config("config.worktree", &["--unset-all", key])?;
            }
        }
        Ok(())
    }

    /// Edits one of its configuration files without opening the repository, which that may break.
    pub fn edit_config(&self, file: &str, edit: &[&str]) -> Result<()> {
        const NOTHING_TO_UNSET: i32 = 5;
        let file = self.0.join(file);
        let done = Git::at(Path::new("/"))
            .output(&[&["config", "--file", &file.to_string_lossy()], edit].concat())?;
        anyhow::ensure!(
            matches!(done.status.code(), Some(0 | NOTHING_TO_UNSET)),
            "git cannot edit {}",
            file.display()
        );
        Ok(())
    }

    pub fn is_linked(&self) -> bool {
        self.0.join("commondir").exists()
    }

    /// Where git believes the checkout is.
    pub fn checkout(&self) -> Option<PathBuf> {
        Some(read_path(&self.0.join("gitdir"), "")?.parent()?.to_owned())
    }

    /// Writes the `.git` file in `tree` and this directory's `gitdir` file, as they have to be once this
    /// is renamed to `published`, and `tree` to `checkout`.
    pub fn link(&self, published: &Path, tree: &Path, checkout: &Path) -> Result<()> {
        let config = GitConfig::local(&self.common());
        // Git turns the extension on with the first worktree that it adds under the setting.
        let is_relative = config.is_true("extensions.relativeWorktrees")
            && GitConfig::all(&self.common()).is_true("worktree.useRelativePaths");
        let spell =
            |from: &Path, to: &Path| if is_relative { relative_path(from, to) } else { to.to_owned() };
        write_path(&tree.join(".git"), "gitdir: ", &spell(checkout, published))?;
        write_path(&self.0.join("gitdir"), "", &spell(published, &checkout.join(".git")))
    }

    /// Moves it to `target`, under the same common directory.
    pub fn publish(&self, target: &Path, common: &Path) -> Result<Self> {
        // Under `core.sharedRepository`, others must be able to add worktrees and to run `git gc`.
        let like_gits_own = fs_err::metadata(common.join("refs"))?.permissions();
        fs_err::set_permissions(&self.0, like_gits_own.clone())?;
        let worktrees = store::parent(target)?;
        let move_in = || {
            if std::fs::create_dir(worktrees).is_ok() {
                fs_err::set_permissions(worktrees, like_gits_own.clone())?;
            }
            fs_err::rename(&self.0, target)
        };
        // `commondir` is written first, since other git processes read it as soon as the worktree is listed.
        self.attach_as_at(target, common)?;
        // Git deletes `worktrees` whenever it finds it empty.
        move_in().or_else(|_| move_in())?;
        Ok(Self(target.to_owned()))
    }

    pub fn mark(&self) -> Option<String> {
        std::fs::read_to_string(self.0.join(MARK)).ok()
    }

    pub fn set_mark(&self, mark: &str) -> Result<()> {
        Ok(fs_err::write(self.0.join(MARK), mark)?)
    }

    /// Changes whenever git writes the index.
    pub fn index_stamp(&self) -> Option<String> {
        store::file_stamp(&self.0.join("index"))
    }

    /// The stamps of the files that git writes when it moves `HEAD`, or merges without moving it.
    pub fn head_stamps(&self) -> Vec<Option<String>> {
        let head = std::fs::read_to_string(self.0.join("HEAD")).unwrap_or_default();
        let branch = head.trim_end().strip_prefix("ref: ").map(|name| self.common().join(name));
        let own = ["HEAD", "ORIG_HEAD", "AUTO_MERGE", "reftable/tables.list"].map(|name| self.0.join(name));
        let paths = own.into_iter().chain(branch);
        paths.map(|file| store::file_stamp(&file)).collect()
    }

    /// Whether the user ran `git worktree lock`.
    pub fn is_locked(&self) -> bool {
        self.0.join("locked").exists()
    }

    /// The branch that is checked out. `None` on a detached HEAD.
    pub fn branch(&self) -> Option<String> {
        let target = match uses_reftable(&self.0) {
            true => self.git().text(&["symbolic-ref", "HEAD"]).ok()?,
            false => std::fs::read_to_string(self.0.join("HEAD")).ok()?.replacen("ref: ", "", 1),
        };
        Some(target.trim_end().strip_prefix("refs/heads/")?.to_owned())
    }

    pub fn switch(&self, branch: &str) -> Result<()> {
        match uses_reftable(&self.0) {
            true => self.git().run(&["symbolic-ref", "HEAD", &git::heads(branch)]),
            false => Ok(fs_err::write(self.0.join("HEAD"), format!("ref: {}\n", git::heads(branch)))?),
        }
    }

    pub fn detach(&self, commit: &str) -> Result<()> {
        match uses_reftable(&self.0) {
            true => self.git().run(&["update-ref", "--no-deref", "HEAD", commit]),
            false => Ok(fs_err::write(self.0.join("HEAD"), format!("{commit}\n"))?),
        }
    }

    /// The operation that is under way, such as a rebase.
    pub fn unfinished(&self) -> Option<&'static str> {
        let signs = [
            ("rebase-merge", "a rebase"),
            ("rebase-apply", "a rebase"),
            ("MERGE_HEAD", "a merge"),
            ("CHERRY_PICK_HEAD", "a cherry-pick"),
            ("REVERT_HEAD", "a revert"),
            ("BISECT_LOG", "a bisection"),
        ];
        // Under reftable, `CHERRY_PICK_HEAD` and `REVERT_HEAD` are refs with no file.
        let is_ref = |name: &str| {
            uses_reftable(&self.0)
                && name.ends_with("_HEAD")
                && self.git().commit_of(name).is_ok_and(|it| it.is_some())
        };
        signs.into_iter().find(|(file, _)| self.0.join(file).exists() || is_ref(file)).map(|(_, name)| name)
    }
}

pub fn uses_reftable(git_dir: &Path) -> bool {
    git_dir.join("reftable").is_dir()
}

fn says_bare(common: &Path) -> bool {
    GitConfig::local(common).is_true("core.bare")
}

pub fn linked(common: &Path) -> impl Iterator<Item = GitDir> {
    store::list(&common.join("worktrees")).into_iter().map(GitDir)
}

/// The checkout that has `branch`, or that is rebasing it.
pub fn holder_of(branch: &str, common: &Path, main: &Path) -> Option<PathBuf> {
    let has_it = |git_dir: &GitDir| match git_dir.branch() {
        Some(current) => current == branch,
        None => ["rebase-merge/head-name", "rebase-apply/head-name"].iter().any(|file| {
            std::fs::read_to_string(git_dir.0.join(file))
                .is_ok_and(|name| name.trim_end() == git::heads(branch))
        }),
    };
    if has_it(&GitDir(common.to_owned())) && !says_bare(common) {
        return Some(main.to_owned());
    }
    linked(common).find(has_it).map(|git_dir| git_dir.checkout().unwrap_or(git_dir.0))
}

/// The checkout whose env files and configuration count, seen from `git_dir` at `folder`.
pub fn main_checkout(common: &Path, git_dir: &GitDir, folder: &Path) -> PathBuf {
    if says_bare(common) {
        // The user's worktree of the default branch stands in, or else their first one.
        let default = GitDir(common.to_owned()).branch();
        let own = linked(common).filter(|git_dir| git_dir.mark().is_none());
        let own = own.filter_map(|git_dir| {
            Some((git_dir.branch() != default, git_dir.checkout().filter(|it| it.is_dir())?))
        });
        return own.min().map_or_else(|| common.to_owned(), |(_, checkout)| checkout);
    }
    if !git_dir.is_linked() {
        return folder.to_owned();
    }
    if common.ends_with(".git")
        && let Some(parent) = common.parent()
    {
        return parent.to_owned();
    }
    // A submodule's git directory has `core.worktree`. One made by `--separate-git-dir` does not.
    let named = GitConfig::local(common).value("core.worktree").map(|path| tree::resolve(&common.join(path)));
    let around = || folder.ancestors().find(|it| link_of(it).as_deref() == Some(common)).map(Path::to_owned);
    named.or_else(around).unwrap_or_else(|| common.to_owned())
}
