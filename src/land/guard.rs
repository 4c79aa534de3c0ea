//! The push guard. Git has one hooks folder, so ours takes its place and passes every hook on to
//! the project's. It is named in an included file, where husky's own setting cannot displace it.

use crate::config::{Settings, Worktree};
use crate::git::Git;
use crate::git::config::{GitConfig, quote};
use crate::project::Project;
use crate::sys::{problem, store, tree};
use anyhow::Result;
use std::path::Path;

/// Set for the one push that the guard lets through.
pub const PROMOTING: &str = "TREEBERTH_PROMOTING";
const SCRIPT: &str = include_str!("../../hooks/guard");
const INCLUDE: &str = "treeberth/guard/config";
const HOOKS: [&str; 20] = [
    "applypatch-msg",
    "pre-applypatch",
    "post-applypatch",
    "pre-commit",
    "pre-merge-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "pre-rebase",
    "post-checkout",
    "post-merge",
    "pre-push",
    "pre-auto-gc",
    "post-rewrite",
    "sendemail-validate",
    "reference-transaction",
    "pre-receive",
    "update",
    "post-receive",
    "post-update",
];

/// An installed guard names its folder in full, so after a move git would run no hook at all.
pub fn follow_move(project: &Project) -> Result<()> {
    if project.state.join("guard").exists() {
        sync(project, &Settings::load(project)?.own.worktree)
    } else {
        Ok(())
    }
}

/// Installs or removes the guard, to match `settings`.
pub fn sync(project: &Project, settings: &Worktree) -> Result<()> {
    let Ok(common) = project.common() else { return Ok(()) };
    let folder = project.state.join("guard");
    let config = common.join(INCLUDE);
    let wanted = settings.guard_push.then(|| {
        let hooks = quote(&folder.to_string_lossy());
        let prefix = quote(&settings.branch_prefix);
        format!("[core]\n\thooksPath = {hooks}\n[treeberth]\n\tbranchPrefix = {prefix}\n")
    });
    let read = |path: &Path| std::fs::read_to_string(path).ok();
    let is_intact = || {
        read(&folder.join("pre-push")).as_deref() == Some(SCRIPT)
            && GitConfig::local(common).values("include.path").iter().any(|path| path == INCLUDE)
    };
    if read(&config) == wanted && (wanted.is_none() || is_intact()) {
        return Ok(());
    }
    let _lock = project.lock_git_config()?;
    let git = project.git().sheltered();
    let Some(wanted) = wanted else {
        git.output(&["config", "--local", "--fixed-value", "--unset-all", "include.path", INCLUDE])?;
        return tree::remove(&folder);
    };
    store::make_private_dir(&folder)?;
    HOOKS.iter().try_for_each(|hook| store::replace(&folder.join(hook), SCRIPT.as_bytes(), 0o755))?;
    git.run(&["config", "--local", "--fixed-value", "--replace-all", "include.path", INCLUDE, INCLUDE])?;
    store::replace(&config, wanted.as_bytes(), 0o600)
}

/// An error unless git would run the guard.
pub fn check(project: &Project) -> Result<()> {
    let in_effect = Git::as_user(&project.main).text(&["config", "core.hooksPath"]).unwrap_or_default();
    let pre_push = std::fs::read_to_string(Path::new(&in_effect).join("pre-push"));
    if pre_push.is_ok_and(|text| text == SCRIPT) {
        return Ok(());
    }
    Err(problem(
        "guard_push is on, but git does not run the guard",
        "run `treeberth init`; if that does not help, remove the last setting in `git config --show-origin --get-all core.hooksPath`",
    ))
}
