//! Pull requests are someone else's code.

use super::helpers::{COUNTED_STEP, WAYS, files_in};
use crate::support::{World, read, write};
use serde_json::json;

fn shop(world: World) -> World {
    world.write("deps.lock", "ours");
    world.configure(&format!("{COUNTED_STEP}\n[[teardown]]\nrun = 'cat deps.lock >> ~/torn-down'"));
    world.push();
    world
}

#[test]
fn pull_and_merge_requests_are_fetched_as_they_now_are() {
    let world = World::new();
    for target in ["refs/pull/1/head", "refs/pull/1/head", "refs/merge-requests/2/head"] {
        let commit = world.push_from_elsewhere(target, "mktemp proposed.XXXXXX > /dev/null");
        let worktree = world.create(&format!("pr-{}", target.split('/').nth(2).unwrap()));
        assert_eq!(world.head(&worktree), commit);
        world.remove(&worktree);
    }
    world.create_hook("pr-3").run().refused(&["pull or merge request 3"]);
    world.audit();
}

#[test]
fn nothing_runs_before_setup_and_nothing_enters_the_cache() {
    for way in WAYS {
        let world = shop(World::new()).without_spares();
        world.push_from_elsewhere("refs/pull/1/head", "printf theirs > deps.lock");
        let worktree = world.create_by(way, "pr-1");
        let before = world.step_runs();
        assert!(!worktree.join("node_modules").exists());
        assert!(world.briefing(&worktree).contains("none of its code has run"));
        world.create("pr-1");
        world.remove(&worktree);
        world.settle();
        assert_eq!(world.step_runs(), before);
        assert!(!world.home.join("torn-down").exists());

        world.treeberth(&["setup"]).dir(world.create("pr-1")).ok();
        assert_eq!(read(worktree.join("node_modules/installed")), "theirs");
        assert!(!world.briefing(&worktree).contains("none of its code"));

        // The same lockfile has the same key, so a cached result would now be taken.
        world.write("deps.lock", "theirs");
        world.push();
        world.create("own");
        assert_eq!(world.step_runs(), before + 2);
    }
}

#[test]
fn it_gets_a_database_a_port_and_the_cached_results_that_match() {
    let world = shop(World::new().with_postgres());
    world.push_from_elsewhere("refs/pull/1/head", "touch proposed");
    world.create("own");
    let worktree = world.create("pr-1");
    assert_eq!((read(worktree.join("node_modules/installed")).as_str(), world.step_runs()), ("ours", 1));
    assert!(world.pg().databases().contains(&world.database(&worktree)));
    assert!(world.env(&worktree).contains_key("PORT"));
}

#[test]
fn a_worktree_that_builds_on_one_runs_nothing_either() {
    let world = shop(World::new()).without_spares();
    world.set_worktree_settings(json!({ "baseRef": "head" }));
    let commit = world.push_from_elsewhere("refs/pull/1/head", "printf theirs > deps.lock");
    let pull = world.create("pr-1");
    let child = world.hook("WorktreeCreate", json!({ "name": "child", "cwd": pull })).run().path();
    world.sh(&child, "git commit -q --allow-empty -m more");
    world.remove(&child);
    world.create("child");
    world.treeberth(&["new", "by-id", "--base", &commit]).ok();
    world.treeberth(&["new", "by-branch", "--base", "worktree-child~1"]).ok();
    world.in_main(&format!("git worktree add -q .claude/worktrees/pr-2 {commit}"));
    world.treeberth(&["new", "pr-2"]).ok();
    assert_eq!(world.step_runs(), 0);

    world.treeberth(&["new", "own", "--base", "main"]).ok();
    assert_eq!(world.step_runs(), 1);
}

#[test]
fn its_ref_goes_once_nothing_builds_on_it() {
    let world = World::new();
    world.push_from_elsewhere("refs/pull/1/head", "touch proposed");
    let kept = || {
        world.briefing(&world.main);
        world.settle();
        world.in_main("git for-each-ref --format='%(refname)' refs/treeberth/pull")
    };
    let worktree = world.create("pr-1");
    world.sh(&worktree, "git checkout -q --detach && git branch -qD worktree-pr-1");
    assert_eq!(kept(), "refs/treeberth/pull/1", "it has a worktree");
    world.sh(&worktree, "git branch follow-up");
    world.remove(&worktree);
    assert_eq!(kept(), "refs/treeberth/pull/1", "a branch builds on it");
    world.in_main("git branch -qD follow-up");
    assert_eq!(kept(), "");
}

#[test]
fn links_in_it_lead_no_write_outside() {
    for way in WAYS {
        let world = shop(World::new());
        world.write(".worktreeinclude", "*.private");
        for file in [".env", "apps/web/.env", "a.private", "config/b.private", "assets/big/file"] {
            world.write(file, "PORT=3000\n");
        }
        world.set_worktree_settings(json!({ "symlinkDirectories": ["assets/big"] }));
        world.create("fills-the-cache");
        let outside = world.root.join("outside");
        write(outside.join("file"), "untouched");
        world.push_from_elsewhere(
            "refs/pull/1/head",
            &format!(
                "for link in apps config assets node_modules; do ln -s '{0}' $link; done
                 ln -s '{0}/file' .env; ln -s '{0}/new' .env.local; ln -s '{0}/new' a.private
                 git config -f .gitmodules submodule.self.path .; git config -f .gitmodules submodule.out.path apps",
                outside.display()
            ),
        );
        world.remove(&world.create_by(way, "pr-1"));
        world.settle();
        assert_eq!(files_in(&outside), ["file"]);
        assert_eq!(world.sh(&outside, "ls; cat file"), "file\nuntouched");
    }
}
