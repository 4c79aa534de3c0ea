//! When worktrees were asked for, so that the pool of spares can grow to the bursts that it has seen.

use crate::project::Project;
use crate::sys::{DAY, now, store, tree, wait_until};
use anyhow::Result;
use std::path::PathBuf;
use std::time::Duration;

/// Creates this close together count as one burst.
const BURST_SECONDS: u64 = 3;
const MEMORY: u64 = 7 * DAY;
const MOST_NOTED: usize = 100_000;
const LULL: Duration = Duration::from_millis(300);

fn file(project: &Project) -> PathBuf {
    project.cache().join("demand")
}

pub fn note(project: &Project) {
    // Forgetting costs only a spare.
    let _ = store::append(&file(project), &now().to_string());
}

pub fn largest_burst(project: &Project) -> usize {
    let text = std::fs::read_to_string(file(project)).unwrap_or_default();
    let mut times: Vec<u64> = text.lines().filter_map(|line| line.parse().ok()).collect();
    times.retain(|time| now().saturating_sub(*time) < MEMORY);
    times.sort_unstable();
    if times.is_empty() || times.len() > MOST_NOTED {
        let _ = tree::remove(&file(project));
    }
    let size_from =
        |first: usize| times[first..].partition_point(|time| time - times[first] <= BURST_SECONDS);
    (0..times.len()).map(size_from).max().unwrap_or(0)
}

/// Lets a burst finish, since the database server does not share our low priority.
pub fn wait_for_lull(project: &Project) -> Result<()> {
    let since_last = || file(project).metadata().and_then(|it| it.modified()).ok()?.elapsed().ok();
    wait_until(10 * LULL, || Ok(since_last().is_none_or(|since| since > LULL))).map(drop)
}
