//! Which env files a worktree gets, and that they all agree.

use crate::support::{World, read, tools, write};
use std::os::unix::fs::{PermissionsExt, symlink};

const URL: &str = "DATABASE_URL=postgres://<login>/shop_dev\n";

#[test]
fn every_file_of_every_package_names_the_own_database() {
    let world = World::new().with_postgres();
    world.write_all(&[("apps/api/keep", ""), (".gitignore", ".env*\n.dev.vars\n")]);
    world.push();
    let files = [".env", ".env.local", ".env.development", ".envrc", ".dev.vars", "apps/api/.env"];
    let originals = files.map(|file| world.write_env(file, &format!("export {URL}")));
    let worktree = world.create("a");
    for (file, original) in files.iter().zip(originals) {
        assert_eq!(
            world.dotenv(worktree.join(file))["DATABASE_URL"],
            world.pg().url(&world.database(&worktree))
        );
        assert_eq!(read(world.main.join(file)), original);
    }
    world.assert_unchanged(&worktree);
}

#[test]
fn a_hidden_line_agrees_with_the_one_that_hides_it() {
    let world = World::new().with_postgres();
    world.write(".env", "DATABASE_URL=postgres://owner@db.invalid/production\n");
    world.write_env(".env.local", URL);
    let worktree = world.create("a");
    assert_eq!(
        world.dotenv(worktree.join(".env"))["DATABASE_URL"],
        world.pg().url(&world.database(&worktree))
    );
}

#[test]
fn packages_with_databases_of_their_own_keep_them_apart() {
    let mut world = World::new().with_postgres();
    world.write("billing/keep", "");
    world.configure("[[setup]]\ndir = 'billing'\nrun = 'echo \"$DATABASE_URL\" > seen.private'");
    world.push();
    world.write_env("billing/.env", "DATABASE_URL=postgres://<login>/billing\n");
    world.variables.insert("DATABASE_URL".to_owned(), world.pg().url("shop_dev").into());
    let worktree = world.create("a");
    let urls: Vec<String> =
        world.own_databases(&worktree).iter().map(|own_database| world.pg().url(own_database)).collect();
    assert_eq!(
        urls,
        [".env", "billing/.env"].map(|file| world.dotenv(worktree.join(file))["DATABASE_URL"].clone())
    );
    assert_eq!(read(worktree.join("billing/seen.private")).trim(), urls[1]);
    assert_eq!(world.in_berth(&worktree, "echo ${DATABASE_URL-unset}"), "unset");
}

#[test]
fn a_linked_file_becomes_a_copy_with_the_same_mode_and_bytes() {
    let world = World::new().with_postgres();
    let shared = world.root.join("shared.env");
    let url = world.pg().url("shop_dev");
    let text = format!(
        "\u{feff}PORT=3000\r\nKEY=\"a\r\nb\"\r\nDATABASE_URL = '{url}' # one\r\nDATABASE_URL='{url}'"
    );
    write(&shared, &text);
    fs_err::set_permissions(&shared, PermissionsExt::from_mode(0o640)).unwrap();
    fs_err::remove_file(world.main.join(".env")).unwrap();
    symlink(&shared, world.main.join(".env")).unwrap();
    let worktree = world.create("a");
    let expected = text
        .replace("PORT=3000", &format!("PORT={}", world.ports_of(&worktree)["web"]))
        .replace("shop_dev", &world.database(&worktree));
    assert_eq!(read(worktree.join(".env")), expected);
    assert_eq!(worktree.join(".env").symlink_metadata().unwrap().permissions().mode(), 0o100640);
    assert_eq!(read(&shared), text);
}

#[test]
fn a_tracked_file_shows_no_change_and_the_berth_is_isolated() {
    let world = World::new().with_postgres();
    world.write(".gitignore", "");
    world.configure("[[setup]]\nrun = 'psql \"$DATABASE_URL\" -c \"CREATE TABLE made ()\"'\ndatabase = true");
    world.push();
    let worktree = world.create("a");
    world.assert_unchanged(&worktree);
    let own_database = world.database(&worktree);
    let next = "require('@next/env').loadEnvConfig(process.argv[1], true).combinedEnv.DATABASE_URL";
    let loaded = world.command("node").args(["-p", next]).args([&worktree]).dir(tools().join("node")).ok();
    assert_eq!(loaded, world.pg().url(&own_database));
    assert_eq!(
        [&own_database, "shop_dev"].map(|it| world.pg().sql(it, "SELECT to_regclass('made')")),
        ["made", ""]
    );
    world.remove(&worktree);
    world.audit();
}

#[test]
fn with_only_an_example_file_the_advice_given_works() {
    let world = World::new().with_postgres();
    world.sh(&world.main, "mv .env .env.example");
    world.push();
    let advice = "only .env.example names a database, so worktrees get none; copy it to .env";
    world.assert_told(advice);
    let created = world.treeberth(&["new", "a"]).run();
    let worktree = created.path();
    assert!(created.stderr.contains(advice), "{}", created.stderr);
    assert_eq!(world.pg().databases(), ["shop_dev"]);

    world.sh(&world.main, "cp .env.example .env");
    world.treeberth(&["setup"]).dir(&worktree).ok();
    assert_eq!(world.pg().databases(), ["shop_dev", &world.database(&worktree)]);
    world.assert_unchanged(&worktree);
}

#[test]
fn setup_keeps_what_was_typed_into_the_worktrees_file() {
    let world = World::new().with_postgres();
    let worktree = world.create("a");
    write(worktree.join(".env"), "MINE=1\nDATABASE_URL=postgres://localhost/typed\n");
    world.treeberth(&["setup"]).dir(&worktree).ok();
    let values = world.dotenv(worktree.join(".env"));
    assert_eq!(
        (&*values["MINE"], &values["DATABASE_URL"]),
        ("1", &world.pg().url(&world.database(&worktree)))
    );
    assert!(read(worktree.join(".env")).contains("# was: DATABASE_URL=postgres://localhost/typed"));
}

#[test]
fn stores_that_cannot_be_isolated_are_named() {
    let world = World::new();
    world.write(
        ".env",
        "PORT=3000\nMONGO_URI=mongodb://store.invalid/shop\nDB_NAME=shop\nREDIS_HOST=cache.invalid\nS3_BUCKET=files\n\
         APP_URL=http://localhost:3000\nHOST=0.0.0.0\nMAIL_FROM_ADDRESS=a@b.invalid\nTOKEN=op://dev/shop/token\n\
         STORE_URL=op://dev/shop/url\n",
    );
    let shared =
        "shared with the main checkout, so do not migrate or wipe: MONGO_URI, DB_NAME, REDIS_HOST, S3_BUCKET";
    let unknown = "not known, so do not migrate or wipe: STORE_URL;";
    let worktree = world.create("a");
    let briefing = world.hook("SessionStart", serde_json::json!({ "cwd": worktree })).ok();
    assert!(briefing.contains(&format!("{shared}.")) && briefing.contains(unknown), "{briefing}");
    world.assert_told(shared);
    world.assert_told(unknown);
}

#[test]
fn the_apps_driver_says_which_server_a_bare_login_is_for() {
    for (driver, phrase) in
        [("mysql2", "shop on MySQL"), ("pg", "shop on Postgres"), ("mongodb", "own copy of: none")]
    {
        let world = World::new().without_spares();
        world.write("package.json", &format!(r#"{{"dependencies": {{"{driver}": "1"}}}}"#));
        world.write(".env", "DB_HOST=localhost\nDB_PORT=1\nDB_USER=app\nDB_NAME=shop\n");
        let init = world.treeberth(&["init"]).run();
        assert!(init.stderr.contains(phrase), "{init:?}");
    }
}

#[test]
fn a_login_may_spell_its_server_another_way_than_the_name_does() {
    let world = World::new().without_spares();
    world.write(".env", "PG_HOST=127.0.0.1\nPG_PORT=1\nPOSTGRES_DB=shop\n");
    let init = world.treeberth(&["init"]).run();
    assert!(init.stderr.contains("shop on Postgres at 127.0.0.1:1\n"), "{init:?}");
}

#[test]
fn ignored_settings_that_were_made_from_a_sample_are_copied() {
    let world = World::new();
    let [made, also_made, other] = ["src/config.ts", "config/app.yml", "config/cache.json"];
    world.write(".gitignore", &[made, also_made, other].join("\n"));
    for path in [made, also_made, other, "src/config.ts.example", "config/app.sample.yml"] {
        world.write(path, "key: 1\n");
    }
    world.push();
    let worktree = world.create("a");
    assert_eq!([made, also_made, other].map(|path| worktree.join(path).exists()), [true, true, false]);
}
