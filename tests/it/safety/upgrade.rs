//! All that version 0.1.0 leaves on a disk and on a server, used by this version.
//!
//! `version-1/files.txt` has the files that it wrote, each after a line `-- PATH`. They describe the worktree
//! `clean`, the worktree `busy` with uncommitted work and a snapshot, `gone` in the trash, a cache and spares.

use super::helpers::*;
use crate::support::{World, names_in, read, source, write};
use treeberth::sys::{hash, now};

const BUSY: &str = "shop_dev_busy_5fa92042";
const CLEAN: &str = "shop_dev_clean_8c0edebb";
const TEMPLATE: &str = "tb_0b51459af265_cache_57d46d27f37000";
const SPARE: &str = "tb_0b51459af265_cache_57d46d27f37000_cbfcd2f1501d";
const SNAPSHOT: &str = "tb_0b51459af265_ec538f90d09d_103bbb34a0a1";
const CLEAN_PORT: u16 = 24073;

/// The branches, the commit of `gone`, and the ref that keeps that from `git gc`.
const REFS: &str = r#"for name in clean busy gone; do
        git update-ref --create-reflog -m "treeberth: made for $name" "refs/heads/worktree-$name" main
    done
    git switch -q worktree-gone
    echo done > done.txt && git add done.txt && git commit -qm finished && git switch -q main
    pin=$(git commit-tree -p main -p worktree-gone -m "A removed worktree's index and commits" 'worktree-gone^{tree}')
    git update-ref refs/treeberth/trash/991b20f8f8e4 "$pin"
    echo /.claude/worktrees >> .git/info/exclude"#;

/// What is not text: the indexes, and a link.
const INDEXES: &str = r#"cd .git && ln -s "$PWD/treeberth" treeberth/place
    for git_dir in worktrees/* treeberth/trash/*/admin; do git --git-dir "$git_dir" read-tree HEAD; done"#;

fn write_files(world: &World, busy_port: u16) {
    let stored = read(source("tests/it/safety/version-1/files.txt"))
        .replace("$ROOT", world.root.to_str().unwrap())
        .replace("$BASE", &world.sh(&world.main, "git rev-parse main"))
        .replace("$TIP", &world.sh(&world.main, "git rev-parse worktree-gone"))
        .replace("$PG_PORT", &world.pg().port.to_string())
        .replace("$BUSY_PORT", &busy_port.to_string())
        .replace("$NOW", &now().to_string());
    // The worktrees' files come before the records that have their digests and times.
    for file in format!("\n{}", stored.trim_end()).split("\n-- ").skip(1) {
        let (path, text) = file.split_once('\n').unwrap();
        let mut text = text.replace("$NANOSECONDS", &treeberth::sys::now_in_nanoseconds().to_string());
        for name in ["busy", "clean"] {
            let placeholder = format!("$DIGEST_OF_{}_ENV", name.to_uppercase());
            if text.contains(&placeholder) {
                let digest = hash::sha256(read(place(world, name).join(".env")).as_bytes());
                text = text.replace(&placeholder, &digest[..32]);
            }
        }
        write(world.root.join(path), text);
    }
}

fn create_databases(world: &World) {
    let databases = [
        (TEMPLATE, "treeberth 0b51459af265 cache", ""),
        (SPARE, "treeberth 0b51459af265 cache", ""),
        (CLEAN, "treeberth 0b51459af265 8922e7b69364", ""),
        (BUSY, "treeberth 0b51459af265 ec538f90d09d", "saved,later"),
        (SNAPSHOT, "", "saved"),
    ];
    for (name, comment, rows) in databases {
        let script = format!(
            "CREATE DATABASE {name}; COMMENT ON DATABASE {name} IS '{comment}';\n\\connect {name}
            CREATE TABLE notes (body text); INSERT INTO notes SELECT unnest('{{{rows}}}'::text[])"
        );
        world.pg().psql("app", "postgres").input(script).ok();
    }
    world.sql("postgres", &format!("ALTER DATABASE {TEMPLATE} ALLOW_CONNECTIONS false"));
}

/// `busy` has the port that a new worktree named `fresh` would take if it were free. Gives that port too.
fn world_of_version_1() -> (World, u16) {
    let world = full_world();
    let steps = read(world.main.join(".claude/treeberth.toml"));
    world.configure(&format!("[database]\nenabled = false\n{PORT}"));
    let probe = world.create("fresh");
    let busy_port = port(&world, &probe);
    world.remove(&probe);
    world.settle();
    world.sh(&world.root, "rm -r home/.local shop/.git/treeberth");
    world.configure(&steps);

    world.sh(&world.main, REFS);
    write_files(&world, busy_port);
    world.sh(&world.main, INDEXES);
    create_databases(&world);
    (world, busy_port)
}

#[test]
fn everything_that_version_1_made_works_and_is_released() {
    let (world, busy_port) = world_of_version_1();
    let busy = place(&world, "busy");
    let clean = place(&world, "clean");
    let in_busy = |args: &[&str]| world.treeberth(args).dir(&busy).ok();
    let notes = || world.sql(BUSY, "SELECT string_agg(body, ' ') FROM notes");
    let work = fingerprint(&world, &busy);
    assert!(work.contains(" M README.md\n?? draft.txt"), "{work}");

    let listed = world.ls();
    for (name, database, port) in [("busy", BUSY, busy_port), ("clean", CLEAN, CLEAN_PORT)] {
        let row = listed.iter().find(|row| row["name"] == name).unwrap();
        assert_eq!(row["databases"][0], database);
        assert_eq!(row["ports"]["web"], port);
        let variables = world.env(&place(&world, name));
        assert_eq!(variables["DATABASE_URL"], world.pg().url(database));
        assert_eq!(variables["PORT"], port.to_string());
    }

    let env_file = read(busy.join(".env"));
    in_busy(&["setup"]);
    assert_eq!(read(busy.join(".env")), env_file);
    assert_eq!(fingerprint(&world, &busy), work);
    assert_eq!(notes(), "saved later");

    let fresh = world.create("fresh");
    assert_ready(&world, &fresh);
    assert!(![busy_port, CLEAN_PORT].contains(&port(&world, &fresh)));

    // The old cache goes, but for the template that the old worktrees reset to.
    world.settle();
    assert!(!world.state().join("cache/v1").exists());
    assert!(!world.pg().databases().contains(&SPARE.to_owned()));
    in_busy(&["db", "reset", "before"]);
    assert_eq!(notes(), "saved");
    in_busy(&["db", "reset"]);
    assert_ready(&world, &busy);

    let gone = restore(&world, "gone");
    assert_ready(&world, &gone);
    let state = world.sh(&gone, "git branch --show-current; git log -1 --format=%s; git status --porcelain");
    assert_eq!(state, "worktree-gone\nfinished\n?? draft.txt");
    assert!(read(gone.join(".env")).contains("KEY=typed"));

    gc(&world);
    assert_eq!(names_in(clean.parent().unwrap()), ["busy", "gone"]);
    world.treeberth(&["rm", "busy"]).ok();
    assert_eq!(trash(&world), ["busy"]);
    assert_eq!(fingerprint(&world, &restore(&world, "busy")), work);

    world.remove(&busy);
    world.remove(&gone);
    world.sh(&world.main, "git branch -qD worktree-gone");
    empty_the_trash(&world);
    audit_all(&world);
    let left = world.pg().databases();
    assert!(!left.iter().any(|name| name.starts_with(TEMPLATE)), "{left:?}");
}
