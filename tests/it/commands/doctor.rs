use super::{assert_has, path_with_only};
use crate::support::postgres::PASSWORD;
use crate::support::{Cmd, World, free_port, read, write};

const LOCAL: &str = ".claude/settings.local.json";

fn initialised(world: World) -> World {
    world.treeberth(&["init"]).ok();
    world
}

fn doctor(world: &World) -> Cmd {
    world.treeberth(&["doctor"])
}

/// Exactly one check fails, and its report has a fix and each of `phrases`.
#[track_caller]
fn assert_fails(doctor: Cmd, phrases: &[&str]) {
    let run = doctor.run();
    assert_eq!((run.code, run.stdout.matches("FAIL").count()), (Some(1), 1), "{run:?}");
    let failure = run.stdout.split("FAIL").nth(1).unwrap().split("\nok").next().unwrap();
    assert_has(failure, phrases);
    assert_has(failure, &["fix: "]);
    assert!(!run.stdout.contains(PASSWORD));
}

#[test]
fn each_fault_is_named_and_its_fix_cures_it() {
    let other_hook = r#"mkdir -p ~/.claude
        echo '{"hooks":{"WorktreeCreate":[{"hooks":[{"type":"command","command":"mine"}]}]}}' >~/.claude/settings.json"#;
    let stale = format!(
        r#"echo '{{"hooks":{{"WorktreeCreate":[{{"hooks":[{{"command":"/old/treeberth hook"}}]}}]}}}}' >{LOCAL}"#
    );
    let unguard = r"printf '[worktree]\nguard_push = true' >.claude/treeberth.toml; treeberth init; git config --unset include.path";
    let cases: [(&str, &[&str], &str); 10] = [
        ("treeberth init --undo", &["not registered", "treeberth init"], "treeberth init"),
        (&format!("rm {LOCAL}"), &["only in the shared settings", "treeberth init"], "treeberth init"),
        (&stale, &["settings.local.json are stale", "treeberth init"], "treeberth init"),
        (
            other_hook,
            &["home/.claude/settings.json has another WorktreeCreate"],
            "rm ~/.claude/settings.json",
        ),
        (
            r#"echo '{"disableAllHooks":true}' >~/.claude/settings.json"#,
            &["disableAllHooks"],
            "rm ~/.claude/settings.json",
        ),
        ("echo 'stak = 1' >.claude/treeberth.toml", &["treeberth.toml", "stak"], "rm .claude/treeberth.toml"),
        (
            r#"printf '[[setup]]\nrun = "A=1 absent-tool build"' >.claude/treeberth.toml"#,
            &["`absent-tool`", "install it"],
            "ln -s treeberth ../bin/absent-tool",
        ),
        (unguard, &["does not run the guard", "treeberth init"], "treeberth init"),
        ("rm -r .claude/worktrees/x", &["left over of: x", "treeberth gc"], "treeberth gc"),
        (
            "echo { >.git/treeberth/berths/bad@00000000.json",
            &["bad@00000000.json is damaged"],
            "rm .git/treeberth/berths/bad@00000000.json",
        ),
    ];
    let world = initialised(World::new());
    // The pass that follows a create must be over before its folder goes, or it would tidy that up.
    world.create("x");
    world.settle();
    for (fault, phrases, fix) in cases {
        world.sh(&world.main, fault);
        world.settle();
        assert_fails(doctor(&world), phrases);
        world.sh(&world.main, fix);
        world.settle();
        doctor(&world).ok();
    }
}

#[test]
fn checks_that_the_programs_are_there_and_new_enough() {
    let world = initialised(World::new());
    let off_path = world.command(env!("CARGO_BIN_EXE_treeberth")).args(["doctor"]);
    assert_fails(off_path.env("PATH", path_with_only(&world, &["git"])), &["treeberth is not on PATH"]);

    world.write(".gitattributes", "*.bin filter=lfs\n");
    assert_fails(
        doctor(&world).env("PATH", path_with_only(&world, &["git", "treeberth"])),
        &["install git-lfs"],
    );

    let git = world.sh(&world.main, "command -v git");
    world.install(
        "git",
        &format!(r#"case "$*" in *\ version) echo git version 2.30.1 ;; *) exec {git} "$@" ;; esac"#),
    );
    assert_fails(doctor(&world), &["2.30.1 is too old", "2.39"]);
}

#[test]
fn asks_for_no_program_that_a_step_installs_or_that_a_skipped_step_needs() {
    let world = initialised(World::new());
    world.configure(
        "shell.path = ['.venv/bin']
        setup = [
            { run = 'optional-tool', needs = 'optional-tool' },
            { run = 'mkdir .venv', outputs = ['.venv'] },
            { run = 'installed-tool' },
        ]",
    );
    assert_has(&doctor(&world).ok(), &["`mkdir` is installed", "note  the step `optional-tool` is skipped"]);
}

#[test]
fn checks_each_server_and_its_rights() {
    let world = initialised(World::new().with_postgres());
    assert_has(&doctor(&world).ok(), &["lets us create databases", "the cache takes", "no leftovers"]);
    let (env, port) = (read(world.main.join(".env")), world.pg().port.to_string());
    for (from, to, phrase) in [
        ("app:", "plain:", "ALTER ROLE \"plain\" CREATEDB"),
        (PASSWORD, "wrong", "password"),
        (&port, &free_port().to_string(), "localhost"),
    ] {
        world.write(".env", &env.replace(from, to));
        assert_fails(doctor(&world), &[phrase]);
    }
}

#[test]
fn reports_a_failure_of_warming() {
    let world = initialised(World::new());
    world.configure("[[setup]]\nname = 'build'\nrun = 'false'\noutputs = ['node_modules']");
    assert_eq!(world.treeberth(&["warm"]).run().code, Some(1));
    assert_fails(doctor(&world), &["warming failed", "build", "treeberth warm"]);
}

#[test]
fn the_plugin_counts_as_a_registration_unless_the_project_turns_it_off() {
    let world = World::new();
    write(world.home.join(".claude/settings.json"), r#"{"enabledPlugins":{"treeberth@treeberth":true}}"#);
    assert_has(&doctor(&world).ok(), &["from the plugin"]);
    world.treeberth(&["init"]).ok();
    assert_has(&doctor(&world).ok(), &["each runs twice"]);
    world.treeberth(&["init", "--undo"]).ok();
    world.write(LOCAL, r#"{"enabledPlugins":{"treeberth@treeberth":false}}"#);
    assert_fails(doctor(&world), &["not registered"]);
}

#[test]
fn names_test_runners_that_would_find_the_worktrees_files() {
    let world = initialised(World::new());
    world.write("package.json", r#"{"devDependencies":{"jest":"29","vitest":"3"}}"#);
    world.write("vitest.config.js", "export default { test: { exclude: ['.claude/worktrees/**'] } }");

    let report = doctor(&world).ok();

    assert_has(&report, &["note  jest", "\"<rootDir>/.claude/worktrees\" to modulePathIgnorePatterns"]);
    assert!(!report.contains("vitest"), "{report}");
    world.configure("worktree.dir = '../elsewhere'");
    assert!(!doctor(&world).ok().contains("jest"));
}
