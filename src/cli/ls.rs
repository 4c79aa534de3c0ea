use super::table::Cell;
use super::{common, table};
use crate::berth::Berth;
use crate::berth::record::{State, Trust};
use crate::ops::inspect;
use crate::ops::warm::Summary;
use crate::project::Project;
use crate::resource::port;
use crate::sys::port::answers;
use crate::sys::{age, both, count, progress};
use crate::trash::entry;
use crate::vcs::{base, status};
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use bytesize::ByteSize;
use rayon::prelude::*;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct LsArgs {
    /// Print an array of objects
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    name: String,
    path: PathBuf,
    branch: Option<String>,
    databases: Vec<String>,
    ports: BTreeMap<String, u16>,
    state: &'static str,
    ahead: Option<usize>,
    behind: Option<usize>,
    changes: Option<usize>,
    url: Option<String>,
    answers: bool,
    database_bytes: Option<u64>,
    created: u64,
    agent: bool,
    notes: Vec<String>,
}

pub fn run(args: &LsArgs) -> Result<()> {
    let project = common::project()?;
    let berths = Berth::listed(&project);
    let has_base = project.is_git() && !berths.is_empty();
    let base = if has_base { project.git().first_commit(&base::last_known_default())? } else { None };
    let (sizes, mut rows) = both(
        || inspect::database_sizes(&berths),
        || berths.par_iter().map(|berth| row(berth, base.as_deref())).collect::<Vec<_>>(),
    );
    for (row, berth) in rows.iter_mut().zip(&berths) {
        row.database_bytes = sizes.get(&berth.record.id).copied();
    }
    if args.json {
        common::print(serde_json::to_string_pretty(&rows)?);
        return Ok(());
    }
    match rows.is_empty() {
        true => progress::say("no worktrees yet; `claude --worktree` or `treeberth new NAME` makes one"),
        false => table::print(
            ["NAME", "BRANCH", "COMMITS", "DIRTY", "URL", "DATABASE", "SIZE", "AGE", "STATE"],
            rows.into_iter().map(cells).collect(),
            // The name goes last, since other commands need it typed out.
            &[&[1, 5], &[0]],
        ),
    }
    footer(&project);
    Ok(())
}

fn row(berth: &Berth, base: Option<&str>) -> Row {
    let (record, is_present) = (&berth.record, berth.is_present());
    let git_dir = berth.git_dir().filter(|_| is_present);
    let distance =
        git_dir.as_ref().zip(base).and_then(|(git_dir, base)| status::distance(git_dir, base).ok());
    let changes = git_dir.as_ref().and_then(|git_dir| status::changes(git_dir, &record.path).ok());
    Row {
        name: record.name.clone(),
        path: record.path.clone(),
        branch: git_dir
            .as_ref()
            .map_or_else(|| berth.branch().map(str::to_owned), |git_dir| git_dir.branch()),
        databases: record.database_names(),
        ports: record.ports(),
        state: match record.state {
            State::Creating => "creating",
            State::Removing => "removing",
            State::Ready if !is_present => "missing",
            State::Ready if record.trust == Trust::Withheld => "untrusted",
            State::Ready => "ready",
        },
        ahead: distance.map(|(ahead, _)| ahead),
        behind: distance.map(|(_, behind)| behind),
        changes: changes.map(|changes| changes.len()),
        url: record.main_port().map(port::url),
        answers: record.main_port().is_some_and(answers),
        database_bytes: None,
        created: record.created,
        agent: inspect::has_agent(berth),
        notes: record.notes.clone(),
    }
}

fn cells(row: Row) -> [Cell; 9] {
    let colour =
        |when: bool, colour: AnsiColor| if when { colour.on_default() } else { Style::new().dimmed() };
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".to_owned());
    let url = row.url.map(|url| {
        format!("{} {}", url.trim_start_matches("http://"), if row.answers { "up" } else { "off" })
    });
    let state = if row.agent && row.state == "ready" { "agent" } else { row.state };
    [
        Cell::plain(row.name),
        Cell::plain(or_dash(row.branch)),
        Cell(
            or_dash(row.ahead.zip(row.behind).map(|(ahead, behind)| format!("+{ahead} -{behind}"))),
            colour(row.ahead > Some(0), AnsiColor::Cyan),
        ),
        Cell(
            or_dash(row.changes.map(|changes| changes.to_string())),
            colour(row.changes > Some(0), AnsiColor::Yellow),
        ),
        Cell(or_dash(url), colour(row.answers, AnsiColor::Green)),
        Cell::plain(or_dash(row.databases.into_iter().next())),
        Cell::plain(or_dash(
            row.database_bytes.map(|bytes| format!("{:.0}", ByteSize(bytes).display().si_short())),
        )),
        Cell::plain(age(row.created)),
        Cell(
            state.to_owned(),
            colour(state != "ready", if state == "agent" { AnsiColor::Green } else { AnsiColor::Red }),
        ),
    ]
}

fn footer(project: &Project) {
    let summary = Summary::load(project);
    let trashed =
        entry::TrashEntry::all(project).into_iter().flatten().filter(|entry| entry.work.is_some()).count();
    common::print(format_args!(
        "{}, cache {}, {} in the trash",
        count(summary.spares, "spare"),
        ByteSize(summary.bytes).display().si(),
        count(trashed, "worktree")
    ));
    if let Some(failure) = summary.failure {
        let cause: String = failure
            .lines()
            .next()
            .unwrap_or_default()
            .trim_end_matches(". Its output ends:")
            .chars()
            .take(80)
            .collect();
        common::print(format_args!("warming failed: {cause}\n`treeberth warm` tries again, and shows why"));
    }
}
