//! Databases that are named in unusual ways, reached by several logins, or not to be split.

use crate::support::{World, read};

#[test]
fn each_way_to_write_a_database_changes_in_the_name_alone() {
    let world = World::new().with_postgres();
    for form in [
        "export PGHOST=<socket> PGPORT=<port> PGUSER=app PGDATABASE=shop_dev",
        "A_URL=postgres://<login>/shop_dev\nRESULTS=db+postgresql://<login>/shop_dev",
        r#"DATABASES={"default":"postgres://<login>/shop_dev","replica":"postgres://<login>/shop_dev"}"#,
        "db_host=<socket>\ndb_port=<port>\ndb_user=app\ndb_name=shop_dev",
        "ORM_HOST=<socket>\nORM_PORT=<port>\nORM_USERNAME=app\nORM_DATABASE=shop_dev",
        "DB_HOST=<socket>\nDB_PORT_DEV=<port>\nDB_USER=app\nDB_NAME_DEV=shop_dev",
        "DBHOST=<socket>\nDBPORT=<port>\nDBUSER=app\nDBNAME=shop_dev",
        "DATABASE__HOSTNAME=<socket>\nDATABASE__PORT=<port>\nDATABASE__USERNAME=app\nDATABASE__DB=shop_dev",
        "DSN=\"host=<socket> port=<port> user=app dbname=shop_dev\"",
        "APP_HOST=app.invalid\nAPP_DB=shop_dev\nDATABASE_URL=postgres://<login>/shop_dev",
    ] {
        let original = world.write_env(".env", &format!("{form}\n"));
        let worktree = world.create("a");
        let [own] = world.own_databases(&worktree).try_into().unwrap_or_else(|all| panic!("{form}: {all:?}"));
        assert!(read(worktree.join(".env")).starts_with(&original.replace("shop_dev", &own)), "{form}");
        world.remove(&worktree);
    }
}

#[test]
fn steps_get_a_url_for_split_variables_that_the_shell_does_not_get() {
    let world = World::new().with_postgres();
    world.write_env(
        ".env",
        "DB_HOST=localhost\nDB_PORT=<port>\nDB_USER=app\nDB_PASSWORD=<password>\nDB_NAME=shop_dev\n",
    );
    world.configure(
        "shell.unset = ['DB_NAME']\n[[setup]]\nrun = 'echo $TREEBERTH_DATABASE_URL > url.private'",
    );
    let worktree = world.create("a");
    assert_eq!(read(worktree.join("url.private")).trim(), world.pg().url(&world.own_databases(&worktree)[0]));
    assert_eq!(world.in_berth(&worktree, "echo ${DB_NAME-unset}"), "unset");
}

#[test]
fn each_of_laravels_redis_indexes_moves() {
    let world = World::new();
    world.write(".env", "");
    let world = world.with_redis();
    let login = world.redis().url(0);
    let (password, address) = login["redis://:".len()..].split_once("@localhost:").unwrap();
    let port = address.trim_end_matches("/0");
    let text = format!("REDIS_HOSTNAME=localhost\nREDIS_PORT={port}\nREDIS_PASSWORD={password}\n");
    world.write(".env", &format!("{text}REDIS_DB=0\nREDIS_CACHE_DB=1\n"));
    assert_eq!(read(world.create("a").join(".env")), format!("{text}REDIS_DB=15\nREDIS_CACHE_DB=14\n"));
}

#[test]
fn production_keys_and_a_redis_that_is_switched_off_are_left() {
    let world = World::new().with_postgres();
    let left = "PROD_URL=postgres://<login>/live\nREDIS_ENABLED=false\nREDIS_HOST=localhost\nREDIS_PORT=<port>\nREDIS_DB=0\n";
    let left = world.write_env(".env", &format!("{left}CAN_SEED_DATABASE=0\nPORT=\n"));
    let worktree = world.create("a");
    assert!(read(worktree.join(".env")).starts_with(left.trim_end()));
    assert_eq!(world.pg().databases(), ["shop_dev"]);
    world.assert_told("do not migrate or wipe: PROD_URL, REDIS_HOST\n");
}

#[test]
fn the_login_that_may_create_databases_is_used() {
    let world = World::new().with_postgres();
    world.pg().psql("postgres", "postgres").args(["-c", "CREATE ROLE reader LOGIN"]).ok();
    let reader = "postgres://reader@/shop_dev?host=<socket>&port=<port>";
    world.write_env(".env", &format!("DATABASE_URL='{reader}'\nDIRECT_URL=postgres://<login>/shop_dev\n"));
    let worktree = world.create("a");
    let asked =
        world.in_berth(&worktree, r#"psql "$DATABASE_URL" -XAtc 'SELECT current_user, current_database()'"#);
    assert_eq!(asked, format!("reader|{}", world.own_databases(&worktree)[0]));
}

#[test]
fn a_containers_login_goes_to_the_configured_server() {
    let world = World::new().with_postgres();
    world.write_env(".env", "DATABASE_URL=postgres://app:<password>@db/shop_dev\n");
    world.configure(&format!("database.server = 'postgres://localhost:{}'", world.pg().port));
    let worktree = world.create("a");
    assert_eq!(world.env(&worktree)["DATABASE_URL"], world.pg().url(&world.own_databases(&worktree)[0]));
}

#[test]
fn a_name_that_code_puts_together_is_not_known() {
    let world = World::new();
    world.write(
        "config/database.yml",
        "development:\n  adapter: postgresql\n  database: shop_<%= Rails.env %>\n",
    );
    world.assert_told("not known, so do not migrate or wipe: config/database.yml");
}

#[test]
fn a_local_supabase_is_shared_whole_and_never_migrated() {
    let world = World::new().with_postgres();
    world.write_env("supabase/config.toml", "[db]\nport = <port>\n");
    world.write("package.json", r#"{"scripts": {"db:migrate": "false"}}"#);
    world.push();
    let worktree = world.create("a");
    assert_eq!(world.dotenv(worktree.join(".env"))["DATABASE_URL"], world.pg().url("shop_dev"));
    assert_eq!(world.pg().databases(), ["shop_dev"]);
    world.assert_told("DATABASE_URL names the local Supabase, which worktrees share whole: do not migrate");
}

#[test]
fn ignored_settings_are_copied_and_vite_ranks_its_mode_first() {
    let world = World::new().with_postgres();
    world.write_all(&[
        (".gitignore", ".env*\nlocal_settings.py\nsecrets/\n"),
        (".worktreeinclude", "secrets/.env\n"),
    ]);
    world.write("vite.config.js", "");
    world.push();
    world.write(".env.local", "DATABASE_URL=postgres://db.invalid/remote\n");
    let files = [
        ("local_settings.py", "URL = '@'\n"),
        ("secrets/.env", "A=@\n"),
        (".env.development", "DATABASE_URL=@\n"),
    ];
    let texts =
        files.map(|(path, text)| world.write_env(path, &text.replace('@', "postgres://<login>/shop_dev")));
    let worktree = world.create("a");
    for ((path, _), text) in files.iter().zip(texts) {
        assert_eq!(read(worktree.join(path)), text.replace("shop_dev", &world.own_databases(&worktree)[0]));
    }
    world.assert_unchanged(&worktree);
}
