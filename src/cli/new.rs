use super::common;
use crate::host::claude::settings;
use crate::ops::create;
use crate::ops::create::Request;
use crate::provision::apply::Extent;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct NewArgs {
    /// Letters, digits, `.`, `_`, `-` and `/`; `pr-N` fetches that pull request
    name: String,
    /// Start from this commit, not from the remote's default branch
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Check out this existing branch
    #[arg(long)]
    branch: Option<String>,
    /// Put the worktree here
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    /// Run no step, and do without a database server that is down
    #[arg(long)]
    no_setup: bool,
}

pub fn run(NewArgs { name, base, branch, path, no_setup }: NewArgs) -> Result<()> {
    let project = common::project()?;
    let extent = if no_setup { Extent::WithoutSteps } else { Extent::Everything };
    let request = Request { name, base, branch, path, extent, ..Request::default() };
    let berth = create::create(&project, &settings::load_all(&project)?, &request)?;
    common::introduce(&berth);
    common::print(berth.record.path.display());
    Ok(())
}
