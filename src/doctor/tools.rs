//! The programs that treeberth and the steps run.

use crate::ops::inspect::Forecast;
use crate::project::Project;
use crate::sys::{problem, shell};
use crate::vcs::base;
use anyhow::Result;
use std::collections::BTreeSet;

const OLDEST_GIT: (u32, u32) = (2, 39);
const SHELL_WORDS: &str =
    "case cd command eval exec exit export for if read set source trap ulimit umask unset until wait while";

pub fn git(project: &Project) -> Result<String> {
    let version = project.git().text(&["version"])?;
    let mut numbers = version.split([' ', '.']).filter_map(|part| part.parse::<u32>().ok());
    if numbers.next().zip(numbers.next()).is_some_and(|found| found < OLDEST_GIT) {
        let (major, minor) = OLDEST_GIT;
        return Err(problem(
            format!("{version} is too old"),
            format!("install git {major}.{minor} or later"),
        ));
    }
    project.git().commit_of("HEAD")?.ok_or_else(base::no_commit)?;
    let attributes = std::fs::read_to_string(project.main.join(".gitattributes")).unwrap_or_default();
    let uses_lfs = attributes.contains("filter=lfs");
    if uses_lfs && shell::find_program("git-lfs").is_none() {
        let cause = "the repository uses Git LFS, and worktrees would get only pointer files";
        return Err(problem(cause, "install git-lfs"));
    }
    Ok(version)
}

/// The programs that steps start with, less the project's own files and the shell's words.
pub fn needed(forecast: &Forecast) -> BTreeSet<&str> {
    let own_folders = &forecast.detected.config.shell.path;
    let mut programs = BTreeSet::new();
    for step in &forecast.steps {
        let first_word = step.run.split_whitespace().find(|word| !word.contains('='));
        programs.extend(first_word.filter(|word| {
            crate::pattern!(r"^[A-Za-z][\w.-]*$").is_match(word)
                && !SHELL_WORDS.split(' ').any(|it| it == *word)
        }));
        // Later steps may run what this one installs, such as a virtual environment's programs.
        let mut outputs = step.outputs.iter().map(|output| step.dir.join(output));
        if outputs.any(|output| own_folders.iter().any(|folder| folder.starts_with(&output))) {
            break;
        }
    }
    programs
}

pub fn installed(program: &str) -> Result<String> {
    shell::find_program(program).map(|_| format!("`{program}` is installed")).ok_or_else(|| {
        problem(
            format!("a step needs `{program}`, which is not on PATH"),
            "install it, or replace the step in .claude/treeberth.toml",
        )
    })
}
