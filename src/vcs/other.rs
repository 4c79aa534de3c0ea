//! Version control other than git, driven by the commands of a `[vcs]` table.

use crate::config::Vcs;
use crate::sys::shell::Variables;
use crate::sys::tree::Visit;
use crate::sys::{hash, ignores, problem, redact, shell, tree};
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(25 * 60);

fn run(key: &str, command: &str, dir: &Path, variables: &Variables) -> Result<()> {
    let mut outcome = shell::run(&shell::script(command), dir, variables, LIMIT)?;
    if outcome.failure.is_some() {
        outcome.output = redact::secrets(&outcome.output, &[]);
    }
    outcome.or_fail(&format!("the command `vcs.{key}`")).map(drop).map_err(|error| {
        problem(error, "install the version control program and log in, or correct the [vcs] table that `treeberth config` shows")
    })
}

impl Vcs {
    pub fn fill(&self, main: &Path, variables: &Variables) -> Result<()> {
        run("create", &self.create, main, variables)
    }

    pub fn changes(&self, worktree: &Path, variables: &Variables) -> Result<Vec<PathBuf>> {
        // In a file of its own, the list is whole however long it is, and has no warnings in it.
        let list = tempfile::NamedTempFile::new()?;
        let command = format!("exec >\"$TREEBERTH_LIST\"\n{}", self.has_work);
        run(
            "has_work",
            &command,
            worktree,
            &variables.clone().with("TREEBERTH_LIST", list.path().display()),
        )?;
        let printed = fs_err::read(list.path())?;
        let lines = printed.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
        let paths = lines.map(crate::git::path);
        Ok(paths.map(|path| path.strip_prefix(worktree).unwrap_or(path).to_owned()).collect())
    }

    pub fn unregister(&self, main: &Path, variables: &Variables) -> Result<()> {
        self.remove.as_ref().map_or(Ok(()), |command| run("remove", command, main, variables))
    }
}

/// Each file of a working copy outside dependency folders, with a digest of its contents.
pub fn listing(root: &Path) -> Result<BTreeMap<PathBuf, String>> {
    let files = tree::gather(root, |path, metadata| {
        let name = path.file_name().unwrap_or_default();
        Ok(if ignores::is_vcs_folder(name) || ignores::is_dependency_folder(name) {
            Visit::Skip
        } else if metadata.is_file() || metadata.is_symlink() {
            Visit::Take((path.to_owned(), hash::file(&root.join(path))?))
        } else {
            Visit::Enter
        })
    })?;
    Ok(files.into_iter().collect())
}
