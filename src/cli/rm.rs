use super::{common, completions};
use crate::berth::{Berth, name};
use crate::ops::remove::{self, OwnCommits};
use crate::project::Project;
use crate::sys::{interrupt, progress};
use crate::trash::entry::KEPT_DAYS;
use anyhow::Result;

#[derive(clap::Args)]
pub struct RmArgs {
    #[arg(required = true, value_name = "NAME", add = completions::names())]
    names: Vec<String>,
    /// Take the branch to the trash too, even if it has commits of its own
    #[arg(long)]
    discard: bool,
}

/// One that cannot be removed holds up no other.
pub fn run(args: &RmArgs) -> Result<()> {
    args.names.iter().try_for_each(|name| name::check(name))?;
    let project = common::project()?;
    let own_commits = if args.discard { OwnCommits::Discard } else { OwnCommits::Keep };
    let names = args.names.iter().take_while(|_| !interrupt::received());
    common::all_or_error(names.map(|name| remove_one(&project, name, own_commits)))
}

fn remove_one(project: &Project, name: &str, own_commits: OwnCommits) -> Result<()> {
    let Some(berth) = Berth::named(project, name)? else {
        progress::say(format_args!("there is no worktree `{name}`, so there is nothing to remove"));
        return Ok(());
    };
    remove::remove(&berth, own_commits)?.0.iter().for_each(progress::say);
    progress::say(format_args!(
        "removed {name}; for {KEPT_DAYS} days, `treeberth restore {name}` brings back any work it held"
    ));
    Ok(())
}
