use super::common;
use crate::berth::{Berth, name};
use crate::ops::remove::{self, OwnCommits};
use crate::sys::progress;
use crate::trash::entry;
use anyhow::Result;

#[derive(clap::Args)]
pub struct RmArgs {
    name: String,
    /// Take the branch to the trash too, even if it has commits of its own
    #[arg(long)]
    discard: bool,
}

pub fn run(RmArgs { name, discard }: &RmArgs) -> Result<()> {
    name::check(name)?;
    let Some(berth) = Berth::named(&common::project()?, name)? else {
        progress::say(format_args!("there is no worktree `{name}`, so there is nothing to remove"));
        return Ok(());
    };
    let own_commits = if *discard { OwnCommits::Discard } else { OwnCommits::Keep };
    remove::remove(&berth, own_commits)?.0.iter().for_each(progress::say);
    progress::say(format_args!(
        "removed {name}; for {} days, `treeberth restore {name}` brings back any work it held",
        entry::KEPT_DAYS
    ));
    Ok(())
}
