//! Many worktrees, one build.

use super::app;
use crate::support::{Run, World};
use std::collections::BTreeSet;
use std::path::PathBuf;

fn eight_at_once(world: &World, prefix: &str) -> Vec<PathBuf> {
    let children: Vec<_> =
        (0..8).map(|number| world.create_hook(&format!("{prefix}{number}")).spawn()).collect();
    children.into_iter().map(|child| Run::of(child).path()).collect()
}

#[test]
fn eight_at_once_build_once_and_the_pool_grows_to_the_burst() {
    let world = app();
    let first = eight_at_once(&world, "first");
    assert_eq!(world.runs(), ["ci", "run"]);
    // Under load the eight may straggle, and count as smaller bursts.
    assert!(
        world.spares().iter().all(|count| (3..=8).contains(count)) && world.spares().len() == 2,
        "{:?}",
        world.spares()
    );

    let all = [first, eight_at_once(&world, "second")].concat();
    assert_eq!(world.runs(), [""; 0]);
    assert_eq!(all.iter().map(|path| world.database(path)).collect::<BTreeSet<_>>().len(), 16);
    for path in &all {
        assert_eq!(
            world.sh(path, "node node_modules/.bin/left; find node_modules -type f -links +1"),
            "1.0.0"
        );
        assert_eq!(world.pg().sql(&world.database(path), "TABLE notes"), "first");
    }
}

#[test]
fn a_spare_is_taken_by_renaming_and_not_by_copying() {
    let world = app();
    world.warm();
    let inodes = world.sh(
        &world.state().join("cache/v1/spares"),
        "find . \\( -name cli.js -o -name README.md \\) -exec ls -i {} +",
    );
    let oids = world.pg().sql("postgres", "SELECT oid FROM pg_database");
    world.write("later", "The base has moved.");
    world.push();
    world.sh(&world.main, "git revert --no-edit HEAD && git push -q origin HEAD");

    let path = world.create("x");
    for line in world.sh(&path, "ls -i README.md node_modules/left/cli.js").lines() {
        assert!(
            inodes.split_whitespace().any(|inode| Some(inode) == line.split_whitespace().next()),
            "{line}"
        );
    }
    let oid = world
        .pg()
        .sql("postgres", &format!("SELECT oid FROM pg_database WHERE datname = '{}'", world.database(&path)));
    assert!(oids.lines().any(|known| known == oid));
}

#[test]
fn with_no_configuration_a_new_migration_costs_no_install_and_other_commits_cost_nothing() {
    let world = World::new().with_postgres().with_example("nextjs");
    let npm = treeberth::sys::shell::find_program("npm").unwrap();
    world.install(
        "npm",
        &format!("echo \"$1\" >> {}/runs\nexec {} \"$@\"", world.root.display(), npm.display()),
    );
    world.warm();
    assert_eq!(world.runs(), ["ci", "run"]);
    for (name, file, expected) in
        [("a", "app/other.ts", &[][..]), ("b", "migrations/9999999999999_more.sql", &["run"])]
    {
        world.write(file, "-- Up Migration\nCREATE TABLE more ();\n");
        world.push();
        world.create(name);
        assert_eq!(world.runs(), expected);
    }
}
