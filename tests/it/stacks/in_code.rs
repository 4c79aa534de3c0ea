//! An app that names its database in code must not have the main checkout's migrated for it.

use crate::support::World;

/// What a container is started from. The app itself does not read it.
const FOR_COMPOSE: &str =
    "POSTGRES_DB=shop_dev\nPOSTGRES_USER=app\nPOSTGRES_PASSWORD=<password>\nPOSTGRES_PORT=<port>\n";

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
}

#[test]
fn django_never_migrates_a_database_that_its_settings_choose() {
    let world = World::new().with_postgres().with_example("django");
    let choice = format!("DATABASES = {{'default': env.db_url_config({:?})}}", world.pg().url("shop_dev"));
    let settings = crate::support::read(world.main.join("journal/settings.py"));
    world.write("journal/settings.py", &(settings + &choice));
    assert_spared(&world);
}
