//! Which commit a worktree starts from.

use super::helpers::WAYS;
use crate::support::{World, write};
use serde_json::json;

#[test]
fn the_default_branch_is_fetched_only_when_the_last_fetch_is_old() {
    let world = World::new();
    let theirs = world.push_from_elsewhere("main", "touch theirs");
    assert_eq!(world.head(&world.create("recent")), world.head(&world.main));
    world.stock_a_spare();
    world.age_the_last_fetch();
    let worktree = world.create("old");
    assert_eq!(world.head(&worktree), theirs);
    assert!(worktree.join("theirs").exists());
    world.assert_unchanged(&worktree);
}

#[test]
fn neither_a_failed_fetch_nor_a_pull_request_counts_as_a_fetch() {
    let world = World::new();
    world.push_from_elsewhere("refs/pull/1/head", "touch proposed");
    let theirs = world.push_from_elsewhere("main", "touch first");
    world.age_the_last_fetch();
    world.create("pr-1");
    assert_eq!(world.head(&world.create("a")), theirs);

    let theirs = world.push_from_elsewhere("main", "touch second");
    world.age_the_last_fetch();
    world.in_main("! git fetch -q origin no-such-branch");
    assert_eq!(world.head(&world.create("b")), theirs);
}

#[test]
fn a_default_branch_of_any_name_is_found() {
    let world = World::new();
    world.in_main(
        "git branch -m release/trunk; git push -q origin HEAD
         git -C ../origin.git symbolic-ref HEAD refs/heads/release/trunk
         git remote set-head origin -d; git push -q origin :main; git fetch -q; git remote set-head origin -d",
    );
    let pushed = world.head(&world.main);
    world.in_main("git commit -q --allow-empty -m unpushed");
    assert_eq!(world.head(&world.create("x")), pushed);
}

#[test]
fn the_last_settings_file_that_names_a_base_wins() {
    let world = World::new();
    let pushed = world.head(&world.main);
    world.in_main("git commit -q --allow-empty -m unpushed");
    let unpushed = world.head(&world.main);
    let layers = [
        (world.home.join(".claude/settings.json"), json!({ "baseRef": "head" }), &unpushed),
        (world.main.join(".claude/settings.json"), json!({ "baseRef": "fresh" }), &pushed),
        (world.main.join(".claude/settings.local.json"), json!({ "baseRef": "head" }), &unpushed),
        (world.main.join(".claude/settings.local.json"), json!({ "unknown": 1 }), &pushed),
    ];
    for (number, (file, settings, expected)) in layers.into_iter().enumerate() {
        write(file, json!({ "worktree": settings }).to_string());
        assert_eq!(&world.head(&world.create(&format!("w{number}"))), expected, "layer {number}");
    }
    world.set_worktree_settings(json!({ "baseRef": "tail" }));
    world.create_hook("bad").run().refused(&["settings.local.json", "tail"]);
}

#[test]
fn from_inside_a_worktree_the_new_one_is_a_sibling_and_head_is_that_worktrees() {
    let world = World::new();
    world.set_worktree_settings(json!({ "baseRef": "head" }));
    let first = world.create("first");
    world.sh(&first, "mkdir deep; touch deep/file; git add deep; git commit -qm deep");
    world.stock_a_spare();
    let second =
        world.hook("WorktreeCreate", json!({ "name": "second", "cwd": first.join("deep") })).run().path();
    assert_eq!(second, first.with_file_name("second"));
    assert_eq!(world.head(&second), world.head(&first));
    world.assert_unchanged(&second);
}

#[test]
fn a_repository_without_a_remote_starts_from_head() {
    for way in WAYS {
        let world = World::new();
        world
            .in_main("git remote remove origin; git checkout -qb topic; git commit -q --allow-empty -m more");
        assert_eq!(world.head(&world.create_by(way, "x")), world.head(&world.main));
    }
}

#[test]
fn a_repository_without_a_commit_is_refused() {
    let world = World::empty();
    world.in_main("git init -q");
    world.create_hook("x").run().refused(&["no commit", "make a first commit"]);
    world.audit();
}

#[test]
fn one_line_says_what_the_base_lacks() {
    let world = World::new();
    world.write("CLAUDE.md", "Be brief.\n");
    world.push();
    assert!(!world.treeberth(&["new", "level"]).run().stderr.contains("lacks"));

    world.in_main(
        "git commit -q --allow-empty -m one; git commit -q --allow-empty -m two; echo more >> CLAUDE.md",
    );
    let line = "lacks the main checkout's 2 unpushed commits and uncommitted edits to CLAUDE.md";
    let new = world.treeberth(&["new", "behind"]).run();
    assert!(new.stderr.contains(line), "{}", new.stderr);
    assert!(world.briefing(&new.path()).contains(line));

    world.sh(&new.path(), "git merge -q main");
    assert!(!world.briefing(&new.path()).contains("unpushed"));
}
