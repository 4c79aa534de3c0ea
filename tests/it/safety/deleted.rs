//! Repositories that are deleted or cloned again, with their databases still on the server.

use super::helpers::*;
use crate::support::World;

const CLONE: &str = "git clone -q origin.git shop && cp saved.env shop/.env";

fn with_a_berth(world: World) -> World {
    let path = world.create("a");
    world.redis().ask(redis_index(&world, &path), &["INCR", "key"]);
    world.treeberth(&["db", "-w", "a", "snapshot"]).ok();
    world.settle();
    world.sh(&world.root, "cp shop/.env saved.env");
    world
}

fn gc_from_outside(world: &World, options: &[&str]) -> String {
    world.treeberth(&["gc"]).args(options).dir(&world.home).ok()
}

#[track_caller]
fn assert_all_released(world: &World) {
    let all = world.mariadb().map_or_else(|| world.pg().databases(), |mariadb| mariadb.databases());
    assert_eq!(all, ["shop_dev"]);
    assert_eq!(world.claims(), [""; 0]);
    assert_eq!(world.redis().ask(15, &["DBSIZE"]), 0);
    assert_eq!(gc_from_outside(world, &[]), "");
}

#[test]
fn gc_releases_what_a_deleted_repository_had() {
    for world in [full_world().with_redis(), full_world_on_mariadb()].map(with_a_berth) {
        world.sh(&world.root, "rm -rf shop");
        assert!(gc_from_outside(&world, &["--dry-run"]).starts_with("would release"));
        assert!(gc_from_outside(&world, &[]).starts_with("released the databases and ports"));
        assert_all_released(&world);
    }
}

#[test]
fn gc_in_a_new_clone_releases_what_the_old_one_had_and_nothing_of_its_own() {
    let world = with_a_berth(full_world().with_redis());
    world.sh(&world.root, &format!("rm -rf shop && {CLONE}"));
    let path = world.create("a");
    world.sh(&path, "touch work");
    gc(&world);
    assert_eq!(world.databases(), ["shop_dev", &world.database(&path)]);
    world.remove(&path);
    world.settle();
    assert_all_released(&world);
}

#[test]
fn a_repository_that_was_moved_aside_keeps_everything() {
    let world = with_a_berth(full_world().with_redis());
    let before = (world.pg().databases(), world.claims());
    world.sh(&world.root, &format!("mv shop old && {CLONE}"));
    assert_eq!(gc(&world), "");
    assert_eq!((world.pg().databases(), world.claims()), before);
}

#[test]
fn a_repository_that_may_be_on_another_disk_is_released_only_on_the_users_word() {
    let world = with_a_berth(full_world().with_redis());
    let before = world.pg().databases();
    world.sh(&world.root, "tar cf elsewhere.tar shop && rm -rf shop");
    assert!(gc_from_outside(&world, &[]).contains("it may have moved; if not, run `treeberth gc --deleted"));
    assert_eq!(world.pg().databases(), before);
    gc_from_outside(&world, &["--deleted", world.main.to_str().unwrap()]);
    assert_all_released(&world);
}

#[test]
fn a_worktree_that_outlives_its_repository_keeps_its_database() {
    let world = full_world();
    let path = world.treeberth(&["new", "a", "--path", "../a"]).run().path();
    let database = world.database(&path);
    world.settle();
    world.sh(&world.root, "rm -rf shop");
    assert!(gc_from_outside(&world, &[]).contains("still exists"));
    assert_eq!(world.databases(), ["shop_dev", &database]);
}

#[test]
fn a_detached_server_goes_with_its_deleted_repository() {
    let world = World::new();
    world.configure(
        r#"ports.web.run = """node -e 'require("net").createServer().listen(process.env.PORT)' """"#,
    );
    let port = port(&world, &world.create("a"));
    world.treeberth(&["dev", "a", "--detach"]).ok();
    world.settle();
    world.sh(&world.root, "rm -rf shop");
    assert!(gc_from_outside(&world, &[]).starts_with("released"));
    assert!(!treeberth::sys::port::answers(port));
    crate::support::eventually("the supervisor to end", || world.processes(|_| true).is_empty());
}
