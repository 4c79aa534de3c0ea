//! Lands a worktree's commits, all or nothing, or offers them as a pull request.

use super::guard;
use crate::berth::Berth;
use crate::berth::record::Trust;
use crate::git::gitdir::GitDir;
use crate::git::{self, Git, gitdir, heads};
use crate::sys::{problem, shell};
use crate::vcs::status::Change;
use crate::vcs::{merge, status};
use anyhow::{Context, Result};
use std::path::Path;

/// A worktree whose commits can be taken as they are.
pub struct Promotion<'a> {
    berth: &'a Berth,
    git_dir: GitDir,
    tip: String,
}

pub struct Landed {
    pub target: String,
    pub commits: usize,
}

impl<'a> Promotion<'a> {
    pub fn of(berth: &'a Berth) -> Result<Self> {
        berth.project.common()?;
        let git_dir = berth.git_dir().context("git has forgotten this worktree")?;
        if let Some(operation) = git_dir.unfinished() {
            let cause = format!("`{}` is in the middle of {operation}", berth.record.name);
            return Err(problem(cause, "finish or abort that first"));
        }
        let tip = git_dir.git().commit_of("HEAD")?.context("the worktree has no commit")?;
        require_no_own_values(berth, &tip)?;
        Ok(Self { berth, git_dir, tip })
    }

    pub fn uncommitted_changes(&self) -> Result<usize> {
        Ok(status::changes(&self.git_dir, &self.berth.record.path)?.len())
    }

    /// Moves `into`, or the main checkout's branch, to a commit that has both histories.
    pub fn land(&self, into: Option<&str>) -> Result<Landed> {
        let project = &self.berth.project;
        let git = project.git();
        let _lock = project.lock("promote", "another promotion")?;
        let target = into.map(str::to_owned).or_else(|| GitDir::of(&project.main)?.branch());
        let target =
            target.ok_or_else(|| problem("the main checkout is on no branch", "name one with --into"))?;
        let old = git.text(&["show-ref", "--verify", "--hash", &heads(&target)]).map_err(|_| {
            problem(format!("there is no branch {target}"), "name an existing one with --into")
        })?;
        let (ahead, behind) = status::distance(&self.git_dir, &old)?;
        if ahead > 0 {
            let holder = gitdir::holder_of(&target, project.common()?, &project.main);
            holder.iter().try_for_each(|checkout| require_clean(checkout))?;
            let new = if behind == 0 { self.tip.clone() } else { self.merge_commit(&git, &target, &old)? };
            let reason = format!("promote {}", self.berth.record.name);
            match holder {
                Some(checkout) => fast_forward(&checkout, &new)?,
                None => git.update_ref(&["-m", &reason, &heads(&target), &new, &old])?,
            }
        }
        let _lock = Berth::lock(project, &self.berth.record.name)?;
        if let Some(mut berth) = self.berth.reload()? {
            berth.record.landed_on = Some(target.clone());
            berth.save()?;
        }
        Ok(Landed { target, commits: ahead })
    }

    /// Made in the object store alone, so a conflict leaves no checkout half merged.
    fn merge_commit(&self, git: &Git, target: &str, old: &str) -> Result<String> {
        let name = &self.berth.record.name;
        let merge = merge::try_pairs(git, &[(old, &self.tip)])?.remove(0);
        if !merge.conflicts.is_empty() {
            let files = merge.conflicts.join(", ");
            return Err(problem(
                format!("`{name}` conflicts with {target} in {files}; nothing was changed"),
                format!("run `git merge {target}` in the worktree, resolve that, and promote again"),
            ));
        }
        let message = format!("Merge {} into {target}", self.git_dir.branch().as_ref().unwrap_or(name));
        // Unlike `git merge`, `commit-tree` does not read this setting itself.
        let signs = git.text(&["config", "--bool", "commit.gpgSign"]).is_ok_and(|it| it == "true");
        let signing = if signs { "--gpg-sign" } else { "--no-gpg-sign" };
        git.text(&["commit-tree", signing, "-p", old, "-p", &self.tip, "-m", &message, &merge.tree])
    }

    /// Pushes the branch and opens a draft. `gh` prints its URL on stdout.
    pub fn open_pull_request(&self, into: Option<&str>) -> Result<()> {
        let record = &self.berth.record;
        // A push runs the worktree's pre-push hook.
        if record.trust == Trust::Withheld {
            return Err(unreviewed());
        }
        if record.base.as_ref() == Some(&self.tip) && !self.has_unpushed_commits()? {
            return Err(problem(
                format!("`{}` has no commits of its own", record.name),
                "commit there first",
            ));
        }
        let branch = self.git_dir.branch();
        let branch = branch
            .ok_or_else(|| problem("the worktree is on no branch", "run `git switch -c NAME` there"))?;
        shell::find_program("gh").ok_or_else(|| {
            problem(
                "`gh` is not installed; nothing was pushed",
                "install the GitHub CLI, and run `gh auth login`",
            )
        })?;
        self.push(&branch)?;
        let mut options = vec!["pr", "create", "--draft", "--fill", "--head", &branch];
        options.extend(into.into_iter().flat_map(|base| ["--base", base]));
        duct::cmd("gh", options).dir(&record.path).run().map(drop).map_err(|_| {
            problem(
                format!("{branch} is pushed, but `gh` opened no pull request"),
                "see its message above, and promote again",
            )
        })
    }

    fn has_unpushed_commits(&self) -> Result<bool> {
        Ok(!self.git_dir.git().text(&["rev-list", "-1", &self.tip, "--not", "--remotes"])?.is_empty())
    }

    fn push(&self, branch: &str) -> Result<()> {
        // The project's pre-push hook may run its tests, which belong on the worktree's database.
        let variables = self.berth.variables().with(guard::PROMOTING, 1);
        let push = Git::as_user(&self.berth.record.path)
            .command(&["push", "origin", &format!("{0}:{0}", heads(branch))])
            .before_spawn(move |command| {
                variables.apply(command);
                Ok(())
            });
        let pushed = push.stdout_to_stderr().run();
        pushed.map(drop).map_err(|_| problem(format!("could not push {branch}"), "see git's message above"))
    }
}

pub fn unreviewed() -> anyhow::Error {
    problem(
        "this is a pull request, and none of its code has run yet",
        "review it, then run `treeberth setup` in it",
    )
}

/// A git client that runs no filters, such as one built on libgit2, commits overlays as they are.
fn require_no_own_values(berth: &Berth, tip: &str) -> Result<()> {
    let record = &berth.record;
    let git = berth.project.git();
    let mut values: Vec<String> = record.databases().map(|(_, own)| own.name.clone()).collect();
    if !record.borrows_main_ports() {
        values.extend(record.ports().values().map(|port| format!("localhost:{port}")));
    }
    if values.is_empty() {
        return Ok(());
    }
    let files_with_one = |commit: &str| {
        let search = ["grep", "-lIzwF", "--no-color", "--no-recurse-submodules", "-f", "-", commit];
        let found = git.input(values.join("\n")).output(&search)?.stdout;
        let names = git::fields(&found).filter_map(|it| it.get(commit.len() + 1..));
        anyhow::Ok(names.map(|name| String::from_utf8_lossy(name).into_owned()).collect::<Vec<_>>())
    };
    let mut files = files_with_one(tip)?;
    if !files.is_empty() {
        let in_main = files_with_one("HEAD")?;
        files.retain(|file| !in_main.contains(file));
    }
    if files.is_empty() {
        return Ok(());
    }
    Err(problem(
        format!("`{}` has committed its own database's name or port in {}", record.name, files.join(", ")),
        "write the main checkout's value there; in an overlaid file, `git commit -a` does that",
    ))
}

fn require_clean(checkout: &Path) -> Result<()> {
    let git_dir = GitDir::of(checkout).ok_or_else(|| {
        problem(format!("the target's checkout, {}, is gone", checkout.display()), "run `git worktree prune`")
    })?;
    if let Some(operation) = git_dir.unfinished() {
        let cause = format!("{} is in the middle of {operation}; nothing was changed", checkout.display());
        return Err(problem(cause, "finish or abort that, then promote again"));
    }
    let changes = status::changes(&git_dir, checkout)?;
    let tracked = changes.iter().filter(|(change, _)| *change != Change::Untracked);
    let files = tracked.map(|(_, path)| path.to_string_lossy()).collect::<Vec<_>>().join(", ");
    if files.is_empty() {
        return Ok(());
    }
    let cause = format!("{} has uncommitted changes: {files}; nothing was changed", checkout.display());
    Err(problem(cause, "commit or stash them, then promote again"))
}

/// Git checks every file before it writes any, and refuses if the branch has moved on meanwhile.
fn fast_forward(checkout: &Path, commit: &str) -> Result<()> {
    let options =
        ["merge", "--quiet", "--ff-only", "--no-squash", "--no-overwrite-ignore", "--no-autostash", commit];
    Git::as_user(checkout).run(&options).map_err(|error| {
        problem(
            error,
            format!("clear what git names out of the way in {}, then promote again", checkout.display()),
        )
    })
}
