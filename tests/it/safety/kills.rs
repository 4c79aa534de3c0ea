//! SIGKILL at every boundary and at random moments, each followed by recovery and an audit.

use super::helpers::*;
use crate::support::{Cmd, World, eventually};
use std::path::Path;
use std::time::Instant;

fn assert_has(points: &[String], wanted: &[&str]) {
    assert!(wanted.iter().all(|it| points.iter().any(|point| point == it)), "{points:?}");
}

/// `prepare` brings the cache to the same state before each create.
fn kill_create_everywhere(world: &World, expected: &[&str], prepare: impl Fn()) {
    prepare();
    let points = points(world, world.create_hook("a"));
    assert_has(&points, expected);
    world.remove(&place(world, "a"));
    for (number, point) in points.iter().enumerate() {
        println!("killed at {point}");
        prepare();
        kill_at(point, world.create_hook("a"));
        // Recovery is by `gc` and by the next create, in turn.
        if number % 2 == 0 {
            gc(world);
            audit_after_kill(world);
        }
        let path = world.create("a");
        assert_ready(world, &path);
        world.remove(&path);
        audit_after_kill(world);
    }
}

#[test]
fn a_create_that_builds_is_recovered_after_a_kill_at_any_boundary() {
    let world = full_world().without_spares();
    kill_create_everywhere(&world, &["checkout:placed", "port:claimed", "step:ran", "create:ready"], || {
        world.treeberth(&["gc", "--all"]).ok();
    });
    world.treeberth(&["gc", "--all"]).ok();
    assert_eq!(world.pg().databases(), ["shop_dev"]);
}

#[test]
fn on_mariadb_and_redis_a_create_is_recovered_after_a_kill_at_any_boundary() {
    let world = full_world_on_mariadb().without_spares();
    kill_create_everywhere(&world, &["redis:claimed", "database:renamed"], || {
        world.treeberth(&["gc", "--all"]).ok();
    });
}

#[test]
fn a_create_from_spares_is_recovered_after_a_kill_at_any_boundary() {
    let mut world = full_world();
    // Little room, or the pool would grow to this burst of creates.
    world.variables.insert("TREEBERTH_CACHE__SPARES".into(), "1".into());
    world.variables.insert("TREEBERTH_CACHE__MAX_SIZE".into(), "20MB".into());
    kill_create_everywhere(&world, &["cache:taken", "database:named"], || {
        world.treeberth(&["warm"]).ok();
        world.settle();
    });
}

#[test]
fn recovery_waits_for_a_git_that_is_still_to_make_the_branch() {
    let world = plain_world();
    let git = world.sh(&world.main, "command -v git");
    let slow = format!("kill -KILL $PPID; sleep 1; '{git}' \"$@\"; touch ~/made");
    world.install("git", &format!("case $* in *--create-reflog*) {slow};; *) exec '{git}' \"$@\";; esac"));
    assert_eq!(world.create_hook("a").run().code, None);
    gc(&world);
    eventually("git to end", || world.home.join("made").exists());
    audit_all(&world);
}

#[test]
fn a_removal_killed_at_any_boundary_is_finished_and_keeps_the_work() {
    let world = full_world();
    let path = world.create("a");
    world.sh(&path, MIXED_WORK);
    let before = fingerprint(&world, &path);
    let points = points(&world, world.remove_hook(&path));
    assert_has(&points, &["remove:begun", "released:databases", "trash:files", "remove:released"]);
    for point in &points {
        println!("killed at {point}");
        restore(&world, "a");
        world.settle();
        assert_eq!(fingerprint(&world, &path), before);
        kill_at(point, world.remove_hook(&path));
        prune(&world);
        gc(&world);
        world.audit();
        assert_eq!(trash(&world), ["a"]);
    }
    assert_eq!(fingerprint(&world, &restore(&world, "a")), before);
}

#[test]
fn a_name_can_be_created_again_after_its_removal_was_killed_at_any_boundary() {
    let world = full_world();
    let path = world.create("a");
    for point in points(&world, world.remove_hook(&path)) {
        println!("killed at {point}");
        assert_ready(&world, &world.create("a"));
        world.settle();
        kill_at(&point, world.remove_hook(&path));
    }
    gc(&world);
    audit_all(&world);
}

#[test]
fn a_restore_killed_at_any_boundary_keeps_the_work_whole() {
    let world = full_world();
    let path = world.create("a");
    world.sh(&path, MIXED_WORK);
    let before = fingerprint(&world, &path);
    world.remove(&path);
    world.settle();
    let points = points(&world, world.treeberth(&["restore", "a"]));
    assert_has(&points, &["checkout:placed", "trash:spent", "restore:placed"]);
    for point in &points {
        println!("killed at {point}");
        world.remove(&path);
        world.audit();
        assert_eq!(trash(&world), ["a"]);
        kill_at(point, world.treeberth(&["restore", "a"]));
        prune(&world);
        gc(&world);
        if !path.exists() {
            restore(&world, "a");
        }
        assert_eq!(fingerprint(&world, &path), before);
        assert_eq!(trash(&world), [""; 0]);
        assert_eq!(world.sh(&world.main, "git for-each-ref refs/treeberth/trash"), "");
    }
}

#[test]
fn work_done_after_a_kill_is_kept_too() {
    let world = plain_world();
    let path = place(&world, "a");
    kill_at("files:written", world.create_hook("a"));
    world.sh(&path, "echo first > first");
    gc(&world);
    assert!(restore(&world, "a").join("first").exists());

    world.settle();
    kill_at("trash:described", world.remove_hook(&path));
    world.sh(&path, MIXED_WORK);
    let before = fingerprint(&world, &path);
    gc(&world);
    prune(&world);
    assert_eq!(fingerprint(&world, &restore(&world, "a")), before);
}

#[test]
fn a_half_written_git_directory_is_no_work() {
    let world = plain_world();
    kill_at("checkout:listed", world.create_hook("a"));
    world.sh(&place(&world, "a"), ": > $(git rev-parse --git-dir)/commondir");
    gc(&world);
    audit_all(&world);
}

#[test]
fn an_ignored_file_written_just_after_a_kill_is_kept() {
    let world = plain_world();
    kill_at("files:written", world.create_hook("a"));
    world.sh(&place(&world, "a"), "echo idea > notes.private");
    gc(&world);
    assert!(restore(&world, "a").join("notes.private").exists());
}

/// Kills the command's group once `share` of the time that it usually takes has passed. False if it had ended.
fn kill_part_way(command: Cmd, usual: std::time::Duration, share: f64) -> bool {
    let mut running = Running(command.spawn());
    std::thread::sleep(usual.mul_f64(share));
    running.signal(rustix::process::Signal::KILL);
    running.0.wait().unwrap().code().is_none()
}

#[test]
fn kills_at_random_moments_leave_nothing_behind() {
    std::thread::scope(|scope| {
        for seed in 0..4 {
            scope.spawn(move || kill_at_random(seed, rounds(3, 50)));
        }
    });
}

fn kill_at_random(seed: u64, wanted: u64) {
    let world = if seed.is_multiple_of(2) { full_world().with_redis() } else { full_world_on_mariadb() };
    fill_main(&world);
    let mut random = fastrand::Rng::with_seed(seed);
    let path = world.create("a");
    world.remove(&path);
    let (mut kills, mut usual) = (0, [None, None]);
    while kills < wanted {
        let (removes, share) = (random.bool(), random.f64());
        println!("seed {seed}, kill {kills}: removing {removes}, at {share}");
        let command = || if removes { world.remove_hook(&path) } else { world.create_hook("a") };
        let holds_work = removes && random.bool();
        if removes {
            assert_ready(&world, &world.create("a"));
            disturb(&world, &path, random.u8(..5));
        }
        if holds_work {
            world.sh(&path, "echo work > work && git add work");
        }
        world.settle();
        let (start, usual) = (Instant::now(), &mut usual[usize::from(removes)]);
        match *usual {
            Some(time) if kill_part_way(command(), time, share) => kills += 1,
            // It was quicker this time, so measure it again.
            Some(_) => *usual = None,
            None => *usual = Some(command().ok()).map(|_| start.elapsed()),
        }
        // A git that updates a ref is sheltered from the kill, and ends by itself.
        eventually("the command's children to end", || world.processes(|_| true).is_empty());
        if holds_work {
            world.remove(&path);
            assert_eq!(world.sh(&restore(&world, "a"), "git show :work && git reset -q --hard"), "work");
            world.remove(&path);
        }
        // A worktree whose removal never began has data, and would outlast `gc`.
        if removes {
            world.remove(&path);
            empty_the_trash(&world);
        }
        gc(&world);
        audit_after_kill(&world);
        assert_main_is_whole(&world);
    }
}

/// What people and tools do to a berth behind treeberth's back.
fn disturb(world: &World, path: &Path, choice: u8) {
    let database = world.database(path);
    let index = redis_index(world, path);
    world.redis().ask(index, &["INCR", "key"]);
    world.settle();
    match choice {
        0 => {
            remake(world, &database);
            on_redis::remake(world, index);
            world.redis().ask(index, &["INCR", "key"]);
        }
        1 => {
            load_schema_into_main(world, &database);
            on_redis::load_into_main(world, index);
        }
        2 => {
            rename(world, &database, "renamed");
            on_redis::rename(world, index, "renamed");
            world.remove(path);
            world.settle();
            world.sql("shop_dev", "DROP DATABASE renamed");
            assert_eq!(world.redis().ask(on_redis::FOREIGN, &["DEL", "renamed"]), 1);
            world.create("a");
        }
        3 => {
            while_disk_is_away(world, || drop(gc(world)));
            assert_ready(world, path);
            assert_eq!(world.redis().ask(index, &["DBSIZE"]), 1);
        }
        _ => {
            world.sh(path, "git rev-parse HEAD > landed && git add landed && git commit -qm landed");
            squash(world, "a");
        }
    }
}
