//! Real frameworks whose database is named in their settings alone, run as from a plain terminal.

use crate::support::{World, read};

const TABLES: &str = "SELECT count(*) FROM pg_stat_user_tables";

#[test]
fn rails_with_only_database_yml_gets_its_development_and_test_databases() {
    let world = World::new().with_postgres().with_example("rails");
    world.sh(&world.main, "rm .env .env.example");
    world.write("config/master.key", &"0123456789abcdef".repeat(2));
    world.write_env(
        "config/database.yml",
        "default: &default\n  adapter: postgresql\n  host: <socket>\n  port: <port>\n  username: app\n\
         development:\n  <<: *default\n  database: shop_dev\ntest:\n  <<: *default\n  database: shop_test\n",
    );
    world.push();
    world.pg().sql("postgres", "CREATE DATABASE shop_test");
    let worktree = world.create("a");

    world.sh(&worktree, "PARALLEL_WORKERS=1 bin/rails test");

    let own = world.own_databases(&worktree);
    assert_eq!(own[1], format!("{}_test", own[0]));
    for database in &own {
        assert_eq!(world.pg().sql(database, "SELECT to_regclass('notes')"), "notes");
    }
    assert_eq!(["shop_dev", "shop_test"].map(|main| world.pg().sql(main, TABLES)), ["0", "0"]);
    world.assert_unchanged(&worktree);
}

#[test]
fn django_migrates_its_own_database_when_its_settings_name_the_main_one() {
    let world = World::new().with_postgres().with_example("django");
    fs_err::remove_file(world.main.join(".env.example")).unwrap();
    let choice = format!("DATABASES = {{'default': env.db_url_config({:?})}}", world.pg().url("shop_dev"));
    world.write("journal/settings.py", &(read(world.main.join("journal/settings.py")) + &choice));
    world.push();
    let worktree = world.create("a");

    let ask = "from django.db import connection; print(connection.settings_dict['NAME'])";
    let name = world.sh(&worktree, &format!(".venv/bin/python manage.py shell -v0 -c \"{ask}\""));

    assert!(world.own_databases(&worktree).contains(&name), "{name}");
    assert_eq!(world.pg().sql(&name, "SELECT to_regclass('django_migrations')"), "django_migrations");
    assert_eq!(world.pg().sql("shop_dev", TABLES), "0");
}

#[test]
fn a_default_in_code_counts_until_a_variable_replaces_it() {
    let world = World::new().with_postgres();
    fs_err::remove_file(world.main.join(".env")).unwrap();
    let code = format!(
        "const url = process.env.STORE_URL || '{}';
        require('child_process').execFileSync('psql', [url, '-c', 'CREATE TABLE made ()']);",
        world.pg().url("shop_dev")
    );
    world.write_all(&[("package.json", r#"{"scripts": {"migrate": "node db.js"}}"#), ("db.js", &code)]);
    world.push();
    let own = &world.own_databases(&world.create("a"))[0];
    assert_eq!([own, "shop_dev"].map(|it| world.pg().sql(it, TABLES)), ["1", "0"]);

    world.write_env(".env", "STORE_URL=postgres://<login>/other\n");
    let [own] = world.own_databases(&world.create("b")).try_into().unwrap();
    assert!(own.starts_with("other_"), "{own}");
}
