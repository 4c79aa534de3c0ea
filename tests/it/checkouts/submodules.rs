use super::helpers::{WAYS, gits};
use crate::support::{World, names_in, read};

/// `vendor/my lib` is a submodule, and `inner` is one of that. Both have relative URLs.
fn with_submodules(world: World) -> World {
    world.sh(
        &world.root,
        r#"git config --global protocol.file.allow always
           for name in inner lib; do
             git init -q $name; echo $name > $name/file; git -C $name add file; git -C $name commit -qm one
           done
           git -C lib submodule -q add ../inner inner; git -C lib commit -qm inner
           git -C shop remote set-url origin "$PWD/origin.git"
           git -C shop submodule -q add ../lib 'vendor/my lib'; git -C shop submodule -q update --init --recursive"#,
    );
    world.push();
    world
}

const MOVE_LIB_ON: &str = r#"echo newer > ../lib/file; git -C ../lib commit -qam newer
git update-index --cacheinfo "160000,$(git -C ../lib rev-parse HEAD),vendor/my lib""#;

#[test]
fn nested_submodules_come_from_the_main_checkout_and_go_with_the_worktree() {
    for (git, way) in gits().iter().flat_map(|git| WAYS.map(|way| (git, way))) {
        let world = with_submodules(World::new().with_git(git));
        world.sh(&world.root, "rm -rf lib inner; git config --global --unset protocol.file.allow");
        let settings = read(world.main.join(".git/config"));
        let worktree = world.create_by(way, "x");
        assert_eq!(read(worktree.join("vendor/my lib/inner/file")), "inner\n");
        world.assert_unchanged(&worktree);
        for asked in [
            "git submodule status --recursive | cut -c1-41",
            "git submodule -q foreach --recursive git remote -v",
        ] {
            assert_eq!(world.sh(&worktree, asked), world.in_main(asked));
        }
        world.remove(&worktree);
        assert!(!world.is_in_trash("x"));
        world.audit();
        world.assert_unchanged(&world.main);
        assert_eq!(read(world.main.join(".git/config")), settings);
    }
}

#[test]
fn what_the_main_checkout_lacks_is_fetched() {
    for git in gits() {
        let world = with_submodules(World::new().with_git(&git));
        world.push_from_elsewhere("main", MOVE_LIB_ON);
        world.age_the_last_fetch();
        let lacks_commit = world.create("x");
        world.in_main("git submodule -q deinit -f --all; rm -rf .git/modules");
        for worktree in [lacks_commit, world.create("y")] {
            assert_eq!(world.sh(&worktree, "cd 'vendor/my lib'; cat file inner/file"), "newer\ninner");
            world.assert_unchanged(&worktree);
        }
    }
}

#[test]
fn a_submodule_that_cannot_be_had_is_an_error_unless_the_main_checkout_does_without_it() {
    let world = with_submodules(World::new());
    world.push_from_elsewhere("main", MOVE_LIB_ON);
    world.in_main("git fetch -q --no-recurse-submodules; rm -rf ../lib");
    world.create_hook("x").run().refused(&["vendor/my lib"]);
    world.audit();

    world.in_main("git submodule -q deinit -f --all");
    assert!(world.briefing(&world.create("x")).contains("the submodule vendor/my lib is not checked out"));
}

#[test]
fn a_submodule_that_the_project_opts_out_of_stays_empty() {
    let world = with_submodules(World::new());
    world.in_main(
        "git submodule -q deinit -f --all; git config -f .gitmodules 'submodule.vendor/my lib.update' none",
    );
    world.push();
    assert_eq!(names_in(world.create("x").join("vendor/my lib")), [""; 0]);
}

#[test]
fn a_pull_requests_submodule_is_fetched_only_by_setup() {
    let world = with_submodules(World::new());
    world.push_from_elsewhere("refs/pull/1/head", MOVE_LIB_ON);
    let worktree = world.create("pr-1");
    assert!(world.briefing(&worktree).contains("it needs a fetch"));
    world.assert_unchanged(&worktree);
    world.treeberth(&["setup"]).dir(&worktree).ok();
    assert_eq!(read(worktree.join("vendor/my lib/file")), "newer\n");
}

#[test]
fn work_in_a_submodule_comes_back_from_the_trash() {
    let world = with_submodules(World::new());
    let works = [
        "echo edit >> file",
        "touch new",
        "git checkout -qb side; git commit -q --allow-empty -m mine; git checkout -q -",
    ];
    for (number, work) in works.into_iter().enumerate() {
        let name = format!("w{number}");
        let worktree = world.create(&name);
        let (inner, state) = (worktree.join("vendor/my lib/inner"), "git status -s; git log --all --oneline");
        world.sh(&inner, work);
        let before = world.sh(&inner, state);
        world.remove(&worktree);
        world.settle();
        world.treeberth(&["restore", &name]).ok();
        assert_eq!(world.sh(&inner, state), before);
    }
}

#[test]
fn a_kept_branch_still_finds_the_submodule_commit_that_it_points_at() {
    let world = with_submodules(World::new());
    let worktree = world.create("x");
    world.sh(&worktree, "(cd 'vendor/my lib'; echo mine > file; git commit -qam mine); git commit -qam bump");
    world.remove(&worktree);
    assert_eq!(read(world.create("x").join("vendor/my lib/file")), "mine\n");
}

#[test]
fn lfs_files_in_a_submodule_arrive_as_content() {
    let world = with_submodules(World::new());
    world.in_main(
        "cd 'vendor/my lib'; git lfs install; git lfs track '*.bin'; echo picture > logo.bin
         git add -A; git commit -qm logo",
    );
    world.push();
    assert_eq!(read(world.create("x").join("vendor/my lib/logo.bin")), "picture\n");
}

#[test]
fn the_main_checkouts_unpushed_submodule_commit_is_there_and_still_counts_as_unpushed() {
    for git in gits() {
        let world = with_submodules(World::new().with_git(&git));
        world.in_main("git -C 'vendor/my lib' commit -q --allow-empty -m unpushed");
        world.push();
        let lib = world.create("x").join("vendor/my lib");
        assert_eq!(world.sh(&lib, "git log --format=%s origin/main..HEAD"), "unpushed");
    }
}

#[test]
fn restored_submodules_work_though_git_has_given_the_worktrees_id_to_another() {
    let world = with_submodules(World::new());
    let worktree = world.root.join("a/x");
    world.in_main("git worktree add -q --detach ../a/x");
    world.treeberth(&["setup"]).dir(&worktree).ok();
    world.sh(&worktree, "touch 'vendor/my lib/inner/new'");
    world.remove(&worktree);
    world.in_main("git worktree add -q --detach ../b/x");
    world.treeberth(&["restore", "x"]).ok();
    assert_eq!(world.sh(&worktree.join("vendor/my lib/inner"), "git status -s"), "?? new");
}
