//! The agent's own git command makes its worktree stale.

use super::{context, initialised};
use crate::support::{World, read};
use serde_json::json;

const INSTALL: &str =
    "[[setup]]\nname = 'install'\nrun = 'mkdir -p node_modules; cat deps.lock >node_modules/x'
inputs = ['deps.lock']\noutputs = ['node_modules']";

fn with_lockfile() -> World {
    let world = World::new();
    world.write("deps.lock", "one");
    initialised(world, INSTALL)
}

#[test]
fn each_change_is_told_once_and_idle_calls_run_no_git_and_log_nothing() {
    let world = with_lockfile();
    let worktree = world.create("x");
    let hook = || world.hook("PostToolUse", json!({ "cwd": worktree, "tool_name": "Bash" }));
    let after = |command: &str| {
        world.sh(&worktree, command);
        context(&hook().ok())
    };
    assert_eq!(after("git commit -q --allow-empty -m mine"), "");

    for (lock, command) in [("two", "git rebase -q main"), ("three", "git merge -q --squash main")] {
        world.write("deps.lock", lock);
        world.push();
        let told = after(command);
        assert!(
            told.contains("`install`: deps.lock") && told.contains("treeberth setup"),
            "{command}: {told}"
        );
        assert_eq!(after("true"), "");
        assert_eq!(after("git commit -q --allow-empty -m more"), "");
        assert_eq!(after("treeberth setup"), "");
    }

    world.settle();
    let log = read(world.state().join("logs/hook.log"));
    assert_eq!(log.matches("PostToolUse").count(), 2, "{log}");
    world.sh(&worktree, "touch deps.lock draft; git status");
    assert_eq!(hook().env("PATH", world.root.join("bin")).ok(), "");
    assert_eq!(read(world.state().join("logs/hook.log")), log);
}

#[test]
fn the_real_client_passes_it_on_once_even_if_the_command_fails_and_the_plugin_is_on() {
    let world = with_lockfile();
    world.write("deps.lock", "two");
    world.sh(&world.main, "git commit -qam unpushed");
    let plugin = crate::support::source("");
    let options = ["--plugin-dir", plugin.to_str().unwrap(), "--bash", "git rebase -q main && false"];

    let session = world.client(&world.main, "print", &[&options[..], &["--bash", "pwd"]].concat());

    assert_eq!(session.outputs()[0], "Exit code 1");
    assert_eq!(session.conversation().matches("is now stale").count(), 1);
}

#[test]
fn a_session_that_starts_in_a_stale_worktree_is_told() {
    let world = with_lockfile();
    let worktree = world.create("x");
    let told = || context(&world.hook("SessionStart", json!({ "cwd": worktree })).ok());
    assert!(!told().contains("stale"), "{}", told());
    world.write("deps.lock", "two");
    world.push();
    world.sh(&worktree, "git rebase -q main");
    assert!(told().contains("`install`: deps.lock changed. Run `treeberth setup`"), "{}", told());
}
