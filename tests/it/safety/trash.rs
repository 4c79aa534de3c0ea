//! What the trash keeps, how, and for how long.

use super::helpers::*;
use crate::support::{World, read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn secrets_stay_out_of_git_and_keep_their_modes() {
    let world = plain_world();
    let path = world.create("a");
    world.sh(&path, "echo KEY=hush >> .env && echo hush > id.pem && chmod 600 .env && chmod 400 id.pem");
    world.remove(&path);
    world.settle();
    assert!(!world.sh(&world.main, "git cat-file --batch-all-objects --batch").contains("hush"));
    assert_eq!(mode(&world.state().join("trash")), 0o700);
    restore(&world, "a");
    assert_eq!([mode(&path.join(".env")), mode(&path.join("id.pem"))], [0o600, 0o400]);
}

#[test]
fn work_stays_for_fourteen_days_less_what_can_be_made_again() {
    let world = full_world();
    let path = world.create("a");
    world.sh(&path, "touch work && git add work");
    world.remove(&path);
    world.settle();
    let entry = only_in(&world, "trash");
    assert!(entry.join("tree/work").exists() && !entry.join("tree/node_modules").exists());
    let age_by_hours = |hours: u64| {
        edit_json(&entry.join("entry.json"), |it| {
            it["removed"] = (it["removed"].as_u64().unwrap() - hours * 3600).into()
        });
        background_pass(&world);
    };
    age_by_hours(14 * 24 - 1);
    assert!(entry.exists());
    age_by_hours(2);
    assert!(!entry.exists());
    audit_all(&world);
    world.treeberth(&["restore", "a"]).run().refused(&["14 days"]);
}

#[test]
fn a_patched_package_comes_back_over_a_new_install() {
    let world = full_world();
    let path = world.create("a");
    world.sh(&path, "mkdir node_modules/mine && echo new > node_modules/mine/index.js");
    world.remove(&path);
    world.settle();
    assert_eq!(world.sh(&only_in(&world, "trash"), "find tree -name index.js | wc -l").trim(), "1");
    assert_ready(&world, &restore(&world, "a"));
    world.sh(&path, "echo patched > node_modules/left-pad/index.js");
    gc(&world);
    assert_eq!(world.sh(&restore(&world, "a"), "cat node_modules/*/index.js; git status -s"), "patched\nnew");
}

#[test]
fn what_tools_declare_as_their_caches_is_not_kept() {
    let world = World::new();
    world.write(".git/info/exclude", "target\n__pycache__\n.DS_Store\n");
    let caches = "mkdir -p target/debug .pytest_cache/v/cache app/__pycache__; echo '*' > .pytest_cache/.gitignore
        echo 'Signature: 8a477f597d28d172789f06886806bc55' | tee target/CACHEDIR.TAG > .pytest_cache/CACHEDIR.TAG
        touch .pytest_cache/v/cache/nodeids target/debug/shop app/__pycache__/a.cpython-311.pyc .DS_Store";
    world.sh(&world.create("a"), caches);
    gc(&world);
    audit_all(&world);
}

#[test]
fn restore_takes_the_newest_and_never_overwrites() {
    let world = World::new();
    for text in ["older", "newer"] {
        let path = world.create("a");
        world.sh(&path, &format!("echo {text} > work"));
        world.remove(&path);
    }
    let path = restore(&world, "a");
    world.treeberth(&["restore", "a"]).run().refused(&["exists", "treeberth rm a"]);
    assert_eq!(read(path.join("work")), "newer\n");
    world.sh(&path, "rm work");
    world.remove(&path);
    assert_eq!(read(restore(&world, "a").join("work")), "older\n");
}

#[test]
fn deleting_follows_no_link_out_of_the_worktree() {
    for extra in ["", "touch work"] {
        let world = World::new();
        world.write(".git/info/exclude", "node_modules\ndist\n");
        world.sh(&world.root, "mkdir -p outside/node_modules && touch outside/node_modules/precious");
        let (path, outside) = (world.create("a"), world.root.join("outside"));
        let links = "ln -s OUT node_modules && mkdir -p dist/locked && ln -s OUT dist/locked/link && chmod 500 dist/locked";
        world.sh(&path, &format!("{}; {extra}", links.replace("OUT", outside.to_str().unwrap())));
        world.remove(&path);
        world.audit();
        empty_the_trash(&world);
        audit_all(&world);
        assert!(outside.join("node_modules/precious").exists());
    }
}

#[test]
fn removing_twice_or_what_is_gone_succeeds() {
    let world = plain_world();
    let path = world.create("a");
    world.remove(&path);
    world.remove(&path);
    world.treeberth(&["rm", "a"]).ok();
    world.remove(&place(&world, "never"));
    audit_all(&world);
}
