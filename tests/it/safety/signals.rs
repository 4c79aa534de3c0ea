//! A create that is ended while a step runs.

use super::helpers::*;
use crate::support::{World, eventually};
use rustix::process::Signal;

/// The step ignores SIGTERM, has a child, and goes on until the file `go` exists.
fn start_stuck_create(world: &World) -> Running {
    let step = r#"trap '' TERM; touch "$TREEBERTH_MAIN/../stuck"; [ -e "$TREEBERTH_MAIN/../go" ] || { sleep 3600 & wait; }"#;
    world.configure(&format!("{PORT}[[setup]]\nrun = '''{step}'''\n"));
    let create = Running(world.create_hook("a").spawn());
    eventually("the step", || world.root.join("stuck").exists());
    create
}

#[test]
fn sigterm_ends_the_step_and_the_background_pass_rolls_back() {
    let world = World::new().with_postgres();
    let mut create = start_stuck_create(&world);
    assert_eq!(world.pg().databases().len(), 2);
    create.signal(Signal::TERM);
    eventually("the hook to end", || !create.is_alive());
    assert_eq!(create.0.wait().unwrap().code(), Some(1));
    audit_all(&world);
}

#[test]
fn sigkill_ends_the_step_too_and_the_name_can_be_created_again() {
    let world = World::new().with_postgres();
    drop(start_stuck_create(&world));
    eventually("the step to end", || world.processes(|_| true).is_empty());
    world.sh(&world.root, "touch go");
    world.remove(&world.create("a"));
    audit_all(&world);
}

#[test]
fn sigterm_during_a_teardown_hands_the_removal_to_the_background_pass() {
    let world = World::new().with_postgres();
    world.configure("[[teardown]]\nrun = 'mkdir \"$TREEBERTH_MAIN/../stuck\" && sleep 3600'\n");
    let path = world.create("a");
    world.sh(&path, "echo work > work");
    let mut remove = Running(world.remove_hook(&path).spawn());
    eventually("the teardown", || world.root.join("stuck").exists());
    remove.signal(Signal::TERM);
    eventually("the hook to end", || !remove.is_alive());
    world.audit();
    assert!(restore(&world, "a").join("work").exists());
}
