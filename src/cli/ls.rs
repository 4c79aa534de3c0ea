use super::table::Cell;
use super::{common, table};
use crate::berth::record::{State, Trust};
use crate::ops::listing::{self, Standing};
use crate::ops::warm::Summary;
use crate::project::Project;
use crate::sys::port::answers;
use crate::sys::{age, count, progress};
use crate::trash::entry;
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use bytesize::ByteSize;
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
    landed: bool,
    stale: Vec<String>,
    last_active: u64,
    file_bytes: Option<u64>,
}

pub fn run(args: &LsArgs) -> Result<()> {
    let project = common::project()?;
    let standings = listing::berths(&project)?;
    let rows: Vec<Row> = standings.iter().map(row).collect();
    if args.json {
        common::print(serde_json::to_string_pretty(&rows)?);
        return Ok(());
    }
    let without_berth = listing::without_berth(&project, &standings);
    if !rows.is_empty() {
        table::print(
            ["NAME", "BRANCH", "COMMITS", "DIRTY", "URL", "DISK", "ACTIVE", "STATE"],
            rows.iter().map(cells).collect(),
            // The name goes last, since other commands need it typed out.
            &[&[1], &[4], &[0]],
        );
    } else if without_berth.is_empty() {
        progress::say("no worktrees yet; `claude --worktree` or `treeberth new NAME` makes one");
    }
    if rows.iter().any(|row| row.state == "stale") {
        common::print("`treeberth setup --all` brings stale worktrees up to date");
    }
    if !without_berth.is_empty() {
        common::print("no berth, until `treeberth setup` is run there:");
        without_berth.iter().for_each(|path| common::print(table::indented(&path.display().to_string())));
    }
    footer(&project);
    Ok(())
}

fn row(standing: &Standing) -> Row {
    let berth = &standing.berth;
    let record = &standing.berth.record;
    let is_present = berth.is_present();
    Row {
        name: record.name.clone(),
        path: record.path.clone(),
        branch: match berth.git_dir() {
            Some(git_dir) if is_present => git_dir.branch(),
            _ => berth.branch().map(str::to_owned),
        },
        databases: record.database_names(),
        ports: record.ports(),
        state: match record.state {
            State::Creating => "creating",
            State::Removing => "removing",
            State::Ready if !is_present => "missing",
            State::Ready if record.trust == Trust::Withheld => "untrusted",
            State::Ready if !standing.stale.is_empty() => "stale",
            State::Ready => "ready",
        },
        ahead: standing.commits.map(|commits| commits.ahead),
        behind: standing.commits.map(|commits| commits.behind),
        changes: standing.changes,
        url: record.main_port().map(|port| record.url(port)),
        answers: record.main_port().is_some_and(answers),
        database_bytes: standing.database_bytes,
        created: record.created,
        agent: standing.has_agent,
        notes: record.notes.clone(),
        landed: standing.commits.is_some_and(|commits| commits.landed),
        stale: standing.stale.clone(),
        last_active: standing.last_active,
        file_bytes: standing.file_bytes,
    }
}

fn cells(row: &Row) -> [Cell; 8] {
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".to_owned());
    let dim = Style::new().dimmed();
    let distance = or_dash(row.ahead.zip(row.behind).map(|(ahead, behind)| format!("+{ahead} -{behind}")));
    let commits = match row.ahead {
        _ if row.landed => Cell("landed".to_owned(), AnsiColor::Green.on_default()),
        Some(1..) => Cell(distance, AnsiColor::Cyan.on_default()),
        _ => Cell(distance, dim),
    };
    let dirty = match row.changes {
        Some(changes @ 1..) => Cell(changes.to_string(), AnsiColor::Yellow.on_default()),
        changes => Cell(or_dash(changes.map(|none| none.to_string())), dim),
    };
    let url = match row.url.as_deref().map(|url| url.trim_start_matches("http://")) {
        Some(address) if row.answers => Cell(format!("{address} up"), AnsiColor::Green.on_default()),
        address => Cell(or_dash(address.map(|address| format!("{address} off"))), dim),
    };
    let bytes = row.file_bytes.map(|files| files + row.database_bytes.unwrap_or(0));
    let state = match row.state {
        "ready" if row.agent => Cell("agent".to_owned(), AnsiColor::Green.on_default()),
        "ready" => Cell("ready".to_owned(), dim),
        other => Cell(other.to_owned(), AnsiColor::Red.on_default()),
    };
    [
        Cell::plain(row.name.clone()),
        Cell::plain(or_dash(row.branch.clone())),
        commits,
        dirty,
        url,
        Cell::plain(or_dash(bytes.map(|bytes| format!("{:.0}", ByteSize(bytes).display().si_short())))),
        Cell::plain(age(row.last_active)),
        state,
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
