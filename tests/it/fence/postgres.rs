//! Each route to Postgres leads to the berth's own database, and to no one else's.

use crate::support::postgres::PASSWORD;
use crate::support::{World, eventually, read, write};

const MAKE_TABLE: &str = "-Xc 'CREATE TABLE items ()'";

/// Its commands need no arguments to log in as `app`.
fn world() -> World {
    let mut world = World::new().with_postgres();
    for (name, value) in
        [("PGUSER", "app"), ("PGPASSWORD", PASSWORD), ("PGPORT", &world.pg().port.to_string())]
    {
        world.variables.insert(name.to_owned(), value.into());
    }
    world.variables.insert("SOCKETS".to_owned(), world.pg().socket_folder().into());
    world
}

fn as_superuser(world: &World, sql: &str) -> String {
    world.pg().psql("postgres", "postgres").args(["-c", sql]).ok()
}

#[test]
fn every_address_reaches_the_own_database_and_not_the_main_one() {
    let world = world();
    let has_ipv6 = std::net::TcpListener::bind("[::1]:0").is_ok();
    as_superuser(&world, "ALTER SYSTEM SET listen_addresses = '127.0.0.1, ::1'");
    world.pg().stop();
    world.pg().start();
    let ipv6 = if has_ipv6 { "::1 ::ffff:127.0.0.1" } else { "" };
    let script = format!(
        r#"for host in localhost 127.0.0.1 0.0.0.0 {ipv6} "$SOCKETS"; do
            psql -h "$host" -d "${{DATABASE_URL##*/}}" -XAtc 'SELECT 1' | grep -qx 1
            psql -h "$host" -d shop_dev {MAKE_TABLE} 2>&1 | grep -q 'may not log in'
        done; touch ~/ended"#
    );
    world.only_step(&script, "database = true");

    world.create_hook("x").run().refused(&["log in to the database `shop_dev`", "the main checkout's"]);

    assert!(world.home.join("ended").exists());
    assert_eq!(world.tables_in("shop_dev"), "");
    world.audit();
}

#[test]
fn node_postgres_behind_a_wrapper_is_refused_and_the_wrapper_is_named() {
    let world = world();
    let migrate = "const client = new (require('pg').Client)(process.env.DATABASE_URL);
        client.connect().then(() => client.query('CREATE TABLE items ()')).finally(() => client.end())";
    let manifest = r#"{"dependencies": {"pg": "8.16.3"}, "scripts": {"db:migrate": "vault node up.js"}}"#;
    world.write_all(&[("package.json", manifest), ("up.js", migrate)]);
    world.push();
    world.install("vault", &format!("DATABASE_URL={} exec \"$@\"", world.pg().url("shop_dev")));

    let run = world.create_hook("x").run();
    run.refused(&["`shop_dev`", "bin/vault:2", "reach = [\"shop_dev\"]"]);
    assert!(!run.stderr.contains(PASSWORD));
    world.treeberth(&["warm"]).run().refused(&["`shop_dev`"]);

    world.install("vault", "exec \"$@\"");
    assert_eq!(world.tables_in(&world.database(&world.create("x"))), "items");
    assert_eq!(world.tables_in("shop_dev"), "");
}

#[test]
fn siblings_and_strangers_are_closed_and_a_tools_own_databases_are_open() {
    let world = world();
    let sibling = world.database(&world.create("sibling"));
    world.pg().sql("postgres", "CREATE DATABASE app");
    for (command, refusal) in [
        (format!("psql {sibling} {MAKE_TABLE}"), "another worktree's"),
        (format!("psql {MAKE_TABLE}"), "`app`"),
        (format!("createdb app || psql app {MAKE_TABLE}"), "log in to the database `app`"),
        ("dropdb shop_dev".to_owned(), "drop the database `shop_dev`"),
    ] {
        world.only_step(&format!("export PGHOST=localhost; {command} || true"), "");
        world.create_hook("x").run().refused(&[refusal]);
    }
    assert_eq!(
        [world.tables_in(&sibling), world.tables_in("app"), world.tables_in("shop_dev")],
        ["", "", ""]
    );

    let script = format!(
        r#"export PGHOST=localhost; pg_isready -d shop_dev
        for name in shadow "test_${{DATABASE_URL##*/}}"; do createdb $name; psql $name {MAKE_TABLE}; dropdb $name; done"#
    );
    world.only_step(&script, "");
    world.create("x");
}

#[test]
fn a_server_that_the_app_does_not_name_has_only_new_databases_open() {
    let world = world();
    world.write(".env", "");
    world.only_step(
        &format!("export PGHOST=$SOCKETS; createdb new; psql new {MAKE_TABLE}; psql shop_dev {MAKE_TABLE}"),
        "",
    );
    world.create_hook("x").run().refused(&["`shop_dev`", "not this worktree's", "its command"]);
    assert_eq!([world.tables_in("new"), world.tables_in("shop_dev")], ["items", ""]);
}

#[test]
fn a_main_database_that_worktrees_share_is_closed_to_steps_too() {
    let world = World::new().with_postgres();
    world.only_step(&format!(". ./.env; psql $DATABASE_URL {MAKE_TABLE}"), "[database]\nenabled = false");
    world.create_hook("x").run().refused(&["`shop_dev`", "the main checkout's", ".env:1"]);
}

#[test]
fn setup_and_teardown_are_fenced_unless_they_say_otherwise() {
    let world = world();
    let write_to_main = |table: &str| format!("psql -h localhost shop_dev -Xc 'CREATE TABLE {table} ()'");
    let worktree = world.create("x");
    world.only_step(&write_to_main("refused"), "");
    world.treeberth(&["setup"]).dir(&worktree).run().refused(&["`shop_dev`"]);

    let entry =
        |kind: &str, table: &str, key: &str| format!("[[{kind}]]\nrun = {:?}\n{key}\n", write_to_main(table));
    world.configure(
        &[
            entry("setup", "a", "reach = ['shop_dev']"),
            entry("setup", "b", "fence = 'off'"),
            entry("setup", "c", &format!("reach = ['localhost:{}']", world.pg().port)),
            entry("teardown", "refused", ""),
            entry("teardown", "d", "reach = ['shop_dev']"),
            entry("teardown", "e", "fence = 'off'"),
        ]
        .concat(),
    );
    world.treeberth(&["setup"]).dir(&worktree).ok();
    assert!(world.remove(&worktree).stderr.contains("tried to log in to the database `shop_dev`"));
    assert_eq!(world.tables_in("shop_dev"), "a\nb\nc\nd\ne");
}

#[test]
fn a_migration_that_never_connects_is_reported_and_not_cached() {
    let world = world().without_spares();
    world.only_step("echo run >> ~/runs", "database = true");
    for name in ["x", "y"] {
        let run = world.treeberth(&["new", name]).run();
        run.ok();
        assert!(run.stderr.contains("the step `it` never connected"), "{run:?}");
    }
    assert_eq!(read(world.home.join("runs")), "run\nrun\n");
}

#[test]
fn cancel_requests_large_copies_and_peer_logins_pass() {
    let world = world();
    let user = world.sh(&world.main, "id -un");
    as_superuser(&world, &format!("CREATE ROLE \"{user}\" LOGIN"));
    let rules = world.pg().socket_folder().join("data/pg_hba.conf");
    write(&rules, format!("local all \"{user}\" peer\n{}", read(&rules)));
    as_superuser(&world, "SELECT pg_reload_conf()");
    let script = r#"psql -h "$SOCKETS" -U "$(id -un)" "${DATABASE_URL##*/}" -Xc SELECT
        seq 300000 | psql "$DATABASE_URL" -Xc 'CREATE TABLE numbers (n int)' -c 'COPY numbers FROM STDIN'
        test "$(psql "$DATABASE_URL" -Xc 'COPY numbers TO STDOUT' | cksum)" = "$(seq 300000 | cksum)"
        psql "$DATABASE_URL" -Xc 'SELECT pg_sleep(600)' 2> ~/said &
        until psql "$DATABASE_URL" -XAtc 'SELECT wait_event FROM pg_stat_activity' | grep -q PgSleep; do :; done
        kill -INT $!; wait"#;
    world.only_step(script, "database = true");
    world.create("x");
    assert!(read(world.home.join("said")).contains("canceling statement due to user request"));
}

#[test]
fn a_client_that_insists_on_tls_gets_it_for_its_own_database_only() {
    let world = world();
    let certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
        -keyout server.key -out server.crt; chown --reference=. server.*";
    world.sh(&world.pg().socket_folder().join("data"), certify);
    as_superuser(&world, "ALTER SYSTEM SET ssl = on");
    as_superuser(&world, "SELECT pg_reload_conf()");
    eventually("TLS", || as_superuser(&world, "SHOW ssl") == "on");
    let uses_tls =
        r#"psql "$DATABASE_URL" -XAtc 'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()' >> ~/tls"#;

    world.only_step(uses_tls, "");
    world.create("prefers");
    world.only_step(&format!("PGSSLMODE=require {uses_tls}"), "");
    world.create("requires");
    assert_eq!(read(world.home.join("tls")), "f\nt\n");

    world.only_step(&format!("PGSSLMODE=require psql -h localhost shop_dev {MAKE_TABLE}"), "");
    world.create_hook("x").run().refused(&["log in to the database `shop_dev`"]);
    assert_eq!(world.tables_in("shop_dev"), "");

    // node-postgres's own name for the mode.
    world.configure("");
    world.write(".env", &format!("DATABASE_URL={}?sslmode=no-verify\n", world.pg().url("shop_dev")));
    assert!(read(world.create("node").join(".env")).contains("/shop_dev_node_"));
}

#[test]
fn a_strict_step_reaches_its_database_and_no_other_port() {
    let world = world();
    let other = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = other.local_addr().unwrap().port();
    let script =
        format!("psql $DATABASE_URL {MAKE_TABLE}; touch ~/migrated; bash -c ': </dev/tcp/127.0.0.1/{port}'");
    world.only_step(&script, "fence = 'strict'");
    world.create_hook("x").run().refused(&[&format!("kept from 127.0.0.1:{port}")]);
    assert!(world.home.join("migrated").exists());

    world.only_step(&script, "");
    world.create("x");
}
