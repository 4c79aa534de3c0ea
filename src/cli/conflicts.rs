use crate::berth::Berth;
use crate::project::Project;
use crate::sys::progress;
use crate::vcs::admin::Admin;
use crate::vcs::base;
use crate::vcs::merge::{self, Scratch};
use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::Serialize;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    /// Print an array of objects
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Conflict<'a> {
    worktrees: [&'a str; 2],
    files: Vec<String>,
}

/// A worktree or a base, and a commit of all that it holds.
struct Side {
    name: String,
    commit: String,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let project = super::project()?;
    let scratch = Scratch::new(project.common()?)?;
    let present: Vec<_> = Berth::listed(&project)
        .into_iter()
        .filter(Berth::is_present)
        .filter_map(|it| Some((it.admin()?, it.record)))
        .collect();
    let snapshot = |(admin, record): &(Admin, crate::berth::record::Record)| {
        let commit = scratch
            .snapshot(admin, &record.path)
            .with_context(|| format!("cannot read `{}`", record.name))?;
        Ok(Side { name: record.name.clone(), commit })
    };
    let (worktrees, bases) =
        (present.par_iter().map(snapshot).collect::<Result<Vec<Side>>>()?, bases(&project)?);
    let later =
        |(at, ours): (usize, _)| worktrees[at + 1..].iter().chain(&bases).map(move |theirs| (ours, theirs));
    let pairs: Vec<(&Side, &Side)> = worktrees.iter().enumerate().flat_map(later).collect();
    let commits: Vec<(&str, &str)> =
        pairs.iter().map(|(ours, theirs)| (ours.commit.as_str(), theirs.commit.as_str())).collect();
    let git = scratch.over(project.git());
    let merges =
        commits.par_chunks(32).map(|some| merge::try_pairs(&git, some)).collect::<Result<Vec<_>>>()?;
    let merges =
        pairs.iter().zip(merges.into_iter().flatten()).filter(|(_, merge)| !merge.conflicts.is_empty());
    let conflicts: Vec<Conflict<'_>> = merges
        .map(|((ours, theirs), merge)| Conflict {
            worktrees: [&ours.name, &theirs.name],
            files: merge.conflicts,
        })
        .collect();

    if args.json {
        super::print(serde_json::to_string_pretty(&conflicts)?);
    } else if conflicts.is_empty() {
        progress::say("no conflicts");
    } else {
        conflicts.iter().for_each(|it| {
            super::print(format_args!("{}: {}", it.worktrees.join(" and "), it.files.join(", ")))
        });
    }
    Ok(ExitCode::from(u8::from(!conflicts.is_empty())))
}

/// The main checkout's branch, where `promote` lands work, and the remote's default if that has more.
fn bases(project: &Project) -> Result<Vec<Side>> {
    let (git, names) = (project.git(), base::last_known_default());
    let found = git.resolve(&names)?;
    let local = found.last().cloned().flatten();
    let remote = names.iter().zip(found).find_map(|(name, commit)| Some((name, commit?)));
    let remote =
        remote.filter(|(_, commit)| git.run(&["merge-base", "--is-ancestor", commit, "HEAD"]).is_err());
    let remote = remote
        .map(|(name, commit)| {
            anyhow::Ok(Side { name: git.text(&["rev-parse", "--abbrev-ref", name])?, commit })
        })
        .transpose()?;
    let name = Admin::of(&project.main).and_then(|admin| admin.branch()).unwrap_or_else(|| "HEAD".to_owned());
    Ok(local.map(|commit| Side { name, commit }).into_iter().chain(remote).collect())
}
