//! Steps that were seen to be independent run side by side, and keep their own keys.

use crate::support::{World, read, write};

/// While the file `meet` is in the home folder, each step waits until the other has started.
fn two_steps() -> World {
    let world = World::new().without_spares();
    let step = |name: &str| {
        let meet = format!(
            "if [ -e ~/meet ]; then touch ~/started-{name}; until [ $(ls ~ | grep -c started) = 2 ]; do sleep 0.05; done; fi"
        );
        world.write(&format!("{name}/build.sh"), &format!("cat {name}/input\n"));
        world.write(&format!("{name}/input"), "1");
        format!(
            "[[setup]]\nname = '{name}'\nrun = '{meet}; sh -e {name}/build.sh > {name}made.private'\n\
             outputs = ['{name}made.private']\ntimeout = 60\n"
        )
    };
    world.configure(&(step("site") + &step("api")));
    world.push();
    world.create("first");
    world
}

/// Gives the steps that ran, and what each has made.
fn after(world: &World, change: &str) -> (String, [String; 2]) {
    world.sh(&world.main, change);
    world.push();
    let run = world.treeberth(&["new", &treeberth::sys::hash::random_id()]).run();
    let path = run.path();
    let ran: Vec<&str> =
        run.stderr.lines().filter_map(|line| line.split_once(" runs: ")).map(|it| it.0).collect();
    (ran.join(" "), ["site", "api"].map(|name| read(path.join(format!("{name}made.private")))))
}

#[test]
fn independent_steps_run_at_once_and_are_cached_apart() {
    let world = two_steps();
    write(world.home.join("meet"), "");
    let (ran, made) = after(&world, "printf 2 > site/input; printf 3 > api/input");
    assert_eq!((ran.as_str(), made), ("`site` `api`", ["2".into(), "3".into()]));
    for (change, expected) in
        [(":", ""), ("printf 4 > api/input", "`api`"), ("printf 5 > site/input", "`site`")]
    {
        assert_eq!(after(&world, change).0, expected, "{change}");
    }
}

#[test]
fn a_step_that_now_reads_the_others_input_depends_on_it() {
    let world = two_steps();
    after(&world, "printf 2 > site/input; echo 'cat site/input' >> api/build.sh");
    assert_eq!(after(&world, "printf 3 > site/input").1, ["3", "13"]);
}

#[test]
fn a_step_that_now_needs_the_others_result_gets_it_whole() {
    for reading in ["cat sitemade.private", "cat sitemade.private || true"] {
        let world = two_steps();
        let change =
            format!("echo 'sleep 0.3; printf late' >> site/build.sh; echo '{reading}' >> api/build.sh");
        assert_eq!(after(&world, &change).1, ["1late", "11late"], "{reading}");
    }
}
