//! The disk that each worktree's files take. The background pass measures it, since `ls` cannot wait for that.

use crate::berth::Berth;
use crate::project::Project;
use crate::sys::{now, store, tree};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

const FRESH_SECONDS: u64 = 10 * 60;
/// The oldest figures go first, so that a pass stays short beside many worktrees.
const MOST_PER_PASS: usize = 4;

#[derive(Serialize, Deserialize, Default)]
pub struct Usage {
    /// By the berth's id.
    berths: BTreeMap<String, Measured>,
}

#[derive(Serialize, Deserialize, Clone, Copy)]
struct Measured {
    bytes: u64,
    time: u64,
}

fn file(project: &Project) -> PathBuf {
    project.state.join("usage.json")
}

impl Usage {
    pub fn load(project: &Project) -> Self {
        store::load(&file(project)).ok().flatten().unwrap_or_default()
    }

    pub fn bytes_of(&self, berth: &Berth) -> Option<u64> {
        self.berths.get(&berth.record.id).map(|measured| measured.bytes)
    }
}

pub fn measure(project: &Project) -> Result<()> {
    let mut usage = Usage::load(project);
    let mut berths: Vec<Berth> =
        Berth::all(project).into_iter().flatten().filter(Berth::is_present).collect();
    usage.berths.retain(|id, _| berths.iter().any(|berth| berth.record.id == *id));
    let measured_at = |berth: &Berth| usage.berths.get(&berth.record.id).map_or(0, |it| it.time);
    berths.retain(|berth| measured_at(berth) + FRESH_SECONDS < now());
    berths.sort_by_key(measured_at);
    if berths.is_empty() {
        return Ok(());
    }
    for (number, berth) in berths.iter().enumerate() {
        if (number < MOST_PER_PASS || usage.bytes_of(berth).is_none())
            && let Ok(tally) = tree::measure(&berth.record.path)
        {
            usage.berths.insert(berth.record.id.clone(), Measured { bytes: tally.on_disk(), time: now() });
        }
    }
    store::save(&file(project), &usage)
}
