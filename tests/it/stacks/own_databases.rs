//! What a berth's own Postgres database is called, and what it starts as.

use crate::support::{World, eventually};
use std::collections::BTreeSet;

#[test]
fn alike_names_get_their_own_databases_and_ports() {
    let world = World::new().with_postgres();
    let long = "x".repeat(62);
    let names = ["a-b", "a_b", "dev", "fix-19", "fix-22", &format!("{long}1"), &format!("{long}2")];
    let worktrees = names.map(|name| world.create(name));
    let ports: BTreeSet<u16> = worktrees.iter().map(|it| world.ports_of(it)["web"]).collect();
    assert_eq!(ports.len(), names.len());
    let mut left: BTreeSet<String> = world.pg().databases().into_iter().collect();
    assert_eq!(left.len(), names.len() + 1);
    for worktree in &worktrees {
        assert!(left.remove(&world.database(worktree)));
        world.remove(worktree);
        world.settle();
        assert_eq!(BTreeSet::from_iter(world.pg().databases()), left);
    }
}

#[test]
fn an_own_database_follows_the_commit_unless_a_copy_of_the_busy_main_database_is_asked_for() {
    let world = World::new().with_postgres();
    let pg = world.pg();
    pg.sql("shop_dev", "CREATE TABLE ahead ()");
    let mut session = pg.psql("app", "shop_dev").args(["-c", "SELECT pg_sleep(600)"]).spawn();
    let is_connected = || {
        pg.sql(
            "postgres",
            "SELECT count(*) FROM pg_stat_activity WHERE datname = 'shop_dev' AND query LIKE '%pg_sleep%'",
        ) == "1"
    };
    eventually("the session", is_connected);
    let tables =
        |name| pg.sql(&world.database(&world.create(name)), "SELECT relname FROM pg_stat_user_tables");
    assert_eq!(tables("fresh"), "");
    world.configure("database.from = 'main'");
    assert_eq!(tables("copied"), "ahead");
    assert!(is_connected());
    session.kill().unwrap();
    session.wait().unwrap();
}

#[test]
fn a_role_without_createdb_is_told_the_statement_that_cures_it() {
    let world = World::new().with_postgres();
    world.write(".env", &format!("DATABASE_URL={}", world.pg().url("shop_dev").replace("app:", "plain:")));
    let cure = r#"ALTER ROLE "plain" CREATEDB"#;
    world.create_hook("a").run().refused(&[cure]);
    world.audit();
    world.pg().psql("postgres", "postgres").args(["-c", cure]).ok();
    world.create("a");
}

#[test]
fn an_own_database_that_a_step_drops_and_makes_again_still_goes_with_the_berth() {
    let world = World::new().with_postgres();
    let remake = r#"name=${DATABASE_URL##*/}
        psql "${DATABASE_URL%/*}/postgres" -c "DROP DATABASE $name" -c "CREATE DATABASE $name"
        psql "$DATABASE_URL" -c "CREATE TABLE notes ()""#;
    let failing = format!("{remake}; false");
    world.configure(&format!("[[setup]]\nrun = {failing:?}\ndatabase = true"));
    world.create_hook("a").run().refused(&["exited with status 1"]);
    world.audit();

    world.configure(&format!("[[setup]]\nrun = {remake:?}\ndatabase = true"));
    for worktree in ["built", "cached"].map(|name| world.create(name)) {
        assert_eq!(world.pg().sql(&world.database(&worktree), "SELECT count(*) FROM notes"), "0");
        world.remove(&worktree);
    }
    world.audit();
}

#[test]
fn an_app_with_no_migrations_starts_from_a_copy_of_the_main_database() {
    let world = World::new().with_postgres();
    world.write("package.json", "{}");
    world.push();
    world.sql("shop_dev", "CREATE TABLE notes AS SELECT 1");
    let count = |name: &str, table: &str| {
        world.sql(&world.database(&world.create(name)), &format!("SELECT count(*) FROM {table}"))
    };
    let tables = "pg_tables WHERE tablename = 'notes'";
    assert_eq!(count("copied", "notes"), "1");
    world.assert_told("no migrations were found");

    world.configure("database.from = 'migrations'");
    assert_eq!(count("asked", tables), "0");
    world.configure("[[setup]]\nrun = 'true'");
    assert_eq!(count("own-step", tables), "0");
    world.configure("");
    world.write(".env", &format!("DATABASE_URL={}\n", world.pg().url("absent")));
    assert_eq!(count("nothing-to-copy", tables), "0");
}

#[test]
fn a_copy_that_nobody_asked_for_may_fail_without_failing_the_create() {
    let world = World::new().with_postgres();
    world.write("package.json", "{}");
    world.push();
    world.pg().sql("shop_dev", "CREATE TABLE notes ()");
    world.install("pg_dump", "exit 1");
    let mut session = world.pg().psql("app", "shop_dev").args(["-c", "SELECT pg_sleep(600)"]).spawn();
    let sleepers = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
    crate::support::eventually("the session", || world.pg().sql("postgres", sleepers) == "1");

    let run = world.treeberth(&["new", "a"]).run();

    let database = world.database(&run.path());
    assert!(run.stderr.contains("so this worktree's is empty"), "{}", run.stderr);
    assert_eq!(world.pg().sql(&database, "SELECT to_regclass('notes')"), "");
    assert!(session.try_wait().unwrap().is_none(), "the main database's session was ended");
    session.kill().unwrap();
    session.wait().unwrap();
}
