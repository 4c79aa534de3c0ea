//! treeberth writes git's folder for a worktree itself. Every git on `PATH` has to take it for its own.

use super::helpers::{WAYS, Way, gits};
use crate::support::{World, read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// A world for each git and each way, in a repository made with `options`, if that git knows them.
fn worlds(options: &str) -> impl Iterator<Item = (World, Way)> {
    let pairs = gits().into_iter().flat_map(|git| WAYS.map(|way| (git.clone(), way)));
    pairs.filter_map(move |(git, way)| {
        let world = World::empty().with_git(&git);
        let init = world.command("git").args(["init", "-q"]).args(options.split_whitespace()).run();
        println!("{}, {way:?}, {options} {}", git.display(), init.stderr.lines().next().unwrap_or_default());
        if init.stderr.contains("unknown option `ref-format") {
            return None;
        }
        world.in_main("echo one > file; git add file; git commit -qm one");
        Some((world, way))
    })
}

#[test]
fn everyday_commands_work_in_every_format() {
    for (world, way) in ["", "--object-format=sha256", "--ref-format=reftable"].into_iter().flat_map(worlds) {
        let (worktree, base) = (world.create_by(way, "x"), world.head(&world.main));
        let listed = format!("worktree {}\nHEAD {base}\nbranch refs/heads/worktree-x", worktree.display());
        assert!(world.in_main("git worktree list --porcelain").ends_with(&listed));
        assert_eq!(world.in_main("git worktree prune -v 2>&1; git worktree repair 2>&1"), "");
        assert!(world.in_main("! git checkout worktree-x 2>&1").contains("already"));
        assert!(world.sh(&worktree, "git reflog --format=%H").contains(&base));
        world.assert_unchanged(&worktree);

        world.sh(
            &worktree,
            "echo two > file; git commit -qam two; git checkout -q --detach; git checkout -q -
             echo stashed > file; git stash -q; git stash pop -q; git add file",
        );
        assert_eq!(world.sh(&worktree, "git rev-parse 'HEAD@{4}'"), base);
        // Only this worktree's index refers to what is staged.
        assert_eq!(world.in_main("git gc -q --prune=now 2>&1; git fsck --no-dangling 2>&1"), "");
        assert_eq!(world.sh(&worktree, "git show :file"), "stashed");

        world.remove(&worktree);
        world.settle();
        world.in_main("git gc -q --prune=now");
        assert_eq!(world.treeberth(&["restore", "x"]).run().path(), worktree);
        assert_eq!(world.sh(&worktree, "git branch --show-current; git status -s"), "worktree-x\nM  file");
        world.sh(&worktree, "git reset -q --hard main");
        world.remove(&worktree);
        world.audit();
    }
}

#[test]
fn git_can_lock_move_repair_remove_and_prune_a_worktree() {
    for (world, way) in worlds("") {
        let (worktree, moved) = (world.create_by(way, "x"), world.root.join("moved"));
        world.in_main("git worktree lock x");
        world.remove_hook(&worktree).run().refused(&["locked"]);
        world.in_main("git worktree unlock x; git worktree move x ../moved");
        assert_eq!(Path::new(&world.env(&moved)["TREEBERTH_PATH"]), moved);

        world.settle();
        world.in_main("mv ../moved ../by-hand; git worktree repair ../by-hand");
        assert_eq!(world.ls()[0]["path"], world.root.join("by-hand").to_str().unwrap());
        world.in_main("git worktree remove by-hand");

        world.create_by(way, "y");
        world.settle();
        world.in_main("rm -rf .claude/worktrees/y; git worktree prune");
        world.treeberth(&["gc"]).ok();
        world.audit();
    }
}

#[test]
fn the_main_checkouts_own_settings_are_inherited_but_not_its_place() {
    for (world, way) in worlds("") {
        world.in_main(
            r#"git config extensions.worktreeConfig true
               git config --worktree core.worktree "$PWD"; git config --worktree user.name Before"#,
        );
        let worktree = world.create_by(way, "x");
        let asked = world.sh(&worktree, "git config user.name; git rev-parse --show-toplevel");
        assert_eq!(asked, format!("Before\n{}", worktree.display()));

        world.stock_a_spare();
        world.in_main("git config --worktree user.name After");
        assert_eq!(world.sh(&world.create("y"), "git config user.name"), "After");
    }
}

#[test]
fn a_shared_repository_stays_open_to_its_group() {
    for (world, way) in worlds("--shared=group") {
        let admin = world.sh(&world.create_by(way, "x"), "git rev-parse --absolute-git-dir");
        for folder in Path::new(&admin).ancestors().take(2) {
            assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o070, 0o070, "{folder:?}");
        }
    }
}

#[test]
fn a_spare_is_not_used_once_files_would_be_written_differently() {
    let changes = [
        "git config core.autocrlf true",
        "git config --global core.autocrlf true",
        "mkdir -p ~/.config/git; echo '* eol=crlf' > ~/.config/git/attributes",
        "echo '* eol=crlf' > .git/info/attributes",
        "echo '*.md eol=crlf' > .gitattributes; git add .gitattributes; git commit -qm eol; git push -q origin HEAD",
    ];
    for change in changes {
        let world = World::new();
        world.stock_a_spare();
        world.in_main(change);
        assert_eq!(read(world.create("x").join("README.md")), "A shop.\r\n", "{change}");
    }
}

#[test]
fn a_cherry_pick_in_progress_is_work_in_every_format() {
    for (world, way) in ["", "--ref-format=reftable"].into_iter().flat_map(worlds) {
        let worktree = world.create_by(way, "x");
        // Picking a change that is there already stops with no file changed.
        world.sh(&worktree, "! git cherry-pick HEAD 2>&1");
        world.settle();
        assert_eq!(world.treeberth(&["gc"]).ok(), "kept x: it holds work: a cherry-pick in progress");
    }
}
