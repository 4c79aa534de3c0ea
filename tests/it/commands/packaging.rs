//! What is published: the crate, completions, the schema, and this repository's own set-up.

use super::assert_has;
use crate::support::{Cmd, World, read, source};
use serde_json::Value;
use std::path::Path;
use std::process::Command;

/// With the user's own environment. It reuses the dependencies that were built for the tests, and
/// its own profile keeps its build of treeberth apart from theirs.
fn cargo(dir: &Path, args: &[&str]) -> Cmd {
    let built = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let options = ["--locked", "--config", "profile.dev.package.treeberth.incremental=false"];
    let mut command = Command::new(env!("CARGO"));
    // `cargo test` sets these. ring's build script watches them, and would be rebuilt back and forth.
    let is_for_tests = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_for_tests)) {
        command.env_remove(name);
    }
    let cargo = Cmd::new(command).args(args).args(options).dir(dir);
    cargo.env("CARGO_BUILD_BUILD_DIR", built).env("CARGO_TARGET_DIR", dir.join("target"))
}

/// Commits the working copy's files in a new repository.
fn copy_source(world: &World, copy: &Path) {
    let script = r#"mkdir -p "$2"; cd "$1"
        git -c safe.directory='*' ls-files -z --cached --others --exclude-standard |
            xargs -0 sh -c 'for file; do [ ! -e "$file" ] || echo "$file"; done' sh |
            tar cf - -T - | tar xf - -C "$2" --no-same-owner
        cd "$2"; git init -q; git add -A; git commit -q -m source"#;
    world.command("sh").args(["-ec", script, "sh"]).args([&source(""), copy]).ok();
}

#[test]
fn installs_from_the_packaged_crate_and_from_git_and_works_without_its_source() {
    // Always the same place, since cargo keeps a clone and a build for each URL.
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("install");
    let (builder, copy) = (World::empty(), scratch.join("source"));
    treeberth::sys::tree::remove(&scratch).unwrap();
    copy_source(&builder, &copy);
    cargo(&copy, &["package", "--no-verify"]).ok();
    let package = format!("treeberth-{}", env!("CARGO_PKG_VERSION"));
    builder.sh(&scratch, &format!("tar xzmf source/target/package/{package}.crate"));
    let url = format!("file://{}", copy.display());
    let origins: [(&str, &[&str]); 2] =
        [("crate", &["--path", &package]), ("git", &["--git", &url, "treeberth"])];
    for (name, origin) in origins {
        let install = cargo(&scratch, &["install", "--debug"]).args(origin);
        install.args(["--root"]).args([builder.root.join(name)]).ok();
    }
    fs_err::remove_dir_all(scratch).unwrap();

    for (name, _) in origins {
        let world = World::new().with_postgres();
        let link = world.root.join("bin/treeberth");
        fs_err::remove_file(&link).unwrap();
        std::os::unix::fs::symlink(builder.root.join(name).join("bin/treeberth"), link).unwrap();
        world.write(
            "package.json",
            r#"{"scripts":{"dev":"node .","migrate":"psql $DATABASE_URL -c 'CREATE TABLE notes ()'"}}"#,
        );
        world.configure("worktree.guard_push = true");
        world.push();

        world.treeberth(&["init"]).ok();
        let worktree = world.create("x");

        assert!(world.env(&worktree).contains_key("PORT"));
        assert_eq!(world.pg().sql(&world.database(&worktree), "SELECT count(*) FROM notes"), "0");
        world.treeberth(&["doctor"]).ok();
        world.remove(&worktree);
        world.audit();
    }
}

#[test]
fn bash_completes_commands_flags_and_names() {
    let world = World::new();
    world.create("login-page");
    let complete = |words: &str| {
        let script = format!(
            r#"eval "$(treeberth completions bash)"; COMP_WORDS=(treeberth {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            function=$(complete -p treeberth | sed 's/.*-F //; s/ .*//'); compopt() {{ :; }}
            $function treeberth "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"; echo "${{COMPREPLY[*]}}""#
        );
        world.command("bash").args(["-c", &script]).ok()
    };
    assert_eq!(
        ["prom", "promote --in", "db sn", "rm log", "run -w l"].map(complete),
        ["promote", "--into", "snapshot", "login-page", "login-page"]
    );
    let commands = complete("''");
    assert!(commands.contains("promote") && !commands.contains("background"), "{commands}");
    assert_has(&world.treeberth(&["completions", "zsh"]).ok(), &["#compdef treeberth"]);
    assert_has(&world.treeberth(&["completions", "fish"]).ok(), &["complete ", "--command treeberth"]);
}

#[test]
fn the_committed_schema_is_current() {
    let printed = World::empty().treeberth(&["config", "--schema"]).run().stdout;
    let fix = "run: cargo run -- config --schema >docs/treeberth.schema.json";
    assert!(read(source("docs/treeberth.schema.json")) == printed, "{fix}");
}

#[test]
fn the_manual_has_every_command_and_flag() {
    let (world, manual) = (World::empty(), read(source("docs/commands.md")));
    let help = world.treeberth(&["--help"]).ok();
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> = lines.map_while(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"promote"));
    for command in commands.into_iter().filter(|command| *command != "help") {
        let section = manual.split("\n### ").find(|it| it.starts_with(&format!("`{command}")));
        let help = world.treeberth(&[command, "--help"]).ok();
        let flags = help
            .split([' ', '\n'])
            .filter(|word| word.starts_with("--") && !["--help", "--verbose..."].contains(word));
        assert_has(section.unwrap_or_else(|| panic!("no section on {command}")), &flags.collect::<Vec<_>>());
    }
}

#[test]
fn the_plugins_manifests_agree_with_the_crate() {
    let json =
        |file: &str| serde_json::from_str::<Value>(&read(source(".claude-plugin").join(file))).unwrap();
    let (plugin, marketplace) = (json("plugin.json"), json("marketplace.json"));
    assert_eq!([&plugin["name"], &marketplace["plugins"][0]["name"]], [env!("CARGO_PKG_NAME"); 2]);
    assert_eq!(plugin["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn this_repositorys_own_settings_are_current_and_valid() {
    let world = World::new();
    for file in [".claude/settings.json", ".claude/treeberth.toml"] {
        world.write(file, &read(source(file)));
    }
    world.push();
    world.treeberth(&["init"]).ok();
    assert_eq!(world.sh(&world.main, "git status --porcelain"), "");
}
