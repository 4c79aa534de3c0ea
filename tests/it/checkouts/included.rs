//! `.worktreeinclude`.

use super::helpers::{WAYS, files_in};
use crate::support::{World, read};
use std::os::unix::fs::PermissionsExt;

const IGNORED: [&str; 7] = [
    "a.private",
    "apps/web/build/key.json",
    "apps/web/c d.private",
    "local/deep/key.json",
    "local/other",
    "node_modules/pkg/key.json",
    "node_modules/pkg/x.private",
];

fn shop() -> World {
    let world = World::new();
    world.write(".gitignore", "*.private\nlocal/\nbuild/\nnode_modules/\n");
    world.push();
    for file in IGNORED.iter().chain(&["untracked"]) {
        world.write(file, file);
    }
    world
}

#[test]
fn files_that_match_and_are_ignored_are_copied() {
    let cases: [(&str, &[&str]); 10] = [
        ("*.private\nuntracked", &["a.private", "apps/web/c d.private"]),
        ("\u{feff}# a comment\r\n\r\n/a.private\r\n", &["a.private"]),
        ("*.private\n!a.private", &["apps/web/c d.private"]),
        ("**/key.json", &["apps/web/build/key.json", "local/deep/key.json"]),
        ("key.json", &["local/deep/key.json"]),
        ("local/", &["local/deep/key.json", "local/other"]),
        ("local/other\nlocal/absent", &["local/other"]),
        ("apps/*/build/key.json", &["apps/web/build/key.json"]),
        ("node_modules/pkg/*.json", &["node_modules/pkg/key.json"]),
        ("../home/.gitconfig", &[]),
    ];
    let world = shop();
    for (number, (patterns, expected)) in cases.into_iter().enumerate() {
        world.write(".worktreeinclude", patterns);
        let worktree = world.create(&format!("w{number}"));
        assert_eq!(files_in(&worktree)[2..], *expected, "{patterns:?}");
        world.assert_unchanged(&worktree);
    }
}

#[test]
fn a_copy_is_current_and_its_own_and_keeps_its_mode() {
    for way in WAYS {
        let world = shop();
        world.write(".worktreeinclude", "*.private");
        world.in_main("chmod 600 a.private; ln -s local/other link.private");
        let worktree = world.create_by(way, "x");
        assert_eq!(worktree.join("a.private").metadata().unwrap().permissions().mode() & 0o777, 0o600);
        world.sh(&worktree, "echo edited > link.private");
        assert_eq!(read(world.main.join("local/other")), "local/other");

        world.stock_a_spare();
        world.write("a.private", "rotated");
        assert_eq!(read(world.create("y").join("a.private")), "rotated");
    }
}
