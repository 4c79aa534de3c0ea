use super::common;
use crate::land::conflicts;
use crate::sys::progress;
use anyhow::Result;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct ConflictsArgs {
    /// Print an array of objects
    #[arg(long)]
    json: bool,
}

pub fn run(args: &ConflictsArgs) -> Result<ExitCode> {
    let conflicts = conflicts::find(&common::project()?)?;
    if args.json {
        common::print(serde_json::to_string_pretty(&conflicts)?);
    } else if conflicts.is_empty() {
        progress::say("no conflicts");
    } else {
        for conflict in &conflicts {
            common::print(format_args!(
                "{}: {}",
                conflict.worktrees.join(" and "),
                conflict.files.join(", ")
            ));
        }
    }
    Ok(ExitCode::from(u8::from(!conflicts.is_empty())))
}
