//! The plugin, and a teammate without the binary, with the real client.

use super::assert_has;
use crate::support::{World, read, source, write};
use serde_json::json;

const PROBE: &str = r#"echo "$TREEBERTH_NAME $PORT""#;

fn with_port() -> World {
    let world = World::new();
    world.configure("[ports.web]\n[[setup]]\nrun = 'echo ran >>\"$HOME/steps\"'");
    world
}

#[test]
fn the_plugin_does_the_job_alone_and_beside_the_entries_of_init() {
    for is_initialised in [false, true] {
        let world = with_port();
        if is_initialised {
            world.treeberth(&["init"]).ok();
        }
        let plugin = source("");
        let options =
            ["--plugin-dir", plugin.to_str().unwrap(), "--name", "x", "--bash", PROBE, "--after", PROBE];

        let session = world.client(&world.main, "enter-remove", &options);

        let outputs = session.outputs();
        let port = outputs[0].strip_prefix("x ").unwrap_or_else(|| panic!("{outputs:?}"));
        assert!(!outputs[1].contains(port));
        assert_has(session.told("main"), &["set up by treeberth", port]);
        assert_eq!(session.conversation().matches("set up by treeberth").count(), 1);
        assert_eq!(read(world.home.join("steps")), "ran\n");
        assert!(session.0["worktree"].as_array().unwrap().iter().all(|call| call["is_error"] != true));
        world.audit();
    }
}

#[test]
fn a_teammate_without_the_binary_is_told_so_on_asking_for_a_worktree_and_otherwise_left_alone() {
    let mut world = with_port();
    world.treeberth(&["init"]).ok();
    world.push();
    world.sh(&world.root, "git clone -q origin.git theirs");
    let path = world.variables["PATH"].clone();
    let without = std::env::split_paths(&path).filter(|dir| !dir.join("treeberth").exists());
    world.variables.insert("PATH".to_owned(), std::env::join_paths(without).unwrap());
    let clone = world.root.join("theirs");

    let plain = world.client(&clone, "plain", &["--bash", "echo works"]);
    let worktree = world.client(&clone, "print", &[]);

    assert_eq!((plain.outputs(), &plain.0["stderr"]), (vec!["works"], &"".into()));
    assert!(!plain.told("main").contains("not installed"));
    assert_ne!(worktree.0["exit_status"], 0);
    assert_has(worktree.0["stderr"].as_str().unwrap(), &["treeberth", "not found"]);
    assert_eq!(world.sh(&clone, "git status --porcelain --ignored"), "");
}

#[test]
fn a_failed_create_shows_its_own_cause() {
    let world = World::new();
    world.configure("[[setup]]\nrun = 'echo no such widget; false'");
    world.treeberth(&["init"]).ok();

    let session = world.client(&world.main, "print", &[]);

    let said = session.0["stderr"].as_str().unwrap();
    assert!(said.contains("no such widget") && !said.contains("install"), "{said}");
}

#[test]
fn the_marketplace_offers_the_plugin_and_the_example_subagent_loads() {
    let world = with_port();
    let copy = r#"mkdir ../market; cp -R "$1/.claude-plugin" "$1/hooks" ../market; cp -R "$1/.claude/agents" .claude"#;
    world.command("sh").args(["-ec", copy, "sh"]).args([source("")]).ok();
    let settings = json!({
        "extraKnownMarketplaces": {
            "treeberth": { "source": { "source": "directory", "path": world.root.join("market") } },
        },
        "enabledPlugins": { "treeberth@treeberth": true },
    });
    write(world.home.join(".claude/settings.json"), settings.to_string());

    // The first session installs it.
    let first = world.client(&world.main, "plain", &[]);
    let second = world.client(&world.main, "print", &["--name", "x", "--bash", PROBE]);

    assert_has(first.told("main"), &["fixer: Makes one self-contained change"]);
    assert_eq!(second.outputs(), [format!("x {}", world.ls()[0]["ports"]["web"])]);
    assert_has(&world.treeberth(&["doctor"]).ok(), &["from the plugin"]);
}
