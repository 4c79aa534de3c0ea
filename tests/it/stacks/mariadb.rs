//! The lifecycle of databases on a real MariaDB.

use crate::support::postgres::PASSWORD;
use crate::support::{MariaDb, World, write};

const SCHEMA: &str = "
    CREATE TABLE authors (id int PRIMARY KEY AUTO_INCREMENT, name text, loud text AS (upper(name)) VIRTUAL);
    CREATE TABLE books (author int, FOREIGN KEY (author) REFERENCES authors (id) ON DELETE CASCADE);
    CREATE TABLE log (name text);
    CREATE TRIGGER noted AFTER INSERT ON authors FOR EACH ROW INSERT INTO log VALUES (NEW.name);
    CREATE FUNCTION twice (n int) RETURNS int DETERMINISTIC RETURN 2 * n;
    CREATE VIEW names AS SELECT loud FROM authors;
    CREATE VIEW counted AS SELECT twice(count(*)) AS n FROM names;
    INSERT INTO authors (name) VALUES ('ann');
    INSERT INTO books VALUES (1);";

impl MariaDb {
    /// A project with split variables, whose step loads [`SCHEMA`].
    pub fn project(&self) -> World {
        let (world, port) = (World::new(), self.port);
        let env = format!(
            "DB_CONNECTION=mysql\nDB_HOST=127.0.0.1\nDB_PORT={port}\nDB_USERNAME=app\nDB_PASSWORD={PASSWORD}\nDB_DATABASE=shop_dev\n"
        );
        world.write_all(&[(".env", &env), ("schema.sql", SCHEMA)]);
        let run = format!(
            "mariadb --no-defaults -h127.0.0.1 -P{port} -uapp -p{PASSWORD} $DB_DATABASE < schema.sql"
        );
        world.configure(&format!(
            "[[setup]]\nname = 'migrate'\nrun = {run:?}\ninputs = ['schema.sql']\ndatabase = true"
        ));
        world.push();
        world
    }

    /// All of [`SCHEMA`] works in `database`, and on nothing outside it.
    #[track_caller]
    fn assert_whole(&self, database: &str) {
        let probe = "START TRANSACTION; INSERT INTO authors (name) VALUES ('bo'); SELECT n FROM counted;
            SELECT * FROM log; DELETE FROM authors; SELECT count(*) FROM books; ROLLBACK";
        assert_eq!(self.sql(database, probe), "4\nann\nbo\n0");
    }

    fn assert_only_the_cache_is_left(&self) {
        let mut left = self.databases();
        left.retain(|name| !name.contains("_cache_"));
        assert_eq!(left, ["shop_dev"]);
    }
}

#[test]
fn an_own_database_from_a_spare_has_its_views_triggers_and_foreign_keys() {
    let mariadb = MariaDb::new();
    let world = mariadb.project();
    world.treeberth(&["warm"]).ok();
    world.settle();
    let before = mariadb.databases();
    let children = ["a", "b", "c"].map(|name| world.create_hook(name).spawn());
    let worktrees = children.map(|child| crate::support::Run::of(child).path());
    world.settle();
    let now = mariadb.databases();
    assert!(before.iter().any(|spare| !now.contains(spare)), "no spare was claimed: {before:?}");
    for worktree in &worktrees {
        let own_database = &world.own_databases(worktree)[0];
        mariadb.assert_whole(own_database);
        mariadb.sql(own_database, "DELETE FROM authors");
        world.remove(worktree);
    }
    world.audit();
    mariadb.assert_only_the_cache_is_left();
    world.treeberth(&["gc", "--all"]).ok();
    world.settle();
    assert_eq!(mariadb.databases(), ["shop_dev"]);
}

#[test]
fn snapshot_and_reset_bring_back_rows_and_schema() {
    let mariadb = MariaDb::new();
    let world = mariadb.project();
    let [worktree] = world.create_cached(["a"]);
    let own_database = &world.own_databases(&worktree)[0];
    let db = |args: &[&str]| world.treeberth(&["db"]).args(args).dir(&worktree).ok();
    db(&["shell", "-e", "DROP VIEW counted; CREATE TABLE extra AS SELECT 7 AS n"]);
    db(&["snapshot", "later"]);
    db(&["reset"]);
    mariadb.assert_whole(own_database);
    assert_eq!(mariadb.sql(own_database, "SHOW TABLES LIKE 'extra'"), "");
    db(&["reset", "later"]);
    assert_eq!(mariadb.sql(own_database, "SHOW TABLES LIKE 'counted'; SELECT n FROM extra"), "7");
    world.remove(&worktree);
    world.audit();
    mariadb.assert_only_the_cache_is_left();
}

#[test]
fn a_copy_of_the_main_database_shares_nothing_with_it() {
    let (mariadb, world) = (MariaDb::new(), World::new());
    mariadb.sql("shop_dev", SCHEMA);
    mariadb.sql("shop_dev", "CREATE SEQUENCE numbers NOCACHE; CREATE TABLE tickets (n int DEFAULT nextval(numbers)); INSERT INTO tickets VALUES ()");
    world.write(".env", &mariadb.url("app"));
    world.configure("database.from = 'main'");
    let own_database = world.database(&world.create("a"));
    world.treeberth(&["db", "-w", "a", "reset"]).ok();
    for database in [&own_database, "shop_dev"] {
        mariadb.assert_whole(database);
        assert_eq!(mariadb.sql(database, "INSERT INTO tickets VALUES (); SELECT max(n) FROM tickets"), "2");
        mariadb.sql(database, "DELETE FROM authors");
    }
}

#[test]
fn only_its_own_databases_are_dropped() {
    let (mariadb, world) = (MariaDb::new(), World::new());
    world.write(".env", &mariadb.url("app"));
    let first = world.create("a");
    let name = world.database(&first);
    mariadb.sql("mysql", &format!("CREATE DATABASE test_{name}"));
    world.remove(&first);
    world.audit();
    assert_eq!(mariadb.databases(), ["shop_dev"]);

    mariadb.sql("mysql", &format!("CREATE DATABASE {name}"));
    let second = world.create("a");
    assert_ne!(world.database(&second), name);
    world.remove(&second);
    world.audit();
    assert_eq!(mariadb.databases(), ["shop_dev", &name]);
}

#[test]
fn missing_rights_name_the_grant_that_cures_them() {
    let (mariadb, world) = (MariaDb::new(), World::new());
    write(world.main.join(".env"), mariadb.url("plain"));
    let refused = world.create_hook("a").run();
    refused.refused(&["GRANT ALL"]);
    assert!(!refused.stderr.contains(PASSWORD));
    world.audit();
    assert!(world.treeberth(&["doctor"]).run().stdout.contains("GRANT ALL"));
    mariadb.sql("mysql", cure_in(&refused.stderr));
    world.create("a");
}

#[test]
fn a_routine_that_the_role_cannot_read_names_the_grant_that_shows_it() {
    let (mariadb, world) = (MariaDb::new(), World::new());
    let grants = ["shop%", "tb%"].map(|names| format!("GRANT ALL ON `{names}`.* TO plain@localhost;"));
    mariadb.sql("shop_dev", &(grants.concat() + SCHEMA));
    world.write(".env", &mariadb.url("plain"));
    world.configure("database.from = 'main'");
    let refused = world.create_hook("a").run();
    refused.refused(&["`twice` is hidden"]);
    assert_eq!(mariadb.databases(), ["shop_dev"]);
    mariadb.sql("mysql", cure_in(&refused.stderr));
    mariadb.assert_whole(&world.database(&world.create("a")));
}

fn cure_in(message: &str) -> &str {
    message.lines().find_map(|line| line.split_once("run: ")).unwrap().1
}
