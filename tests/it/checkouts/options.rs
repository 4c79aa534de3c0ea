//! `new --base`, `--branch` and `--path`.

use super::helpers::COUNTED_STEP;
use crate::support::{World, names_in, read, write};
use std::path::Path;

#[test]
fn base_takes_any_name_for_a_commit() {
    let world = World::new();
    let first = world.head(&world.main);
    world.in_main("git tag -am one v1; touch later");
    world.push();
    for (number, base) in ["v1", "HEAD~1", "origin/main^", &first[..10]].into_iter().enumerate() {
        world.stock_a_spare();
        let worktree = world.treeberth(&["new", &format!("w{number}"), "--base", base]).run().path();
        assert_eq!(world.head(&worktree), first);
        assert!(!worktree.join("later").exists());
        world.assert_unchanged(&worktree);
    }
    world.treeberth(&["new", "w0", "--base", "v1"]).ok();
    world.treeberth(&["new", "w0", "--base", "main"]).run().refused(&["with other options"]);
}

#[test]
fn branch_checks_out_an_existing_one_which_outlives_the_worktree() {
    let world = World::new();
    let theirs = world.push_from_elsewhere("refs/heads/theirs", "touch theirs");
    world.in_main("git branch feature/mine; git fetch -q");
    world.stock_a_spare();
    let mine = world.treeberth(&["new", "a", "--branch", "feature/mine"]).run().path();
    assert_eq!(world.branch(&mine), "feature/mine");
    world.treeberth(&["new", "b", "--branch", "feature/mine"]).run().refused(&[mine.to_str().unwrap()]);
    world.remove(&mine);
    world.in_main("git rev-parse --verify feature/mine");

    let remote = world.treeberth(&["new", "c", "--branch", "theirs"]).run().path();
    assert_eq!(world.head(&remote), theirs);
    assert_eq!(world.sh(&remote, "git rev-parse --abbrev-ref @{upstream}"), "origin/theirs");
    let started = world.treeberth(&["new", "d", "--branch", "started", "--base", "theirs"]).run().path();
    assert_eq!((world.branch(&started).as_str(), world.head(&started)), ("started", theirs));
}

#[test]
fn bad_options_are_refused_and_leave_nothing() {
    let world = World::new();
    world.push();
    world.in_main("git branch other");
    write(world.root.join("full/file"), "mine");
    let cases: [(&[&str], &str); 11] = [
        (&["--base", "nothing"], "is no commit"),
        (&["--base=--all"], "is no commit"),
        (&["--base", "HEAD:README.md"], "is no commit"),
        (&["--branch", "main"], "is checked out at"),
        (&["--branch", "nothing"], "there is no branch"),
        (&["--branch", "main~1"], "cannot be a branch's name"),
        (&["--branch=-f"], "cannot be a branch's name"),
        (&["--branch", "other", "--base", "main"], "cannot start from --base"),
        (&["--path", "../full"], "exists"),
        (&["--path", "../full/file/below"], "write to"),
        (&["--path", "../two\nlines"], "line break"),
    ];
    for (options, phrase) in cases {
        world.treeberth(&["new", "x"]).args(options).run().refused(&[phrase]);
    }
    world.audit();
    assert_eq!(read(world.root.join("full/file")), "mine");
}

#[test]
fn a_worktree_cannot_be_put_inside_another() {
    let world = World::new();
    let outer = world.create("outer");
    world.treeberth(&["new", "x", "--path", "inner"]).dir(outer).run().refused(&["inside the worktree"]);
}

#[test]
fn path_may_be_anywhere() {
    let world = World::new();
    world.write("deps.lock", "one");
    world.configure(COUNTED_STEP);
    world.push();
    // On Linux this is another file system, to which nothing can be renamed.
    let far = if cfg!(target_os = "linux") { tempfile::tempdir_in("/dev/shm") } else { tempfile::tempdir() }
        .unwrap();
    let far = far.path().canonicalize().unwrap();
    fs_err::create_dir(world.root.join("empty")).unwrap();
    let places = [
        world.root.join("my trees/it's $x"),
        world.root.join("empty"),
        world.main.join("in [main]"),
        far.join("a b"),
    ];
    for place in &places {
        world.stock_a_spare();
        assert_eq!(&world.treeberth(&["new", "x", "--path"]).args([place]).run().path(), place);
        assert_eq!(read(place.join("node_modules/installed")), "one");
        assert_eq!(Path::new(&world.env(place)["TREEBERTH_PATH"]), place);
        world.assert_unchanged(place);
        world.assert_unchanged(&world.main);

        write(place.join("work"), "mine");
        world.remove(place);
        assert!(!place.exists());
        assert_eq!(&world.treeberth(&["restore", "x"]).run().path(), place);
        assert_eq!(world.sh(place, "git status -s; rm work"), "?? work");
        world.treeberth(&["rm", "x"]).ok();
    }
    world.audit();
    assert_eq!(names_in(far), [""; 0]);
}
