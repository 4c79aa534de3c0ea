//! Databases and folders that are not treeberth's.

use super::helpers::*;
use crate::support::{World, write};

#[test]
fn the_database_that_an_edited_env_file_names_is_not_dropped() {
    let world = World::new().with_postgres();
    world.pg().sql("postgres", "CREATE DATABASE precious");
    for other in ["precious", "shop_dev"] {
        let path = world.create("a");
        write(path.join(".env"), format!("DATABASE_URL={}\n", world.pg().url(other)));
        world.remove(&path);
        world.settle();
        assert_eq!(world.pg().databases(), ["precious", "shop_dev"]);
    }
}

#[test]
fn a_database_with_the_derived_name_is_neither_adopted_nor_dropped() {
    let world = World::new().with_postgres();
    let path = world.create("a");
    let derived = world.database(&path);
    world.pg().sql("postgres", &format!("DROP DATABASE {derived}"));
    for name in [derived.clone(), format!("{derived}_backup")] {
        world.pg().sql("postgres", &format!("CREATE DATABASE {name}"));
    }
    let foreign = world.pg().databases();
    assert!(world.remove(&path).stderr.contains(&format!("left {derived} on")));
    assert_ne!(world.database(&world.create("a")), derived);
    world.treeberth(&["gc", "--all"]).ok();
    world.settle();
    assert_eq!(world.pg().databases(), foreign);
}

#[test]
fn test_runners_databases_go_with_the_berth() {
    let world = World::new().with_postgres();
    let path = world.create("a");
    let twin = world.database(&path);
    for name in [format!("test_{twin}"), format!("{twin}-2")] {
        world.pg().sql("postgres", &format!("CREATE DATABASE \"{name}\""));
    }
    world.remove(&path);
    audit_all(&world);
}

#[test]
fn a_path_that_is_not_its_worktree_is_never_removed() {
    let world = World::new();
    let path = world.create("a");
    world.sh(
        &world.main,
        "git worktree add -q ../by-git && mkdir .claude/worktrees/plain .claude/worktrees/a/sub",
    );
    for other in [
        world.main.clone(),
        world.root.join("by-git"),
        place(&world, "plain"),
        path.join("sub"),
        world.home.clone(),
    ] {
        world.remove_hook(&other).run().refused(&["stays"]);
        assert!(other.exists());
    }
}

#[test]
fn whatever_took_a_worktrees_place_is_left_alone() {
    for replace in [
        "mkdir a",
        "mkdir ../elsewhere && ln -s ../elsewhere a",
        "git worktree prune && git worktree add -q a -b other",
    ] {
        let world = plain_world();
        let path = world.create("a");
        world.settle();
        world.sh(path.parent().unwrap(), &format!("rm -rf a && {replace} && touch a/precious"));
        world.treeberth(&["rm", "a"]).ok();
        gc(&world);
        assert!(path.join("precious").exists() && world.ls().is_empty(), "{replace}");
    }
}
