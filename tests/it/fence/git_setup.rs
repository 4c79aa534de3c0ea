//! A step leaves git's hooks and config as they were, and the user's changes to them stay.

use crate::support::{Run, World, eventually, names_in, read, write};

const PAUSE: &str = "touch ~/paused-$TREEBERTH_NAME; until [ -e ~/go-$TREEBERTH_NAME ]; do sleep 0.02; done";

/// Starts a create, and gives what lets its step go on from [`PAUSE`] to the end.
fn paused_create(world: &World, name: &str) -> impl FnOnce() + use<> {
    let create = world.create_hook(name).spawn();
    eventually("the step to pause", || world.home.join(format!("paused-{name}")).exists());
    let go = world.home.join(format!("go-{name}"));
    move || {
        write(go, "");
        Run::of(create).ok();
    }
}

#[test]
fn hooks_that_a_step_installs_are_taken_out_and_the_main_checkouts_run() {
    let world = World::new();
    world.install("pre-commit", "echo main > ~/ran");
    world.sh(&world.main, "cp ../bin/pre-commit .git/hooks/; cp ../bin/pre-commit .git/hooks/pre-push");
    let hooks = names_in(world.main.join(".git/hooks"));
    let config = read(world.main.join(".git/config"));
    let script = r#"hooks=$(git rev-parse --git-path hooks)
        echo 'exit 1' >> "$hooks/pre-commit"; rm "$hooks/pre-push"; ln -s "$PWD/check" "$hooks/commit-msg"
        husky; git config merge.ours.driver true; git config core.bare true"#;
    world.only_step(script, "");

    let worktree = world.create("x");

    assert_eq!(names_in(world.main.join(".git/hooks")), hooks);
    assert_eq!(read(world.main.join(".git/config")), config);
    world.sh(&worktree, "git commit -q --allow-empty -m mine");
    assert_eq!(read(world.home.join("ran")), "main\n");
}

#[test]
fn what_the_user_changes_meanwhile_stays() {
    let world = World::new();
    world.only_step(&format!("git config user.name; git config step.key set; {PAUSE}"), "");
    let finish = paused_create(&world, "x");
    world.sh(&world.main, "git config user.name Ann");
    finish();
    assert_eq!(world.sh(&world.main, "git config --local --get-regexp '^(user|step)'"), "user.name Ann");

    world.only_step(PAUSE, "");
    let finish = paused_create(&world, "y");
    world.write(".git/hooks/pre-push", "mine");
    finish();
    assert_eq!(read(world.main.join(".git/hooks/pre-push")), "mine");
}

#[test]
fn overlapping_steps_do_not_take_each_others_changes_for_the_users() {
    let world = World::new();
    let config = read(world.main.join(".git/config"));
    world.only_step(&format!("husky; {PAUSE}; husky"), "");
    let finish_first = paused_create(&world, "x");
    let finish_second = paused_create(&world, "y");
    finish_first();
    finish_second();
    assert_eq!(read(world.main.join(".git/config")), config);
}

#[test]
fn husky_stays_set_up_if_the_user_installs_it_meanwhile() {
    let world = World::new();
    world.only_step(&format!("husky; {PAUSE}"), "");
    let finish = paused_create(&world, "x");
    world.command("husky").ok();
    finish();
    assert_eq!(world.sh(&world.main, "git config core.hooksPath"), ".husky/_");
}

#[test]
fn a_hooks_folder_that_the_config_names_is_put_back_too() {
    let world = World::new();
    world.write("hooks.private/pre-commit", "mine");
    world.sh(&world.main, r#"git config core.hooksPath "$PWD/hooks.private""#);
    world.only_step(r#"echo theirs > "$(git rev-parse --git-path hooks)/pre-commit""#, "");
    world.create("x");
    assert_eq!(read(world.main.join("hooks.private/pre-commit")), "mine");
    assert_eq!(read(world.state().join("git-setup/replaced/pre-commit")), "theirs\n");
}
