//! Each gets its cause and its fix on stderr, nothing on stdout, and a full rollback.

use crate::support::postgres::PASSWORD;
use crate::support::{World, free_port, read};
use serde_json::json;

const OVER_THE_LIMIT: usize = (4 << 20) + 1;

#[test]
fn malformed_input() {
    let world = World::new();
    let no_name = json!({ "hook_event_name": "WorktreeCreate" }).to_string();
    let odd_name = json!({ "hook_event_name": "WorktreeCreate", "name": 7 }).to_string();
    for input in [
        b"".as_slice(),
        b"{",
        b"[]",
        b"{}",
        b"\xff\xfe",
        no_name.as_bytes(),
        odd_name.as_bytes(),
        &[b'['; 100_000],
    ] {
        world.treeberth(&["hook"]).input(input).run().refused(&["not a hook event"]);
    }
    world.treeberth(&["hook"]).input(vec![b' '; OVER_THE_LIMIT]).run().refused(&["4 MiB"]);
    world.audit();
}

#[test]
fn unusable_names() {
    let world = World::new();
    for name in ["", "..", "../up", "a/../b", "/abs", "a//b", "a b", "$(id)", "a\nb", "ü", &"x".repeat(65)] {
        world.create_hook(name).run().refused(&["cannot be a worktree's name"]);
    }
    world.audit();
}

#[test]
fn no_repository() {
    World::empty().create_hook("x").run().refused(&["is not in a git", "git init"]);
}

#[test]
fn files_past_the_limit_or_in_another_encoding() {
    let world = World::new();
    for file in [".env", ".claude/treeberth.toml"] {
        world.write(file, &"#".repeat(OVER_THE_LIMIT));
        world.create_hook("x").run().refused(&[file, "4 MiB"]);
        crate::support::write(world.main.join(file), b"\xff\xfeA\0=\0b\0");
        world.create_hook("x").run().refused(&[file, "UTF-8"]);
        fs_err::remove_file(world.main.join(file)).unwrap();
    }
    world.audit();
}

#[test]
fn a_server_that_is_down_silent_or_remote() {
    let world = World::new();
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let cases = [
        (format!("127.0.0.1:{}/shop", free_port()), ["cannot connect to Postgres", "start the server"]),
        (
            format!("{}/shop", silent.local_addr().unwrap()),
            ["cannot connect to Postgres", "no answer within 5 s"],
        ),
        ("db.invalid/shop".to_owned(), ["db.invalid", "enabled = false"]),
        ("localhost/shop?host=db.invalid".to_owned(), ["db.invalid", "server = "]),
    ];
    for (place, phrases) in cases {
        world.write(".env", &format!("DATABASE_URL=postgres://app:{PASSWORD}@{place}\n"));
        let run = world.create_hook("x").run();
        run.refused(&phrases);
        assert!(!run.stderr.contains(PASSWORD));
        world.audit();
    }
}

#[test]
fn a_wrong_password_or_a_role_without_createdb() {
    let world = World::new().with_postgres();
    world.configure("[[setup]]\nrun = 'touch $TREEBERTH_MAIN/ran'\nreads_env = false");
    let url = world.pg().url("shop_dev");
    for (url, phrases) in [
        (url.replace(PASSWORD, "not-the-one"), ["cannot log in", "password"]),
        (url.replace("//app", "//plain"), ["may not create databases", "ALTER ROLE \"plain\" CREATEDB"]),
    ] {
        world.write(".env", &format!("DATABASE_URL={url}\n"));
        let run = world.create_hook("x").run();
        run.refused(&phrases);
        assert!(!run.stderr.contains(PASSWORD) && !run.stderr.contains("not-the-one"));
        world.audit();
    }
    assert!(!world.main.join("ran").exists(), "a step ran although the database could not be made");
}

#[test]
fn a_failing_step_is_named_with_its_output_and_its_log_and_no_secret() {
    let world = World::new().with_postgres();
    world.write(".env.local", "STRIPE_KEY=sk_live_abcdef\n");
    world.configure(
        "[[setup]]\nname = 'seed'\nrun = 'seq 500; cat .env .env.local; echo the last words >&2; exit 3'",
    );
    let run = world.create_hook("x").run();
    run.refused(&["`seed`", "status 3", "the last words", "log: "]);
    let log = read(run.stderr.lines().find_map(|line| line.strip_prefix("log: ")).unwrap());
    assert!(log.contains("\n1\n2\n") && !run.stderr.contains("\n1\n2\n"));
    for text in [log, run.stderr, read(world.state().join("logs/hook.log"))] {
        assert!(!text.contains(PASSWORD) && !text.contains("sk_live"), "{text}");
    }
    world.audit();
}

#[test]
fn a_step_that_waits_for_input() {
    let world = World::new();
    for (run, phrase) in [
        ("read answer", "status 1"),
        ("read answer < /dev/tty", "no terminal"),
        ("until read answer; do sleep 1; done", "did not end within 1 s"),
    ] {
        let timeout = if run.starts_with("until") { 1 } else { 600 };
        world.configure(&format!("[[setup]]\nname = 'ask'\nrun = '{run}'\ntimeout = {timeout}"));
        world.create_hook("x").run().refused(&["`ask`", phrase, "no input"]);
        world.audit();
    }
}
