//! Commands at the same time.

use super::helpers::*;
use crate::support::{Cmd, Run, World};
use std::collections::BTreeSet;

fn at_once(commands: impl IntoIterator<Item = Cmd>) -> Vec<Run> {
    let children: Vec<_> = commands.into_iter().map(Cmd::spawn).collect();
    children.into_iter().map(Run::of).collect()
}

#[test]
fn thirty_two_creates_over_two_repositories_share_nothing() {
    let world = full_world();
    world.sh(&world.root, "git clone -q origin.git second && cp -R shop/.env shop/.claude second");
    let mains = [world.main.clone(), world.root.join("second")];
    let creates = (0..32).map(|number| {
        let fields = serde_json::json!({ "name": format!("n{}", number / 2), "cwd": mains[number % 2] });
        world.hook("WorktreeCreate", fields)
    });
    let paths: BTreeSet<_> = at_once(creates).iter().map(Run::path).collect();
    let ports: BTreeSet<_> = paths.iter().map(|path| port(&world, path)).collect();
    let databases: BTreeSet<_> = paths.iter().map(|path| world.database(path)).collect();
    assert_eq!([paths.len(), ports.len(), databases.len()], [32; 3]);
    paths.iter().for_each(|path| assert_ready(&world, path));

    for run in at_once(paths.iter().map(|path| world.remove_hook(path))) {
        assert_eq!((run.ok().as_str(), run.stderr.contains("later")), ("", false), "{run:?}");
    }
    audit_all(&world);
    assert_eq!(world.sh(&mains[1], "git branch --list 'worktree-*'; ls .claude/worktrees"), "");
}

#[test]
fn the_same_name_eight_times_at_once_gives_one_berth() {
    let world = full_world();
    let paths: BTreeSet<_> = at_once((0..8).map(|_| world.create_hook("a"))).iter().map(Run::path).collect();
    let path = place(&world, "a");
    assert_eq!(paths, [path.clone()].into());
    assert_eq!(world.ls().len(), 1);
    assert_ready(&world, &path);
    at_once((0..8).map(|_| world.remove_hook(&path))).iter().for_each(|run| assert_eq!(run.ok(), ""));
    audit_all(&world);
}

#[test]
fn create_races_remove_and_gc() {
    let world = full_world();
    let (client, path) = (Running::idle(&world, "/".as_ref()), place(&world, "a"));
    let create = |name: &str| world.create_hook(name).env("CLAUDE_PID", client.0.id().to_string());
    for round in 0..rounds(5, 50) {
        let other = format!("b{round}");
        let commands = [
            create("a"),
            world.remove_hook(&path).dir(&world.main),
            world.treeberth(&["gc"]),
            create(&other),
            world.treeberth(&["rm", "a"]),
            create("a"),
        ];
        at_once(commands).iter().for_each(|run| drop(run.ok()));
        world.settle();
        // Whichever came last, it is whole or it is gone.
        assert_eq!(world.ls().iter().any(|berth| berth["name"] == "a"), path.exists());
        if path.exists() {
            assert_ready(&world, &path);
        }
        assert_ready(&world, &place(&world, &other));
        world.remove(&place(&world, &other));
    }
    world.remove(&path);
    audit_all(&world);
}

#[test]
fn two_branches_at_one_commit_removed_at_once_do_not_both_go() {
    let world = World::new();
    let (a, b) = (world.create("a"), world.create("b"));
    let commit = world.sh(&a, "git commit -q --allow-empty -m shared && git rev-parse HEAD");
    world.sh(&b, "git merge -q worktree-a");
    at_once([world.remove_hook(&a), world.remove_hook(&b)]).iter().for_each(|run| drop(run.ok()));
    assert_eq!(world.sh(&world.main, &format!("git branch --contains {commit}")).lines().count(), 1);
}
