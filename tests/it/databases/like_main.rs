//! A berth's database is set up like the main one, whether it is new, cached or reset.

use crate::support::{World, eventually};

const TRAITS: &str = "SELECT pg_encoding_to_char(encoding), (SELECT string_agg(x, '' ORDER BY x) FROM unnest(ARRAY['a', 'B']) x),
    current_setting('timezone'), current_setting('search_path'), has_database_privilege('plain', oid, 'create'),
    (SELECT string_agg(extname || '@' || extnamespace::regnamespace, ' ' ORDER BY extname) FROM pg_extension)
    FROM pg_database WHERE datname = current_database()";

fn migrate(world: &World, sql: &str) {
    world.write("migration.sql", sql);
    world.configure(
        "[[setup]]\nrun = 'psql -Xq -v ON_ERROR_STOP=1 $DATABASE_URL -f migration.sql'\ndatabase = true",
    );
    world.push();
}

#[test]
fn locale_extensions_settings_and_grants_follow_the_main_database() {
    let world = World::new().with_postgres();
    world.sql("postgres", "DROP DATABASE shop_dev");
    world.sql(
        "postgres",
        "CREATE DATABASE shop_dev TEMPLATE template0 ENCODING 'LATIN1' LOCALE_PROVIDER icu ICU_LOCALE 'de'",
    );
    world.sql(
        "shop_dev",
        r#"CREATE EXTENSION pg_trgm; CREATE SCHEMA extra; CREATE EXTENSION hstore SCHEMA extra; CREATE EXTENSION "uuid-ossp";
        ALTER DATABASE shop_dev SET timezone = 'Asia/Tokyo'; GRANT CREATE ON DATABASE shop_dev TO plain;
        ALTER ROLE app IN DATABASE shop_dev SET search_path = public, "My S""#,
    );
    let expected = world.sql("shop_dev", TRAITS);
    assert!(expected.starts_with("LATIN1|aB|Asia/Tokyo|public, \"My S\"|t|hstore@extra"), "{expected}");
    // This would fail if the extension were there already.
    migrate(&world, r#"CREATE  EXTENSION "uuid-ossp"; CREATE TABLE t (a extra.hstore)"#);
    for name in ["built", "cached"] {
        let database = world.database(&world.create(name));
        assert_eq!(world.sql(&database, TRAITS), expected);
        world.treeberth(&["db", "-w", name, "reset"]).ok();
        assert_eq!(world.sql(&database, TRAITS), expected);
    }
}

#[test]
fn an_extension_that_only_a_superuser_may_create_arrives_without_the_main_data() {
    let world = World::new().with_postgres();
    world.pg().psql("postgres", "shop_dev").args(["-c", "CREATE EXTENSION pageinspect"]).ok();
    world.sql(
        "shop_dev",
        "CREATE SCHEMA billing; CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE billing.cards (id serial PRIMARY KEY, m mood);
        CREATE TABLE t AS SELECT 1; CREATE VIEW v AS TABLE t; CREATE FUNCTION f() RETURNS int RETURN 1",
    );
    migrate(
        &world,
        "CREATE EXTENSION IF NOT EXISTS pageinspect; CREATE SCHEMA billing; CREATE TYPE mood AS ENUM (); CREATE TABLE t (); CREATE FUNCTION f() RETURNS int RETURN 2",
    );
    let database = world.database(&world.create("a"));
    assert_eq!(world.sql(&database, "SELECT relname, n_live_tup FROM pg_stat_user_tables"), "t|0");
    assert_eq!(world.sql("shop_dev", "TABLE v"), "1");
}

#[test]
fn a_snapshot_of_a_database_in_use_needs_no_client_tools() {
    let world = World::new().with_postgres();
    let database = world.database(&world.create("a"));
    world.sql(&database, "CREATE TABLE kept ()");
    let mut session = world.pg().psql("app", &database).args(["-c", "SELECT pg_sleep(600)"]).spawn();
    eventually("the session", || {
        world.sql("postgres", "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'SELECT pg_sleep%'")
            == "1"
    });
    world.install("pg_dump", "echo 'server version mismatch' >&2; exit 1");
    world.treeberth(&["db", "-w", "a", "snapshot"]).ok();
    assert!(!session.wait().unwrap().success());
    world.sql(&database, "DROP TABLE kept");
    world.treeberth(&["db", "-w", "a", "reset", "latest"]).ok();
    assert_eq!(world.sql(&database, "SELECT count(*) FROM kept"), "0");
    assert_eq!(world.databases().len(), 3);
}

#[test]
fn snapshots_outlive_a_database_that_was_dropped() {
    let world = World::new().with_postgres();
    let database = world.database(&world.create("a"));
    world.sql(&database, "CREATE TABLE kept ()");
    world.treeberth(&["db", "-w", "a", "snapshot", "good"]).ok();
    world.sql("postgres", &format!("DROP DATABASE {database}"));
    world.create("a");
    world.treeberth(&["db", "-w", "a", "reset", "good"]).ok();
    assert_eq!(world.sql(&database, "SELECT count(*) FROM kept"), "0");
}

#[test]
fn a_main_database_called_postgres_is_not_busy_with_our_own_session() {
    let world = World::new().with_postgres();
    world.write(".env", &format!("DATABASE_URL=postgres://postgres@localhost:{}/postgres", world.pg().port));
    world
        .pg()
        .psql("postgres", "postgres")
        .args(["-c", "CREATE TABLE mine (); GRANT ALL ON mine TO app"])
        .ok();
    world.configure("database.from = 'main'");
    world.install("pg_dump", "exit 1");
    assert_eq!(world.sql(&world.database(&world.create("a")), "SELECT count(*) FROM mine"), "0");
}
