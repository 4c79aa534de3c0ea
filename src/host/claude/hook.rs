//! The client's side: one entry point for every hook event.

use super::{log, settings};
use crate::berth::record::Purpose;
use crate::berth::{Berth, name};
use crate::land::guard;
use crate::ledger::Ledger;
use crate::ops::create::Request;
use crate::ops::remove::{self, OwnCommits};
use crate::ops::{briefing, create, launch, warm};
use crate::project::Project;
use crate::sys::process::Identity;
use crate::sys::{interrupt, now, problem, progress, store, tree};
use anyhow::Result;
use serde::Deserialize;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(Deserialize)]
struct Envelope {
    cwd: Option<PathBuf>,
    hook_event_name: String,
}

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
enum Event {
    WorktreeCreate {
        name: String,
    },
    WorktreeRemove {
        worktree_path: PathBuf,
    },
    SessionStart,
    PostToolUse {
        tool_name: Option<String>,
    },
    SubagentStart {
        agent_id: Option<String>,
    },
    SubagentStop {
        agent_id: Option<String>,
    },
    SessionEnd,
    #[serde(other)]
    Unknown,
}

/// What a call came to.
#[derive(Default)]
struct Reply {
    stdout: Option<String>,
    /// For the log.
    outcome: String,
}

struct Call {
    event_name: String,
    cwd: PathBuf,
    project: Option<Project>,
}

/// Gives what the client is to read on stdout.
pub fn handle(input: impl Read) -> Result<Option<String>> {
    let start = Instant::now();
    let mut call = Call {
        event_name: "unreadable".to_owned(),
        cwd: std::env::current_dir().unwrap_or_default(),
        project: None,
    };
    let reply = parse(input).and_then(|(envelope, event)| {
        call.event_name = envelope.hook_event_name;
        call.cwd = envelope.cwd.unwrap_or(call.cwd.clone());
        call.project = Project::find(&call.cwd);
        let is_create = matches!(event, Event::WorktreeCreate { .. });
        call.project.iter().filter(|project| is_create || project.is_in_use()).for_each(log::trace_to_file);
        let _span = tracing::debug_span!("hook", event = call.event_name).entered();
        call.dispatch(event)
    });
    let outcome = match &reply {
        Ok(reply) => format!("ok {}", reply.outcome),
        Err(error) => format!("failed: {}", format!("{error:#}").lines().next().unwrap_or_default()),
    };
    let project = call.project.or_else(|| Project::find(&call.cwd));
    log::write(
        project.as_ref(),
        &format!("{} {} ms {}", call.event_name, start.elapsed().as_millis(), outcome.trim_end()),
    );
    Ok(reply?.stdout)
}

fn parse(input: impl Read) -> Result<(Envelope, Event)> {
    let bytes = store::read_limited(input, "the hook's input")?;
    let json = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes);
    let parsed =
        serde_json::from_slice(json).and_then(|envelope| Ok((envelope, serde_json::from_slice(json)?)));
    parsed.map_err(|error| {
        problem(
            format!("the input is not a hook event in JSON: {error}"),
            "`treeberth hook` is for Claude Code to call; by hand, use `treeberth new NAME`",
        )
    })
}

fn client() -> Option<Identity> {
    Identity::of(std::env::var("CLAUDE_PID").ok()?.parse().ok()?)
}

impl Call {
    fn dispatch(&mut self, event: Event) -> Result<Reply> {
        match event {
            Event::WorktreeCreate { name } => self.create(name),
            Event::WorktreeRemove { worktree_path } => self.remove(&worktree_path),
            Event::SessionStart => self.start_session(),
            Event::PostToolUse { tool_name } => match tool_name.as_deref() {
                Some("EnterWorktree") => self.enter(true),
                Some("ExitWorktree") => self.leave(),
                _ => Ok(Reply::default()),
            },
            Event::SubagentStart { agent_id } => self.enter(self.subagents_own(agent_id)?.is_some()),
            Event::SubagentStop { agent_id } => {
                // It may yet be resumed, so its worktree stays for now.
                let berth = self.subagents_own(agent_id)?;
                berth
                    .iter()
                    .try_for_each(|berth| berth.update_sessions(|record| record.stopped = Some(now())))?;
                Ok(Reply { stdout: None, outcome: berth.map(|it| it.record.name).unwrap_or_default() })
            }
            Event::SessionEnd => self.end_session(),
            Event::Unknown => Ok(Reply::default()),
        }
    }

    /// The project, if this user has run `init` or asked for a worktree in it. Until then nothing of it runs.
    fn in_use(&self) -> Option<&Project> {
        self.project.as_ref().filter(|project| Ledger::knows(project))
    }

    fn create(&self, name: String) -> Result<Reply> {
        interrupt::listen()?;
        let purpose = if name::agent_id(&name).is_some() { Purpose::Subagent } else { Purpose::Named };
        let request = Request { name, purpose, client: client(), ..Request::default() };
        let project = self.project.clone().map_or_else(|| Project::require(&self.cwd), Ok)?;
        let berth = create::create(&project, &settings::load_all(&project)?, &request)?;
        Ok(Reply { stdout: Some(berth.record.path.display().to_string()), outcome: berth.record.name })
    }

    fn remove(&mut self, path: &Path) -> Result<Reply> {
        interrupt::listen()?;
        let path = tree::resolve(&self.cwd.join(path));
        // A worktree outside its repository says nothing of that once it is gone.
        for project in [Project::find(&path), self.project.clone()].into_iter().flatten() {
            if let Some(berth) = Berth::at(&project, &path)? {
                self.project = Some(project);
                let report = remove::remove(&berth, OwnCommits::Keep)?;
                report.0.iter().for_each(progress::say);
                return Ok(Reply {
                    stdout: None,
                    outcome: format!("{} {}", berth.record.name, report.0.join("; ")),
                });
            }
        }
        if tree::exists(&path) {
            return Err(problem(
                format!("{} is not a worktree of treeberth's, so it stays", path.display()),
                "remove it with `git worktree remove`",
            ));
        }
        Ok(Reply { stdout: None, outcome: "already gone".to_owned() })
    }

    fn start_session(&self) -> Result<Reply> {
        // This runs before each command, in that command's folder, so it follows the agent around.
        if let Some(file) = std::env::var_os("CLAUDE_ENV_FILE").map(PathBuf::from) {
            let program = std::env::current_exe()?;
            let line =
                format!("eval \"$({} env 2>/dev/null)\"", shell_words::quote(&program.to_string_lossy()));
            if !std::fs::read_to_string(&file).is_ok_and(|text| text.contains(&line)) {
                store::append(&file, &line)?;
            }
        }
        if let Some(project) = self.in_use() {
            guard::follow_move(project).unwrap_or_else(progress::say);
            warm::want(project)?;
            launch::background_pass(project, None);
        }
        self.enter(true)
    }

    /// A subagent without isolation reports its parent's worktree.
    fn subagents_own(&self, agent_id: Option<String>) -> Result<Option<Berth>> {
        Ok(Berth::around(&self.cwd)?
            .filter(|berth| agent_id.is_some() && name::agent_id(&berth.record.name) == agent_id.as_deref()))
    }

    /// Tells the agent where it is. With `arrives`, notes that it is there.
    fn enter(&self, arrives: bool) -> Result<Reply> {
        let Some(berth) = Berth::around(&self.cwd)? else { return Ok(Reply::default()) };
        if arrives {
            berth.update_sessions(|record| record.note_session(client()))?;
        }
        Ok(self.tell(&briefing::for_agent(&berth), berth.record.name))
    }

    fn leave(&self) -> Result<Reply> {
        let (Some(project), Some(client)) = (self.in_use(), client()) else { return Ok(Reply::default()) };
        let is_left = |berth: &Berth| {
            berth.record.purpose == Purpose::Named
                && berth.record.sessions.contains(&client)
                && !self.cwd.starts_with(&berth.record.path)
        };
        for berth in Berth::all(project).into_iter().flatten().filter(is_left) {
            berth.update_sessions(|record| record.sessions.retain(|session| *session != client))?;
        }
        Ok(self.tell(
            "You have left the worktree: its database, ports and variables no longer apply.",
            String::new(),
        ))
    }

    fn end_session(&self) -> Result<Reply> {
        let Some(project) = self.in_use() else { return Ok(Reply::default()) };
        if Berth::any_named_like(project, "agent-") {
            launch::background_pass(project, client());
        }
        Ok(Reply::default())
    }

    fn tell(&self, context: &str, outcome: String) -> Reply {
        let output = serde_json::json!({ "hookSpecificOutput": { "hookEventName": self.event_name, "additionalContext": context } });
        Reply { stdout: Some(output.to_string()), outcome }
    }
}
