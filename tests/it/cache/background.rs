//! Background work keeps to its limits.

use crate::support::{World, eventually, names_in, read, write};
use serde_json::json;

/// A step that makes about 1 MB from the file `input`, after running `first`.
fn project(first: &str, cache: &str) -> World {
    let world = World::new();
    let run = format!(
        "echo built >> \"$TREEBERTH_MAIN/../runs\"; {first}; head -c 1000000 /dev/zero | cat input - > out.private"
    );
    world.configure(&format!("[[setup]]\nname = 'build'\nrun = '''{run}'''\ninputs = ['input']\noutputs = ['out.private']\n[cache]\n{cache}"));
    world.write("input", "0");
    world.push();
    world
}

#[test]
fn init_and_a_sessions_start_begin_warming_at_low_priority_and_do_not_wait_for_it() {
    // The step cannot end before the command that started it has.
    let world = project(
        r#"ps -o nice= -p $$ > "$TREEBERTH_MAIN/../nice"; until [ -e "$TREEBERTH_MAIN/../go" ]; do sleep 0.05; done"#,
        "",
    );
    let go = world.root.join("go");
    for start in [world.treeberth(&["init"]), world.hook("SessionStart", json!({}))] {
        start.ok();
        write(&go, "");
        assert_eq!(world.runs(), ["built"]);
        assert_eq!((read(world.root.join("nice")).trim(), world.spares()), ("19", vec![2, 2]));
        assert_eq!(world.sh(&world.main, "git worktree list | wc -l").trim(), "1");
        world.treeberth(&["gc", "--all"]).ok();
        fs_err::remove_file(&go).unwrap();
    }
}

#[test]
fn a_create_waits_for_the_build_that_is_under_way() {
    let world = project(r#"until [ -e "$TREEBERTH_MAIN/../go" ]; do sleep 0.05; done"#, "");
    world.treeberth(&["init"]).ok();
    eventually("the build", || world.root.join("runs").exists());
    let create = world.create_hook("x").spawn();
    eventually("the checkout", || world.main.join(".claude/worktrees/x").exists());
    write(world.root.join("go"), "");
    assert!(crate::support::Run::of(create).path().join("out.private").exists());
    assert_eq!(world.runs(), ["built"]);
}

#[test]
fn a_create_does_not_wait_long_for_a_background_build() {
    let world = project(
        r#"case $PWD in */warming-*) until [ -e "$TREEBERTH_MAIN/../go" ]; do sleep 0.05; done; esac"#,
        "",
    );
    world.treeberth(&["init"]).ok();
    eventually("the build", || world.root.join("runs").exists());
    assert!(world.create("x").join("out.private").exists());
    write(world.root.join("go"), "");
    assert_eq!(world.runs(), ["built", "built"]);
}

#[test]
fn the_cache_of_an_earlier_format_is_swept() {
    let world = project("true", "");
    world.warm();
    write(world.state().join("cache/v1/results/a/entry.json"), "{}");
    world.warm();
    assert_eq!(names_in(world.state().join("cache")), ["v2"]);
}

#[test]
fn a_failing_build_is_shown_and_not_tried_again_until_something_changes() {
    let world = project("grep -q fixed input || exit 1", "");
    world.treeberth(&["init"]).ok();
    assert_eq!(world.runs(), ["built"]);
    for _ in 0..2 {
        world.hook("SessionStart", json!({})).ok();
        assert_eq!(world.runs(), [""; 0]);
        assert!(
            world.treeberth(&["ls"]).ok().contains("warming failed: the step `build` exited with status 1")
        );
    }
    world.treeberth(&["warm"]).run().refused(&["`build`"]);
    world.write("input", "fixed");
    world.push();
    world.hook("SessionStart", json!({})).ok();
    assert_eq!(world.runs(), ["built", "built"]);
    assert!(!world.treeberth(&["ls"]).ok().contains("failed"));
}

#[test]
fn with_no_spares_nothing_is_built_in_the_background() {
    let world = project("true", "spares = 0");
    world.treeberth(&["init"]).ok();
    world.hook("SessionStart", json!({})).ok();
    assert_eq!(world.runs(), [""; 0]);
    world.create("x");
    world.create("y");
    assert_eq!((world.runs(), world.spares()), (vec!["built".to_owned()], vec![]));
}

#[test]
fn the_least_recently_used_result_goes_first() {
    let world = project("true", "spares = 0\nmax_size = '2.5MB'");
    let built = ["a", "b", "a", "c", "a", "b"].iter().enumerate().map(|(round, input)| {
        world.write("input", input);
        world.push();
        world.create(&format!("w{round}"));
        world.runs().len()
    });
    assert_eq!(built.collect::<Vec<_>>(), [1, 1, 0, 1, 0, 1]);
    assert_eq!(names_in(world.state().join("cache/v2/results")).len(), 2);
}

#[test]
fn spares_and_their_databases_stay_within_max_size() {
    let world = World::new().with_postgres();
    let step = "[[setup]]\nrun = 'psql -q $DATABASE_URL -c \"CREATE TABLE t ()\"'\ndatabase = true";
    let cached = || {
        world.pg().sql("postgres", "SELECT count(*), coalesce(sum(pg_database_size(oid)), 0) FROM pg_database WHERE datname LIKE 'tb%'")
    };
    // An empty database takes 7 to 9 MB.
    for (megabytes, count) in [(100, "5"), (20, "2"), (1, "0")] {
        world.configure(&format!("{step}\n[cache]\nspares = 4\nmax_size = '{megabytes}MB'"));
        world.warm();
        let cached = cached();
        let (found, bytes) = cached.split_once('|').unwrap();
        assert!(
            found == count && bytes.parse::<u64>().unwrap() <= megabytes * 1_000_000,
            "{megabytes} MB: {cached}"
        );
    }
}

#[test]
fn warm_says_what_it_is_doing() {
    let run = project("true", "").treeberth(&["warm"]).run();
    assert_eq!(run.ok(), "");
    for phrase in ["running the step `build`", "making a spare checkout (2 of 2)", "warm: 2 spares ready"] {
        assert!(run.stderr.contains(phrase), "{}", run.stderr);
    }
}
