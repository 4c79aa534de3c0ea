use super::terminal::Terminal;
use super::{assert_has, commit};
use crate::support::{World, eventually, write};
use serde_json::json;
use std::net::TcpListener;

const SUBAGENTS: [&str; 2] = ["agent-a1b2c3d4e5f6a7b8c", "agent-a1b2c3d4e5f6a7b9d"];

#[test]
fn shows_each_worktrees_commits_changes_server_database_and_agent() {
    let world = World::new().with_postgres();
    world.configure("[ports.web]");
    let busy = world.create_hook("busy").env("CLAUDE_PID", std::process::id().to_string()).run().path();
    let idle = world.create("idle");
    commit(&world, &busy, "one", "1");
    commit(&world, &busy, "two", "2");
    write(busy.join("README.md"), "edited");
    world.push();
    let port: u16 = world.env(&busy)["PORT"].parse().unwrap();
    let _server = TcpListener::bind(("127.0.0.1", port)).unwrap();

    let rows = world.ls();

    let expected = [
        json!({
            "name": "busy", "path": busy, "branch": "worktree-busy", "state": "ready", "ahead": 2, "behind": 1,
            "changes": 1, "databases": [world.database(&busy)], "ports": { "web": port },
            "url": format!("http://localhost:{port}"), "answers": true, "agent": true,
        }),
        json!({ "name": "idle", "path": idle, "ahead": 0, "behind": 1, "changes": 0, "agent": false }),
    ];
    assert_eq!(rows.len(), 2);
    for (row, expected) in rows.iter().zip(&expected) {
        expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(row[key], *value, "{key}"));
        assert!(row["database_bytes"].as_u64().unwrap() > 1_000_000);
    }
    let table = world.treeberth(&["ls"]).ok();
    assert_has(&table, &["worktree-busy", "+2 -1", &format!("localhost:{port} up"), "agent", "ready"]);
    assert!(!table.contains('\x1b'));

    world.pg().stop();
    fs_err::remove_dir_all(&idle).unwrap();
    let rows = world.ls();
    assert_eq!([&rows[0]["database_bytes"], &rows[1]["state"]], [&json!(null), &json!("missing")]);
}

#[test]
fn fits_100_columns_in_colour_and_keeps_subagents_names_whole() {
    let world = World::new().with_postgres();
    world.configure("[ports.web]");
    for name in SUBAGENTS {
        commit(&world, &world.create(name), "file", "text");
    }
    let terminal = Terminal::run(&world, "treeberth ls");
    let screen = terminal.wait_for("status 0");
    assert_eq!(screen.lines().count(), 5, "a line has wrapped:\n{screen}");
    assert_has(&screen, &SUBAGENTS);
    assert_has(&terminal.with_colours(), &["\x1b[1mNAME", "\x1b[36m+1 -0"]);

    world.create(&"long-".repeat(13)[..64]);
    let table = world.treeberth(&["ls"]).ok();
    assert!(table.lines().all(|line| line.chars().count() <= 100), "{table}");
}

#[test]
fn ends_with_a_line_on_spares_cache_and_trash() {
    let world = World::new().without_spares();
    assert_eq!(world.treeberth(&["ls", "--json"]).ok(), "[]");
    let worktree = world.create("x");
    write(worktree.join("work"), "unsaved");
    world.remove(&worktree);
    world.settle();

    let listed = world.treeberth(&["ls"]).run();

    assert_eq!(listed.ok(), "0 spares, cache 0 B, 1 worktree in the trash");
    assert_has(&listed.stderr, &["no worktrees yet"]);
}

#[test]
fn shows_what_has_landed_when_each_was_last_active_and_the_disk_used() {
    let world = World::new();
    let [merged, squashed, pending, _] = ["a", "b", "c", "d"].map(|name| world.create(name));
    for (worktree, file) in [(&merged, "one"), (&squashed, "two"), (&pending, "three")] {
        commit(&world, worktree, file, "text");
    }
    let landed = || world.ls().iter().map(|row| row["landed"].as_bool().unwrap()).collect::<Vec<_>>();
    assert_eq!(landed(), [false; 4]);

    world.sh(&world.main, "git merge -q worktree-a && git merge -q --squash worktree-b && git commit -qm b");
    assert_eq!(landed(), [true, true, false, false]);
    commit(&world, &squashed, "more", "text");
    assert_eq!(landed(), [true, false, false, false]);

    world.settle();
    let row = world.ls().remove(0);
    assert!(row["file_bytes"].as_u64().unwrap() > 0);
    let created = row["created"].as_u64().unwrap();
    eventually("an edit to count as activity", || {
        write(merged.join("one"), "edited");
        world.ls()[0]["last_active"].as_u64().unwrap() > created + 1
    });
    assert_has(&world.treeberth(&["ls"]).ok(), &["landed", "DISK", "ACTIVE"]);
}

#[test]
fn lists_worktrees_that_have_no_berth_under_the_table() {
    let world = World::new();
    world.create("ours");
    world.sh(&world.main, "git worktree add -q ../theirs");

    let table = world.treeberth(&["ls"]).ok();

    let (_, below) = table.split_once("no berth").unwrap();
    assert!(below.contains("theirs") && !below.contains("ours"), "{table}");
    assert_eq!(world.ls().len(), 1);
}
