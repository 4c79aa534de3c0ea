//! Puts back what a command changes in git's hooks and config, which all worktrees share.
//!
//! The user may change them at the same time, so only what can be traced to the command is put back.

mod config;
mod hooks;

use crate::git::Git;
use crate::project::Project;
use crate::sys::shell::Variables;
use crate::sys::store;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{File, FileTimes};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

#[derive(Serialize, Deserialize)]
struct Baseline {
    config: Vec<u8>,
    /// By folder: the repository's own, and the one that `core.hooksPath` names outside the worktree.
    hooks: BTreeMap<PathBuf, hooks::Hooks>,
    taken: SystemTime,
}

impl Baseline {
    fn take(project: &Project, worktree: &Path) -> Result<Self> {
        let common = project.common()?;
        let named =
            Git::as_user(worktree).text(&["config", "--type=path", "core.hooksPath"]).map(PathBuf::from);
        let named = named.ok().filter(|folder| folder.is_absolute() && !folder.starts_with(worktree));
        let folders = named.into_iter().chain([common.join("hooks")]);
        Ok(Self {
            config: store::read_optional(&common.join("config"))?.unwrap_or_default(),
            hooks: folders.map(|folder| (folder.clone(), hooks::read(&folder))).collect(),
            taken: SystemTime::now(),
        })
    }
}

pub struct GitSetup {
    project: Project,
    worktree: PathBuf,
    baseline: Baseline,
    /// Locked, in shared mode, by each command that relies on the stored baseline.
    _users: File,
    /// Git logs the command's calls to a file in here.
    trace_folder: tempfile::TempDir,
}

impl GitSetup {
    /// `None` if the project does not use git.
    pub fn watch(main: &Path, worktree: &Path, variables: &mut Variables) -> Result<Option<Self>> {
        let Some(project) = Project::find(main).filter(Project::is_git) else { return Ok(None) };
        let _lock = project.lock_git_config()?;
        let stored = project.state.join("git-setup/baseline.json");
        let users = store::open_append(&stored.with_file_name("users"))?.into_file();
        // While another command runs, what is there now may be that one's doing.
        let is_first = users.try_lock().is_ok();
        let baseline = match if is_first { None } else { store::load(&stored)? } {
            Some(baseline) => baseline,
            None => {
                let baseline = Baseline::take(&project, worktree)?;
                store::save(&stored, &baseline)?;
                baseline
            }
        };
        users.lock_shared()?;

        let trace_folder = tempfile::tempdir()?;
        let trace = trace_folder.path().join("trace").display().to_string();
        variables.set.insert("GIT_TRACE2_EVENT".to_owned(), trace);
        // Whatever installs a hook has to read the worktree's `.git` file first, which its access time then shows.
        let never_read = FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH);
        let _ = File::open(worktree.join(".git")).and_then(|link| link.set_times(never_read));
        Ok(Some(Self { project, worktree: worktree.to_owned(), baseline, _users: users, trace_folder }))
    }

    /// `script` is the command that has run.
    pub fn put_back(self, script: &str) -> Result<()> {
        let Baseline { config, hooks, taken } = &self.baseline;
        let is_config_same =
            store::read_optional(&self.project.common()?.join("config"))?.as_ref() == Some(config);
        if is_config_same && hooks.iter().all(|(folder, before)| hooks::read(folder) == *before) {
            return Ok(());
        }
        let _lock = self.project.lock_git_config()?;
        let calls = self.git_calls();
        let looked_for_git = !calls.is_empty()
            || script.contains(".git")
            || self.worktree.join(".git").metadata().is_ok_and(|link| link.atime() != 0);
        let suspect = hooks::Suspect { worktree: &self.worktree, looked_for_git };
        let replaced = self.project.state.join("git-setup/replaced");
        for (folder, before) in hooks {
            hooks::put_back(folder, before, &suspect, &replaced)?;
        }
        config::put_back(&self.project, config, *taken, &calls, &self.worktree)
    }

    /// The arguments of each git command that the command ran.
    fn git_calls(&self) -> Vec<Vec<String>> {
        #[derive(Deserialize)]
        struct TraceEvent {
            argv: Vec<String>,
        }
        let Ok(trace) = File::open(self.trace_folder.path().join("trace")) else { return Vec::new() };
        let lines = BufReader::new(trace).split(b'\n').map_while(Result::ok);
        lines
            .filter_map(|line| serde_json::from_slice::<TraceEvent>(&line).ok())
            .map(|event| event.argv)
            .collect()
    }
}
