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
        &world.state().join("cache/v2/spares"),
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
    let world = World::new().with_postgres().with_example("nextjs").without_spares();
    let npm = treeberth::sys::shell::find_program("npm").unwrap();
    world.install(
        "npm",
        &format!("echo \"$1\" >> {}/runs\nexec {} \"$@\"", world.root.display(), npm.display()),
    );
    world.warm();
    // The second run shows that the migrator applies each file once.
    assert_eq!(world.runs(), ["ci", "run", "run"]);
    for (name, file, expected) in
        [("a", "app/other.ts", &[][..]), ("b", "migrations/9999999999999_more.sql", &["run"])]
    {
        world.write(file, "-- Up Migration\nCREATE TABLE more ();\n");
        world.push();
        world.create(name);
        assert_eq!(world.runs(), expected);
    }
}

fn many_files() -> World {
    let world = World::new();
    world.configure("[[setup]]\nrun = 'mkdir -p node_modules/a; cd node_modules; touch a/b; seq 600 | xargs touch'\noutputs = ['node_modules']\n[cache]\nspares = 4");
    world.sh(&world.main, "mkdir src; for i in $(seq 600); do echo old > src/$i.js; done");
    world.push();
    world.warm();
    world
}

#[test]
fn a_clean_up_that_strays_into_the_spares_reaches_no_worktree() {
    let world = many_files();
    world.sh(&world.main, "find .git -path '*/spares/*' -name b -delete; find .git -name 7.js -exec sh -c 'echo new > $0' {} \\;");
    let path = world.create("x");
    assert_eq!(world.sh(&path, "ls node_modules/a; cat src/7.js"), "b\nold");
}

#[test]
fn packages_go_back_to_the_pool_only_if_untouched() {
    let world = many_files();
    for (change, returned) in [
        ("echo x > node_modules/1", 0),
        ("mv node_modules/a node_modules/z", 0),
        ("rm node_modules/1", 0),
        (":", 1),
    ] {
        let path = world.create("x");
        world.settle();
        world.sh(&path, change);
        world.remove(&path);
        world.settle();
        assert_eq!(world.spares().iter().sum::<usize>(), 8 + returned, "{change}");
    }
}
