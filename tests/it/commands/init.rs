use super::{assert_has, files_in, path_with_only};
use crate::support::{World, eventually, names_in, read, source, write};
use serde_json::Value;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

const SHARED: &str = ".claude/settings.json";
const CONFIG: &str = ".claude/treeberth.toml";

fn hooks(file: impl AsRef<Path>) -> Value {
    serde_json::from_str::<Value>(&read(file)).unwrap()["hooks"].take()
}

fn wanted() -> Value {
    hooks(source("hooks/hooks.json"))
}

#[test]
fn registers_from_a_subfolder_is_repeatable_and_can_be_undone() {
    let world = World::new().with_postgres();
    world.write("deep/down/package.private", "");
    let folder = world.main.join(".claude");

    let run = world.treeberth(&["init"]).dir(world.main.join("deep/down")).run();

    assert_eq!(run.ok(), "");
    assert_has(&run.stderr, &["own copy of: shop_dev on", "next: claude --worktree"]);
    assert_eq!(
        [hooks(folder.join("settings.json")), hooks(folder.join("settings.local.json"))],
        [wanted(), wanted()]
    );
    assert_eq!(world.sh(&world.main, "git status --porcelain -uall"), format!("?? {SHARED}\n?? {CONFIG}"));
    let first = files_in(&folder);
    world.treeberth(&["init"]).ok();
    assert_eq!(files_in(&folder), first);

    for _ in 0..2 {
        world.treeberth(&["init", "--undo"]).ok();
        assert!(!folder.exists());
    }
}

#[test]
fn works_before_the_first_commit_but_not_outside_a_repository() {
    let world = World::empty();
    world.treeberth(&["init"]).run().refused(&["not in a git", "git init"]);
    world.sh(&world.main, "git init -q");

    world.treeberth(&["init"]).ok();

    assert_eq!(hooks(world.main.join(SHARED)), wanted());
    world.settle();
    world.sh(&world.main, "git commit -q --allow-empty -m first");
    assert!(world.create("x").is_dir());
    world.settle();
    world.treeberth(&["doctor"]).ok();
}

#[test]
fn other_settings_keep_their_layout_and_undo_restores_every_byte() {
    let theirs = r#"{ "matcher": "Edit", "hooks": [{ "type": "command", "command": "fmt" }] }"#;
    let layouts = [
        "{\n  \"model\": \"opus\",\n  \"env\": { \"B\": \"é\\u00e9\", \"A\": 1.50 }\n}\n".to_owned(),
        "{\n\t\"model\": \"opus\"\n}".to_owned(),
        "\u{feff}{\r\n    \"model\": \"opus\"\r\n}\r\n".to_owned(),
        "// ours\n{\n  /* why */\n  \"model\": \"opus\" // best\n}\n".to_owned(),
        "{\n  \"model\": \"opus\",\n}\n".to_owned(),
        format!(
            "{{\n  \"hooks\": {{\n    \"PostToolUse\": [\n      {theirs}\n    ]\n  }},\n  \"z\": 1\n}}\n"
        ),
    ];
    let world = World::new();
    for layout in layouts {
        world.write(SHARED, &layout);

        world.treeberth(&["init"]).ok();

        let edited = read(world.main.join(SHARED));
        let mut letters = edited.chars();
        assert!(layout.chars().all(|letter| letters.any(|it| it == letter)), "text was lost:\n{edited}");
        assert_eq!(edited.matches("treeberth hook").count(), wanted().as_object().unwrap().len());
        let line_ends = if layout.contains('\r') { edited.matches('\n').count() } else { 0 };
        assert_eq!(edited.matches("\r\n").count(), line_ends);
        world.treeberth(&["init", "--undo"]).ok();
        assert_eq!(read(world.main.join(SHARED)), layout);
    }
}

#[test]
fn settings_that_it_cannot_read_are_left_alone() {
    let world = World::new();
    for (text, cause) in
        [("{ \"a\": ", "not valid JSON"), ("[]", "not laid out"), ("{\"hooks\": []}", "not laid out")]
    {
        world.write(SHARED, text);
        world.treeberth(&["init"]).run().refused(&["settings.json", cause]);
        assert_eq!(read(world.main.join(SHARED)), text);
    }
}

#[test]
fn warns_of_another_create_hook_and_of_a_binary_off_path() {
    let world = World::new();
    world.write(SHARED, r#"{"hooks":{"WorktreeCreate":[{"hooks":[{"type":"command","command":"mine"}]}]}}"#);
    let init = world.command(env!("CARGO_BIN_EXE_treeberth")).args(["init"]);

    let run = init.env("PATH", path_with_only(&world, &["git"])).run();

    run.ok();
    assert_has(&run.stderr, &["has another WorktreeCreate hook", "fix: delete that hook", "not on PATH"]);
    assert_eq!(hooks(world.main.join(SHARED))["WorktreeCreate"][0]["hooks"][0]["command"], "mine");
}

#[test]
fn user_settings_stay_a_private_link_and_the_project_is_not_written() {
    let world = World::new();
    let (dotfile, link) = (world.home.join("dotfiles/claude.json"), world.home.join(".claude/settings.json"));
    write(&dotfile, "{\n  \"model\": \"opus\"\n}\n");
    world.sh(
        &world.home,
        "chmod 600 dotfiles/*; mkdir .claude; ln -s ../dotfiles/claude.json .claude/settings.json",
    );

    for dir in [&world.home, &world.main] {
        world.treeberth(&["init", "--user"]).dir(dir).ok();
    }

    assert_eq!(hooks(&dotfile), wanted());
    assert!(link.is_symlink() && dotfile.metadata().unwrap().permissions().mode() & 0o777 == 0o600);
    assert!(names_in(world.main.join(".claude")).is_empty());
    world.treeberth(&["init", "--user", "--stack", "node"]).dir(&world.home).run().refused(&["not in a git"]);
    world.treeberth(&["init", "--user", "--undo"]).ok();
    assert_eq!(read(&link), "{\n  \"model\": \"opus\"\n}\n");
}

#[test]
fn a_stack_is_set_among_the_users_own_lines_and_a_wrong_one_changes_nothing() {
    let world = World::new();
    world.treeberth(&["init", "--stack", "cobol"]).run().refused(&["cobol", "library"]);
    assert!(!world.main.join(".claude").exists());

    let own = "# ours\r\n[cache]\r\nspares = 0 # none\r\n";
    world.configure(own);
    world.treeberth(&["init", "--stack", "cobol"]).run().refused(&["cobol"]);
    assert_eq!(read(world.main.join(CONFIG)), own);

    world.treeberth(&["init", "--stack", "library"]).ok();
    world.treeberth(&["init", "--undo"]).ok();
    assert_eq!(read(world.main.join(CONFIG)), format!("stack = \"library\"\r\n{own}"));
}

#[test]
fn starts_warming() {
    let world = World::new();
    world.configure(
        "[[setup]]\nrun = 'mkdir node_modules; touch \"$HOME/built\"'\noutputs = ['node_modules']",
    );
    world.treeberth(&["init"]).ok();
    eventually("the step to run", || world.home.join("built").exists());
}
