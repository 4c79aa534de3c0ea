//! The supervisor lives as long as what the command left running, and no longer.

use crate::support::{World, eventually, read, write};
use treeberth::sys::process::Identity;

const NOTE_SUPERVISOR: &str = "echo $PPID > ~/pid.new; mv ~/pid.new ~/pid";

fn supervisor(world: &World) -> Option<Identity> {
    eventually("the step to start", || world.home.join("pid").exists());
    Identity::of(read(world.home.join("pid")).trim().parse().unwrap())
}

#[test]
fn a_daemon_can_connect_after_treeberth_has_ended() {
    let world = World::new().with_postgres();
    let daemon = format!(
        r#"until [ -e ~/go ]; do sleep 0.02; done
        ask() {{ psql "$1" -XAtc 'SELECT 1' || echo refused; }}
        {{ ask "$DATABASE_URL"; ask {main}; cd /; ask {main}; }} > ~/answers"#,
        main = world.pg().url("shop_dev")
    );
    world.install("daemon", &daemon);
    world.only_step(&format!("{NOTE_SUPERVISOR}; setsid daemon &"), "");
    let worktree = world.create("x");
    assert!(supervisor(&world).is_some());

    write(world.home.join("go"), "");

    eventually("the supervisor to end", || supervisor(&world).is_none());
    assert_eq!(read(world.home.join("answers")), "1\nrefused\n1\n");
    world.remove(&worktree);
    world.audit();
}

#[test]
fn after_treeberth_is_killed_the_supervisor_puts_gits_setup_back_and_ends() {
    let world = World::new();
    let config = read(world.main.join(".git/config"));
    world.only_step(&format!("git config core.hooksPath mine; {NOTE_SUPERVISOR}; sleep 600"), "");
    let mut create = world.create_hook("x").spawn();
    assert!(supervisor(&world).is_some());

    create.kill().unwrap();
    create.wait().unwrap();

    eventually("the supervisor to end", || supervisor(&world).is_none());
    assert_eq!(read(world.main.join(".git/config")), config);
}

#[test]
fn an_orphan_that_has_ended_is_gone_while_the_step_runs() {
    let world = World::new();
    world.only_step(
        "pid=$(sleep 0.1 >/dev/null & echo $!); while kill -0 $pid; do sleep 0.02; done",
        "timeout = 60",
    );
    world.create("x");
}
