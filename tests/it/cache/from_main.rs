//! `[database] from = "main"`.

use crate::support::{World, eventually};

#[test]
fn the_main_data_is_copied_whether_or_not_it_is_in_use_and_its_sessions_live_on() {
    let world = World::new().with_postgres();
    world.configure("[database]\nfrom = 'main'\n[[setup]]\nrun = '''psql -q $DATABASE_URL -c \"INSERT INTO notes VALUES ('migrated')\"'''\ndatabase = true");
    let notes = |name: &str| world.pg().sql(&world.database(&world.create(name)), "TABLE notes");
    world.pg().sql("shop_dev", "CREATE TABLE notes AS SELECT 'one' AS body");
    world.warm();
    assert_eq!(notes("idle"), "one\nmigrated");

    world.pg().sql("shop_dev", "INSERT INTO notes VALUES ('two')");
    let mut session = world.pg().psql("app", "shop_dev").args(["-c", "SELECT pg_sleep(600)"]).spawn();
    eventually("the session", || {
        world
            .pg()
            .sql("postgres", "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'SELECT pg_sleep%'")
            == "1"
    });
    assert_eq!(notes("busy"), "one\ntwo\nmigrated");
    assert!(session.try_wait().unwrap().is_none());
    assert_eq!(world.pg().sql("shop_dev", "TABLE notes"), "one\ntwo");
    session.kill().unwrap();
    session.wait().unwrap();
}
