//! Completion. The shell's script calls us back with the words so far, so it knows worktrees' names.

use super::common;
use crate::berth::Berth;
use crate::berth::record::Purpose;
use crate::trash::entry::TrashEntry;
use anyhow::{Context, Result};
use clap_complete::engine::{ArgValueCandidates, CompletionCandidate};
use clap_complete::env::Shells;

/// Set, to the shell's name, for such a call.
pub const VARIABLE: &str = "TREEBERTH_COMPLETE";

pub fn run(shell: clap_complete::Shell) -> Result<()> {
    let shells = Shells::builtins();
    let completer = shells.completer(&shell.to_string()).context("that shell has no completions")?;
    let mut script = Vec::new();
    completer.write_registration(VARIABLE, "treeberth", "treeberth", "treeberth", &mut script)?;
    common::print(String::from_utf8_lossy(&script));
    Ok(())
}

pub fn names() -> ArgValueCandidates {
    ArgValueCandidates::new(|| {
        let berths = common::project().into_iter().flat_map(|project| Berth::all(&project)).flatten();
        let listed = berths.filter(|berth| berth.record.purpose != Purpose::Warming);
        listed.map(|berth| CompletionCandidate::new(berth.record.name)).collect()
    })
}

pub fn names_in_trash() -> ArgValueCandidates {
    ArgValueCandidates::new(|| {
        let entries = common::project().into_iter().flat_map(|project| TrashEntry::all(&project)).flatten();
        entries.map(|entry| CompletionCandidate::new(entry.name)).collect()
    })
}
