//! Repositories that are not an ordinary clone.

use super::helpers::{WAYS, files_in};
use crate::support::{World, read};
use serde_json::json;

/// Each makes a checkout at `copy`, from `origin.git`.
const SHAPES: [(&str, &str); 6] = [
    ("shallow", "git clone -q --depth 1 file://$PWD/origin.git copy"),
    (
        "partial",
        "git -C origin.git config uploadpack.allowFilter true
         git clone -q --filter=blob:none file://$PWD/origin.git copy",
    ),
    ("bare", "git clone -q --bare origin.git bare.git; git -C bare.git worktree add -q ../copy main"),
    (
        "bare behind a .git file",
        "git clone -q --bare origin.git .bare; echo 'gitdir: ./.bare' > .git; git worktree add -q copy main",
    ),
    ("separate git folder", "git clone -q --separate-git-dir store origin.git copy"),
    ("submodule", "git init -q; git -c protocol.file.allow=always submodule -q add $PWD/origin.git copy"),
];

#[test]
fn every_shape_of_repository_gets_worktrees_beside_each_other() {
    for ((shape, script), way) in SHAPES.into_iter().flat_map(|shape| WAYS.map(|way| (shape, way))) {
        println!("{shape}, {way:?}");
        let mut world = World::new();
        world.write("app/page", "page");
        world.write("docs/guide", "guide");
        world.push();
        world.sh(&world.root, script);
        world.main = world.root.join("copy");
        world.write(".env", "GREETING=hello\n");
        let first = world.create_by(way, "first");
        assert_eq!(first, world.main.join(".claude/worktrees/first"));
        assert_eq!(world.head(&first), world.head(&world.main));

        // The first sparse checkout moves settings that tell these shapes apart.
        world.set_worktree_settings(json!({ "sparsePaths": ["app"] }));
        for name in ["second", "third"] {
            let next = world.hook("WorktreeCreate", json!({ "name": name, "cwd": first })).run().path();
            assert_eq!(next, first.with_file_name(name));
            assert_eq!(files_in(&next), [".env", ".gitignore", "README.md", "app/page"]);
            assert!(read(next.join(".env")).contains("GREETING=hello"));
            world.assert_unchanged(&next);
            world.remove(&next);
        }
        world.remove(&first);
        world.settle();
        assert_eq!(world.in_main("git branch --list 'worktree-*'; git fsck --no-dangling"), "");
        assert_eq!(files_in(&world.main.join(".claude")), ["settings.local.json"]);
    }
}

#[test]
fn a_bare_repository_needs_no_other_worktree() {
    let mut world = World::new();
    let head = world.head(&world.main);
    world.main = world.root.join("origin.git");
    let worktree = world.create("x");
    assert_eq!(world.head(&worktree), head);
    world.assert_unchanged(&worktree);
    world.remove(&worktree);
    assert!(!worktree.exists() && world.ls().is_empty());
}
