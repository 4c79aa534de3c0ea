//! Which worktrees would collide on merging, with each other or with a base. It changes nothing.

use crate::berth::Berth;
use crate::git::Git;
use crate::git::gitdir::GitDir;
use crate::project::Project;
use crate::vcs::merge::Scratch;
use crate::vcs::{base, merge};
use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::Serialize;

/// Enough to pay for starting git, and few enough to keep every core busy.
const PAIRS_PER_RUN: usize = 32;

#[derive(Serialize)]
pub struct Conflict {
    /// Two worktrees, or a worktree and a base.
    pub worktrees: [String; 2],
    pub files: Vec<String>,
}

/// A worktree or a base, and a commit of all that it holds.
struct Side {
    name: String,
    commit: String,
}

struct Collision<'a> {
    sides: [&'a Side; 2],
    files: Vec<String>,
}

pub fn find(project: &Project) -> Result<Vec<Conflict>> {
    let scratch = Scratch::new(project.common()?)?;
    let git = scratch.over(project.git());
    let worktrees = worktrees(project, &scratch)?;
    let bases = bases(project)?;

    let with_bases = worktrees.iter().flat_map(|ours| bases.iter().map(move |base| [ours, base]));
    let with_bases = collisions(&git, with_bases.collect())?;
    let with_later = |(at, ours): (usize, _)| worktrees[at + 1..].iter().map(move |theirs| [ours, theirs]);
    let mut between = collisions(&git, worktrees.iter().enumerate().flat_map(with_later).collect())?;
    between.par_iter_mut().try_for_each(|collision| drop_inherited(&git, collision, &with_bases))?;

    let all = between.into_iter().chain(with_bases).filter(|it| !it.files.is_empty());
    Ok(all
        .map(|it| Conflict { worktrees: it.sides.map(|side| side.name.clone()), files: it.files })
        .collect())
}

fn worktrees(project: &Project, scratch: &Scratch) -> Result<Vec<Side>> {
    let present = Berth::listed(project).into_par_iter().filter(Berth::is_present);
    let sides =
        present.filter_map(|berth| Some((berth.git_dir()?, berth.record))).map(|(git_dir, record)| {
            let commit = scratch
                .snapshot(&git_dir, &record.path)
                .with_context(|| format!("cannot read `{}`", record.name))?;
            Ok(Side { name: record.name, commit })
        });
    sides.collect()
}

/// The main checkout's branch, where `promote` lands work, and the remote's default if that has more.
fn bases(project: &Project) -> Result<Vec<Side>> {
    let git = project.git();
    let mut bases = Vec::new();
    if let Some(commit) = git.commit_of("HEAD")? {
        let branch = GitDir::of(&project.main).and_then(|git_dir| git_dir.branch());
        bases.push(Side { name: branch.unwrap_or_else(|| "HEAD".to_owned()), commit });
    }
    let names = base::last_known_default();
    let default = names.iter().zip(git.resolve(&names)?).find_map(|(name, commit)| Some((name, commit?)));
    if let Some((name, commit)) = default
        && git.run(&["merge-base", "--is-ancestor", &commit, "HEAD"]).is_err()
    {
        bases.push(Side { name: git.text(&["rev-parse", "--abbrev-ref", name])?, commit });
    }
    Ok(bases)
}

fn collisions<'a>(git: &Git, pairs: Vec<[&'a Side; 2]>) -> Result<Vec<Collision<'a>>> {
    let commits: Vec<_> = pairs.iter().map(|[ours, theirs]| (&*ours.commit, &*theirs.commit)).collect();
    let runs = commits.par_chunks(PAIRS_PER_RUN).map(|some| merge::try_pairs(git, some));
    let merges = runs.collect::<Result<Vec<_>>>()?.into_iter().flatten();
    let all = pairs.into_iter().zip(merges).map(|(sides, merge)| Collision { sides, files: merge.conflicts });
    Ok(all.filter(|it| !it.files.is_empty()).collect())
}

/// Two worktrees do not conflict just because one starts from a newer base that the other conflicts with.
fn drop_inherited(git: &Git, collision: &mut Collision<'_>, with_bases: &[Collision<'_>]) -> Result<()> {
    let [first, second] = collision.sides;
    for (behind, other) in [(first, second), (second, first)] {
        for Collision { sides: [_, base], files } in
            with_bases.iter().filter(|it| it.sides[0].name == behind.name)
        {
            if collision.files.iter().any(|file| files.contains(file)) {
                let own = merge::changed_since(git, &base.commit, &other.commit)?;
                collision.files.retain(|file| own.contains(file) || !files.contains(file));
            }
        }
    }
    Ok(())
}
