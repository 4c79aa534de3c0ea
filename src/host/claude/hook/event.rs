//! What the client sends. Unknown events and fields are ignored.

use crate::sys::{problem, store};
use anyhow::Result;
use serde::Deserialize;
use std::io::Read;
use std::path::PathBuf;

#[derive(Deserialize)]
pub struct Envelope {
    pub cwd: Option<PathBuf>,
    pub hook_event_name: String,
}

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
pub enum Event {
    WorktreeCreate {
        name: String,
    },
    WorktreeRemove {
        worktree_path: PathBuf,
    },
    SessionStart {
        /// `startup`, `resume`, `clear` or `compact`.
        source: Option<String>,
    },
    /// A Bash call that fails may have run git first.
    #[serde(alias = "PostToolUseFailure")]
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

pub fn parse(input: impl Read) -> Result<(Envelope, Event)> {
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
