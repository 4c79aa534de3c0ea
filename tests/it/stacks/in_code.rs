//! An app that names its database in code must not have the main checkout's migrated for it.

use crate::support::World;

/// What a container is started from. The app itself does not read it.
const FOR_COMPOSE: &str =
    "POSTGRES_DB=shop_dev\nPOSTGRES_USER=app\nPOSTGRES_PASSWORD=<password>\nPOSTGRES_PORT=<port>\n";

fn has_migration(world: &World) -> bool {
    let settings = world.settings_in_effect();
    settings["setup"].as_array().unwrap().iter().any(|step| step["database"].as_bool().unwrap())
}

#[test]
fn a_database_named_in_code_is_said_and_not_migrated() {
    let node = ("package.json", r#"{"scripts": {"db:migrate": "knex migrate:latest"}}"#);
    let (pip, alembic) = (("requirements.txt", ""), ("alembic.ini", ""));
    let ini = ("alembic.ini", "sqlalchemy.url = postgresql://localhost/shop");
    let cases: [&[(&str, &str)]; 10] = [
        &[node, ("scripts/migrate.mjs", "new Client('postgres://localhost/shop')")],
        &[node, ("knexfile.js", "development: { connection: { database: 'shop' } }")],
        &[node, ("drizzle.config.ts", r#"url: "postgres://localhost/shop""#)],
        &[node, ("prisma/schema.prisma", r#"url = "postgresql://me@localhost/shop?schema=public""#)],
        &[node, ("config/config.json", r#"{"development": {"database": "shop"}}"#)],
        &[("package.json", r#"{"scripts": {"migrate": "DATABASE_URL=postgres://localhost/shop up"}}"#)],
        &[
            ("manage.py", ""),
            ("shop/settings.py", "{'ENGINE': 'django.db.backends.postgresql', 'NAME': 'shop'}"),
        ],
        &[pip, ini, ("alembic/env.py", "# the settings\nurl = config.get_main_option('sqlalchemy.url')")],
        &[pip, alembic, ("app/database.py", "URL = 'postgresql://localhost/shop'")],
        &[pip, alembic, ("app/db.py", "engine = create_engine('postgresql+psycopg://localhost/shop')")],
    ];
    for files in cases {
        let world = World::new();
        world.write_all(files);
        assert!(!has_migration(&world), "{files:?}");
        world.assert_told("so worktrees share it and migrations are not run");
    }
}

#[test]
fn what_a_migration_imports_counts_wherever_it_is_and_other_code_does_not() {
    let node = ("package.json", r#"{"scripts": {"db:migrate": "tsx ./tools/up.ts --all"}}"#);
    let (pip, alembic) = (("requirements.txt", ""), ("alembic.ini", ""));
    let in_node = ("core/store/pool.ts", "import '../store'\nnew Pool('postgres://localhost/shop')");
    let in_python = ("shop/store/pool.py", "engine = create_engine('postgresql://localhost/shop')");
    let cases: [(&[_], _); 4] = [
        (&[node, in_node], ("tools/up.ts", "import { pool } from '@/core/store/pool.js'")),
        (
            &[node, in_node, ("core/store/index.ts", "export * from './pool'")],
            ("tools/up.ts", "const store = require('../core/store')"),
        ),
        (&[node, in_node], ("knexfile.js", "await import('./core/store/pool')")),
        (
            &[pip, alembic, in_python, ("shop/store/__init__.py", "from .pool import engine")],
            ("alembic/env.py", "import os\nfrom shop.store import engine"),
        ),
    ];
    for (files, (start, import)) in cases {
        let world = World::new();
        world.write_all(files);
        world.write(start, "");
        assert!(has_migration(&world), "{import}");
        world.write(start, import);
        assert!(!has_migration(&world), "{import}");
        world.assert_told("the migration's code or its imports, so worktrees share it");
    }
}

#[test]
fn comments_other_environments_and_built_urls_do_not_count() {
    for code in [
        "// connection: 'postgres://localhost/shop'",
        "development: { connection: process.env.URL },\nproduction: { connection: { database: 'my_db' } }",
        "connection: `postgres://localhost/${process.env.DB_NAME}`",
        "health = { database: 'connected' }",
        "const url = process.env.DATABASE_URL ?? 'postgres://localhost/shop'",
    ] {
        let world = World::new();
        world.write_all(&[("package.json", "{}"), ("knexfile.js", code)]);
        assert!(has_migration(&world), "{code}");
    }
}

#[test]
fn a_fallback_in_code_stops_the_migration_until_its_variable_is_set() {
    let world = World::new().with_postgres();
    let code = format!(
        "const url = process.env.STORE_URL || '{}';
        require('child_process').execFileSync('psql', [url, '-c', 'CREATE TABLE made ()']);",
        world.pg().url("shop_dev")
    );
    world.write_all(&[("package.json", r#"{"scripts": {"migrate": "node db.js"}}"#), ("db.js", &code)]);
    world.push();
    world.write_env(".env", FOR_COMPOSE);
    world.assert_told("no env file sets STORE_URL");
    world.create_hook("a").run().refused(&["STORE_URL", "add it to an env file"]);

    world.write_env(".env", "STORE_URL=postgres://<login>/shop_dev\n");
    assert!(!world.treeberth(&["doctor"]).run().stdout.contains("STORE_URL"));
    let twin = &world.twins(&world.create("a"))[0];
    assert_eq!([twin, "shop_dev"].map(|it| world.pg().sql(it, "SELECT to_regclass('made')")), ["made", ""]);
}

/// The create fails before its migration, whatever the code looks like.
fn assert_spared(world: &World) {
    world.push();
    world.create_hook("a").run().refused(&["worktrees would share the database shop_dev"]);
    assert_eq!(world.pg().sql("shop_dev", "SELECT count(*) FROM pg_stat_user_tables"), "0");
    world.audit();
}

#[test]
fn rails_never_loads_its_schema_into_a_database_that_only_database_yml_names() {
    let world = World::new().with_postgres().with_example("rails");
    world.write("config/master.key", &"0123456789abcdef".repeat(2));
    world.write_env(".env", FOR_COMPOSE);
    world.write_env(
        "config/database.yml",
        "development:\n  adapter: postgresql\n  database: shop_dev\n  host: <socket>\n  port: <port>\n  username: app\n",
    );
    assert_spared(&world);
    world.assert_told("the database is named only in config/database.yml");
    world.write("config/database.yml", "test:\n  adapter: postgresql\n  database: shop_test\n");
    world.assert_told("the test database is named only in config/database.yml");
}

#[test]
fn django_never_migrates_a_database_that_its_settings_choose() {
    let world = World::new().with_postgres().with_example("django");
    let choice = format!("DATABASES = {{'default': env.db_url_config({:?})}}", world.pg().url("shop_dev"));
    let settings = crate::support::read(world.main.join("journal/settings.py"));
    world.write("journal/settings.py", &(settings + &choice));
    assert_spared(&world);
}
