//! Tells people's work from what treeberth, the steps and builds can make again.
//! Whatever cannot be told is work.

use crate::berth::Berth;
use crate::berth::record::Made;
use crate::config::Config;
use crate::database::sqlite;
use crate::git::gitdir::GitDir;
use crate::steps::resolved;
use crate::sys::tree::Visit;
use crate::sys::{count, hash, ignores, store, tree};
use crate::vcs::status;
use crate::vcs::status::Change;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const BUILD_ENDINGS: [&str; 8] = [
    ".tsbuildinfo",
    ".pyc",
    "next-env.d.ts",
    ".eslintcache",
    ".coverage",
    ".egg-info",
    "tmp/local_secret.txt",
    "tmp/development_secret.txt",
];

#[derive(Serialize, Deserialize, Default, Clone)]
pub struct Findings {
    /// What there is to lose, in a few words. `None` if nothing.
    pub work: Option<String>,
    /// Folders that hold none of it.
    pub disposable: Vec<PathBuf>,
}

impl Findings {
    pub fn unknown() -> Self {
        Self { work: Some("files that could not be checked".to_owned()), disposable: Vec::new() }
    }
}

fn changed_at(metadata: &Metadata) -> u64 {
    (metadata.ctime() * 1_000_000_000 + metadata.ctime_nsec()) as u64
}

/// Records what the steps made. In a worktree that was in use, a file that they changed may have been someone's.
pub fn note_made(berth: &mut Berth, config: &Config, paths: &[PathBuf], pristine: bool) -> Result<()> {
    let (worktree, made) = (&berth.record.path, &mut berth.record.made);
    let time = std::time::SystemTime::UNIX_EPOCH.elapsed()?.as_nanos() as u64;
    for path in paths {
        let Ok(metadata) = worktree.join(path).symlink_metadata() else { continue };
        if metadata.is_dir() {
            // A later time would make ours whatever someone has put there since the first.
            let noted = made.folders.entry(path.clone()).or_insert(time);
            *noted = if pristine { time } else { *noted };
        } else if sqlite::is_database(&worktree.join(path)) && pristine {
            made.sqlite.insert(path.clone());
        } else if pristine
            && (metadata.is_file() || metadata.is_symlink())
            && !path.iter().any(ignores::is_dependency_folder)
        {
            made.files.insert(path.clone(), hash::file(&worktree.join(path))?);
        }
    }
    // Only declared outputs are hidden from git: any other file may be meant for a commit.
    let mut outputs = Vec::new();
    let mut ignores = berth.project.ignores(worktree);
    let visible: Vec<&PathBuf> =
        paths.iter().filter(|path| !ignores.covers(path, worktree.join(path).is_dir())).collect();
    for step in config.setup.iter().filter(|_| !visible.is_empty() && pristine) {
        let declared = resolved::globs(&step.dir, &step.outputs)?;
        outputs.extend(
            visible
                .iter()
                .filter(|path| declared.is_match(path) || path.iter().any(ignores::is_dependency_folder))
                .map(|path| path.as_path()),
        );
    }
    berth.project.exclude(worktree, outputs)
}

/// For a folder that the project ignores by name. One that is a repository, as for a site's pages, is not.
fn is_build_folder(path: &Path) -> bool {
    path.file_name().is_some_and(ignores::is_generated_folder)
        && path.is_dir()
        && !tree::exists(&path.join(".git"))
}

/// Rails fills these afresh on each test run, one for each parallel worker.
fn is_test_database(path: &Path) -> bool {
    crate::pattern!(r"(^|/)(db|storage)/test\.sqlite3([-_]\d+)?$").is_match(&path.to_string_lossy())
}

impl Made {
    /// Whether `path` is known, by its name or its place, to be nobody's work.
    fn is_disposable(&self, path: &Path, change: Change) -> bool {
        let (name, text) = (path.file_name().unwrap_or_default(), path.to_string_lossy());
        let database = sqlite::owner_of_journal(path).unwrap_or(path);
        let is_built = ignores::is_dependency_folder(name)
            || ignores::is_noise(path)
            || is_test_database(database)
            || BUILD_ENDINGS.iter().any(|it| text.ends_with(it));
        change == Change::Ignored && is_built || change != Change::Edited && self.sqlite.contains(database)
    }

    fn is_unchanged(&self, root: &Path, path: &Path, change: Change, metadata: &Metadata) -> bool {
        let unlisted =
            self.ignored_until.as_ref().filter(|_| change == Change::Ignored || store::is_temporary(path));
        let made_at = path.ancestors().find_map(|folder| self.folders.get(folder)).or(unlisted);
        self.links.iter().any(|link| link == path) && metadata.is_symlink()
            || made_at.is_some_and(|time| changed_at(metadata) <= *time)
            || self
                .files
                .get(path)
                .is_some_and(|digest| hash::file(&root.join(path)).is_ok_and(|now| now == *digest))
    }

    /// Whether anything at or below `path` is someone's.
    fn holds_work(&self, root: &Path, path: &Path, change: Change) -> bool {
        if change == Change::Staged {
            return true;
        }
        if self.is_disposable(path, change) || change == Change::Ignored && is_build_folder(&root.join(path))
        {
            return false;
        }
        let found = tree::gather(&root.join(path), |inside, metadata| {
            let path = tree::join(path, inside);
            Ok(match metadata.is_dir() {
                _ if self.is_disposable(&path, change) => Visit::Skip,
                true => Visit::Enter,
                false if self.is_unchanged(root, &path, change, metadata) => Visit::Skip,
                false => Visit::Take(()),
            })
        });
        // A submodule is reported as an edited folder.
        !found.is_ok_and(|found| found.is_empty()) || change == Change::Edited && root.join(path).is_dir()
    }

    pub fn sort(&self, root: &Path, changes: Result<Vec<(Change, PathBuf)>>) -> Findings {
        let Ok(changes) = changes else { return Findings::unknown() };
        let (work, rest): (Vec<_>, Vec<_>) =
            changes.into_iter().partition(|(change, path)| self.holds_work(root, path, *change));
        let more = |others: usize| {
            if others == 0 { String::new() } else { format!(" and {}", count(others, "other")) }
        };
        let disposable = rest.into_iter().map(|(_, path)| path);
        Findings {
            work: work.first().map(|(_, path)| format!("{}{}", path.display(), more(work.len() - 1))),
            disposable: disposable
                .filter(|path| tree::is_folder(&root.join(path)))
                .filter(|path| !self.keeps(path))
                .collect(),
        }
    }

    /// Whether a folder holds files that a restored worktree would not be given again.
    fn keeps(&self, folder: &Path) -> bool {
        self.sqlite.iter().any(|file| file.starts_with(folder))
    }

    pub fn in_git(&self, admin: &GitDir, root: &Path) -> Findings {
        let mut findings = self.sort(root, status::all_changes(admin, root));
        findings.work = admin.unfinished().map(|it| format!("{it} in progress")).or(findings.work);
        findings
    }
}

impl Berth {
    /// The uncommitted work in a worktree that is present.
    pub fn findings(&self) -> Findings {
        self.findings_against(&self.record.made)
    }

    pub fn findings_against(&self, made: &Made) -> Findings {
        let root = &self.record.path;
        match (self.record.vcs(), self.admin()) {
            (Some(vcs), _) => {
                // These systems list what is in an ignored folder file by file, and do not say that it is ignored.
                let classify = |path: PathBuf| match path
                    .ancestors()
                    .filter(|it| it.file_name().is_some_and(ignores::is_dependency_folder))
                    .last()
                {
                    Some(folder) => (Change::Ignored, folder.to_owned()),
                    None => (Change::Untracked, path),
                };
                made.sort(
                    root,
                    vcs.changes(root, &self.variables())
                        .map(|paths| paths.into_iter().map(classify).collect()),
                )
            }
            (None, Some(admin)) => made.in_git(&admin, root),
            (None, None) => Findings::unknown(),
        }
    }
}
