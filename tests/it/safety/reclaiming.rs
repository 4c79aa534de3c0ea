//! Berths that the client never asks to remove.

use super::helpers::*;
use crate::support::{World, eventually};
use serde_json::json;
use std::path::{Path, PathBuf};

const AGENT: &str = "a1b2c3d4e5";

fn create_for(world: &World, client: &Running, name: &str) -> PathBuf {
    world.create_hook(name).env("CLAUDE_PID", client.0.id().to_string()).run().path()
}

fn subagents_berth(world: &World) -> (Running, PathBuf) {
    let client = Running::idle(world, Path::new("/"));
    let path = create_for(world, &client, &format!("agent-{AGENT}"));
    world.settle();
    (client, path)
}

#[test]
fn a_subagents_berth_goes_once_its_client_has_exited_unless_it_holds_work() {
    let world = plain_world().with_postgres();
    let (client, idle) = subagents_berth(&world);
    let kept = ["agent-00000001", "agent-00000002", "named"].map(|name| create_for(&world, &client, name));
    world.sh(&kept[0], "touch work");
    world.sh(&kept[1], "git commit -q --allow-empty -m work");
    // As after `/clear`, the client lives on.
    world.hook("SessionEnd", json!({})).ok();
    world.settle();
    assert!(idle.exists());

    world.hook("SessionEnd", json!({})).env("CLAUDE_PID", client.0.id().to_string()).ok();
    drop(client);
    eventually("the berth to go", || !idle.exists());
    world.settle();
    assert!(kept.iter().all(|path| path.exists()));
    assert_eq!(world.pg().databases().len(), 1 + kept.len());
}

#[test]
fn a_process_that_took_over_the_clients_id_keeps_nothing_alive() {
    let world = plain_world();
    let (_client, _) = subagents_berth(&world);
    edit_json(&only_in(&world, "berths"), |record| record["visitors"][0]["started"] = 1000.into());
    background_pass(&world);
    audit_all(&world);
}

#[test]
fn a_stopped_subagents_berth_goes_after_an_hour_unless_it_is_resumed() {
    let world = plain_world();
    let (_client, path) = subagents_berth(&world);
    let send = |event: &str, agent: &str| world.hook(event, json!({ "cwd": path, "agent_id": agent })).ok();
    let age_by_minutes = |minutes: u64| {
        edit_json(&only_in(&world, "berths"), |record| {
            record["stopped"] = record["stopped"].as_u64().map(|time| time - minutes * 60).into();
        });
    };
    let stays = || {
        background_pass(&world);
        path.exists()
    };
    send("SubagentStop", "ffffffffff");
    age_by_minutes(61);
    assert!(stays(), "another subagent stopped in it");
    send("SubagentStop", AGENT);
    age_by_minutes(50);
    assert!(stays());
    age_by_minutes(11);
    send("SubagentStart", AGENT);
    assert!(stays(), "it was resumed");
    send("SubagentStop", AGENT);
    age_by_minutes(61);
    assert!(!stays());
    audit_all(&world);
}

#[test]
fn gc_says_of_each_worktree_why_it_went_or_stayed() {
    let world = plain_world();
    let client = Running::idle(&world, Path::new("/"));
    let headless = create_for(&world, &Running::idle(&world, Path::new("/")), "headless");
    create_for(&world, &client, "in-session");
    let shell = Running::idle(&world, &world.create("occupied"));
    world.sh(&world.create("edited"), "touch work");
    world.sh(&world.create("committed"), "git commit -q --allow-empty -m work");
    world.sh(&world.create("locked"), "git worktree lock .");
    world.settle();
    let expected = format!(
        "kept committed: it has 1 commit that no other branch has\n\
         kept edited: it holds work: work\n\
         removed headless: it holds no work, and nobody is in it\n\
         kept in-session: a session that used it is still running\n\
         kept locked: it is locked\n\
         kept occupied: sleep (pid {}) is in it",
        shell.0.id()
    );
    assert_eq!(world.treeberth(&["gc", "--dry-run"]).ok(), expected.replace("removed", "would remove"));
    assert!(headless.exists());
    assert_eq!(gc(&world), expected);
    assert_eq!((headless.exists(), world.ls().len()), (false, 5));
}

#[test]
fn a_users_lock_is_honoured_even_with_the_folder_away() {
    let world = plain_world().with_postgres();
    let path = world.create("a");
    world.sh(&path, "git worktree lock .");
    world.remove_hook(&path).run().refused(&["locked", "git worktree unlock"]);
    world.settle();
    world.sh(&world.main, "mv .claude/worktrees/a ../unmounted");
    gc(&world);
    world.sh(&world.main, "mv ../unmounted .claude/worktrees/a && git worktree unlock a");
    assert_eq!(world.pg().databases(), ["shop_dev", &world.database(&path)]);
    world.remove(&path);
    audit_all(&world);
}
