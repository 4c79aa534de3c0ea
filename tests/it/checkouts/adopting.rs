//! `treeberth setup`, and worktrees that were there before.

use super::helpers::{COUNTED_STEP, WAYS};
use crate::support::{Run, World, read, write};

const MIGRATE: &str = r#"
[[setup]]
name = "migrate"
run = 'for file in migrations/*; do psql "$DATABASE_URL" -qf "$file"; done'
inputs = ["migrations"]
database = true
"#;

fn shop() -> World {
    let world = World::new().with_postgres();
    world.write("deps.lock", "one");
    world.write("migrations/1.sql", "CREATE TABLE IF NOT EXISTS notes (body text)");
    world.configure(&format!("{COUNTED_STEP}{MIGRATE}"));
    world.push();
    world
}

#[test]
fn setup_follows_a_merge_and_keeps_the_data() {
    for way in WAYS {
        let world = shop();
        let worktree = world.create_by(way, "x");
        let (before, database) = (world.env(&worktree), world.database(&worktree));
        world.pg().sql(&database, "INSERT INTO notes VALUES ('mine')");
        world.treeberth(&["setup"]).dir(&worktree).ok();
        assert_eq!(world.step_runs(), 1);

        world.write("deps.lock", "two");
        world.write("migrations/2.sql", "ALTER TABLE notes ADD done bool DEFAULT true");
        world.push();
        // A template of the new migrations exists, and must not take the data's place.
        world.create("y");
        world.sh(&worktree, "git merge -q main");
        world.treeberth(&["setup"]).dir(worktree.join("migrations")).ok();
        assert_eq!(read(worktree.join("node_modules/installed")), "two");
        assert_eq!(world.pg().sql(&database, "SELECT body || ' ' || done FROM notes"), "mine true");
        assert_eq!(world.env(&worktree), before);
    }
}

#[test]
fn setup_adopts_a_worktree_of_plain_git_with_its_work() {
    let world = shop();
    let worktree = world.root.join("my tree");
    world.in_main(
        "git worktree add -qb mine '../my tree'; cp .env '../my tree/'; echo MINE=1 >> '../my tree/.env'",
    );
    write(worktree.join("draft"), "draft");
    world.treeberth(&["setup"]).dir(&worktree).ok();
    let (database, env) = (world.database(&worktree), read(worktree.join(".env")));
    assert!(database != "shop_dev" && env.contains(&database) && env.contains("MINE=1"), "{env}");
    assert_eq!(world.pg().sql(&database, "SELECT count(*) FROM notes"), "0");
    assert_eq!(world.sh(&worktree, "git status -s; cat node_modules/installed"), "?? draft\none");

    world.treeberth(&["rm", "my-tree"]).ok();
    assert!(world.is_in_trash("my-tree"));
    world.audit();
    world.in_main("git rev-parse --verify mine");
}

#[test]
fn a_failed_adoption_leaves_the_worktree() {
    let world = World::new();
    world.configure("[[setup]]\nrun = 'false'");
    world.in_main("git worktree add -q ../other; touch ../other/draft");
    let worktree = world.root.join("other");
    world.treeberth(&["setup"]).dir(&worktree).run().refused(&["false"]);
    world.settle();
    assert_eq!(world.sh(&worktree, "git status -s"), "?? draft");
    assert!(world.ls().is_empty());
    world.treeberth(&["setup"]).run().refused(&["main checkout"]);
}

#[test]
fn the_clients_own_worktrees_keep_their_names() {
    let world = World::new();
    for folder in ["by+setup", "by+hook"] {
        world.in_main(&format!("git worktree add -qb worktree-{folder} .claude/worktrees/{folder}"));
    }
    let folder = world.main.join(".claude/worktrees");
    world.treeberth(&["setup"]).dir(folder.join("by+setup")).ok();
    world.treeberth(&["new", "by/hook", "--base", "main"]).run().refused(&["a worktree already"]);
    assert_eq!(world.create("by/setup"), folder.join("by+setup"));
    assert_eq!(world.create("by/hook"), folder.join("by+hook"));
}

#[test]
fn folders_of_one_name_are_adopted_apart_even_at_once() {
    let world = World::new();
    world.in_main("git worktree add -q --detach ../a/x; git worktree add -q --detach ../b/x");
    let folders = ["a/x", "b/x", "a/x", "b/x"].map(|folder| world.root.join(folder));
    for child in folders.each_ref().map(|folder| world.treeberth(&["setup"]).dir(folder).spawn()) {
        Run::of(child).ok();
    }
    assert_eq!(world.ls().len(), 2);
    assert_ne!(world.env(&folders[0])["TREEBERTH_NAME"], world.env(&folders[1])["TREEBERTH_NAME"]);
}

#[test]
fn a_copy_of_a_worktree_cannot_take_the_originals_place() {
    let world = World::new();
    let original = world.create("x");
    world.in_main("cp -R .claude/worktrees/x ../copy");
    world.treeberth(&["setup"]).dir(world.root.join("copy")).run().refused(&["git knows this worktree as"]);
    assert_eq!(world.env(&original)["TREEBERTH_NAME"], "x");
}

#[test]
fn a_failed_or_killed_adoption_leaves_every_file_as_it_was() {
    let world = World::new().with_postgres();
    world.write(".env.local", "ONLY_IN_MAIN=1\n");
    world.configure("[[setup]]\nrun = 'mkdir node_modules; touch node_modules/x made; echo step | tee -a .env >> README.md; false'");
    world.in_main(
        "git worktree add -q ../other; cp .env ../other; echo MINE=1 >> ../other/.env; touch ../other/draft",
    );
    let worktree = world.root.join("other");
    let files = || world.sh(&worktree, "find . -type f -exec cksum {} + | sort; ls -l .env; git status -s");
    let before = files();
    world.treeberth(&["setup"]).dir(&worktree).run().refused(&["exited with status 1"]);
    assert_eq!(files(), before);
    assert_eq!(
        world.treeberth(&["setup"]).dir(&worktree).env("FAULT_POINT", "files:written").run().code,
        None
    );
    world.treeberth(&["gc"]).ok();
    assert_eq!(files(), before);
    assert_eq!(world.databases(), ["shop_dev"]);
}
