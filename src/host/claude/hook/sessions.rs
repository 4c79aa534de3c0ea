//! Sessions and subagents come and go. Each is told where it is, and its worktree's record notes it.

use super::call::{Call, Reply, client};
use super::{no_berth, staleness};
use crate::berth::record::Purpose;
use crate::berth::{Berth, name};
use crate::land::guard;
use crate::ops::{briefing, environment, launch, warm};
use crate::sys::process;
use crate::sys::{cause_of, now, progress, store};
use anyhow::Result;
use std::path::PathBuf;

/// A resumed session's context may still hold a worktree's briefing.
const RESUMED_IN_MAIN: &str = "This session was resumed in the main checkout. If it was in a worktree before, \
    it is no longer: that worktree's database, ports and variables do not apply, and the database here is the main one.";

const UNREADABLE_RECORD: &str = "treeberth cannot read this worktree's record. Its files still name its own \
    databases and ports, but your shell lacks its variables. Tell the user:";

/// The client runs this line before each command, in that command's folder, so it follows the agent around.
pub fn export_variables() -> Result<()> {
    let Some(file) = std::env::var_os("CLAUDE_ENV_FILE").map(PathBuf::from) else { return Ok(()) };
    let program = process::own_program()?;
    let line = format!("eval \"$({} env 2>/dev/null)\"", shell_words::quote(&program.to_string_lossy()));
    if std::fs::read_to_string(&file).is_ok_and(|text| text.contains(&line)) {
        return Ok(());
    }
    store::append(&file, &line)
}

pub fn start(call: &Call, source: Option<&str>) -> Result<Reply> {
    let Some(project) = call.known_project() else { return enter(call) };
    guard::follow_move(project).unwrap_or_else(progress::say);
    let is_new_session = source.is_none_or(|source| source == "startup");
    let adoption = if is_new_session { no_berth::adopt_if_fresh(project) } else { Ok(()) };
    warm::want(project)?;
    launch::background_pass(project, None);
    match adoption {
        Ok(()) if source == Some("resume") && project.here == project.main => {
            Ok(call.tell(RESUMED_IN_MAIN, ""))
        }
        Ok(()) => enter(call),
        Err(error) => Ok(no_berth::tell_of_failure(call, &error)),
    }
}

pub fn enter(call: &Call) -> Result<Reply> {
    let berth = match Berth::around(&call.cwd) {
        Ok(Some(berth)) => berth,
        Ok(None) => return Ok(no_berth::tell(call)),
        Err(error) => {
            let context = format!("{UNREADABLE_RECORD}\n{error:#}");
            return Ok(call.tell(&context, format!("no briefing: {}", cause_of(&error))));
        }
    };
    berth.update_sessions(|record| record.note_session(client()))?;
    let inherited = environment::inherited_main_urls(&berth).join(", ");
    if inherited.is_empty() || call.event_name == "SubagentStart" {
        return Ok(brief(call, &berth));
    }
    let warning = format!(
        "Claude Code was started with the main database's URL in {inherited}, so MCP servers and other hooks \
         reach that database, not this worktree's. To avoid that, start it without."
    );
    let context = format!("{}\nNote: {warning}", briefing_of(&berth));
    Ok(call.tell_and_warn(&context, Some(&warning), &berth.record.name))
}

/// The worktree may have gone stale before this session, with no Bash call to show it.
fn briefing_of(berth: &Berth) -> String {
    let advice = berth.git_dir().and_then(|git_dir| staleness::advice(berth, &git_dir).ok()?);
    [briefing::for_agent(berth)].into_iter().chain(advice).collect::<Vec<_>>().join("\n")
}

fn brief(call: &Call, berth: &Berth) -> Reply {
    call.tell(&briefing_of(berth), &berth.record.name)
}

pub fn leave(call: &Call) -> Result<Reply> {
    let (Some(project), Some(client)) = (call.known_project(), client()) else { return Ok(Reply::default()) };
    let is_left = |berth: &Berth| {
        berth.record.purpose == Purpose::Named
            && berth.record.sessions.contains(&client)
            && !call.cwd.starts_with(&berth.record.path)
    };
    for berth in Berth::all(project).into_iter().flatten().filter(is_left) {
        berth.update_sessions(|record| record.sessions.retain(|session| *session != client))?;
    }
    Ok(call.tell("You have left the worktree: its database, ports and variables no longer apply.", ""))
}

pub fn end(call: &Call) -> Reply {
    if let Some(project) = call.known_project()
        && Berth::any_named_like(project, "agent-")
    {
        launch::background_pass(project, client());
    }
    Reply::default()
}

/// A subagent without isolation reports its parent's worktree.
fn is_subagents_own(berth: &Berth, agent_id: Option<&str>) -> bool {
    agent_id.is_some() && name::agent_id(&berth.record.name) == agent_id
}

pub fn start_subagent(call: &Call, agent_id: Option<&str>) -> Result<Reply> {
    match Berth::around(&call.cwd)? {
        Some(parents) if !is_subagents_own(&parents, agent_id) => Ok(brief(call, &parents)),
        _ => enter(call),
    }
}

/// It may yet be resumed, so its worktree stays for now.
pub fn stop_subagent(call: &Call, agent_id: Option<&str>) -> Result<Reply> {
    let own = Berth::around(&call.cwd)?.filter(|berth| is_subagents_own(berth, agent_id));
    let Some(berth) = own else { return Ok(Reply::default()) };
    berth.update_sessions(|record| record.stopped = Some(now()))?;
    Ok(Reply::silent(berth.record.name))
}
