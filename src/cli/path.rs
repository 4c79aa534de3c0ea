use super::{common, completions};
use anyhow::Result;

#[derive(clap::Args)]
pub struct PathArgs {
    /// The worktree, if not this one
    #[arg(add = completions::names())]
    name: Option<String>,
}

pub fn run(args: &PathArgs) -> Result<()> {
    common::print(common::chosen(args.name.as_deref())?.record.path.display());
    Ok(())
}
