use super::common::{self, print};
use crate::ops::background::{self, Duty};
use crate::ops::reclaim::{self, Action, Scope};
use crate::ops::{orphans, warm};
use crate::project::Project;
use crate::provision::reserve;
use crate::sys::{cause_of, progress};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct GcArgs {
    /// Only say what would go
    #[arg(long)]
    dry_run: bool,
    /// Also empty the cache and the spares
    #[arg(long)]
    all: bool,
    /// Confirm that the repository that was at this path has been deleted, not moved
    #[arg(long, value_name = "PATH")]
    deleted: Option<PathBuf>,
}

/// It works outside a repository too, for those that have been deleted.
pub fn run(args: &GcArgs) -> Result<()> {
    if let Some(project) = common::project().ok().filter(Project::is_in_use) {
        collect_in(&project, args)?;
    }
    collect_orphans(args)
}

fn collect_in(project: &Project, args: &GcArgs) -> Result<()> {
    let action = if args.dry_run { Action::DryRun } else { Action::Release };
    if action == Action::Release {
        reserve::spend_if_full(project);
        project.id()?;
    }
    let tidying = Duty::Tidy.lock(project)?;
    for verdict in reclaim::reclaim(project, Scope::Idle, action) {
        match verdict {
            Ok(verdict) => {
                let done = match (verdict.goes, action) {
                    (true, Action::DryRun) => "would remove",
                    (true, Action::Release) => "removed",
                    (false, _) => "kept",
                };
                print(format_args!("{done} {}: {}", verdict.name, verdict.reason));
                verdict.report.0.iter().for_each(progress::say);
            }
            Err(error) => progress::say(format_args!("{error:#}")),
        }
    }
    if action == Action::DryRun {
        return Ok(());
    }
    background::finish_removals(project, Scope::Idle).iter().for_each(progress::say);
    drop(tidying);
    if args.all {
        let _lock = Duty::Warm.lock(project)?;
        let task = progress::task("emptying the cache and the spares".to_owned());
        warm::empty(project)?;
        background::delete_garbage(project)?;
        drop(task);
        print("emptied the cache and the spares");
    }
    background::delete_garbage(project)
}

fn collect_orphans(args: &GcArgs) -> Result<()> {
    for orphan in orphans::find(args.deleted.as_deref())? {
        let path = orphan.main().display().to_string();
        let subject = format!("the databases and ports of the repository that was at {path}");
        if !orphan.is_deleted {
            let path = shell_words::quote(&path);
            print(format_args!(
                "kept {subject}: it may have moved; if not, run `treeberth gc --deleted {path}`"
            ));
        } else if args.dry_run {
            print(format_args!("would release {subject}"));
        } else {
            match orphan.release() {
                Ok(said) => {
                    print(format_args!("released {subject}"));
                    said.iter().for_each(progress::say);
                }
                Err(error) => print(format_args!("kept {subject}: {}", cause_of(&error))),
            }
        }
    }
    if args.dry_run { Ok(()) } else { orphans::release_stray_claims() }
}
