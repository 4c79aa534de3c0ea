use super::helpers::{WAYS, files_in, gits};
use crate::support::{Run, World};
use serde_json::json;

fn monorepo(world: World) -> World {
    for file in ["apps/web shop/page", "apps/api/route", "docs/guide"] {
        world.write(file, file);
    }
    world.push();
    world
}

#[test]
fn only_the_listed_folders_are_checked_out_and_git_can_widen_them() {
    for (git, way) in gits().iter().flat_map(|git| WAYS.map(|way| (git, way))) {
        let world = monorepo(World::new().with_git(git));
        world.set_worktree_settings(json!({ "sparsePaths": ["apps/web shop"] }));
        let worktree = world.create_by(way, "x");
        assert_eq!(files_in(&worktree), [".gitignore", "README.md", "apps/web shop/page"]);
        assert_eq!(world.sh(&worktree, "git sparse-checkout list"), "apps/web shop");
        world.assert_unchanged(&worktree);
        assert_eq!(world.in_main("git config core.sparseCheckout || echo whole"), "whole");

        world.sh(&worktree, "git sparse-checkout add docs; test -f docs/guide");
        world.remove(&worktree);
        assert!(!world.is_in_trash("x"));
        world.audit();
    }
}

#[test]
fn a_spare_follows_new_commits_and_new_settings() {
    let world = monorepo(World::new());
    world.set_worktree_settings(json!({ "sparsePaths": ["docs"] }));
    world.stock_a_spare();
    world.in_main("touch docs/new apps/new; git add docs apps; git commit -qm new; git push -q origin HEAD");
    assert_eq!(files_in(&world.create("x")), [".gitignore", "README.md", "docs/guide", "docs/new"]);

    world.stock_a_spare();
    world.set_worktree_settings(json!({}));
    assert!(world.create("y").join("apps/api/route").exists());
}

#[test]
fn a_folder_outside_the_repository_is_refused() {
    let world = monorepo(World::new());
    world.set_worktree_settings(json!({ "sparsePaths": ["../outside"] }));
    world.create_hook("x").run().refused(&["sparsePaths"]);
    world.audit();
}

#[test]
fn the_first_sparse_worktrees_can_be_made_at_once() {
    let world = monorepo(World::new());
    world.set_worktree_settings(json!({ "sparsePaths": ["docs"] }));
    for child in ["a", "b", "c", "d"].map(|name| world.create_hook(name).spawn()) {
        assert_eq!(files_in(&Run::of(child).path()), [".gitignore", "README.md", "docs/guide"]);
    }
}
