//! Which branches go with their worktree.

use super::helpers::*;
use crate::support::World;

const COMMIT: &str = "echo c > c && git add c && git commit -qm mine && git rev-parse HEAD";

#[test]
fn a_branch_with_commits_is_kept_named_and_continued() {
    let world = World::new();
    let path = world.create("a");
    let commit = world.sh(&path, COMMIT);
    assert!(world.remove(&path).stderr.contains("kept the branch worktree-a, which has 1 commit"));
    prune(&world);
    assert_eq!(world.sh(&world.create("a"), "git rev-parse HEAD"), commit);

    world.sh(&world.main, "git merge -q worktree-a");
    world.remove(&path);
    audit_all(&world);
}

#[test]
fn a_branch_that_treeberth_did_not_make_is_never_deleted() {
    let world = World::new();
    world.sh(&world.main, "git branch worktree-before && git branch feature");
    world.create("before");
    world.treeberth(&["new", "named", "--branch", "feature"]).ok();
    world.sh(&world.create("switched"), "git checkout -qb own");
    let remake =
        "git checkout -q --detach && git branch -D worktree-remade && git checkout -qb worktree-remade";
    world.sh(&world.create("remade"), remake);
    for name in ["before", "named", "switched", "remade"] {
        world.treeberth(&["rm", name, "--discard"]).ok();
    }
    world.settle();
    let branches = world.sh(&world.main, "git branch --format='%(refname:short)'");
    assert_eq!(branches, "feature\nmain\nown\nworktree-before\nworktree-remade");
}

#[test]
fn a_discarded_branch_comes_back_from_the_trash() {
    for before in ["", "git worktree remove \"$PWD\""] {
        let world = World::new();
        let path = world.create("a");
        world.settle();
        let commit = world.sh(&path, &format!("{COMMIT}; {before}"));
        world.treeberth(&["rm", "a", "--discard"]).ok();
        world.audit();
        prune(&world);
        let found = world.sh(&restore(&world, "a"), "git branch --show-current; git rev-parse HEAD; cat c");
        assert_eq!(found, format!("worktree-a\n{commit}\nc"));
    }
}

#[test]
fn a_commit_that_only_the_worktrees_reflog_has_survives() {
    let world = World::new();
    let path = world.create("a");
    let commit =
        world.sh(&path, &format!("git checkout -q --detach && {COMMIT} && git checkout -q worktree-a"));
    world.remove(&path);
    prune(&world);
    assert_eq!(world.sh(&restore(&world, "a"), &format!("git show {commit}:c")), "c");
}

#[test]
fn removal_succeeds_when_the_branch_cannot_be_deleted_yet() {
    let world = World::new();
    let path = world.create("a");
    let git = world.sh(&world.main, "command -v git");
    world.install("git", &format!("case \"$*\" in *'update-ref -d'*) exit 1;; esac; exec {git} \"$@\""));
    assert!(world.remove(&path).stderr.contains("released later"));
    assert!(!path.exists());
    world.settle();
    world.sh(&world.root, "rm bin/git");
    background_pass(&world);
    audit_all(&world);
}
