use crate::berth::create::{self, Request};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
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

pub fn run(Args { name, base, branch, path }: Args) -> Result<()> {
    let berth =
        create::create(&super::project()?, &Request { name, base, branch, path, ..Request::default() })?;
    super::introduce(&berth);
    super::print(berth.record.path.display());
    Ok(())
}
