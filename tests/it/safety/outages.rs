//! Postgres or Docker going away.

use super::helpers::*;
use crate::support::{Run, World, eventually, read, write};

#[test]
fn with_postgres_down_removal_succeeds_and_the_database_is_dropped_later() {
    let world = World::new().with_postgres();
    let path = world.create("a");
    let old = world.database(&path);
    world.pg().sql(&old, "CREATE TABLE stale ()");
    world.settle();
    world.pg().stop();
    assert!(world.remove(&path).stderr.contains("released later"));
    assert!(!path.exists());
    world.settle();

    world.pg().start();
    let new = world.database(&world.create("a"));
    world.settle();
    assert_eq!(world.pg().databases(), ["shop_dev", &new]);
    assert_eq!(world.pg().sql(&new, "SELECT to_regclass('stale')"), "");
    world.remove(&path);
    audit_all(&world);
}

#[test]
fn a_restart_in_the_middle_of_a_create_leaves_a_whole_berth_or_none() {
    for is_back_in_time in [true, false] {
        let world = World::new().with_postgres();
        let step = r#"touch "$TREEBERTH_MAIN/../paused"; until [ -e "$TREEBERTH_MAIN/../go" ]; do sleep 0.02; done
            psql -Xq "$DATABASE_URL" -c "CREATE TABLE notes ()""#;
        world.configure(&format!("{PORT}[[setup]]\nrun = '''{step}'''\ndatabase = true\n"));
        let create = world.create_hook("a").spawn();
        eventually("the step", || world.root.join("paused").exists());
        world.pg().stop();
        if is_back_in_time {
            world.pg().start();
        }
        world.sh(&world.root, "touch go");
        let run = Run::of(create);
        if !is_back_in_time {
            world.settle();
            world.pg().start();
        }
        if run.code != Some(0) || !is_back_in_time {
            run.refused(&[]);
            assert!(!place(&world, "a").exists());
        }
        let path = world.create("a");
        assert_eq!(world.pg().sql(&world.database(&path), "SELECT count(*) FROM notes"), "0");
        world.remove(&path);
        audit_all(&world);
        world.treeberth(&["gc", "--all"]).ok();
        assert_eq!(world.pg().databases(), ["shop_dev"]);
    }
}

#[test]
fn a_database_is_dropped_after_the_password_has_changed() {
    let world = World::new().with_postgres();
    let path = world.create("a");
    world.settle();
    world.pg().sql("postgres", "ALTER ROLE app PASSWORD 'another'");
    world.write(
        ".env",
        &format!("DATABASE_URL=postgres://app:another@localhost:{}/shop_dev\n", world.pg().port),
    );
    world.remove(&path);
    audit_all(&world);
}

#[test]
fn while_docker_is_down_a_pass_asks_it_once_and_an_old_worktrees_containers_are_not_forgotten() {
    let world = World::new().without_spares();
    world.install("docker", "case $* in *down*) echo \"$*\" >> ~/downs; test -e ~/engine;; esac");
    world.write("compose.yaml", "services: { db: { image: postgres } }");
    world.push();
    for name in ["a", "b", "c"] {
        let path = world.create(name);
        world.settle();
        edit_json(&only_in(&world, "berths"), |record| record["created"] = 1.into());
        world.remove(&path);
        world.settle();
    }
    let downs_in_a_pass = || {
        write(world.home.join("downs"), "");
        background_pass(&world);
        read(world.home.join("downs")).lines().count()
    };
    assert_eq!(downs_in_a_pass(), 1);
    write(world.home.join("engine"), "");
    assert_eq!(downs_in_a_pass(), 3);
    audit_all(&world);
}
