//! Worktrees and repositories that are deleted, moved or copied behind treeberth's back.

use super::helpers::*;
use crate::support::read;

#[test]
fn a_worktree_deleted_by_other_means_is_released_by_the_next_pass() {
    let world = full_world();
    for script in ["rm -rf PATH", "git worktree remove PATH", "rm -rf PATH && git worktree prune"] {
        let path = world.create("a");
        world.settle();
        world.sh(&world.main, &script.replace("PATH", path.to_str().unwrap()));
        background_pass(&world);
        audit_all(&world);
    }
}

#[test]
fn a_moved_worktree_keeps_its_berth() {
    let world = full_world();
    let (path, moved) = (world.create("a"), world.root.join("moved"));
    let (database, port_before) = (world.database(&path), port(&world, &path));
    world.settle();
    world.sh(&path, "echo work > work");
    world.sh(&world.main, "git worktree move .claude/worktrees/a ../moved");
    background_pass(&world);
    assert_ready(&world, &moved);
    assert_eq!((world.database(&moved), port(&world, &moved)), (database, port_before));
    assert_eq!(world.create("a"), moved);
    world.remove(&moved);
    world.audit();
    assert_eq!(read(restore(&world, "a").join("work")), "work\n");
}

#[test]
fn a_moved_repository_keeps_its_berths_and_its_trash() {
    let mut world = full_world();
    let (inside, trashed) = (world.create("inside"), world.create("trashed"));
    let outside = world.treeberth(&["new", "outside", "--path", "../outside"]).run().path();
    let database = world.database(&inside);
    for path in [&inside, &trashed, &outside] {
        world.sh(path, MIXED_WORK);
    }
    let before = [&inside, &trashed, &outside].map(|path| fingerprint(&world, path));
    world.remove(&trashed);
    world.settle();
    world.sh(&world.root, "mv shop store");
    world.main = world.root.join("store");

    background_pass(&world);
    prune(&world);
    let paths = [place(&world, "inside"), restore(&world, "trashed"), outside];
    assert_eq!(world.database(&paths[0]), database);
    for (path, before) in paths.iter().zip(before) {
        assert_ready(&world, path);
        assert_eq!(fingerprint(&world, path), before);
        world.remove(path);
    }
    world.audit();
}

#[test]
fn a_copied_repository_touches_nothing_of_the_originals() {
    let world = full_world();
    let paths = [world.create("a"), world.treeberth(&["new", "b", "--path", "../b"]).run().path()];
    world.settle();
    world.sh(&world.root, "cp -Rp shop copy");
    let (copy, databases) = (world.root.join("copy"), world.pg().databases());
    for args in [&["ls"][..], &["rm", "b"], &["rm", "a"], &["gc", "--all"]] {
        world.treeberth(args).dir(&copy).ok();
    }
    world.remove_hook(&copy.join(".claude/worktrees/a")).run().refused(&["stays"]);
    world.settle();
    assert_eq!(world.pg().databases(), databases);
    for path in &paths {
        assert_ready(&world, path);
        assert!(world.sh(path, "git rev-parse --git-dir").starts_with(world.main.to_str().unwrap()));
        world.remove(path);
    }
    audit_all(&world);
}
