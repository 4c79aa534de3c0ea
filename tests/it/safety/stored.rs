//! What is on disk: damaged, from a newer version, or from version 1, which must always open.

use super::helpers::*;
use crate::support::{World, names_in, read, source, write};
use serde_json::{Value, json};

const UNREADABLE: [(&str, &str); 4] = [
    ("", "damaged"),
    (r#"{"version": 1, "id": "#, "damaged"),
    (r#"{"version": 1}"#, "damaged"),
    (r#"{"version": 99, "id": []}"#, "newer version"),
];

#[test]
fn an_unreadable_record_is_reported_and_left_alone_and_stops_nothing() {
    let world = plain_world().with_postgres();
    let path = world.create("a");
    world.settle();
    let (file, databases) = (only_in(&world, "berths"), world.pg().databases());
    let sound = read(&file);
    for (text, report) in UNREADABLE {
        write(&file, text);
        world.create("b");
        assert_eq!(world.ls().len(), 1);
        let run = world.treeberth(&["gc"]).run();
        assert!(run.ok().starts_with("removed b") && run.stderr.contains(report), "{run:?}");
        world.remove_hook(&path).run().refused(&[report, file.to_str().unwrap()]);
        world.create_hook("a").run().refused(&[report]);
        world.settle();
        assert_eq!(
            (read(&file), path.exists(), world.pg().databases()),
            (text.into(), true, databases.clone())
        );
    }
    write(&file, sound);
    world.remove(&path);
    audit_all(&world);
}

#[test]
fn a_record_that_was_deleted_comes_back_with_its_database() {
    let world = plain_world().with_postgres();
    let path = world.create("a");
    let variables = world.env(&path);
    world.sql(&world.database(&path), "CREATE TABLE typed ()");
    for command in ["gc", "setup"] {
        world.settle();
        fs_err::remove_file(only_in(&world, "berths")).unwrap();
        world.treeberth(&[command]).dir(&path).ok();
        assert_eq!(world.env(&path), variables);
        assert_eq!(world.sql(&world.database(&path), "SELECT count(*) FROM typed"), "0");
    }
    world.remove(&path);
    audit_all(&world);
}

#[test]
fn an_unreadable_trash_entry_is_reported_and_left_alone() {
    let world = World::new();
    let path = world.create("a");
    world.sh(&path, "touch work");
    world.remove(&path);
    world.settle();
    let entry = only_in(&world, "trash");
    for (text, report) in UNREADABLE {
        write(entry.join("entry.json"), text);
        let run = world.treeberth(&["gc"]).run();
        assert!(run.code == Some(0) && run.stderr.contains(report), "{run:?}");
        assert!(entry.join("tree/work").exists());
    }
}

#[test]
fn databases_are_dropped_after_the_repositorys_id_is_lost() {
    let world = World::new().with_postgres();
    let path = world.create("a");
    world.settle();
    write(world.state().join("identity.json"), "");
    world.remove(&path);
    audit_all(&world);
}

#[test]
fn a_resource_of_a_later_version_is_kept_and_stops_nothing() {
    let world = plain_world().with_postgres();
    let path = world.create("a");
    let variables = world.env(&path);
    world.settle();
    let bucket = json!({ "kind": "bucket", "name": "uploads", "regions": [1, 2] });
    edit_json(&only_in(&world, "berths"), |it| it["resources"].as_array_mut().unwrap().push(bucket.clone()));
    let stored = |folder| serde_json::from_str::<Value>(&read(only_in(&world, folder))).unwrap();

    assert_eq!(world.env(&path), variables);
    world.treeberth(&["setup"]).dir(&path).ok();
    world.treeberth(&["db", "snapshot", "saved"]).dir(&path).ok();
    let record = stored("berths");
    assert!(record["snapshots"]["saved"].is_object());
    assert!(record["resources"].as_array().unwrap().contains(&bucket));

    world.remove(&path);
    world.settle();
    assert_eq!(stored("leftovers")["resources"], json!([bucket]));
    assert_eq!(world.databases(), ["shop_dev"]);
    assert_eq!(world.claims(), [""; 0]);
}

#[test]
fn a_damaged_record_does_not_leave_the_shell_with_the_main_database() {
    let world = World::new().with_postgres();
    let path = world.create("a");
    world.settle();
    let session_file = world.root.join("session-env");
    for (text, report) in UNREADABLE {
        write(only_in(&world, "berths"), text);
        write(&session_file, "");
        let start =
            world.hook("SessionStart", json!({ "cwd": path })).env("CLAUDE_ENV_FILE", &session_file).run();
        assert!(start.ok().contains(report), "the agent is not told: {start:?}");
        assert!(!start.stdout.contains("shares"), "{start:?}");
        for load in [r#"eval "$(treeberth env)""#, r#". "$SESSION_FILE""#] {
            let script = format!("{load}; echo ${{DATABASE_URL-}} ${{REPLICA-}} ${{PGDATABASE-}} $EDITOR");
            let shell = world
                .command("sh")
                .args(["-c", &script])
                .env("SESSION_FILE", &session_file)
                .env("DATABASE_URL", world.pg().url("shop_dev"))
                .env("REPLICA", world.pg().url("shop_dev"))
                .env("PGDATABASE", "shop_dev")
                .env("EDITOR", "vi");
            assert_eq!(shell.dir(&path).ok(), "vi", "{load}");
        }
    }
}

/// Never edit the files in `version-1`: they are what users have on their disks.
fn version_1(world: &World, file: &str) -> String {
    read(source("tests/it/safety/version-1").join(file))
        .replace("$MAIN", world.main.to_str().unwrap())
        .replace("$HEAD", &world.sh(&world.main, "git rev-parse HEAD"))
        .replace("\"$NOW\"", &treeberth::sys::now().to_string())
        .replace("\"$PG_PORT\"", &world.pg().port.to_string())
}

#[test]
fn a_version_1_record_and_claim_open_and_are_released() {
    let world = World::new().with_postgres();
    let (key, ports) = ("old@d5af3b2b.json", world.home.join(".local/state/treeberth/registry/ports"));
    world.sh(&world.main, "git worktree add -q .claude/worktrees/old -b worktree-old");
    world.write(".git/worktrees/old/treeberth", key);
    write(world.state().join("berths").join(key), version_1(&world, "record.json"));
    write(ports.join("26999"), version_1(&world, "claim.json"));
    world.pg().sql("postgres", "CREATE DATABASE shop_dev_old");
    world.pg().sql("postgres", "COMMENT ON DATABASE shop_dev_old IS 'treeberth aaaaaaaaaaaa 0123456789ab'");

    let path = place(&world, "old");
    assert_eq!((port(&world, &path), world.ls()[0]["branch"].as_str()), (26999, Some("worktree-old")));
    world.remove(&path);
    audit_all(&world);
    assert!(world.root.join("torn-down").exists());
}

#[test]
fn a_version_1_trash_entry_is_restored() {
    let world = World::new().with_postgres();
    let entry = world.state().join("trash/0123456789ab");
    write(entry.join("entry.json"), version_1(&world, "entry.json"));
    world.sh(
        &entry,
        "git -C ../../../.. worktree add -q --detach \"$PWD/tree\" && mv ../../../worktrees/tree admin",
    );
    write(entry.join("tree/work"), "kept\n");
    let path = restore(&world, "old");
    assert_eq!(world.sh(&path, "git branch --show-current; git status --porcelain"), "worktree-old\n?? work");
    assert_eq!(names_in(world.state().join("trash")), [""; 0]);
}
