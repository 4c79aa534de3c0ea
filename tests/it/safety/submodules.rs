//! Work in a submodule, whose clone is the worktree's own.

use super::helpers::*;
use crate::support::{World, read};
use std::path::PathBuf;

const COMMIT: &str = "cd lib && echo mine > mine && git add mine && git commit -qm inner && cd ..";

fn with_submodule() -> (World, PathBuf) {
    let world = plain_world();
    world.sh(&world.main, "git config --global protocol.file.allow always
        git init -q ../lib && git -C ../lib commit -q --allow-empty -m first && git submodule -q add \"$PWD/../lib\" lib");
    world.push();
    let path = world.create("a");
    world.settle();
    (world, path)
}

#[test]
fn an_untouched_submodule_is_no_work() {
    let (world, path) = with_submodule();
    world.remove(&path);
    audit_all(&world);
}

#[test]
fn commits_and_files_only_in_a_submodule_survive() {
    let (world, path) = with_submodule();
    world.sh(&path, &format!("git config diff.ignoreSubmodules all && {COMMIT} && echo loose > lib/loose"));
    world.remove(&path);
    prune(&world);
    restore(&world, "a");
    assert_eq!(
        world.sh(&path.join("lib"), "git log -1 --format=%s; git status --porcelain"),
        "inner\n?? loose"
    );
}

#[test]
fn commits_in_a_submodule_that_is_no_longer_checked_out_survive() {
    for going in ["git submodule -q deinit -f lib", "rm -rf \"$PWD\""] {
        let (world, path) = with_submodule();
        let commit = world.sh(&path, &format!("{COMMIT} && git -C lib rev-parse HEAD && {going}"));
        world.remove(&path);
        prune(&world);
        restore(&world, "a");
        assert_eq!(world.sh(&path.join("lib"), &format!("git show {commit}:mine")), "mine");
    }
}

#[test]
fn a_kept_branch_gets_its_submodule_commit_back() {
    let (world, path) = with_submodule();
    world.sh(&path, &format!("{COMMIT} && git commit -qam outer"));
    world.remove(&path);
    prune(&world);
    assert_eq!(read(world.create("a").join("lib/mine")), "mine\n");
}
