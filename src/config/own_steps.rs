//! Adds the steps that a user wrote to those of the layers below.

use super::schema::Step;
use std::path::{Path, PathBuf};

/// A step takes the place of those that it replaces. Any other follows the steps below, or goes before
/// the next of its own list that replaces one, so that the list keeps its order.
pub fn add(below: &mut Vec<Step>, own: &[Step]) {
    if own.is_empty() {
        below.clear();
    }
    let mut is_replaced = vec![false; below.len()];
    let mut placed: Vec<(usize, &Step)> = Vec::new();
    let mut waiting = Vec::new();
    let mut place = 0;
    for step in own {
        let replaced = replaced_by(step, below);
        replaced.iter().for_each(|index| is_replaced[*index] = true);
        if step.skip {
            continue;
        }
        waiting.push(step);
        if let Some(first) = replaced.first() {
            place = place.max(*first);
            placed.extend(waiting.drain(..).map(|step| (place, step)));
        }
    }
    placed.extend(waiting.into_iter().map(|step| (below.len(), step)));
    placed.extend(below.iter().enumerate().filter(|(index, _)| !is_replaced[*index]));
    placed.sort_by_key(|(place, _)| *place);
    let mut steps: Vec<Step> = placed.into_iter().map(|(_, step)| step.clone()).collect();
    seed_after_migrating(&mut steps);
    *below = steps;
}

/// The user's step may be the only one that makes the tables.
fn seed_after_migrating(steps: &mut Vec<Step>) {
    let Some(migration) = steps.iter().position(|step| step.database && !step.seed) else { return };
    let early: Vec<Step> = steps.extract_if(..migration, |step| step.seed && step.detected).collect();
    steps.extend(early);
}

fn replaced_by(step: &Step, below: &[Step]) -> Vec<usize> {
    let those = |test: &dyn Fn(&Step) -> bool| -> Vec<usize> {
        (0..below.len()).filter(|index| test(&below[*index])).collect()
    };
    let has_name = |other: &Step| !step.name.is_empty() && [&other.name, other.role()].contains(&&*step.name);
    let does_the_same = |other: &Step| {
        // A migration and its seed fill the same SQLite file.
        let shares_output =
            other.seed == step.seed && outputs(other).any(|it| outputs(step).any(|own| own == it));
        shares_output || (other.dir == step.dir && other.run == step.run)
    };
    // Several stacks may each have an `install`, so the closest match is taken.
    let by_name = [
        those(&|other| has_name(other) && does_the_same(other)),
        those(&|other| has_name(other) && other.dir == step.dir),
        those(&has_name),
    ];
    let mut replaced = by_name.into_iter().find(|found| !found.is_empty()).unwrap_or_default();
    replaced.extend(those(&does_the_same));
    replaced.sort_unstable();
    replaced
}

fn outputs(step: &Step) -> impl Iterator<Item = PathBuf> {
    step.outputs.iter().map(|output| Path::new(".").join(&step.dir).join(output))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(list: &str) -> Vec<Step> {
        toml::from_str::<crate::config::schema::Config>(&format!("setup = [{list}]")).unwrap().setup
    }

    #[test]
    fn a_step_replaces_its_like_and_follows_the_others() {
        let detected = steps(
            "{ name = 'install', run = 'npm', outputs = ['node_modules'] },
             { name = 'install', run = 'uv', outputs = ['.venv'] },
             { name = 'install (api)', run = 'pip', dir = 'api', outputs = ['.venv'] },
             { name = 'migrate (db)', run = 'up', dir = 'db', database = true },
             { name = 'seed', run = 'fill', seed = true, detected = true }",
        );
        for (own, expected) in [
            ("{ run = 'x' }", "npm uv pip up fill x"),
            ("{ run = 'x', database = true }", "npm uv pip up fill x"),
            ("{ name = 'migrate', run = 'x', database = true }", "npm uv pip x fill"),
            ("{ run = 'x', outputs = ['./api/.venv/'] }", "npm uv x up fill"),
            ("{ name = 'install', run = 'x', outputs = ['node_modules'] }", "x uv pip up fill"),
            ("{ name = 'install', run = 'x' }", "x pip up fill"),
            ("{ name = 'install', run = 'x', dir = 'api' }", "npm uv x up fill"),
            ("{ name = 'other', run = 'fill' }", "npm uv pip up fill"),
            ("{ name = 'install (api)', skip = true }, { name = 'seed', skip = true }", "npm uv up"),
            ("{ name = 'absent', skip = true }", "npm uv pip up fill"),
            ("{ run = 'x' }, { name = 'migrate', run = 'y' }, { run = 'z' }", "npm uv pip x y fill z"),
            ("{ name = 'migrate', run = 'x' }, { name = 'install', run = 'y' }", "pip x y fill"),
            ("{ name = 'migrate', skip = true }, { run = 'x', database = true }", "npm uv pip x fill"),
            ("", ""),
        ] {
            let mut all = detected.clone();
            add(&mut all, &steps(own));
            assert_eq!(all.iter().map(|step| &*step.run).collect::<Vec<_>>().join(" "), expected, "{own}");
        }
    }
}
