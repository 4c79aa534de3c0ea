//! Machines that forbid one of the fence's system calls, as containers do.

use crate::support::{Cmd, Run, World, read};
use std::os::unix::process::CommandExt;

/// Runs `command` with the system call `number` forbidden.
fn without(number: libc::c_long, mut command: Cmd) -> Run {
    let instruction = |code: u32, k: u32, jf: u8| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, number as u32, 1),
        instruction(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0),
        instruction(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    // SAFETY: `prctl` is async-signal-safe, and the filter outlives the call.
    unsafe {
        command.command.pre_exec(move || {
            let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize);
            match libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as usize, &program) {
                0 => Ok(()),
                _ => Err(std::io::Error::last_os_error()),
            }
        });
    }
    command.run()
}

fn unfenced(world: &World, arguments: &[&str]) -> Run {
    without(libc::SYS_seccomp, world.treeberth(arguments))
}

#[test]
fn the_fence_holds_under_dockers_default_rules() {
    let world = World::new().with_postgres();
    let script = format!("psql $DATABASE_URL -Xc SELECT; psql {} -Xc SELECT", world.pg().url("shop_dev"));
    world.only_step(&script, "");
    without(libc::SYS_pidfd_getfd, world.create_hook("x")).refused(&["log in to the database `shop_dev`"]);
}

#[test]
fn doctor_says_whether_there_is_a_fence() {
    let world = World::new();
    assert!(world.treeberth(&["doctor"]).run().stdout.contains("the fence works"));
    for (number, reason) in
        [(libc::SYS_seccomp, "seccomp"), (libc::SYS_process_vm_readv, "its self-test failed")]
    {
        let said = without(number, world.treeberth(&["doctor"])).stdout;
        assert!(said.contains(&format!("there is no fence: {reason}")), "{said}");
    }
}

#[test]
fn with_no_fence_warming_waits_for_a_create_to_have_run_the_step() {
    let world = World::new().with_postgres();
    world.only_step("echo run >> ~/runs; psql $DATABASE_URL -Xc 'CREATE TABLE items ()'", "database = true");
    assert!(unfenced(&world, &["warm"]).stderr.contains("there is no fence"));
    assert!(!world.home.join("runs").exists());

    unfenced(&world, &["new", "x"]).ok();
    world.write(".env.local", "CHANGED=1\n");
    unfenced(&world, &["warm"]).ok();
    assert_eq!(read(world.home.join("runs")), "run\nrun\n");
}

#[test]
fn with_no_fence_a_change_to_the_main_database_is_reported_and_not_repeated_by_warming() {
    let world = World::new().with_postgres();
    let script =
        format!("echo run >> ~/runs; psql {} -Xc 'CREATE TABLE items ()'", world.pg().url("shop_dev"));
    world.only_step(&script, "database = true");

    let said = unfenced(&world, &["new", "x"]).stderr;
    assert!(
        said.contains("warning: the main checkout's database `shop_dev` changed while the step `it` ran"),
        "{said}"
    );
    unfenced(&world, &["warm"]);
    assert_eq!(read(world.home.join("runs")), "run\n");
}

#[test]
fn with_no_fence_a_strict_step_does_not_run() {
    let world = World::new();
    world.only_step("touch ~/ran", "fence = 'strict'");
    unfenced(&world, &["new", "x"]).refused(&["there is no fence"]);
    assert!(!world.home.join("ran").exists());
}
