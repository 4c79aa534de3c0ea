use super::helpers::{WAYS, files_in};
use crate::support::{World, read};

fn with_lfs(install: &str) -> World {
    let world = World::new();
    world.in_main(&format!(
        r#"git remote set-url origin "file://$(dirname "$PWD")/origin.git"
           git lfs install {install}; git lfs track '*.bin'; echo picture > logo.bin"#
    ));
    world.push();
    assert!(world.in_main("git show HEAD:logo.bin").contains("oid sha256:"));
    world
}

#[test]
fn files_arrive_as_content_wherever_lfs_was_installed() {
    for (install, way) in ["", "--local"].into_iter().flat_map(|it| WAYS.map(|way| (it, way))) {
        let world = with_lfs(install);
        let worktree = world.create_by(way, "x");
        assert_eq!(read(worktree.join("logo.bin")), "picture\n");
        assert_eq!(files_in(&worktree), [".gitattributes", ".gitignore", "README.md", "logo.bin"]);
        world.sh(&worktree, "touch logo.bin");
        world.assert_unchanged(&worktree);
        world.remove(&worktree);
        assert!(!world.is_in_trash("x"));
        world.audit();
    }
}

#[test]
fn content_that_only_the_remote_has_is_downloaded() {
    let world = with_lfs("--local");
    world.stock_a_spare();
    world.write("logo.bin", "new picture\n");
    world.push();
    world.in_main("rm -rf .git/lfs/objects");
    assert_eq!(read(world.create("x").join("logo.bin")), "new picture\n");

    world.in_main("rm -rf .git/lfs/objects ../origin.git/lfs");
    world.create_hook("y").run().refused(&["logo.bin"]);
}

#[test]
fn commands_planted_in_the_lfs_settings_do_not_run() {
    let world = with_lfs("--local");
    world.install("planted", "touch ~/ran");
    world.in_main(
        "git config filter.lfs.process planted; git config filter.lfs.smudge planted
         git config lfs.extension.x.clean planted; git config lfs.extension.x.smudge planted",
    );
    assert_eq!(read(world.create("x").join("logo.bin")), "picture\n");
    assert!(!world.home.join("ran").exists());
}

#[test]
fn where_lfs_is_not_set_up_pointers_stay_so_that_nothing_looks_edited() {
    let world = with_lfs("--local");
    world.in_main("git lfs uninstall --local");
    let worktree = world.create("x");
    world.sh(&worktree, "touch logo.bin");
    world.assert_unchanged(&worktree);
}
