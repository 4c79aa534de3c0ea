//! Several registrations at once, and those of earlier versions.

use super::initialised;
use crate::support::{World, read, source};
use serde_json::{Value, json};

#[test]
fn the_plugin_is_silent_only_where_the_client_has_loaded_another_entry() {
    let world = initialised(World::new(), "");
    let worktree = world.create("x");
    let answers = |plugin: &str, started_in: &str| {
        let hook = world.hook("SessionStart", json!({ "cwd": worktree }));
        let hook = hook.env("CLAUDE_PLUGIN_ROOT", source(plugin));
        !hook.env("CLAUDE_PROJECT_DIR", worktree.join(started_in)).ok().is_empty()
    };
    assert!(!answers("", "subfolder"));
    assert!(answers("docs", ""), "the variable is another plugin's");

    fs_err::remove_file(world.main.join(".claude/settings.local.json")).unwrap();

    assert!(!answers("", ""));
    assert!(answers("", "subfolder") && answers("", "subfolder"));
}

#[test]
fn the_entries_of_version_0_1_work_beside_new_ones_until_init_replaces_them() {
    let world = initialised(World::new(), "[ports.web]");
    let shared = world.main.join(".claude/settings.json");
    let current = read(&shared);
    let mut old: Value = serde_json::from_str(&current).unwrap();
    for event in ["WorktreeCreate", "WorktreeRemove"] {
        old["hooks"][event][0]["hooks"][0]["command"] =
            "command -v treeberth >/dev/null || { echo 'treeberth is not installed.' >&2; exit 1; }; exec treeberth hook".into();
    }
    old["hooks"]["PostToolUse"][0]["matcher"] = "EnterWorktree|ExitWorktree".into();
    old["hooks"].as_object_mut().unwrap().shift_remove("PostToolUseFailure");
    world.write(".claude/settings.json", &format!("{old:#}\n"));
    world.push();

    let session = world.client(&world.main, "enter-remove", &["--bash", "echo $TREEBERTH_NAME"]);

    assert_eq!(session.outputs(), ["demo"]);
    assert_eq!(session.conversation().matches("set up by treeberth").count(), 1);
    world.audit();
    assert!(world.treeberth(&["doctor"]).run().stdout.contains("stale"));
    world.treeberth(&["init"]).ok();
    assert_eq!(read(&shared).parse::<Value>().unwrap(), current.parse::<Value>().unwrap());
}
