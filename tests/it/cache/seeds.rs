//! Seeds, and the test database.

use super::migrated;
use crate::support::{World, read};

fn seeded(then: &str, more: &str) -> World {
    let insert = r#"psql -q $DATABASE_URL -c "INSERT INTO notes VALUES ('admin')""#;
    let run = format!(r#"echo seed >> "$TREEBERTH_MAIN/../runs"; {insert}; {then}"#);
    migrated(&format!("[[setup]]\nname = 'seed'\nrun = '''{run}'''\nseed = true\n{more}"))
}

#[test]
fn a_seed_is_cached_for_a_day_and_runs_once_for_a_database() {
    let world = seeded("true", "");
    let (first, second) = (world.create("a"), world.create("b"));
    assert_eq!(world.runs(), ["10.sql", "seed"]);
    world.sh(&second, "echo 'CREATE TABLE b ()' > migrations/20.sql; treeberth setup");
    assert_eq!(world.runs(), ["20.sql"]);
    assert_eq!([world.notes(&first), world.notes(&second)], ["admin", "admin"]);

    // As if two days had passed.
    for file in treeberth::sys::store::list(&world.state().join("cache/v2/results"))
        .iter()
        .map(|it| it.join("entry.json"))
    {
        let mut entry: serde_json::Value = serde_json::from_str(&read(&file)).unwrap();
        entry["expires"] = (entry["expires"].as_u64().unwrap() - 2 * treeberth::sys::DAY).into();
        fs_err::write(file, entry.to_string()).unwrap();
    }
    assert_eq!(world.notes(&world.create("c")), "admin");
    assert_eq!(world.runs(), ["seed"]);
}

#[test]
fn the_users_own_seed_fails_the_create() {
    seeded("false", "").treeberth(&["new", "a"]).run().refused(&["`seed`"]);
}

#[test]
fn a_detected_seed_that_fails_leaves_the_migrated_database_and_is_tried_again_while_that_is_unused() {
    let world = seeded("test -e ~/mended", "detected = true");
    let [unused, used] = ["a", "b"].map(|name| world.create(name));
    assert_eq!(world.runs(), ["10.sql", "seed"]);
    for path in [&unused, &used] {
        assert_eq!(world.notes(path), "");
        assert!(world.briefing(path).contains("the seed `seed` failed"));
    }
    world.pg().sql(&world.database(&used), "INSERT INTO notes VALUES ('mine')");
    world
        .sh(&unused, "treeberth setup; touch ~/mended; treeberth setup; treeberth db reset; treeberth setup");
    world.sh(&used, "treeberth setup");
    assert_eq!([world.notes(&unused), world.notes(&used)], ["admin", "mine"]);
}

#[test]
fn the_test_database_is_migrated_and_not_seeded() {
    let world = seeded("true", "");
    let env = read(world.main.join(".env"));
    let url = env.lines().find(|line| line.starts_with("DATABASE_URL")).unwrap();
    world.write(".env", &format!("{env}\nTEST_{}\n", url.replace("shop_dev", "shop_test")));
    for name in ["built", "cached"] {
        let path = world.create(name);
        let rows = world.pg().sql(&format!("{}_test", world.database(&path)), "SELECT count(*) FROM notes");
        assert_eq!((world.notes(&path).as_str(), rows.as_str()), ("admin", "0"));
    }
    assert_eq!(world.runs(), ["10.sql", "seed"]);
}
