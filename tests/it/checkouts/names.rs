use super::helpers::Way;
use crate::support::{World, names_in};
use std::collections::BTreeSet;

/// All the names get worktrees at once, which no disk could confuse, and the same ones when asked again.
fn assert_all_work(world: &World, names: &BTreeSet<String>) {
    let made: Vec<_> = names.iter().map(|name| world.create(name)).collect();
    let mut taken = BTreeSet::new();
    for (name, path) in names.iter().zip(&made) {
        assert_eq!(path.parent().unwrap(), world.main.join(".claude/worktrees"), "{name}");
        assert!(!path.to_str().unwrap().contains(".."), "the client refuses {path:?}");
        let branch =
            world.sh(path, r#"git status -s; git check-ref-format --branch "$(git branch --show-current)""#);
        assert!(taken.insert(path.to_str().unwrap().to_lowercase()), "{name} shares {path:?}");
        assert!(taken.insert(branch.to_lowercase()), "{name} shares {branch}");
        assert_eq!(&world.create(name), path);
    }
    let listed = world.ls().into_iter().map(|berth| berth["name"].as_str().unwrap().to_owned());
    assert_eq!(&listed.collect::<BTreeSet<_>>(), names);
    assert_eq!(world.in_main("git fsck --no-dangling 2>&1"), "");
    for path in &made {
        world.remove(path);
    }
    world.audit();
    assert_eq!(world.in_main("git branch --format='%(refname:short)'"), "main");
}

#[test]
fn every_odd_name_gets_a_working_worktree() {
    let odd = "-dash --help - .hid a.lock a_lock a..b a. ... Fix fix FIX a a/b a/B a/b/c a-b a.lock/b .git a/.git \
               .GIT .hg .tmp .tmpfile a.json HEAD node_modules pr- pr-x agent-1";
    let longest = ["x".repeat(64), "X".repeat(64), ".".repeat(64), "a/".repeat(31) + "a"];
    assert_all_work(&World::new(), &odd.split_whitespace().map(str::to_owned).chain(longest).collect());
}

#[test]
fn names_made_of_troublesome_pieces_never_collide_under_any_prefix() {
    const PIECES: [&str; 12] = ["a", "A", ".", "..", "-", "_", "/", "/", ".lock", ".git", "HEAD", ".tmp"];
    for (seed, prefix) in [(1, "worktree-"), (2, ""), (3, "wt/")] {
        let mut random = fastrand::Rng::with_seed(seed);
        let names = std::iter::repeat_with(|| {
            (0..random.usize(1..5)).map(|_| PIECES[random.usize(..PIECES.len())]).collect::<String>()
        });
        let names = names.filter(|name| name.split('/').all(|part| !matches!(part, "" | "." | "..")));
        let world = World::new();
        world.configure(&format!("[worktree]\nbranch_prefix = {prefix:?}"));
        assert_all_work(&world, &names.take(20).collect());
    }
}

#[test]
fn a_kept_branch_is_continued_by_its_own_name_only() {
    let world = World::new();
    let (_, upper) = (world.create("fix"), world.create_by(Way::FromSpare, "Fix"));
    world.sh(&upper, "git commit -q --allow-empty -m mine");
    let mine = world.head(&upper);
    for name in ["fix", "Fix"] {
        world.treeberth(&["rm", name]).ok();
    }
    assert_eq!(world.head(&world.create("Fix")), mine);
    assert_eq!(world.head(&world.create("fix")), world.head(&world.main));
}

#[test]
fn no_name_reaches_outside_the_worktrees_folder() {
    let world = World::new();
    for name in ["", "a/../../x", "/x"] {
        world.create_hook(name).run().refused(&["cannot be a worktree's name"]);
    }
    assert_eq!(names_in(&world.main), [".git", ".gitignore", "README.md"]);
}
