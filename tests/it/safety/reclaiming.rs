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
        "kept committed: it has 1 commit not yet landed\n\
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

#[test]
fn commits_stop_gc_until_they_have_landed_in_any_way() {
    let world = World::new();
    let names = ["merged", "promoted", "pushed", "rebased", "squashed", "squashed-then-more"];
    for name in names {
        world.sh(
            &world.create(name),
            &format!("for n in 1 2; do echo $n >> {name}; git add -A; git commit -qm $n; done"),
        );
    }
    world.sh(
        &world.main,
        "git push -q origin worktree-pushed; git branch backup worktree-pushed; git branch release",
    );
    world.treeberth(&["promote", "promoted", "--into", "release"]).ok();
    world.sh(&world.main, "git merge -q worktree-merged; git cherry-pick HEAD..worktree-rebased");
    squash(&world, "squashed");
    squash(&world, "squashed-then-more");
    world.sh(&place(&world, "squashed-then-more"), "echo 3 >> squashed-then-more; git commit -qam 3");
    // The base goes on to change the very lines that landed.
    world.sh(&world.main, "echo other | tee squashed > rebased; git commit -qam later");
    gc(&world);
    let left: Vec<_> = world.ls().iter().map(|berth| berth["name"].clone()).collect();
    assert_eq!(left, ["pushed", "squashed-then-more"]);
    let branches = world.sh(&world.main, "git branch --list --format='%(refname:short)' 'worktree-*'");
    assert_eq!(branches, "worktree-pushed\nworktree-squashed-then-more");
    prune(&world);
    assert_eq!(world.sh(&restore(&world, "squashed"), "git log -1 --format=%s"), "2");
}

#[test]
fn data_stops_gc_in_a_named_worktree_with_nothing_landed() {
    for world in [full_world(), full_world_on_mariadb()] {
        let client = Running::idle(&world, Path::new("/"));
        let names = ["agent-00000001", "landed", "read", "saved", "undone", "written"];
        let [agent, landed, read, _, undone, written] = names.map(|name| create_for(&world, &client, name));
        for path in [&agent, &landed, &undone, &written] {
            world.sql(&world.database(path), "INSERT INTO notes VALUES ('typed')");
        }
        world.sql(&world.database(&read), "SELECT * FROM notes");
        world.sql(&world.database(&undone), "DELETE FROM notes");
        world.treeberth(&["db", "-w", "saved", "snapshot", "good"]).ok();
        world.sh(&landed, "touch done && git add done && git commit -qm done && treeberth promote landed");
        world.settle();
        drop(client);
        let kept: Vec<String> =
            gc(&world).lines().filter(|it| it.starts_with("kept")).map(str::to_owned).collect();
        assert_eq!(
            kept,
            ["kept saved: it has the snapshot `good`", "kept written: data has been written to its database"]
        );
        assert_eq!(world.databases().iter().filter(|name| name.starts_with("shop_dev_")).count(), 2);
    }
}

#[test]
fn what_setup_migrates_is_no_data_and_hides_none() {
    for world in [full_world(), full_world_on_mariadb()] {
        let [migrated, before, after] =
            ["migrated", "written-before", "written-later"].map(|it| world.create(it));
        let write_to = |path: &Path| world.sql(&world.database(path), "INSERT INTO notes VALUES ('typed')");
        write_to(&before);
        for table in ["tags", "users"] {
            let steps = crate::support::read(world.main.join(".claude/treeberth.toml"));
            world.configure(
                &steps.replace(
                    "(body text)",
                    &format!("(body text); CREATE TABLE IF NOT EXISTS {table} (n int)"),
                ),
            );
            world.treeberth(&["setup", "--all"]).ok();
            assert_eq!(world.sql(&world.database(&migrated), &format!("SELECT count(*) FROM {table}")), "0");
        }
        write_to(&after);
        gc(&world);
        assert_eq!([&migrated, &before, &after].map(|path| path.exists()), [false, true, true]);
    }
}

#[test]
fn on_mariadb_setup_seeds_a_database_that_nobody_has_written_to() {
    let world = full_world_on_mariadb();
    let path = world.create("a");
    let seed = "[[setup]]\nrun = 'treeberth-sql \"INSERT INTO notes VALUES (7)\"'\nseed = true";
    world.configure(&(crate::support::read(world.main.join(".claude/treeberth.toml")) + seed));
    world.treeberth(&["setup", "a"]).ok();
    assert_eq!(world.sql(&world.database(&path), "SELECT body FROM notes"), "7");
}

#[test]
fn rows_in_a_sqlite_file_stop_gc_and_come_back_from_the_trash() {
    let world = World::new();
    world.write(".env", "DATABASE_URL=sqlite:///shop.db\n");
    world.configure(
        "[[setup]]\nrun = 'sqlite3 shop.db \"CREATE TABLE IF NOT EXISTS notes (body)\"'\ndatabase = true",
    );
    world.sh(&world.create("read"), "sqlite3 shop.db 'SELECT * FROM notes'");
    let path = world.create("written");
    world.sh(&path, "sqlite3 shop.db 'INSERT INTO notes VALUES (7)'");
    assert!(gc(&world).ends_with("nobody is in it\nkept written: data has been written to its database"));
    world.remove(&path);
    assert_eq!(trash(&world), ["written"]);
    assert_eq!(world.sh(&restore(&world, "written"), "sqlite3 shop.db 'SELECT * FROM notes'"), "7");
}

#[test]
fn with_its_server_down_a_database_is_not_taken_for_unchanged() {
    let world = World::new().with_postgres();
    world.create("a");
    world.settle();
    world.pg().stop();
    assert!(gc(&world).starts_with("kept a: its database cannot be checked"));
}

#[test]
fn a_worktree_that_another_tool_made_outlasts_gc_but_its_berth_does_not_outlast_it() {
    let world = plain_world().with_postgres();
    world.sh(&world.main, "git worktree add -q --detach ../tool/theirs; cd ../tool/theirs; treeberth setup");
    assert_eq!(gc(&world), "kept theirs: another tool made it, so only `rm` removes it");
    world.settle();
    world.sh(&world.main, "git worktree remove ../tool/theirs; rmdir ../tool");
    background_pass(&world);
    world.audit();
}

#[test]
fn a_session_is_noted_while_a_setup_holds_the_worktree() {
    let world = plain_world();
    let path = world.create("a");
    world.configure(
        r#"[[setup]]
        run = 'touch ~/paused; until [ -e ~/go ]; do sleep 0.02; done'"#,
    );
    let setup = world.treeberth(&["setup"]).dir(&path).spawn();
    eventually("the step", || world.home.join("paused").exists());
    let client = Running::idle(&world, Path::new("/"));
    world.hook("SessionStart", json!({ "cwd": path })).env("CLAUDE_PID", client.0.id().to_string()).ok();
    world.sh(&world.home, "touch go");
    crate::support::Run::of(setup).ok();
    assert_eq!(gc(&world), "kept a: a session that used it is still running");
}
