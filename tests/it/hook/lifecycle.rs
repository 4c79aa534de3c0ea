//! Create and remove, through the hook.

use crate::support::postgres::PASSWORD;
use crate::support::{Run, World, eventually, read, write};
use serde_json::json;

const MIGRATE: &str = r#"
[[setup]]
name = "migrate"
run = 'psql -q "$DATABASE_URL" -c "CREATE TABLE notes (body text)"'
database = true
"#;

#[test]
fn a_worktree_gets_its_own_env_database_and_port_and_gives_them_back() {
    let world = World::new().with_postgres();
    let main_env = format!(
        "DATABASE_URL={}\nAPP_URL=http://localhost:3000/a\nMAIL=localhost:1025\n",
        world.pg().url("shop_dev")
    );
    world.write(".env", &main_env);
    world.write(".env.local", &format!("export DATABASE_URL='{}'", world.pg().url("shop_dev")));
    world.configure(&format!("{MIGRATE}\n[[teardown]]\nrun = 'psql -Atq \"$DATABASE_URL\" -c \"TABLE notes\" > \"$TREEBERTH_MAIN/../last\"'"));
    world.push();

    let run = world.create_hook("fix/login").run();
    let path = world.main.join(".claude/worktrees/fix+login");
    assert_eq!(run.stdout, format!("{}\n", path.display()));
    let (database, port) = (world.database(&path), world.env(&path)["PORT"].clone());
    assert!(database.starts_with("shop_dev_fix_login_"));
    let url = world.pg().url(&database);
    assert_eq!(
        read(path.join(".env")),
        format!("DATABASE_URL={url}\nAPP_URL=http://localhost:{port}/a\nMAIL=localhost:1025\nPORT={port}\n")
    );
    assert_eq!(read(path.join(".env.local")), format!("export DATABASE_URL='{url}'"));
    assert_eq!(world.sh(&path, "git status --short --branch"), "## worktree-fix+login");
    assert_eq!(
        (world.sh(&world.main, "git status --short"), read(world.main.join(".env"))),
        (String::new(), main_env)
    );

    world.pg().sql(&database, "INSERT INTO notes VALUES ('kept')");
    assert_eq!(world.create("fix/login"), path);
    assert_eq!((world.database(&path), &world.env(&path)["PORT"]), (database.clone(), &port));

    let session = world.pg().psql("app", &database).args(["-c", "SELECT pg_sleep(600)"]).spawn();
    let sessions = format!("SELECT count(*) FROM pg_stat_activity WHERE datname = '{database}'");
    eventually("the session", || world.pg().sql("postgres", &sessions) == "1");
    world.remove(&path);
    assert!(!path.exists() && !world.pg().databases().contains(&database));
    assert_ne!(Run::of(session).code, Some(0));
    assert_eq!(read(world.root.join("last")), "kept\n");
    world.audit();
}

#[test]
fn names_that_look_alike_share_nothing() {
    let world = World::new().with_postgres();
    let long = "n".repeat(63);
    let paths = ["a-b", "a_b", "dev", "fix-19", "fix-22", &format!("{long}1"), &format!("{long}2")]
        .map(|name| world.create(name));
    for key in ["DATABASE_URL", "PORT"] {
        let values: std::collections::BTreeSet<_> =
            paths.iter().map(|path| world.env(path)[key].clone()).collect();
        assert_eq!(values.len(), paths.len(), "{key}");
    }
    paths.iter().for_each(|path| drop(world.remove(path)));
    world.audit();
    assert_eq!(world.pg().databases(), ["shop_dev"]);
}

#[test]
fn a_busy_port_is_passed_over() {
    let world = World::new();
    world.configure("[ports.web]");
    let path = world.create("x");
    let usual = world.env(&path)["PORT"].clone();
    world.remove(&path);
    // If this fails, something else holds the port, which serves as well.
    let _holder = std::net::TcpListener::bind(format!("127.0.0.1:{usual}"));
    assert_ne!(world.env(&world.create("x"))["PORT"], usual);
}

#[test]
fn steps_get_the_berths_variables_over_inherited_ones_and_text_stays_text() {
    let mut world = World::new().with_postgres();
    let odd = world.root.join("a $(touch b) 'c");
    fs_err::rename(&world.main, &odd).unwrap();
    world.main = odd;
    world.configure("[env]\nWHERE = '{{ path }}'\n[[setup]]\nrun = 'printenv DATABASE_URL TREEBERTH_NAME TREEBERTH_MAIN WHERE > seen.private'");
    let path = world.create_hook("x").env("DATABASE_URL", world.pg().url("shop_dev")).run().path();
    let url = world.pg().url(&world.database(&path));
    assert_eq!(
        read(path.join("seen.private")),
        format!("{url}\nx\n{}\n{}\n", world.main.display(), path.display())
    );
    assert_eq!(world.sh(&path, r#"eval "$(treeberth env)"; printenv WHERE"#), path.to_str().unwrap());
    assert_eq!(world.sh(&world.root, "find . -name b"), "");
}

#[test]
fn the_shell_follows_the_agent_in_and_out() {
    let world = World::new().with_postgres();
    let (path, file) = (world.create("x"), world.root.join("session-env"));
    let told = world.hook("SessionStart", json!({ "cwd": path })).env("CLAUDE_ENV_FILE", &file).ok();
    assert!(told.contains(&world.database(&path)) && !told.contains(PASSWORD), "{told}");
    let script = format!("DATABASE_URL=inherited; . {}; echo $DATABASE_URL", file.display());
    write(path.join("deep/er/file"), "");
    assert_eq!(world.sh(&path.join("deep/er"), &script), world.pg().url(&world.database(&path)));
    assert_eq!(world.sh(&world.main, &script), "inherited");
}

#[test]
fn events_with_nothing_to_do_succeed_silently_and_leave_the_repository_alone() {
    let world = World::new();
    for event in
        ["SessionStart", "SessionEnd", "SubagentStart", "SubagentStop", "PostToolUse", "FromTheFuture"]
    {
        for cwd in [&world.main, &world.home] {
            let run = world.hook(event, json!({ "cwd": cwd, "new_field": [1] })).run();
            assert_eq!((run.ok(), run.stderr), (String::new(), String::new()), "{event}");
        }
    }
    assert!(!world.state().exists());
}

#[test]
fn a_library_needs_no_server() {
    let world = World::new();
    world.write(".env", "DATABASE_URL=postgres://db.invalid/shop\nPORT=3000\n");
    world.configure("stack = 'library'");
    let path = world.create("x");
    assert_eq!(read(path.join(".env")), read(world.main.join(".env")));
    assert_eq!((&world.ls()[0]["databases"], &world.ls()[0]["ports"]), (&json!([]), &json!({})));
}
