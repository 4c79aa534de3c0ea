use crate::ops::background::Duty;
use crate::ops::reclaim::Scope;
use crate::ops::{background, reclaim, warm};
use crate::provision::release;
use crate::sys::progress;
use anyhow::Result;

#[derive(clap::Args)]
pub struct GcArgs {
    /// Only say what would go
    #[arg(long)]
    dry_run: bool,
    /// Also empty the cache and the spares
    #[arg(long)]
    all: bool,
}

pub fn run(args: &GcArgs) -> Result<()> {
    let project = super::project()?;
    if !project.is_in_use() {
        return Ok(());
    }
    release::make_room(&project);
    project.id()?;
    let tidying = Duty::Tidy.lock(&project)?;
    for verdict in reclaim::reclaim(&project, Scope::Idle, args.dry_run) {
        match verdict {
            Ok(verdict) => {
                let action = match (verdict.goes, args.dry_run) {
                    (true, true) => "would remove",
                    (true, false) => "removed",
                    (false, _) => "kept",
                };
                super::print(format_args!("{action} {}: {}", verdict.name, verdict.reason));
                verdict.report.0.iter().for_each(progress::say);
            }
            Err(error) => progress::say(format_args!("{error:#}")),
        }
    }
    if args.dry_run {
        return Ok(());
    }
    background::finish_removals(&project)?.iter().for_each(progress::say);
    drop(tidying);
    if args.all {
        let _lock = Duty::Warm.lock(&project)?;
        warm::empty(&project)?;
        super::print("emptied the cache and the spares");
    }
    Duty::Delete.run(&project).map(drop)
}
