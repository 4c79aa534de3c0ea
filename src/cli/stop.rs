use super::{common, completions};
use crate::host::claude::settings;
use crate::ops::serve::detach;
use crate::sys::progress;
use anyhow::Result;

#[derive(clap::Args)]
pub struct StopArgs {
    /// The worktree, if not this one
    #[arg(add = completions::names())]
    name: Option<String>,
}

pub fn run(args: &StopArgs) -> Result<()> {
    let berth = common::chosen(args.name.as_deref())?;
    let were_running = detach::stop(&berth, &settings::load_all(&berth.project)?)?;
    let name = &berth.record.name;
    progress::say(if were_running {
        format!("stopped the servers of {name}")
    } else {
        format!("`treeberth dev` is not running in {name}")
    });
    Ok(())
}
