//! A full disk, and a worktree on another disk. A user and mount namespace lets anyone mount one.

use super::helpers::*;
use crate::support::{Cmd, Postgres, World, read};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

/// Runs the calling test again, with its temporary folder on a small disk, and gives `None`.
/// In that second run, gives a folder on the usual disk, with a database's URL in its file `env`.
fn on_a_small_disk() -> Option<PathBuf> {
    if let Some(outside) = std::env::var_os("OUTSIDE_THE_SMALL_DISK") {
        return Some(outside.into());
    }
    let (mount, outside, postgres) =
        (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap(), Postgres::new());
    postgres.sql("postgres", "CREATE DATABASE shop_dev");
    crate::support::write(outside.path().join("env"), format!("DATABASE_URL={}\n", postgres.url("shop_dev")));
    let script = r#"mount -t tmpfs -o size=8m tmpfs "$TMPDIR" && exec "$0" --exact "$1""#;
    let printed = Cmd::new(Command::new("unshare"))
        .args(["--user", "--map-root-user", "--mount", "sh", "-c", script])
        .args([std::env::current_exe().unwrap()])
        .args(std::thread::current().name())
        .env("TMPDIR", mount.path())
        .env("OUTSIDE_THE_SMALL_DISK", outside.path())
        .ok();
    assert!(printed.contains(" 1 passed"), "{printed}");
    assert_eq!(postgres.databases(), ["shop_dev"]);
    None
}

/// Leaves `pages` of 4 KiB free, until it is dropped.
fn fill_disk(world: &World, pages: u64) -> std::fs::File {
    world.settle();
    let mut file = tempfile::tempfile().unwrap();
    while file.write_all(&[1; 4096]).is_ok() {}
    file.set_len(file.metadata().unwrap().len() - pages * 4096).unwrap();
    file
}

#[test]
fn a_create_on_a_full_disk_succeeds_or_says_why_and_leaves_nothing() {
    let Some(outside) = on_a_small_disk() else { return };
    let world = plain_world();
    world.write(".env", &read(outside.join("env")));
    world.remove(&world.create("a"));
    for pages in 0.. {
        println!("{pages} pages free");
        let filler = fill_disk(&world, pages);
        let run = world.create_hook("a").run();
        world.settle();
        drop(filler);
        if run.code == Some(0) {
            assert!(pages > 0);
            assert_eq!(read(run.path().join("README.md")), "A shop.\n");
            assert!(read(run.path().join(".env")).contains(&world.database(&run.path())));
            world.remove(&run.path());
            return audit_all(&world);
        }
        assert_eq!((run.code, run.stdout.as_str()), (Some(1), ""), "{run:?}");
        assert!(!place(&world, "a").exists(), "{run:?}");
        gc(&world);
        audit_all(&world);
    }
}

#[test]
fn the_cache_and_the_spares_stop_growing_on_a_nearly_full_disk() {
    let Some(_) = on_a_small_disk() else { return };
    let world = World::new();
    world.configure("[[setup]]\nrun = 'head -c 1000000 /dev/zero > out.private'\noutputs = ['out.private']");
    let cached = || world.sh(&world.state(), "find cache -size +900k | wc -l").trim().to_owned();
    world.treeberth(&["init"]).ok();
    world.settle();
    assert_eq!(cached(), "3");
    world.treeberth(&["gc", "--all"]).ok();
    // Room for the worktree's own copy and nearly for a second, but not for the disk's reserve too.
    let _filler = fill_disk(&world, 560);
    assert!(world.create("a").join("out.private").exists());
    world.settle();
    assert_eq!(cached(), "0");
}

#[test]
fn a_removal_on_a_full_disk_succeeds_and_keeps_the_work() {
    let Some(outside) = on_a_small_disk() else { return };
    let world = plain_world();
    world.write(".env", &read(outside.join("env")));
    let path = world.create("a");
    world.sh(&path, MIXED_WORK);
    let before = fingerprint(&world, &path);
    for pages in [0, 1, 3] {
        let filler = fill_disk(&world, pages);
        world.remove(&path);
        world.audit();
        drop(filler);
        prune(&world);
        assert_eq!(fingerprint(&world, &restore(&world, "a")), before);
    }
    world.remove(&path);
}

#[test]
fn a_worktree_on_another_disk_goes_to_the_trash_and_comes_back() {
    let Some(outside) = on_a_small_disk() else { return };
    let (world, path) = (plain_world(), outside.join("a"));
    world.treeberth(&["new", "a", "--path"]).args([&path]).ok();
    world.sh(&path, MIXED_WORK);
    // The first is tracked in spite of its name. The second would not fit.
    world.sh(
        &path,
        "mkdir -p fixture/node_modules node_modules && echo 1 > fixture/node_modules/x
        git add -f fixture && echo 2 > fixture/node_modules/x && head -c 9000000 /dev/zero > node_modules/big
        echo 'Signature: 8a477f597d28d172789f06886806bc55' > node_modules/CACHEDIR.TAG",
    );
    let before = fingerprint(&world, &path);
    world.settle();
    kill_at("trash:in-transit", world.remove_hook(&path));
    gc(&world);
    assert_eq!(crate::support::names_in(&outside), ["env"]);
    prune(&world);
    assert_eq!(fingerprint(&world, &restore(&world, "a")), before);
}
