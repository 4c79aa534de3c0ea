//! Commands that find a worktree, a branch or a pull request by its name.

use super::{assert_has, commit};
use crate::support::{World, read, write};

#[test]
fn path_prints_the_folder_and_rm_takes_several_names() {
    let world = World::new();
    let [first, _, _] = ["a", "b", "c"].map(|name| world.create(name));

    assert_eq!(world.treeberth(&["path", "a"]).run().path(), first);
    world.treeberth(&["path", "nobody"]).run().refused(&["no worktree `nobody`"]);
    world.treeberth(&["rm", "a", "../b"]).run().refused(&["../b"]);
    assert_eq!(world.ls().len(), 3);
    world.treeberth(&["rm", "a", "nobody", "c"]).ok();
    assert_eq!(world.ls().iter().map(|row| &row["name"]).collect::<Vec<_>>(), ["b"]);
}

#[test]
fn a_branch_that_only_the_remote_has_is_fetched() {
    let world = World::new();
    world.sh(&world.root, "git -C origin.git branch feat/mate main");

    let worktree = world.treeberth(&["new", "x", "--branch", "feat/mate"]).run().path();

    assert_eq!(
        world.sh(&worktree, "git rev-parse --abbrev-ref HEAD @{upstream}"),
        "feat/mate\norigin/feat/mate"
    );
}

#[test]
fn a_pull_request_moves_to_its_new_head_untrusted_unless_the_worktree_holds_work() {
    let world = World::new();
    let push = |message: &str| {
        let commit = world.sh(&world.main, &format!("git commit-tree -p HEAD -m {message} 'HEAD^{{tree}}'"));
        world.sh(&world.main, &format!("git push -qf origin {commit}:refs/pull/7/head"));
        commit
    };
    let new = || world.treeberth(&["new", "pr-7"]).run().path();
    push("one");
    let worktree = new();
    world.treeberth(&["setup", "pr-7"]).ok();
    assert_eq!(world.ls()[0]["state"], "ready");

    let second = push("two");
    assert_eq!(world.sh(&new(), "git rev-parse HEAD"), second);
    assert_eq!(world.ls()[0]["state"], "untrusted");

    write(worktree.join("review.txt"), "notes");
    push("three");
    assert_eq!(world.sh(&new(), "git rev-parse HEAD"), second);
    assert_eq!(read(worktree.join("review.txt")), "notes");
}

#[test]
fn no_setup_gets_past_a_server_that_is_down_and_setup_all_catches_up() {
    let world = World::new().with_postgres();
    world.configure(
        "[[setup]]\nname = 'build'\nrun = 'cp README.md built.private'\noutputs = ['built.private']",
    );
    world.push();
    let before = world.create("before");
    commit(&world, &before, "README.md", "changed");
    world.pg().stop();
    world.treeberth(&["new", "x"]).run().refused(&["--no-setup"]);

    let worktree = world.treeberth(&["new", "x", "--no-setup"]).run().path();

    let database = world.database(&worktree);
    assert!(database.contains("_x"), "{database}");
    assert!(world.ls().iter().all(|row| row["state"] == "stale"));
    world.pg().start();
    assert_has(&world.ls()[1]["stale"].to_string(), &["build: "]);
    world.treeberth(&["setup", "--all"]).ok();
    assert!(world.ls().iter().all(|row| row["state"] == "ready"));
    assert!(world.databases().contains(&database) && worktree.join("built.private").exists());
    assert_eq!(read(before.join("built.private")), "changed");

    world.sql("postgres", &format!("DROP DATABASE {database}"));
    assert_has(&world.ls()[1]["stale"].to_string(), &["is gone"]);
}

#[test]
fn a_database_that_the_app_makes_itself_after_no_setup_is_the_berths() {
    let world = World::new().with_postgres();
    world.pg().stop();
    let [kept, removed] = ["x", "y"].map(|name| world.treeberth(&["new", name, "--no-setup"]).run().path());
    assert!(world.ls().iter().all(|row| row["state"] == "stale"));
    world.settle();
    world.pg().start();
    let names = [&kept, &removed].map(|path| world.database(path));
    names.iter().for_each(|name| drop(world.sql("postgres", &format!("CREATE DATABASE {name}"))));

    world.remove(&removed);
    world.treeberth(&["setup", "x"]).ok();

    assert_eq!((world.database(&kept), &world.ls()[0]["state"]), (names[0].clone(), &"ready".into()));
    world.remove(&kept);
    world.audit();
}
