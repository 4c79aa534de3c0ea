//! What each command can do in the client's Bash sandbox.
//!
//! There only the current checkout and parts of `.git` can be written. On Linux each call also has
//! its own network and its own processes, which end with it. Hooks run outside it.

use crate::berth::Berth;
use crate::database;
use crate::project::Project;
use crate::sys::{problem, progress};
use anyhow::Result;
use clap::ArgMatches;
use rustix::fs::{Access, access};

enum Outlook {
    Works,
    /// It runs, with this limit.
    Limited(&'static str),
    /// It would fail for this reason, perhaps half way.
    Refused(&'static str),
}

/// Refuses a command that the sandbox would break, and names the limits of one that it hampers.
pub fn admit(command_line: &ArgMatches) -> Result<()> {
    let is_sandboxed = std::env::var_os("SANDBOX_RUNTIME").is_some_and(|value| value == "1");
    if !is_sandboxed {
        return Ok(());
    }
    let Some((command, args)) = command_line.subcommand() else { return Ok(()) };
    match outlook(command, args) {
        Outlook::Works => {}
        Outlook::Limited(limit) => progress::say(format_args!(
            "note: this runs in Claude Code's sandbox, where {limit}; if that matters, run it outside the sandbox"
        )),
        Outlook::Refused(reason) => {
            return Err(problem(
                format!("`treeberth {command}` cannot work in Claude Code's sandbox, where {reason}"),
                format!(
                    "run it outside the sandbox; to allow that for good, the user can add \"treeberth {command} *\" to sandbox.excludedCommands in Claude Code's settings"
                ),
            ));
        }
    }
    Ok(())
}

fn outlook(command: &str, args: &ArgMatches) -> Outlook {
    use Outlook::*;
    let has_flag = |flag| matches!(args.try_get_one(flag), Ok(Some(true)));
    match command {
        "env" | "path" | "logs" | "config" | "conflicts" | "completions" => Works,
        // Git starts these.
        "smudge" | "filter" => Works,
        // The client and treeberth start these, so here the whole client is in a sandbox.
        "hook" | "background" | "fence" => Works,
        "restore" if !args.contains_id("name") => Works,
        "ls" => Limited(
            "servers and agents are out of sight, and the sandbox's placeholder files count as changes",
        ),
        "run" => obstacle(args, "worktree").map_or(Works, Limited),
        "db" => obstacle(args, "worktree").map_or(Works, Refused),
        "dev" if has_flag("detach") => {
            Refused("a server cannot be reached from outside, and ends with this Bash call")
        }
        "dev" if has_flag("main_port") => Refused("the main checkout's port is out of reach"),
        "dev" => Limited(obstacle(args, "name").unwrap_or("only this Bash call can reach the app")),
        "stop" => Refused("other commands' processes are out of reach"),
        "doctor" => Refused("its checks would describe the sandbox and not this machine"),
        _ => Refused(
            "database servers are out of reach, and worktrees and treeberth's own files are read-only",
        ),
    }
}

/// What keeps a command from using the worktree that its argument `key` names, or else this one.
/// It is tried, because the sandbox's settings can open folders and connections.
fn obstacle(args: &ArgMatches, key: &str) -> Option<&'static str> {
    let folder = std::env::current_dir().ok()?;
    let found = match args.try_get_one::<String>(key).ok()? {
        Some(name) => Berth::named(&Project::find(&folder)?, name),
        None => Berth::around(&folder),
    };
    let berth = found.ok()?.filter(Berth::is_present)?;
    if berth.record.databases().next().is_some_and(|(server, _)| database::connect(server).is_err()) {
        return Some("the database server cannot be reached");
    }
    access(&berth.record.path, Access::WRITE_OK).is_err().then_some("that worktree is read-only")
}
