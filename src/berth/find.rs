//! Finds berths' records: by name, by path, or all of them.

use super::handle::Berth;
use super::record::Purpose;
use super::{handle, name};
use crate::git::gitdir::GitDir;
use crate::project::Project;
use crate::sys::{problem, store};
use anyhow::Result;
use std::path::{Path, PathBuf};

impl Berth {
    pub fn read(project: &Project, file: PathBuf) -> Result<Option<Self>> {
        let Some(record) = handle::load(&file)? else { return Ok(None) };
        let has_id = !record.id.is_empty() && record.id.bytes().all(|it| it.is_ascii_hexdigit());
        let is_in_own_file =
            file.ends_with(name::key(&record.name)) || file.ends_with(format!("{}.json", record.id));
        if !has_id || !is_in_own_file || name::check(&record.name).is_err() {
            return Err(problem(
                format!("{} is damaged: it does not name its berth", file.display()),
                "repair or delete that file",
            ));
        }
        let mut berth = Self { project: project.clone(), record, file, moved_from: None };
        berth.locate();
        Ok(Some(berth))
    }

    pub fn named(project: &Project, name: &str) -> Result<Option<Self>> {
        Self::read(project, project.state.join("berths").join(name::key(name)))
    }

    /// This berth as it is now recorded. `None` if it has gone, or another has its name.
    pub fn reload(&self) -> Result<Option<Self>> {
        Ok(Self::read(&self.project, self.file.clone())?.filter(|it| it.record.id == self.record.id))
    }

    /// Each berth, or why its record cannot be read.
    pub fn all(project: &Project) -> Vec<Result<Self>> {
        Self::all_in(project, "berths")
    }

    /// The records of removed berths that still have something to release.
    pub fn leftovers(project: &Project) -> Vec<Result<Self>> {
        Self::all_in(project, "leftovers")
    }

    fn all_in(project: &Project, folder: &str) -> Vec<Result<Self>> {
        let files = Self::record_files(project, folder).into_iter();
        files.filter_map(|file| Self::read(project, file).transpose()).collect()
    }

    /// The files in `folder` of our state that are named as records are. Any other is a stray.
    pub fn record_files(project: &Project, folder: &str) -> Vec<PathBuf> {
        let is_record = |file: &PathBuf| {
            let stem = store::file_name(file).strip_suffix(".json").filter(|it| !it.starts_with('.'));
            let hash = stem.and_then(|stem| stem.rsplit('@').next());
            hash.is_some_and(|hash| hash.len() >= 8 && hash.bytes().all(|it| it.is_ascii_hexdigit()))
        };
        store::list(&project.state.join(folder)).into_iter().filter(is_record).collect()
    }

    /// Whether any berth's name starts with `prefix`. It reads no record.
    pub fn any_named_like(project: &Project, prefix: &str) -> bool {
        store::list(&project.state.join("berths"))
            .iter()
            .any(|file| store::file_name(file).starts_with(prefix))
    }

    /// The berths that people and agents use. Unreadable records are reported and passed over.
    pub fn listed(project: &Project) -> Vec<Self> {
        let readable = Self::all(project).into_iter().filter_map(|found| {
            found.map_err(|error| crate::sys::progress::say(format_args!("{error:#}"))).ok()
        });
        readable.filter(|berth| berth.record.purpose != Purpose::Warming).collect()
    }

    /// The other berths whose names differ from `name` only in case.
    pub fn namesakes(project: &Project, name: &str) -> Vec<Self> {
        let prefix = format!("{}@", name::folded(name));
        let own = name::key(name);
        let files = store::list(&project.state.join("berths")).into_iter();
        let files = files.filter(|file| store::file_name(file).starts_with(&prefix) && !file.ends_with(&own));
        files.filter_map(|file| Self::read(project, file).ok().flatten()).collect()
    }

    /// The berth whose worktree is, or was, at `path`.
    pub fn at(project: &Project, path: &Path) -> Result<Option<Self>> {
        if path == project.main {
            return Ok(None);
        }
        let git_dir = if project.is_git() { GitDir::of(path) } else { None };
        let found = match git_dir {
            Some(git_dir) => match git_dir.mark().filter(|key| !key.contains('/')) {
                Some(key) => Self::read(project, project.state.join("berths").join(key))?,
                None => None,
            },
            None => Self::all(project).into_iter().flatten().find(|berth| berth.record.path == path),
        };
        Ok(found.filter(|berth| berth.record.path == path))
    }

    /// The berth that `folder` is in, through any submodules and nested repositories.
    pub fn around(folder: &Path) -> Result<Option<Self>> {
        let Some(project) = Project::find(folder) else { return Ok(None) };
        match (Self::at(&project, &project.here)?, project.here.parent()) {
            (None, Some(outside)) => Self::around(outside),
            (found, _) => Ok(found),
        }
    }
}
