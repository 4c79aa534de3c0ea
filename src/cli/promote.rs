use super::{common, completions};
use crate::land::promote::{Landed, Promotion};
use crate::sys::{count, progress};
use anyhow::Result;

#[derive(clap::Args)]
pub struct PromoteArgs {
    /// The worktree
    #[arg(add = completions::names())]
    name: String,
    /// The branch to land on, if not the main checkout's
    #[arg(long, value_name = "BRANCH")]
    into: Option<String>,
    /// Push the branch and open a draft pull request, through `gh`
    #[arg(long)]
    pr: bool,
}

pub fn run(PromoteArgs { name, into, pr }: &PromoteArgs) -> Result<()> {
    let berth = common::chosen(Some(name))?;
    let source = Promotion::of(&berth)?;
    if let uncommitted @ 1.. = source.uncommitted_changes()? {
        progress::say(format_args!("note: leaving {} in `{name}`", count(uncommitted, "uncommitted change")));
    }
    if *pr {
        return source.open_pull_request(into.as_deref());
    }
    match source.land(into.as_deref())? {
        Landed { target, commits: 0 } => {
            progress::say(format_args!("{target} already has every commit of `{name}`"))
        }
        Landed { target, commits } => {
            common::print(format_args!("landed {} of {name} on {target}", count(commits, "commit")))
        }
    }
    Ok(())
}
