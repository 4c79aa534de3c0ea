use crate::berth::Berth;
use crate::sys::{count, problem, progress, shell};
use crate::vcs::admin::{self, Admin};
use crate::vcs::git::{Git, heads};
use crate::vcs::status::{self, Change};
use crate::vcs::{guard, merge};
use anyhow::{Context, Result};
use std::path::Path;

#[derive(clap::Args)]
pub struct Args {
    name: String,
    /// The branch to land on, if not the main checkout's
    #[arg(long, value_name = "BRANCH")]
    into: Option<String>,
    /// Push the branch and open a draft pull request, through `gh`
    #[arg(long)]
    pr: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let berth = super::chosen(Some(&args.name))?;
    berth.project.common()?;
    let admin = berth.admin().context("git has forgotten this worktree")?;
    if let Some(operation) = admin.unfinished() {
        return Err(problem(
            format!("`{}` is in the middle of {operation}", args.name),
            "finish or abort that first",
        ));
    }
    if let uncommitted @ 1.. = status::changes(&admin, &berth.record.path, false)?.len() {
        progress::say(format_args!(
            "note: `{}` has {}, which stay there",
            args.name,
            count(uncommitted, "uncommitted change")
        ));
    }
    match args.pr {
        true => open_pull_request(&berth, &admin, args.into.as_deref()),
        false => land(&berth, &admin, args.into.clone()),
    }
}

fn land(berth: &Berth, admin: &Admin, into: Option<String>) -> Result<()> {
    let (project, name) = (&berth.project, &berth.record.name);
    let (git, _lock) = (project.git(), project.lock("promote", "another promotion")?);
    let target = into.or_else(|| Admin::of(&project.main)?.branch());
    let target =
        target.ok_or_else(|| problem("the main checkout is on no branch", "name one with --into"))?;
    let old = git
        .commit_of(&heads(&target))?
        .ok_or_else(|| problem(format!("there is no branch {target}"), "name an existing one with --into"))?;
    let tip = admin.git().commit_of("HEAD")?.context("the worktree has no commit")?;
    let (ahead, behind) = status::distance(admin, &old)?;
    if ahead == 0 {
        progress::say(format_args!("{target} already has every commit of `{name}`"));
        return Ok(());
    }
    let holder = admin::holder_of(&target, project.common()?, &project.main);
    holder.iter().try_for_each(|checkout| require_clean(checkout))?;

    let new = if behind == 0 {
        tip
    } else {
        let merge = merge::try_pairs(&git, &[(&old, &tip)])?.remove(0);
        if !merge.conflicts.is_empty() {
            let cause = format!(
                "`{name}` conflicts with {target} in {}; nothing was changed",
                merge.conflicts.join(", ")
            );
            return Err(problem(
                cause,
                format!("run `git merge {target}` in the worktree, resolve that, and promote again"),
            ));
        }
        let message = format!("Merge {} into {target}", admin.branch().unwrap_or_else(|| name.clone()));
        let sign = if git.text(&["config", "--bool", "commit.gpgSign"]).is_ok_and(|it| it == "true") {
            "-S"
        } else {
            "--no-gpg-sign"
        };
        git.text(&["commit-tree", sign, "-p", &old, "-p", &tip, "-m", &message, &merge.tree])?
    };
    match holder {
        // Git checks every file before it writes any, and refuses if the branch has moved meanwhile.
        Some(checkout) => Git::as_user(&checkout).run(&[
            "merge",
            "--quiet",
            "--ff-only",
            "--no-overwrite-ignore",
            "--no-autostash",
            &new,
        ])?,
        None => git.sheltered().run(&[
            "update-ref",
            "-m",
            &format!("promote {name}"),
            &heads(&target),
            &new,
            &old,
        ])?,
    }
    super::print(format_args!("landed {} of {name} on {target}", count(ahead, "commit")));
    Ok(())
}

fn require_clean(checkout: &Path) -> Result<()> {
    let admin = Admin::of(checkout).ok_or_else(|| {
        problem(format!("the target's checkout, {}, is gone", checkout.display()), "run `git worktree prune`")
    })?;
    let changed = status::changes(&admin, checkout, false)?
        .into_iter()
        .filter(|(change, _)| *change != Change::Untracked);
    let mut obstacles: Vec<String> = changed.map(|(_, path)| path.display().to_string()).collect();
    obstacles.extend(admin.unfinished().map(|operation| format!("{operation} in progress")));
    if obstacles.is_empty() {
        return Ok(());
    }
    let cause = format!(
        "{} has uncommitted changes: {}; nothing was changed",
        checkout.display(),
        obstacles.join(", ")
    );
    Err(problem(cause, "commit or stash them, then promote again"))
}

fn open_pull_request(berth: &Berth, admin: &Admin, into: Option<&str>) -> Result<()> {
    let branch = admin
        .branch()
        .ok_or_else(|| problem("the worktree is on no branch", "run `git switch -c NAME` there"))?;
    shell::find_program("gh").ok_or_else(|| {
        problem(
            "`gh` is not installed; nothing was pushed",
            "install the GitHub CLI, and run `gh auth login`",
        )
    })?;
    let (path, variables) = (&berth.record.path, berth.variables().with(guard::PROMOTING, 1));
    // The project's pre-push hook may run its tests, which belong on the worktree's database.
    let push = Git::as_user(path)
        .command(&["push", "origin", &format!("{0}:{0}", heads(&branch))])
        .before_spawn(move |command| {
            variables.apply(command);
            Ok(())
        });
    push.stdout_to_stderr()
        .run()
        .map_err(|_| problem(format!("could not push {branch}"), "see git's message above"))?;
    let options = ["pr", "create", "--draft", "--fill", "--head", &branch]
        .into_iter()
        .chain(into.into_iter().flat_map(|base| ["--base", base]));
    let opened = duct::cmd("gh", options).dir(path).run();
    opened.map(drop).map_err(|_| {
        problem(
            format!("{branch} is pushed, but `gh` opened no pull request"),
            "see its message above, and promote again",
        )
    })
}
