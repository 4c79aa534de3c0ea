use super::common;
use crate::host::claude::settings;
use crate::ops::create;
use crate::ops::create::Request;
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
}

pub fn run(NewArgs { name, base, branch, path }: NewArgs) -> Result<()> {
    let project = common::project()?;
    let request = Request { name, base, branch, path, ..Request::default() };
    let berth = create::create(&project, &settings::load_all(&project)?, &request)?;
    common::introduce(&berth);
    common::print(berth.record.path.display());
    Ok(())
}
