//! Sessions in worktrees that were made without the hook.

use super::{context, initialised, start_session};
use crate::support::postgres::PASSWORD;
use crate::support::{World, read};
use serde_json::json;

const CONFIG: &str = "[ports.web]\n[[setup]]\nrun = 'echo ran >>\"$HOME/steps\"'";

#[test]
fn the_clients_own_fresh_worktree_is_adopted_before_the_first_command() {
    let world = initialised(World::new(), CONFIG);
    world.sh(&world.main, "git worktree add -qb claude/calm-otter .claude/worktrees/calm-otter");
    let worktree = world.main.join(".claude/worktrees/calm-otter");

    let session = world.client(&worktree, "plain", &["--bash", "echo $PORT"]);

    assert_eq!(session.outputs(), [world.ls()[0]["ports"]["web"].to_string()]);
    assert_eq!(session.conversation().matches("`calm-otter`, set up by treeberth").count(), 1);
    assert!(start_session(&world, &worktree).contains("set up by treeberth"));
    assert_eq!(read(world.home.join("steps")), "ran\n");
}

#[test]
fn any_other_is_left_alone_and_the_agent_is_told_what_it_shares() {
    let world = initialised(World::new().with_postgres(), CONFIG);
    let (own, foreign) = ("Run `treeberth setup`", "ask the user first");
    for (folder, then, advice) in [
        ("../elsewhere", "", own),
        (".claude/worktrees/deep/er", "", own),
        (".claude/worktrees/edited", "echo more >>README.md", own),
        (".claude/worktrees/drafted", "touch draft", own),
        (".claude/worktrees/old", "touch -t 202001010000 .git", own),
        (".claude/worktrees/ahead", "git commit -q --allow-empty -m theirs", foreign),
        (".claude/worktrees/pr-7", "", foreign),
    ] {
        world.sh(&world.main, &format!("git worktree add -q {folder}; cd {folder}; {then}"));

        let told = start_session(&world, &world.main.join(folder));

        for phrase in ["shares the database shop_dev", "`web` port", advice] {
            assert!(told.contains(phrase) && !told.contains(PASSWORD), "{folder}: {told}");
        }
    }
    world.sh(&world.main, "git worktree add -q .claude/worktrees/fresh");
    let fresh = world.main.join(".claude/worktrees/fresh");
    for (event, fields) in [
        ("SessionStart", json!({ "cwd": fresh, "source": "compact" })),
        ("PostToolUse", json!({ "cwd": fresh, "tool_name": "EnterWorktree" })),
        ("SubagentStart", json!({ "cwd": fresh, "agent_id": "a1" })),
    ] {
        assert!(context(&world.hook(event, fields).ok()).contains(own), "{event}");
    }
    assert_eq!(world.databases(), ["shop_dev"]);
    assert!(!world.home.join("steps").exists());
}

#[test]
fn nothing_runs_in_a_project_that_this_user_has_not_chosen() {
    let world = initialised(World::new(), CONFIG);
    world
        .sh(&world.root, "git clone -q origin.git theirs; git -C theirs worktree add -q .claude/worktrees/a");

    let told = start_session(&world, &world.root.join("theirs/.claude/worktrees/a"));

    assert!(told.contains("has not set this worktree up"), "{told}");
    assert!(!world.home.join("steps").exists() && !world.root.join("theirs/.git/treeberth").exists());
}

#[test]
fn a_failed_adoption_is_told_to_the_agent() {
    let config = "[[setup]]\nrun = 'echo no such widget at $DATABASE_URL; false'";
    let world = initialised(World::new().with_postgres(), config);
    world.sh(&world.main, "git worktree add -q .claude/worktrees/a");

    let told = start_session(&world, &world.main.join(".claude/worktrees/a"));

    for phrase in ["shares the database shop_dev", "has just failed", "no such widget", "treeberth setup"] {
        assert!(told.contains(phrase) && !told.contains(PASSWORD), "{told}");
    }
    world.settle();
    assert_eq!(world.databases(), ["shop_dev"]);
}
