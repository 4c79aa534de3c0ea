//! The project's git hooks, which a relative `core.hooksPath` looks for in each worktree.

use crate::support::{World, read};

/// A project whose pre-commit hook notes whose copy it is.
fn with_hooks_in(folder: &str) -> World {
    let world = World::new();
    world.write(&format!("{folder}/pre-commit"), "#!/bin/sh\necho main > ~/ran\n");
    world.in_main(&format!("chmod +x {folder}/pre-commit"));
    world.push();
    world.in_main(&format!("git config core.hooksPath {folder}"));
    world
}

#[test]
fn hooks_in_an_ignored_folder_run_in_a_worktree_too() {
    let world = with_hooks_in("hooks.private");
    world.sh(&world.create("x"), "git commit -q --allow-empty -m mine");
    assert_eq!(read(world.home.join("ran")), "main\n");
}

#[test]
fn tracked_hooks_are_the_worktrees_own_unless_it_is_a_pull_request() {
    let world = with_hooks_in("hooks");
    world.create("x");
    assert_eq!(world.in_main("git config core.hooksPath"), "hooks");

    world.push_from_elsewhere("refs/pull/1/head", "echo 'echo theirs > ~/ran' >> hooks/pre-commit");
    world.sh(&world.create("pr-1"), "git commit -q --allow-empty -m mine");
    assert_eq!(read(world.home.join("ran")), "main\n");
}
