//! Databases and folders that are not treeberth's.

use super::helpers::*;
use crate::support::{World, read, write};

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
fn a_database_that_had_the_name_first_is_neither_adopted_nor_dropped() {
    let world = World::new().with_postgres();
    let path = world.create("a");
    let derived = world.database(&path);
    world.remove(&path);
    world.settle();
    for name in [derived.clone(), format!("{derived}_backup")] {
        world.pg().sql("postgres", &format!("CREATE DATABASE {name}"));
    }
    let foreign = world.pg().databases();
    assert_ne!(world.database(&world.create("a")), derived);
    world.treeberth(&["gc", "--all"]).ok();
    world.settle();
    assert_eq!(world.pg().databases(), foreign);
}

#[test]
fn a_database_that_is_made_again_under_its_name_is_still_the_berths() {
    for world in each_engine() {
        let path = world.create("a");
        remake(&world, &world.database(&path));
        world.treeberth(&["db", "-w", "a", "reset"]).ok();
        remake(&world, &world.database(&path));
        world.remove(&path);
        audit_all(&world);
    }
}

#[test]
fn a_database_that_is_renamed_is_no_longer_the_berths() {
    let world = World::new().with_postgres();
    let path = world.create("a");
    rename(&world, &world.database(&path), "kept");
    world.remove(&path);
    world.treeberth(&["gc", "--all"]).ok();
    assert_eq!(world.databases(), ["kept", "shop_dev"]);
}

#[test]
fn a_schema_dump_holds_nothing_of_ours() {
    for world in [full_world(), full_world_on_mariadb()] {
        world.treeberth(&["warm"]).ok();
        let path = world.create("a");
        let database = world.database(&path);
        let dump = load_schema_into_main(&world, &database);
        assert!(dump.contains("notes") && !dump.contains("treeberth"), "{dump}");
        world.remove(&path);
        world.audit();
        assert_eq!(world.sql("shop_dev", "SELECT count(*) FROM notes"), "0");
    }
}

#[test]
fn what_the_main_checkout_names_is_never_dropped_reset_or_emptied() {
    for world in each_engine().map(World::with_redis) {
        let path = world.create("a");
        let (database, index) = (world.database(&path), redis_index(&world, &path));
        world.sql(&database, "CREATE TABLE precious (n int)");
        world.redis().ask(index, &["INCR", "precious"]);
        let usual = read(world.main.join(".env"));
        world.write(".env", &read(path.join(".env")));
        world.treeberth(&["db", "-w", "a", "reset"]).run().refused(&["the main checkout names it"]);
        assert!(world.remove(&path).stderr.contains(&format!("left {database} on")));
        world.settle();
        world.write(".env", &usual);
        world.treeberth(&["gc", "--all"]).ok();
        assert_eq!(world.sql(&database, "SELECT count(*) FROM precious"), "0");
        assert_eq!(world.redis().ask(index, &["DBSIZE"]), 1);
    }
}

#[test]
fn what_a_sibling_names_is_dropped_only_after_that_sibling() {
    let world = World::new().with_postgres().with_redis();
    let [a, b] = ["a", "b"].map(|name| world.create(name));
    let (database, index) = (world.database(&a), redis_index(&world, &a));
    world.redis().ask(index, &["INCR", "key"]);
    write(b.join(".env"), read(a.join(".env")));
    assert!(world.remove(&a).stderr.contains("another worktree names it"));
    world.settle();
    assert!(world.databases().contains(&database));
    assert_eq!(world.redis().ask(index, &["DBSIZE"]), 1);
    world.remove(&b);
    world.audit();
}

#[test]
fn an_index_is_not_emptied_while_the_main_checkouts_settings_cannot_be_read() {
    let world = plain_world().with_redis();
    let path = world.create("a");
    let index = redis_index(&world, &path);
    world.redis().ask(index, &["INCR", "key"]);
    world.configure("[mistyped");
    assert!(world.remove(&path).stderr.contains("released later"));
    world.settle();
    assert_eq!(world.redis().ask(index, &["DBSIZE"]), 1);
    world.configure(PORT);
    gc(&world);
    audit_all(&world);
}

#[test]
fn on_mariadb_a_spare_that_is_not_whole_is_never_taken() {
    let world = full_world_on_mariadb().without_spares();
    world.treeberth(&["warm"]).ok();
    // Killed with the spare under its name, and not yet sealed. Without its table, it is as it was a moment before.
    let mariadb = world.mariadb().unwrap();
    let template = mariadb.databases().into_iter().find(|name| name.contains("_cache_")).unwrap();
    kill_at("database:renamed", world.treeberth(&["warm"]).env("TREEBERTH_CACHE__SPARES", "1"));
    let spare =
        mariadb.databases().into_iter().find(|name| name.starts_with(&format!("{template}_"))).unwrap();
    mariadb.sql(&spare, "DROP TABLE notes");
    assert_ready(&world, &world.create("a"));
    world.settle();
    assert!(!mariadb.databases().contains(&spare));
}

#[test]
fn a_failed_setup_forgets_no_database() {
    let world = World::new().with_postgres();
    let path = world.create("a");
    let database = world.database(&path);
    world.sql(&database, "CREATE TABLE typed ()");
    let env = read(world.main.join(".env"));
    world.write(".env", &format!("{env}REDIS_URL=redis://localhost:{}\n", crate::support::free_port()));
    world.treeberth(&["setup"]).dir(&path).run().refused(&["Redis"]);
    world.write(".env", &env.replace("shop_dev", "another"));
    world.treeberth(&["setup"]).dir(&path).ok();
    assert_eq!(world.ls()[0]["databases"][1], *database);
    world.write(".env", &env);
    world.treeberth(&["setup"]).dir(&path).ok();
    assert_eq!(world.sql(&world.database(&path), "SELECT count(*) FROM typed"), "0");
    world.remove(&path);
    audit_all(&world);
}

#[test]
fn a_lock_of_a_running_git_is_never_deleted() {
    let world = World::new();
    let path = world.create("a");
    world.settle();
    let lock = ".git/refs/heads/worktree-a.lock";
    world.sh(&world.main, &format!("touch -t 202001010000 {lock}"));
    assert!(world.remove(&path).stderr.contains("released later"));
    world.settle();
    world.sh(&world.main, &format!("rm {lock}"));
    gc(&world);
    audit_all(&world);
}

#[test]
fn test_runners_databases_go_with_the_berth() {
    let world = World::new().with_postgres();
    let path = world.create("a");
    let own_database = world.database(&path);
    for name in [format!("test_{own_database}"), format!("{own_database}-2")] {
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
