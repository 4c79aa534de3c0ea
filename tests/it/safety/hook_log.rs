//! The log of hook calls.

use crate::support::{World, names_in, read, write};
use serde_json::json;

#[test]
fn every_call_leaves_a_line_with_its_outcome() {
    let world = World::new();
    world.remove(&world.create("a"));
    world.remove_hook(&world.main).run().refused(&[]);
    world.hook("Novel", json!({})).ok();
    world.treeberth(&["hook"]).input("{").run().refused(&[]);
    world.settle();
    let log = read(world.state().join("logs/hook.log"));
    let lines = log.lines().map(|line| line.split(' ').collect::<Vec<_>>());
    let calls: Vec<String> = lines.map(|words| format!("{} {}", words[1], words[4])).collect();
    let expected = [
        "WorktreeCreate ok",
        "WorktreeRemove ok",
        "WorktreeRemove failed:",
        "Novel ok",
        "unreadable failed:",
    ];
    assert_eq!(calls, expected, "{log}");
}

#[test]
fn the_log_is_bounded() {
    let world = World::new();
    let logs = world.state().join("logs");
    for _ in 0..3 {
        write(logs.join("hook.log"), "x".repeat(257 << 10));
        world.hook(&"Long\n".repeat(1000), json!({})).ok();
        let log = read(logs.join("hook.log"));
        assert!(log.len() < 1000 && log.lines().count() == 1);
    }
    assert_eq!(names_in(&logs), ["hook.log", "hook.log.1"]);
}
