//! Every way in which env files name a Postgres database.

use crate::support::{Postgres, World, read};
use std::path::Path;

/// Each form changes in the name alone, and `connect` reaches the own database from the file and from the shell.
fn assert_isolated(forms: &[(&str, &str)]) {
    let world = World::new().with_postgres();
    for (form, connect) in forms {
        let original = world.write_env(".env", &format!("{form}\nPORT=3000\n"));
        let worktree = world.create("a");
        let [own_database] =
            world.own_databases(&worktree).try_into().unwrap_or_else(|all| panic!("{form}: {all:?}"));
        let port = format!("PORT={}\n", world.ports_of(&worktree)["web"]);
        assert_eq!(
            read(worktree.join(".env")),
            original.replace("shop_dev", &own_database).replace("PORT=3000\n", &port)
        );
        let ask = format!("{connect} -XAtc 'SELECT current_database()'");
        let from_file = world.command("sh").args(["-ec", &ask]);
        let from_file =
            world.dotenv(worktree.join(".env")).iter().fold(from_file, |it, (key, value)| it.env(key, value));
        assert_eq!(from_file.ok(), own_database, "{form}");
        assert!(world.env(&worktree).values().any(|value| value.contains(&own_database)), "{form}");
        world.remove(&worktree);
    }
    world.audit();
}

#[track_caller]
fn assert_url_names_its_own_database(world: &World, worktree: &Path) {
    assert_eq!(
        world.dotenv(worktree.join(".env"))["DATABASE_URL"],
        world.pg().url(&world.own_databases(worktree)[0])
    );
}

#[test]
fn each_url_form_gets_an_own_database() {
    let psql = r#"psql "$DATABASE_URL""#;
    assert_isolated(&[
        ("DATABASE_URL=postgresql://<login>/shop_dev", psql),
        ("DATABASE_URL=\"postgres://<login>/shop_dev?sslmode=disable\" # local", psql),
        ("export DATABASE_URL='postgres://app:<password>@127.0.0.1:<port>/shop_dev'", psql),
        ("DATABASE_URL=postgres://app:<password>@[::1]:<port>/shop_dev?hostaddr=127.0.0.1", psql),
        ("DATABASE_URL=postgres://app:s3cret%2Dpw@localhost:<port>/shop_dev", psql),
        ("DATABASE_URL=postgres://<login>?dbname=shop_dev", psql),
        ("DATABASE_URL=postgres://app@/shop_dev?host=<socket>&port=<port>", psql),
        ("PGHOST=<socket>\nPGPORT=<port>\nPGUSER=app\nDATABASE_URL=postgres:///shop_dev", psql),
        ("PGPORT=<port>\nDATABASE_URL=postgres://app:<password>@localhost/shop_dev", psql),
        ("PGDATABASE=shop_dev\nDATABASE_URL=postgres://<login>/${PGDATABASE}", psql),
        ("BASE=postgres://<login>/shop_dev\nDATABASE_URL=${BASE}", psql),
        ("PW=<password>\nDATABASE_URL=postgres://app:${PW}@localhost:<port>/shop_dev", psql),
        ("DATABASE_URL=postgres://<login>/shop_dev?schema=public", r#"psql "${DATABASE_URL%\?*}""#),
        ("STORE=postgresql+psycopg://<login>/shop_dev", r#"psql "postgres${STORE#*psycopg}""#),
        (
            "DS_URL=jdbc:postgresql://localhost:<port>/shop_dev\nDS_USERNAME=app\nDS_PASSWORD=<password>",
            r#"PGPASSWORD=$DS_PASSWORD psql -U app "${DS_URL#jdbc:}""#,
        ),
        (
            "DATABASE_URL=postgres://<login>/shop_dev\nDIRECT_URL=postgres://<login>/shop_dev?sslmode=disable",
            r#"psql "$DIRECT_URL""#,
        ),
    ]);
}

#[test]
fn each_split_form_gets_an_own_database() {
    let form = |prefix: &str, name: &str, user: &str, more: &str| {
        let text = "@HOST=localhost\n@PORT=<port>\n@PASSWORD=<password>".replace('@', prefix);
        let connect = format!("PGPASSWORD=$@PASSWORD psql -h localhost -p $@PORT -U app ${name}");
        (format!("{text}\n{user}=app\n{name}=shop_dev{more}"), connect.replace('@', prefix))
    };
    let forms = [
        form("PG", "PGDATABASE", "PGUSER", ""),
        form("POSTGRES_", "POSTGRES_DB", "POSTGRES_USER", ""),
        form("DB_", "DB_NAME", "DB_USER", ""),
        form("DB_", "DB_DATABASE", "DB_USERNAME", "\nDB_CONNECTION=pgsql"),
        form("APP_DATABASE_", "APP_DATABASE_NAME", "APP_DATABASE_USER", ""),
        form("DB_", "POSTGRES_DB", "DB_USER", "\nDATABASE_URL=postgres://<login>/shop_dev"),
    ];
    assert_isolated(&forms.each_ref().map(|(text, connect)| (text.as_str(), connect.as_str())));
}

#[test]
fn a_url_without_a_name_gains_one() {
    let world = World::new().with_postgres();
    world.write_env(".env", "DATABASE_URL=postgres://<login>\n");
    assert_url_names_its_own_database(&world, &world.create("a"));
}

#[test]
fn a_base_url_that_others_build_on_leaves_them_whole() {
    let world = World::new().with_postgres();
    world.write_env(".env", "SERVER=postgres://<login>\nDATABASE_URL=${SERVER}/shop_dev\n");
    assert_url_names_its_own_database(&world, &world.create("a"));
}

#[test]
fn test_and_shadow_databases_get_their_own_databases_and_a_secondary_remote_is_left_alone() {
    let world = World::new().with_postgres();
    let remote = "postgres://reader:pw@warehouse.invalid/shop_dev";
    world.write_env(
        ".env",
        &format!(
            "ANALYTICS_URL={remote}\nSHADOW_DATABASE_URL=postgres://<login>/shop_shadow\n\
             TEST_DATABASE_URL=postgres://<login>/shop_test\nDATABASE_URL=postgres://<login>/shop_dev\n"
        ),
    );
    world.write_env(".env.test.local", "DATABASE_URL=postgres://<login>/shop_test\n");
    let worktree = world.create("a");
    let (values, main) = (world.dotenv(worktree.join(".env")), world.own_databases(&worktree).remove(0));
    assert!(!world.env(&worktree).contains_key("DATABASE_URL"), "it would hide .env.test.local");
    let name = |key: &str| values[key].rsplit('/').next().unwrap().to_owned();
    assert_eq!(values["ANALYTICS_URL"], remote);
    assert_eq!(name("TEST_DATABASE_URL"), format!("{main}_test"));
    assert_eq!(world.dotenv(worktree.join(".env.test.local"))["DATABASE_URL"], values["TEST_DATABASE_URL"]);
    let expected = ["shop_dev".to_owned(), main, name("TEST_DATABASE_URL"), name("SHADOW_DATABASE_URL")];
    assert_eq!(world.pg().databases(), expected);
    world.remove(&worktree);
    world.audit();
    world.assert_told("ANALYTICS_URL names Postgres at warehouse.invalid:5432, which worktrees share");
}

#[test]
fn a_remote_main_database_is_refused_until_the_user_chooses() {
    let world = World::new().with_postgres();
    let remote = "postgres://owner:remote-pw@db.invalid/shop?sslmode=require";
    world.write(".env", &format!("DATABASE_URL={remote}\n"));
    let refused = world.create_hook("a").run();
    refused.refused(&["DATABASE_URL in .env", "db.invalid", "server =", "enabled = false"]);
    assert!(!refused.stderr.contains("remote-pw"));
    world.audit();

    world.configure("database.enabled = false");
    assert_eq!(world.dotenv(world.create("shares").join(".env"))["DATABASE_URL"], remote);

    world.configure(&format!("database.server = {:?}", world.pg().url("")));
    assert_url_names_its_own_database(&world, &world.create("own"));
}

#[test]
fn a_configured_server_takes_split_variables_along() {
    let (world, other) = (World::new().with_postgres(), Postgres::new());
    world.write_env(
        ".env",
        "DB_HOST=localhost\nDB_PORT=<port>\nDB_USER=app\nDB_PASSWORD=<password>\nDB_NAME=shop_dev\n",
    );
    world.configure(&format!("database.server = 'postgres://localhost:{}'", other.port));
    let worktree = world.create("a");
    let values = world.dotenv(worktree.join(".env"));
    assert_eq!(values["DB_PORT"], other.port.to_string());
    assert_eq!(other.databases(), [values["DB_NAME"].as_str()]);
    assert_eq!(world.pg().databases(), ["shop_dev"]);
    world.remove(&worktree);
    world.audit();
    assert!(other.databases().is_empty());
}

#[test]
fn an_inherited_url_never_leads_a_step_to_the_main_database() {
    let split = "PGHOST=localhost\nPGPORT=<port>\nPGUSER=app\nPGPASSWORD=<password>\nPGDATABASE=other\n";
    for env in [
        "DATABASE_URL=postgres://<login>/shop_dev\n",
        "",
        "TEST_DATABASE_URL=postgres://<login>/shop_test\n",
        split,
    ] {
        let mut world = World::new().with_postgres();
        world.write_env(".env", env);
        world.variables.insert("DATABASE_URL".to_owned(), world.pg().url("shop_dev").into());
        world.configure(
            r#"[[setup]]
            run = 'set -a; [ -n "$DATABASE_URL" ] || . ./.env; psql "$DATABASE_URL" -c "CREATE TABLE made ()"'
            database = true"#,
        );
        let worktree = world.create("a");
        let made = |database: &str| world.pg().sql(database, "SELECT to_regclass('made')") == "made";
        assert!(!made("shop_dev") && made(&world.own_databases(&worktree)[0]), "{env}");
    }
}
