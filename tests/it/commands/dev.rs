use super::terminal::Terminal;
use super::{assert_has, with_server};
use crate::support::{Run, World, eventually, read};
use rustix::process::{Pid, Signal, kill_process};
use std::io::{BufRead, BufReader};

const ONE_SERVER: &str = "[ports.web]\nrun = 'node server.js web'\n";

fn url(world: &World, port: &str) -> String {
    format!("http://localhost:{}", world.ls()[0]["ports"][port])
}

#[track_caller]
fn assert_servers_end(world: &World) {
    eventually("the servers to end", || {
        world.processes(|it| it.cmd().iter().any(|word| word == "server.js")).is_empty()
    });
}

#[test]
fn starts_every_server_opens_one_and_stops_them_all_on_ctrl_c() {
    let config = format!("{ONE_SERVER}[ports.api]\nrun = 'node server.js api'");
    let world = with_server(World::new(), &config);
    for opener in ["open", "xdg-open"] {
        world.install(opener, r#"echo "$@" >>"$HOME/opened""#);
    }
    let worktree = world.create("x");

    let terminal = Terminal::run(&world, "treeberth dev x --open");

    for name in ["web", "api"] {
        let url = url(&world, name);
        terminal.wait_for(&url);
        assert_eq!(world.command("curl").args(["-s", &url]).ok(), format!("{name} x"));
    }
    let opened = world.home.join("opened");
    eventually("the browser", || opened.metadata().is_ok_and(|it| it.len() > 0));
    assert_eq!(world.ls()[0]["agent"], false);
    world.treeberth(&["gc"]).ok();
    assert!(worktree.exists(), "gc took a worktree that was being previewed");
    world.treeberth(&["dev", "x"]).run().refused(&["already answers"]);

    terminal.press("C-c");
    terminal.wait_for("status 0");
    assert_servers_end(&world);
    assert_eq!(["web.private", "api.private"].map(|file| read(worktree.join(file))), ["stopped cleanly"; 2]);
    assert_eq!(read(opened), url(&world, "web") + "\n");
}

#[test]
fn the_servers_end_even_if_it_is_killed() {
    let world = with_server(World::new(), "[ports.web]\n[dev]\nrun = 'echo noise; node server.js web; true'");
    let mut dev = world.treeberth(&["dev"]).dir(world.create("x")).spawn();
    let first_line = BufReader::new(dev.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(first_line, url(&world, "web"));

    kill_process(Pid::from_child(&dev), Signal::KILL).unwrap();

    assert_has(&Run::of(dev).stderr, &["noise"]);
    assert_servers_end(&world);
}

#[test]
fn a_failing_server_stops_the_others_but_one_that_finishes_does_not() {
    let later = "until [ -e fail ]; do sleep 0.05; done; echo broken >&2; exit 3";
    let config = format!("{ONE_SERVER}[ports.api]\nrun = '{later}'\n[ports.done]\nrun = 'true'");
    let world = with_server(World::new(), &config);
    let worktree = world.create("x");
    let mut dev = world.treeberth(&["dev", "x"]).spawn();
    BufReader::new(dev.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    world.sh(&worktree, "touch fail");

    Run::of(dev).refused(&["broken", "the server `api` ended with exit status: 3"]);
    assert_servers_end(&world);
}

#[test]
fn says_why_there_is_nothing_to_start() {
    let world = World::new();
    world.create("x");
    world.treeberth(&["dev", "x"]).run().refused(&["no dev server", "[dev]"]);
    world.treeberth(&["dev", "y"]).run().refused(&["no worktree `y`"]);
    world.treeberth(&["dev"]).run().refused(&["main checkout"]);
}

#[test]
fn runs_nothing_of_an_unreviewed_pull_request() {
    let world = with_server(World::new(), ONE_SERVER);
    world.sh(&world.main, "git push -q origin HEAD:refs/pull/7/head");
    world.create("pr-7");
    world.treeberth(&["dev", "pr-7"]).run().refused(&["pull request", "treeberth setup"]);
    world.treeberth(&["promote", "pr-7", "--pr"]).run().refused(&["pull request", "treeberth setup"]);
}

#[test]
fn a_server_that_ignores_the_request_to_stop_is_killed() {
    let world = with_server(World::new(), ONE_SERVER);
    let worktree = world.create("x");
    world.sh(&worktree, r#"echo 'process.exit = () => {}' >>server.js"#);
    let mut dev = world.treeberth(&["dev", "x"]).spawn();
    BufReader::new(dev.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    kill_process(Pid::from_child(&dev), Signal::TERM).unwrap();

    Run::of(dev).ok();
    assert_servers_end(&world);
}

#[test]
fn removing_the_worktree_ends_its_preview() {
    let world = with_server(World::new(), ONE_SERVER);
    world.create("x");
    let terminal = Terminal::run(&world, "treeberth dev x");
    terminal.wait_for(&url(&world, "web"));

    world.treeberth(&["rm", "x", "--discard"]).ok();

    terminal.wait_for("status ");
    drop(terminal);
    world.audit();
}
