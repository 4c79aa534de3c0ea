//! How each worktree stands, for `ls`. It changes no worktree, and what it cannot learn it leaves out.

use super::usage::Usage;
use crate::berth::Berth;
use crate::berth::record::{State, Trust};
use crate::config::Settings;
use crate::database;
use crate::database::url::Server;
use crate::git::gitdir::{self, GitDir};
use crate::project::Project;
use crate::steps::due;
use crate::sys::{both, hash, now, store, tree};
use crate::vcs::base;
use crate::vcs::landed::{self, Landing};
use crate::vcs::status::{self, Change};
use anyhow::Result;
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub struct Standing {
    pub berth: Berth,
    pub commits: Option<Commits>,
    pub changes: Option<usize>,
    /// What `treeberth setup` would mend.
    pub stale: Vec<String>,
    pub last_active: u64,
    pub has_agent: bool,
    pub file_bytes: Option<u64>,
    pub database_bytes: Option<u64>,
}

/// A worktree's commits, compared with the default branch.
#[derive(Serialize, Deserialize, Clone, Copy)]
pub struct Commits {
    pub ahead: usize,
    pub behind: usize,
    pub landed: bool,
}

/// The commits that worktrees are compared with.
struct Bases {
    default: String,
    all: Vec<String>,
}

pub fn berths(project: &Project) -> Result<Vec<Standing>> {
    let berths = Berth::listed(project);
    if berths.is_empty() {
        return Ok(Vec::new());
    }
    let of_files = || {
        let (bases, settings) = both(|| bases(project), || Settings::load(project).ok());
        let bases = bases?;
        let usage = Usage::load(project);
        let look = |berth| standing(berth, bases.as_ref(), settings.as_ref(), &usage);
        anyhow::Ok(berths.par_iter().map(look).collect::<Vec<_>>())
    };
    let (databases, standings) = both(|| measure_databases(&berths), of_files);
    let mut standings = standings?;
    for (standing, databases) in standings.iter_mut().zip(databases) {
        standing.database_bytes = databases.bytes;
        standing.stale.extend(databases.lost.iter().map(|name| format!("the database {name} is gone")));
    }
    Ok(standings)
}

/// The repository's linked worktrees that have no berth, and so share the main checkout's database and ports.
pub fn without_berth(project: &Project, standings: &[Standing]) -> Vec<PathBuf> {
    let known: BTreeSet<PathBuf> =
        standings.iter().filter_map(|standing| Some(standing.berth.git_dir_place()?.0)).collect();
    let linked = project.common().into_iter().flat_map(gitdir::linked);
    let checkouts = linked.filter(|git_dir| !known.contains(&git_dir.0)).filter_map(|it| it.checkout());
    checkouts.filter(|path| path.is_dir() && Berth::at(project, path).is_ok_and(|it| it.is_none())).collect()
}

fn bases(project: &Project) -> Result<Option<Bases>> {
    if !project.is_git() {
        return Ok(None);
    }
    let Some(default) = project.git().first_commit(&base::last_known_default())? else { return Ok(None) };
    Ok(Some(Bases { default, all: landed::bases(project, None)? }))
}

fn standing(berth: &Berth, bases: Option<&Bases>, settings: Option<&Settings>, usage: &Usage) -> Standing {
    let record = &berth.record;
    let git_dir = if berth.is_present() { berth.git_dir() } else { None };
    let changes = git_dir.as_ref().and_then(|git_dir| status::changes(git_dir, &record.path).ok());
    let mut stale = match settings {
        Some(settings) if record.state == State::Ready && berth.is_present() => {
            due_steps(berth, settings, git_dir.as_ref().zip(changes.as_deref())).unwrap_or_default()
        }
        _ => Vec::new(),
    };
    if record.awaits_setup && record.state == State::Ready {
        stale.push("it has not been set up to the end".to_owned());
    }
    let edited = changes.iter().flatten().map(|(_, path)| record.path.join(path));
    let by_git = git_dir.iter().flat_map(|it| ["HEAD", "logs/HEAD"].map(|name| it.0.join(name)));
    let written = edited.chain(by_git).chain([berth.started_mark()]);
    let last_write = written.map(|path| now().saturating_sub(store::seconds_since_write(&path))).max();
    Standing {
        commits: git_dir.zip(bases).and_then(|(git_dir, bases)| commits(berth, &git_dir, bases).ok()),
        changes: changes.map(|changes| changes.len()),
        stale,
        last_active: last_write.max(record.stopped).unwrap_or_default().max(record.created),
        has_agent: has_agent(berth),
        file_bytes: usage.bytes_of(berth),
        database_bytes: None,
        berth: berth.clone(),
    }
}

fn commits(berth: &Berth, git_dir: &GitDir, bases: &Bases) -> Result<Commits> {
    let project = &berth.project;
    let record = &berth.record;
    let all = match &record.landed_on {
        Some(branch) => landed::bases(project, Some(branch))?,
        None => bases.all.clone(),
    };
    remembered(git_dir, "commits", (&bases.default, &all), || {
        let (ahead, behind) = status::distance(git_dir, &bases.default)?;
        let landing = landed::of_worktree(project, git_dir, record.base.as_deref(), &all)?;
        Ok(Commits { ahead, behind, landed: matches!(landing, Landing::Landed) })
    })
}

type ChangedPaths = [(Change, PathBuf)];

fn due_steps(
    berth: &Berth,
    settings: &Settings,
    git: Option<(&GitDir, &ChangedPaths)>,
) -> Result<Vec<String>> {
    let look = || {
        let due = due::due(berth, settings)?;
        Ok(due.iter().map(|step| format!("{}: {}", step.label, step.reason)).collect())
    };
    let Some((git_dir, changes)) = git else { return look() };
    let record = &berth.record;
    let changed: Vec<PathBuf> = changes.iter().map(|(_, path)| record.path.join(path)).collect();
    // Git names an untracked folder once, whatever changes inside it.
    if changed.iter().any(|path| path.is_dir()) {
        return look();
    }
    let stamps: Vec<_> =
        changed.iter().map(|path| (path.to_string_lossy(), store::file_stamp(path))).collect();
    let outputs = record.progress.iter().flat_map(|it| it.done.values()).flat_map(|done| &done.outputs);
    let present: Vec<bool> = outputs.map(|output| tree::exists(&record.path.join(output))).collect();
    let trusted = record.trust != Trust::Withheld;
    remembered(git_dir, "due", (stamps, present, &record.progress, trusted, settings.fingerprint()?), look)
}

/// An answer takes several git commands, so it is kept until `HEAD` or `grounds` changes.
fn remembered<T: Serialize + DeserializeOwned>(
    git_dir: &GitDir,
    question: &str,
    grounds: impl Serialize,
    answer: impl FnOnce() -> Result<T>,
) -> Result<T> {
    #[derive(Serialize, Deserialize)]
    struct Memo<T> {
        key: String,
        answer: T,
    }
    let key = hash::of([serde_json::to_string(&(git_dir.head_stamps(), grounds))?]);
    // In the git directory, so that it goes when that does.
    let file = git_dir.0.join(format!("treeberth-{question}.json"));
    if let Ok(Some(memo)) = store::load::<Memo<T>>(&file)
        && memo.key == key
    {
        return Ok(memo.answer);
    }
    let memo = Memo { key, answer: answer()? };
    // The git directory may be read-only, or removed by now, and is not made again.
    let _ = store::replace(&file, &store::encode(&memo)?, 0o600);
    Ok(memo.answer)
}

/// A person's `treeberth dev` is a session too, but no agent.
fn has_agent(berth: &Berth) -> bool {
    let mut sessions = berth.record.sessions.iter();
    berth.record.stopped.is_none() && sessions.any(|it| it.is_alive() && !it.runs(env!("CARGO_PKG_NAME")))
}

#[derive(Default)]
struct DatabaseUse {
    bytes: Option<u64>,
    lost: Vec<String>,
}

/// One for each berth. A server that does not answer counts for nothing.
fn measure_databases(berths: &[Berth]) -> Vec<DatabaseUse> {
    let mut engines: BTreeMap<&Server, _> = BTreeMap::new();
    let connect = |server| {
        let mut engine = database::connect(server).ok()?;
        let names: BTreeSet<String> = engine.list().ok()?.into_iter().map(|listed| listed.name).collect();
        Some((engine, names))
    };
    let mut uses = Vec::new();
    for record in berths.iter().map(|berth| &berth.record) {
        let files = record.made.sqlite.iter().map(|file| record.path.join(file));
        let mut sizes: Vec<u64> = files.filter_map(|file| Some(tree::measure(&file).ok()?.bytes)).collect();
        let mut lost = Vec::new();
        for (server, database) in record.databases() {
            let Some((engine, names)) = engines.entry(server).or_insert_with(|| connect(server)) else {
                continue;
            };
            if names.contains(&database.name) {
                sizes.extend(engine.size(&database.name).ok());
            } else if record.state == State::Ready {
                lost.push(database.name.clone());
            }
        }
        uses.push(DatabaseUse { bytes: sizes.into_iter().reduce(|all, one| all + one), lost });
    }
    uses
}
