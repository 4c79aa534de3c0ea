//! `treeberth setup` in a worktree that is in use.

use super::migrated;
use crate::support::{World, read};
use treeberth::berth::Berth;
use treeberth::config::Settings;
use treeberth::project::Project;

const INSTALL: &str = r#"[[setup]]
name = "install"
run = 'echo install >> "$TREEBERTH_MAIN/../runs"; mkdir -p node_modules; cp deps/lock node_modules/a'
outputs = ["node_modules"]
"#;

fn with_packages() -> World {
    let world = migrated(INSTALL);
    world.write("deps/lock", "1");
    world.push();
    world
}

fn due(world: &World) -> Vec<String> {
    let project = Project::require(&world.main).unwrap();
    let berth = Berth::named(&project, "x").unwrap().unwrap();
    let due = treeberth::steps::due::due(&berth, &Settings::load(&project).unwrap()).unwrap();
    due.into_iter().map(|it| format!("{}: {}", it.label, it.reason)).collect()
}

#[test]
fn setup_runs_what_is_due_and_nothing_else() {
    let world = with_packages();
    let path = world.create("x");
    world.runs();
    for (change, expected, runs) in [
        ("mkdir src; echo > src/page.js", "", ""),
        ("echo 'CREATE TABLE b ()' > migrations/20.sql", "migrate: migrations/20.sql is new", "20.sql"),
        ("git add -A; git commit -qm more", "", ""),
        ("treeberth db snapshot later; treeberth db reset", "migrate: migrations/20.sql is new", "20.sql"),
        ("treeberth db reset later", "", ""),
        ("echo 2 > deps/lock", "install: deps/lock changed", "install"),
        ("rm -r node_modules", "install: node_modules is missing", "install"),
    ] {
        world.sh(&path, change);
        assert_eq!(due(&world).concat(), expected, "{change}");
        world.sh(&path, "treeberth setup");
        assert_eq!((world.runs().concat(), due(&world)), (runs.to_owned(), vec![]), "{change}");
    }
    assert_eq!(read(path.join("node_modules/a")), "2\n");
}

#[test]
fn an_adopted_worktree_takes_cached_results_and_is_up_to_date() {
    let world = with_packages();
    world.create("first");
    world.runs();
    world.sh(&world.main, "git worktree add -q ../x && cd ../x && treeberth setup");
    assert_eq!((world.runs(), due(&world)), (vec![], vec![]));
    assert_eq!(read(world.root.join("x/node_modules/a")), "1");
}

#[test]
fn untouched_packages_are_replaced_from_the_cache_and_are_no_work_afterwards() {
    let world = with_packages();
    let [untouched, patched, rebuilt] = ["a", "b", "c"].map(|name| world.create(name));
    world.write("deps/lock", "2");
    world.push();
    world.sh(&rebuilt, "git merge -q main; treeberth setup");
    world.create("d");
    world.runs();
    world.sh(&untouched, "git merge -q main; treeberth setup");
    assert_eq!((world.runs(), read(untouched.join("node_modules/a"))), (vec![], "2".to_owned()));
    world.sh(&patched, "echo mine > node_modules/patch; git merge -q main; treeberth setup");
    assert_eq!(
        (world.runs().concat(), read(patched.join("node_modules/patch"))),
        ("install".into(), "mine\n".into())
    );

    [untouched, patched, rebuilt].iter().for_each(|path| drop(world.remove(path)));
    assert_eq!(["a", "b", "c"].map(|name| world.is_in_trash(name)), [false, true, false]);
}
