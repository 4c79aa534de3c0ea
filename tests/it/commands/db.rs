use super::assert_has;
use crate::support::postgres::PASSWORD;
use crate::support::{Run, World, eventually, read};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::Child;

const MIGRATE: &str = r#"[[setup]]
run = '''psql "$DATABASE_URL" -c "CREATE TABLE notes AS SELECT 'seed' AS body"'''
inputs = ["README.md"]
database = true
"#;
const NOTES: &str = "SELECT string_agg(body, ',' ORDER BY body) FROM notes";

struct Shop {
    world: World,
    worktree: PathBuf,
    database: String,
}

impl Shop {
    fn new() -> Self {
        Self::of(World::new().with_postgres())
    }

    fn of(world: World) -> Self {
        world.configure(MIGRATE);
        let worktree = world.create("x");
        // Some tests count the databases, spares included.
        world.settle();
        Self { database: world.database(&worktree), world, worktree }
    }

    fn db(&self, args: &[&str]) -> Run {
        self.world.treeberth(&["db"]).args(args).dir(&self.worktree).run()
    }

    fn sql(&self, statement: &str) -> String {
        self.world.pg().sql(&self.database, statement)
    }

    /// A session that stays open, as a dev server's does.
    fn connect(&self) -> Child {
        let session =
            self.world.pg().psql("app", &self.database).args(["-c", "SELECT pg_sleep(600)"]).spawn();
        let sleepers = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
        eventually("the session", || self.sql(sleepers) == "1");
        session
    }
}

#[test]
fn undoes_a_migration_and_a_delete_with_a_session_connected() {
    let shop = Shop::new();
    shop.sql("INSERT INTO notes VALUES ('mine')");
    let mut session = shop.connect();

    shop.db(&["snapshot", "it's; good"]).ok();
    assert!(session.try_wait().unwrap().is_none(), "saving ended the session");
    shop.sql("DELETE FROM notes; ALTER TABLE notes RENAME body TO text");
    shop.db(&["reset", "it's; good"]).ok();

    session.wait().unwrap();
    assert_eq!(shop.sql(NOTES), "mine,seed");
    shop.db(&["reset"]).ok();
    assert_eq!(shop.sql(NOTES), "seed");
    shop.world.treeberth(&["db", "reset", "-w", "x", "it's; good"]).ok();
    assert_eq!(shop.sql(NOTES), "mine,seed");
}

#[test]
fn a_label_holds_one_copy_and_all_go_with_the_berth() {
    let shop = Shop::new();
    shop.db(&["snapshot"]).ok();
    let count = shop.world.pg().databases().len();
    shop.sql("INSERT INTO notes VALUES ('later')");
    shop.db(&["snapshot"]).ok();
    shop.sql("DELETE FROM notes");
    shop.db(&["reset", "latest"]).ok();
    assert_eq!((shop.sql(NOTES).as_str(), shop.world.pg().databases().len()), ("later,seed", count));

    shop.world.remove(&shop.worktree);

    shop.world.audit();
}

#[test]
fn a_failed_reset_leaves_the_old_data() {
    let shop = Shop::new();
    let (pg, before) = (shop.world.pg(), shop.world.pg().databases());
    shop.db(&["snapshot", "lost"]).ok();
    let copy = pg.databases().into_iter().find(|name| !before.contains(name)).unwrap();
    pg.sql("postgres", &format!("DROP DATABASE {copy}"));
    shop.sql("INSERT INTO notes VALUES ('mine')");

    shop.db(&["reset", "lost"]).refused(&["has been deleted"]);
    shop.db(&["reset", "typo"]).refused(&["no snapshot `typo`", "lost"]);
    shop.db(&["reset", ""]).refused(&["cannot be empty"]);
    // This fails late, once the new copy is made: `app` may not end a superuser's session.
    let mut admin = pg.psql("postgres", &shop.database).args(["-c", "SELECT pg_sleep(600)"]).spawn();
    let admins = format!(
        "SELECT count(*) FROM pg_stat_activity WHERE usename = 'postgres' AND datname = '{}'",
        shop.database
    );
    eventually("the superuser's session", || pg.sql("postgres", &admins) == "1");
    shop.db(&["reset"]).refused(&["end the sessions"]);

    assert_eq!((shop.sql(NOTES), pg.databases()), ("mine,seed".to_owned(), before));
    admin.kill().unwrap();
    admin.wait().unwrap();
}

#[test]
fn a_reset_that_fails_on_one_database_leaves_the_old_data_in_all() {
    let world = World::new().with_postgres().without_spares();
    let others = format!("QUEUE_URL={}\nCACHE_DB=sqlite:cache.db\n", world.pg().url("shop_queue"));
    world.write(".env", &(read(world.main.join(".env")) + &others));
    let shop = Shop::of(world);
    let (pg, variables) = (shop.world.pg(), shop.world.env(&shop.worktree));
    let own_databases = [shop.database.as_str(), variables["QUEUE_URL"].rsplit('/').next().unwrap()];
    let in_sqlite = |sql: &str| shop.world.sh(&shop.worktree, &format!("sqlite3 cache.db '{sql}'"));
    let (fill, ask) = ("CREATE TABLE mine AS SELECT 7", "SELECT * FROM mine");
    in_sqlite(fill);
    own_databases.iter().for_each(|own_database| drop(pg.sql(own_database, fill)));
    let before = pg.databases();

    // A lock on one of them stops only its renaming, by when the other may have been replaced.
    pg.sql("postgres", "ALTER ROLE app SET lock_timeout = '200ms'");
    for stuck in own_databases {
        let hold = format!("BEGIN; COMMENT ON DATABASE {stuck} IS 'held'; SELECT pg_sleep(600)");
        let mut holder = pg.psql("app", "postgres").args(["-c", &hold]).spawn();
        let sleeper = "FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
        let sleepers = || pg.sql("postgres", &format!("SELECT count(*) {sleeper}"));
        eventually("the lock", || sleepers() == "1");
        shop.db(&["reset"]).refused(&[&format!("replace {stuck}")]);
        pg.sql("postgres", &format!("SELECT pg_terminate_backend(pid) {sleeper}"));
        holder.wait().unwrap();
        assert_eq!([pg.sql(own_databases[0], ask), pg.sql(own_databases[1], ask), in_sqlite(ask)], ["7"; 3]);
        assert_eq!(pg.databases(), before);
    }

    pg.sql("postgres", "ALTER ROLE app RESET lock_timeout");
    shop.db(&["reset"]).ok();
    assert_eq!(own_databases.map(|own_database| pg.sql(own_database, "SELECT to_regclass('mine')")), [""; 2]);
    assert_eq!(in_sqlite(".tables"), "");
}

#[test]
fn plain_reset_outlives_the_cache() {
    let shop = Shop::new();
    shop.world.sh(&shop.worktree, "touch work");
    shop.sql("DROP TABLE notes");
    shop.world.treeberth(&["gc", "--all"]).ok();

    shop.db(&["reset"]).ok();

    assert_eq!(shop.sql(NOTES), "seed");
}

#[test]
fn reset_works_after_a_test_runner_has_remade_its_database() {
    let world = World::new().with_postgres();
    let test_url = format!("TEST_DATABASE_URL={}\n", world.pg().url("shop_test"));
    world.write(".env", &(read(world.main.join(".env")) + &test_url));
    let shop = Shop::of(world);
    for verb in ["DROP", "CREATE"] {
        shop.world.pg().sql("postgres", &format!("{verb} DATABASE {}_test", shop.database));
    }
    shop.sql("DELETE FROM notes");

    shop.db(&["reset"]).ok();

    assert_eq!(shop.sql(NOTES), "seed");
}

#[test]
fn the_shell_opens_the_worktrees_database_and_never_the_main_one() {
    let shop = Shop::new();
    assert_eq!(shop.db(&["shell", "-Atc", "SELECT current_database()"]).ok(), shop.database);
    assert_eq!(shop.db(&["shell", "-c", "nonsense"]).code, Some(1));
    for action in ["snapshot", "reset", "shell"] {
        shop.world.treeberth(&["db", action]).run().refused(&["main checkout"]);
    }
    let told = shop.world.hook("SessionStart", json!({ "cwd": shop.worktree })).ok();
    assert_has(&told, &["treeberth db snapshot", "treeberth db reset", "treeberth db shell"]);
    assert!(!told.contains(PASSWORD));
}

#[test]
fn sqlite_is_saved_and_rolled_back_too() {
    let world = World::new();
    world.write(".env", "DATABASE_URL=sqlite:dev.db\n");
    world.configure("[[setup]]\nrun = \"sqlite3 dev.db 'CREATE TABLE notes AS SELECT 1'\"");
    let worktree = world.create("x");
    let db = |dir: &Path, args: &[&str]| world.treeberth(&["db"]).args(args).dir(dir).ok();
    let notes = || db(&worktree, &["shell", "SELECT count(*) FROM notes"]);

    db(&worktree, &["shell", "INSERT INTO notes VALUES (2)"]);
    db(&worktree, &["snapshot", "two"]);
    db(&worktree, &["reset"]);
    assert_eq!(notes(), "1");
    db(&world.main, &["-w", "x", "reset", "two"]);
    assert_eq!(notes(), "2");

    world.remove(&worktree);
    world.audit();
}

#[test]
fn a_worktree_without_a_database_says_so() {
    let world = World::new();
    let worktree = world.create("x");
    for action in ["snapshot", "reset", "shell"] {
        world.treeberth(&["db", action]).dir(&worktree).run().refused(&["has no database"]);
    }
}
