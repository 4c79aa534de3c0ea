//! SQLite files.

use crate::support::World;
use rusqlite::Connection;
use std::path::Path;

fn rows(file: &Path) -> i64 {
    Connection::open(file).unwrap().query_row("SELECT count(*) FROM notes", [], |row| row.get(0)).unwrap()
}

/// A database whose one committed row is only in its write-ahead log, with a second uncommitted.
fn busy_database(file: &Path) -> Connection {
    fs_err::create_dir_all(file.parent().unwrap()).unwrap();
    let connection = Connection::open(file).unwrap();
    let script = "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; CREATE TABLE notes (body);
        INSERT INTO notes VALUES (1); BEGIN; INSERT INTO notes VALUES (2)";
    connection.execute_batch(script).unwrap();
    connection
}

#[test]
fn each_form_leads_to_a_consistent_copy_inside_the_worktree() {
    // The scheme, the path as spelled, the ending, and the file from the main checkout.
    for (scheme, path, ending, file) in [
        ("sqlite:///", "data/dev.db", "", "data/dev.db"),
        ("sqlite:", "dev.db", "?mode=rwc", "dev.db"),
        ("file:", "./dev.db", "", "dev.db"),
        ("sqlite+aiosqlite:///", "<main>/data/dev.db", "", "data/dev.db"),
        ("sqlite://", "<main>/dev.db", "", "dev.db"),
        ("file:", "<main>/../outside.db", "?cache=shared", "../outside.db"),
        ("", "../outside.sqlite3", "", "../outside.sqlite3"),
    ] {
        let world = World::new();
        let path = path.replace("<main>", world.main.to_str().unwrap());
        world.write(".env", &format!("DATABASE_URL={scheme}{path}{ending}\n"));
        world.configure("database.from = 'main'");
        let _server = busy_database(&world.main.join(file));
        let worktree = world.create("a");
        let url = &world.dotenv(worktree.join(".env"))["DATABASE_URL"];
        let own_database = worktree.join(url.strip_prefix(scheme).unwrap().strip_suffix(ending).unwrap());
        assert!(own_database.canonicalize().unwrap().starts_with(&worktree), "{url}");
        assert_eq!(rows(&own_database), 1, "{url}");
        world.assert_unchanged(&worktree);
    }
}

#[test]
fn steps_fill_a_new_file_which_snapshot_and_reset_cover() {
    let world = World::new();
    let origin = world.root.join("dev.db");
    let _server = busy_database(&origin);
    world.write(".env", &format!("DB_PATH={}\n", origin.display()));
    world.configure("[[setup]]\nrun = 'sqlite3 \"$DB_PATH\" \"CREATE TABLE notes (body)\"'\ndatabase = true");
    let worktrees = world.create_cached(["a", "b"]);
    let [own, sibling] = worktrees.each_ref().map(|it| std::path::PathBuf::from(&world.env(it)["DB_PATH"]));
    let db = |args: &[&str]| world.treeberth(&["db"]).args(args).dir(&worktrees[0]).ok();
    db(&["shell", "INSERT INTO notes VALUES (1), (2)"]);
    db(&["snapshot", "two"]);
    assert_eq!([&own, &sibling, &origin].map(|file| rows(file)), [2, 0, 1]);
    db(&["reset"]);
    assert_eq!(rows(&own), 0);
    db(&["reset", "two"]);
    assert_eq!(rows(&own), 2);
    worktrees.iter().for_each(|worktree| drop(world.remove(worktree)));
    world.audit();
}

#[test]
fn ignored_databases_do_not_stop_gc_and_go_to_the_trash() {
    let world = World::new();
    world.write(".git/info/exclude", "*.sqlite3*\n/tmp\n");
    let left = "db/test.sqlite3 db/test.sqlite3-1 storage/test.sqlite3_0-wal tmp/development_secret.txt";
    world.sh(&world.create("tested"), &format!("mkdir db storage tmp && touch {left}"));
    world.sh(&world.create("other"), "mkdir db && touch db/latest.sqlite3");
    let said = world.treeberth(&["gc"]).ok();
    assert!(said.contains("removed tested") && said.contains("removed other"), "{said}");
    assert!(world.treeberth(&["restore", "other"]).run().path().join("db/latest.sqlite3").exists());
}

#[test]
fn a_file_that_only_the_settings_name_is_migrated_unless_it_is_outside_the_checkout() {
    let world_with = |filename: &str| {
        let world = World::new();
        let migrate = r#"{"scripts": {"migrate": "sqlite3 data/dev.db 'CREATE TABLE notes (body)'"}}"#;
        let settings = format!("development: {{ filename: {filename} }},\ntest: {{ filename: 't.db' }}");
        world.write_all(&[("package.json", migrate), ("config/knexfile.js", &settings)]);
        world.push();
        world
    };
    for filename in ["'./data/dev.db'", "path.join(__dirname, '../data/dev.db')"] {
        let world = world_with(filename);
        let worktree = world.create("a");
        assert_eq!(world.treeberth(&["db", "shell", "SELECT count(*) FROM notes"]).dir(&worktree).ok(), "0");
        world.assert_unchanged(&worktree);
    }
    for filename in ["'/srv/dev.db'", "'../dev.db'", "path.join(os.homedir(), 'dev.db')"] {
        let world = world_with(filename);
        world.assert_told("not known, so do not migrate or wipe: config/knexfile.js");
        assert!(!world.create("a").join("data").exists());
    }
}

#[test]
fn an_app_with_no_migrations_gets_a_copy_of_the_file_that_the_main_checkout_ignores() {
    let world = World::new();
    world.write_all(&[("package.json", "{}"), (".gitignore", "*.db*\n"), ("Thumbs.db", "no database")]);
    world.push();
    let _server = busy_database(&world.main.join("store/data.db"));
    let worktree = world.create("a");
    assert_eq!(rows(&worktree.join("store/data.db")), 1);
    assert!(!worktree.join("Thumbs.db").exists());
    assert!(world.treeberth(&["gc"]).ok().contains("removed a"));
}

#[test]
fn the_file_in_use_is_migrated_though_another_tools_settings_name_a_server() {
    let world = World::new();
    world.write_all(&[(".gitignore", "*.db*"), ("backups.yaml", "url: postgres://localhost:1/backups\n")]);
    world.configure(
        "database.sqlite = ['dev.db']\n[[setup]]\nrun = 'sqlite3 dev.db \"CREATE TABLE notes (body)\"'\ndatabase = true",
    );
    world.push();
    let _server = busy_database(&world.main.join("dev.db"));
    assert_eq!(rows(&world.create("a").join("dev.db")), 0);
}
