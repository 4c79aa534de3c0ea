//! After each Bash call: has the agent's git command made its worktree stale?
//!
//! Nearly every call has not, and costs only a look at a few files' stamps.

use super::call::{Call, Reply};
use crate::berth::Berth;
use crate::berth::record::State;
use crate::config::Settings;
use crate::git::gitdir::GitDir;
use crate::steps::due;
use crate::sys::store;
use anyhow::Result;
use serde::{Deserialize, Serialize};

/// In the worktree's git directory, so that it goes when that does.
const SEEN_FILE: &str = "treeberth-seen.json";

#[derive(Serialize, Deserialize, Default)]
struct LastCheck {
    stamps: Vec<Option<String>>,
    /// What the agent was last told, with the state of the steps at that time.
    told: String,
}

pub fn check(call: &Call) -> Result<Reply> {
    let berth = Berth::around(&call.cwd).ok().flatten().filter(|berth| berth.record.state == State::Ready);
    let Some(berth) = berth else { return Ok(Reply::routine()) };
    let Some(git_dir) = berth.git_dir() else { return Ok(Reply::routine()) };
    let file = git_dir.0.join(SEEN_FILE);
    let load = || store::load::<LastCheck>(&file).ok().flatten().unwrap_or_default();
    let stamps = git_dir.head_stamps();
    if load().stamps == stamps {
        return Ok(Reply::routine());
    }
    // The plugin's entry, or a parallel Bash call, may be here too.
    let _lock = berth.project.lock(&format!("seen-{}", berth.record.id), "another hook")?;
    let before = load();
    if before.stamps == stamps {
        return Ok(Reply::routine());
    }
    let advice = advice(&berth, &git_dir);
    let told = serde_json::to_string(&(advice.as_ref().ok(), &berth.record.progress))?;
    let is_news = told != before.told;
    // Also after a failure, which would otherwise come again at every call.
    store::save(&file, &LastCheck { stamps, told })?;
    Ok(match advice? {
        Some(advice) if is_news => call.tell(&advice, format!("{} is stale", berth.record.name)),
        _ => Reply::routine(),
    })
}

pub fn advice(berth: &Berth, git_dir: &GitDir) -> Result<Option<String>> {
    let due = due::due(berth, &Settings::load(&berth.project)?)?;
    if due.is_empty() {
        return Ok(None);
    }
    let reasons: String = due.iter().map(|step| format!(" `{}`: {}.", step.label, step.reason)).collect();
    let when = git_dir.unfinished().map(|operation| format!(", once you are no longer in {operation}"));
    Ok(Some(format!(
        "This worktree is now stale.{reasons} Run `treeberth setup` to bring it up to date{}.",
        when.unwrap_or_default()
    )))
}
