//! Nothing of a repository runs unasked, and its secrets go only where they belong.

use super::helpers::*;
use crate::support::{World, read};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use treeberth::sys::shell::Variables;

#[test]
fn nothing_of_a_repository_runs_until_this_user_has_asked() {
    let mut world = World::new();
    world.configure("[[setup]]\nrun = 'touch ~/ran out.private'\noutputs = ['out.private']");
    world.treeberth(&["init"]).ok();
    world.settle();
    // Another user gets the whole folder, our state included, as from an archive.
    world.sh(&world.main, "rm -r .git/treeberth/cache/*/results; mkdir ../other; cp ~/.gitconfig ../other");
    world.home = world.root.join("other");
    world.variables.insert("HOME".to_owned(), world.home.clone().into());
    background_pass(&world);
    for command in ["ls", "doctor", "gc", "config"] {
        world.treeberth(&[command]).run();
        background_pass(&world);
    }
    assert!(!world.home.join("ran").exists());
    world.treeberth(&["init"]).ok();
    world.settle();
    assert!(world.home.join("ran").exists());
}

#[test]
fn doctor_runs_no_url_command_of_a_repository_that_was_only_cloned() {
    let world = World::new();
    world.configure("database.url_command = 'touch ~/ran'");
    assert!(world.treeberth(&["doctor"]).run().stdout.contains("does not run unasked"));
    assert!(!world.home.join("ran").exists());
    world.treeberth(&["init"]).ok();
    assert!(world.home.join("ran").exists());
}

#[test]
fn a_word_that_the_example_env_file_has_too_is_no_secret() {
    let world = World::new();
    world.write(".env.example", "CACHE_STORE=database\nWORD=example\nDB_PASSWORD=hushed\n");
    world.write(".env", "CACHE_STORE=database\nWORD=hushing\nDB_PASSWORD=hushed\n");
    world.configure("[[setup]]\nname = 'fail'\nrun = 'echo the database is hushing, hushed; false'");
    world.create_hook("a").run().refused(&["the database is ***, ***"]);
}

#[test]
fn no_value_of_an_env_file_reaches_a_message_or_a_log() {
    let world = World::new();
    world.write(".env", "HOOK=https://hooks.invalid/T0/hush-1\nPIN=hush2\nMANY=\"hush-3 a\nhush-4 b\"\n");
    let path = world.create("a");
    world.sh(&path, "echo TYPED=hush-5 >> .env");
    world.configure("[[setup]]\nrun = 'cat .env; cut -d= -f2 .env; false'");
    let said =
        [world.treeberth(&["-v", "setup"]).dir(&path), world.create_hook("b").env("TREEBERTH_LOG", "trace")];
    for run in said.map(|command| command.run()) {
        run.refused(&["HOOK=***"]);
        assert!(!run.stderr.contains("hush"), "{}", run.stderr);
    }
    world.settle();
    assert_eq!(world.sh(&world.state(), "grep -rl hush logs || true"), "");
    assert!(read(world.state().join("logs/trace.log")).contains("provision"));
}

#[test]
fn exported_values_reach_bash_and_zsh_byte_for_byte() {
    let world = World::empty();
    let seed = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut runner =
        TestRunner::new_with_rng(Config { cases: 12, failure_persistence: None, ..Config::default() }, seed);
    let value = prop_oneof![r#"[a-c{},.~=!*?$`'"\\#&;|<>()\[\]^%: \t\r\n-]{0,12}"#, "[^\0]{0,20}"];
    let outcome = runner.run(&prop::collection::vec(value, 100), |values| {
        let names: Vec<String> = (0..values.len()).map(|number| format!("V{number}")).collect();
        let variables =
            Variables { set: names.iter().cloned().zip(values.clone()).collect(), ..Variables::default() };
        let references: Vec<String> = names.iter().map(|name| format!("\"${name}\"")).collect();
        let script = format!("eval \"$(cat)\"; printf '%s\\0' {}", references.join(" "));
        for shell in [&["bash"][..], &["zsh", "-f"], &["zsh", "-f", "-o", "rcquotes", "-o", "extendedglob"]] {
            let run = world
                .command(shell[0])
                .args(&shell[1..])
                .args(["-c", &script])
                .input(variables.exports())
                .run();
            prop_assert_eq!(
                run.stdout.split_terminator('\0').collect::<Vec<_>>(),
                values.clone(),
                "{:?}",
                shell
            );
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_copy_of_a_busy_database_is_never_on_disk() {
    let world = World::new().with_postgres();
    world.sql("shop_dev", "CREATE TABLE secrets AS SELECT 'hush' || '-row' AS body");
    world.configure("database.from = 'main'");
    let _session = Running(world.pg().psql("app", "shop_dev").args(["-c", "SELECT pg_sleep(600)"]).spawn());
    crate::support::eventually("the session", || {
        world.sql("postgres", "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'SELECT pg_sleep%'")
            == "1"
    });
    // At this moment the whole dump has been made.
    world.install(
        "pg_restore",
        "cat >/dev/null; grep -rl hush-row \"$TMPDIR\" \"$HOME/..\" --exclude=pg_restore >> ~/found; exit 1",
    );
    world.create_hook("a").env("TMPDIR", &world.home).run().refused(&["pg_restore"]);
    assert_eq!(read(world.home.join("found")), "");
    world.audit();
}
