//! `worktree.symlinkDirectories`.

use super::helpers::{COUNTED_STEP, WAYS};
use crate::support::{World, names_in, read};
use serde_json::json;

fn linking(folder: &str) -> World {
    let world = World::new();
    world.write("deps.lock", "theirs");
    world.configure(COUNTED_STEP);
    world.push();
    world.write("node_modules/installed", "main's");
    world.set_worktree_settings(json!({ "symlinkDirectories": [folder, "../home", "/", ".", "absent"] }));
    world
}

#[test]
fn no_step_writes_through_a_link_and_removal_leaves_its_target() {
    for (folder, way) in
        ["node_modules", "./node_modules/"].into_iter().flat_map(|it| WAYS.map(|way| (it, way)))
    {
        let world = linking(folder);
        let worktree = world.create_by(way, "x");
        assert_eq!(worktree.join("node_modules").read_link().unwrap(), world.main.join("node_modules"));
        assert_eq!(names_in(worktree.parent().unwrap()), ["x"]);
        assert!(!worktree.join("absent").is_symlink());
        assert!(world.briefing(&worktree).contains("`install` was skipped"));
        world.assert_unchanged(&worktree);

        world.treeberth(&["setup"]).dir(&worktree).ok();
        world.remove(&worktree);
        assert!(!world.is_in_trash("x"));
        world.audit();
        assert_eq!(
            (world.step_runs(), read(world.main.join("node_modules/installed")).as_str()),
            (0, "main's")
        );
    }
}

#[test]
fn a_link_that_the_client_made_is_not_written_through_either() {
    let world = linking("node_modules");
    world.in_main(
        r#"git worktree add -q .claude/worktrees/x; ln -s "$PWD/node_modules" .claude/worktrees/x/"#,
    );
    world.create("x");
    assert_eq!(read(world.main.join("node_modules/installed")), "main's");
}

#[test]
fn a_step_that_declares_no_outputs_is_skipped_since_it_could_write_through_a_link() {
    let world = linking("node_modules");
    world.configure("[[setup]]\nname = 'tidy'\nrun = 'rm node_modules/*'");
    let worktree = world.create("x");
    assert!(world.briefing(&worktree).contains("`tidy` was skipped: it could write to node_modules"));
    world.treeberth(&["setup"]).dir(&worktree).ok();
    assert_eq!(names_in(world.main.join("node_modules")), ["installed"]);
    world.remove(&worktree);
    world.audit();
}
