//! The client's side: one entry point for every hook event.

mod call;
mod event;
mod no_berth;
mod sessions;
mod staleness;
mod worktrees;

use super::log;
use crate::project::Project;
use crate::sys::cause_of;
use anyhow::Result;
use call::{Call, Reply};
use event::Event;
use std::io::Read;
use std::time::Instant;

/// Gives what the client is to read on stdout.
pub fn handle(input: impl Read) -> Result<Option<String>> {
    let start = Instant::now();
    let mut call = Call {
        event_name: "unreadable".to_owned(),
        cwd: std::env::current_dir().unwrap_or_default(),
        project: None,
    };
    let reply = event::parse(input).and_then(|(envelope, event)| {
        call.event_name = envelope.hook_event_name;
        call.cwd = envelope.cwd.unwrap_or(call.cwd.clone());
        call.project = Project::find(&call.cwd);
        let is_create = matches!(event, Event::WorktreeCreate { .. });
        call.project.iter().filter(|project| is_create || project.is_in_use()).for_each(log::trace_to_file);
        let _span = tracing::debug_span!("hook", event = call.event_name).entered();
        dispatch(&mut call, event)
    });
    let outcome = match &reply {
        Ok(reply) if reply.is_routine => return Ok(None),
        Ok(reply) => format!("ok {}", reply.outcome),
        Err(error) => format!("failed: {}", cause_of(error)),
    };
    let project = call.project.or_else(|| Project::find(&call.cwd));
    log::write(
        project.as_ref(),
        &format!("{} {} ms {}", call.event_name, start.elapsed().as_millis(), outcome.trim_end()),
    );
    Ok(reply?.stdout)
}

fn dispatch(call: &mut Call, event: Event) -> Result<Reply> {
    match event {
        Event::WorktreeCreate { name } => worktrees::create(call, name),
        Event::WorktreeRemove { worktree_path } => worktrees::remove(call, &worktree_path),
        Event::SessionStart { source } => {
            // Also when a settings file has us, in case the client was told to skip that file.
            sessions::export_variables()?;
            unless_repeated(call, |call| sessions::start(call, source.as_deref()))
        }
        Event::PostToolUse { tool_name } => match tool_name.as_deref() {
            Some("Bash") => staleness::check(call),
            Some("EnterWorktree") => unless_repeated(call, sessions::enter),
            Some("ExitWorktree") => unless_repeated(call, sessions::leave),
            _ => Ok(Reply::default()),
        },
        Event::SubagentStart { agent_id } => {
            unless_repeated(call, |call| sessions::start_subagent(call, agent_id.as_deref()))
        }
        Event::SubagentStop { agent_id } => sessions::stop_subagent(call, agent_id.as_deref()),
        Event::SessionEnd => Ok(sessions::end(call)),
        Event::Unknown => Ok(Reply::default()),
    }
}

/// The client runs the plugin's entry as well as the one in its settings. Only the latter answers.
fn unless_repeated(call: &Call, answer: impl FnOnce(&Call) -> Result<Reply>) -> Result<Reply> {
    if call.is_from_plugin() && call.is_in_settings() {
        return Ok(Reply::silent("left to the entry in the settings"));
    }
    answer(call)
}
