//! A script at a workspace's root often only calls a package's. The work is then done once.

use super::schema::Step;
use super::scripts::{Leaf, Scripts};
use std::cmp::Reverse;

/// Leaves out each migration or seed whose commands another step already runs.
pub fn drop_repeats(steps: &mut Vec<Step>, scripts: &Scripts) {
    let fills = steps.iter().enumerate().filter(|(_, step)| step.database || step.seed);
    let mut fills: Vec<(usize, &Step, Vec<Leaf>)> =
        fills.map(|(index, step)| (index, step, scripts.line_runs(&step.dir, &step.run))).collect();
    // The caller stays, since it may do more, or set what the package's script needs.
    fills
        .sort_by_key(|(_, step, leaves)| (leaves.iter().all(|it| it.dir == step.dir), Reverse(leaves.len())));
    let mut done: Vec<(&Step, &Leaf)> = Vec::new();
    let mut repeats = Vec::new();
    for (index, step, leaves) in &fills {
        let is_done =
            |leaf: &Leaf| done.iter().any(|(other, ran)| other.dir != step.dir && does(ran, leaf, step));
        if !leaves.is_empty() && leaves.iter().all(is_done) {
            tracing::debug!(step = step.name, "another step's script runs this one");
            repeats.push(*index);
        } else {
            done.extend(leaves.iter().map(|leaf| (*step, leaf)));
        }
    }
    let kept = std::mem::take(steps).into_iter().enumerate().filter(|(index, _)| !repeats.contains(index));
    steps.extend(kept.map(|(_, step)| step));
}

/// Whether `ran` is `leaf` of `step`, or another command for the same job in its folder.
fn does(ran: &Leaf, leaf: &Leaf, step: &Step) -> bool {
    let job = if step.seed { crate::pattern!("(?i)seed") } else { crate::pattern!(r"(?i)migrat|\bpush\b") };
    ran.dir == leaf.dir && (ran.text == leaf.text || job.is_match(&ran.text))
}
