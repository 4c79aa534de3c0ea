//! `dev --detach`, `logs`, `stop` and `--main-port`, and what removal does about processes.

use super::{assert_has, with_server};
use crate::support::{Run, World, eventually, free_port, read};
use rustix::process::{Pid, Signal, kill_process};
use std::net::TcpStream;

const ONE_SERVER: &str = "[ports.web]\nrun = 'node server.js web'\n";

fn get(world: &World, url: &str) -> String {
    world.command("curl").args(["-s", url]).run().stdout
}

fn with_word(world: &World, word: &str) -> Vec<u32> {
    world.processes(|it| it.cmd().iter().any(|found| found == word))
}

#[track_caller]
fn assert_nothing_serves(world: &World) {
    eventually("the servers and their supervisor to end", || {
        with_word(world, "server.js").is_empty() && with_word(world, "--supervised").is_empty()
    });
}

fn kill_with_word(world: &World, word: &str) {
    let found = with_word(world, word);
    assert!(!found.is_empty());
    for pid in found {
        let _ = kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::KILL);
    }
}

#[test]
fn a_detached_server_answers_at_once_is_started_once_and_stops() {
    let world = with_server(World::new(), ONE_SERVER);
    let worktree = world.create("x");
    world.treeberth(&["logs", "x"]).run().refused(&["dev x --detach"]);

    let url = world.treeberth(&["dev", "x", "--detach"]).ok();

    assert_eq!(get(&world, &url), "web x");
    assert_eq!(world.ls()[0]["url"], url);
    let running = with_word(&world, "server.js").into_iter().min();
    assert_eq!(world.treeberth(&["dev", "--detach"]).dir(&worktree).ok(), url);
    assert_eq!(with_word(&world, "server.js").into_iter().min(), running);
    let follower = world.treeberth(&["logs", "x", "-f"]).spawn();
    world.treeberth(&["stop", "x"]).ok();
    assert_eq!(get(&world, &url), "");
    assert_eq!(read(worktree.join("web.private")), "stopped cleanly");
    assert_has(&Run::of(follower).ok(), &["listening"]);
    assert_nothing_serves(&world);
    assert_has(&world.treeberth(&["stop", "x"]).run().stderr, &["not running"]);
}

#[test]
fn a_server_that_dies_or_takes_another_port_is_reported() {
    let world = with_server(World::new(), ONE_SERVER);
    let worktree = world.create("x");
    let port = free_port();

    world.sh(&worktree, &format!("sed -i.old 's/process.env.PORT/{port}/' server.js"));
    world.treeberth(&["dev", "x", "--detach"]).run().refused(&[&format!("listened on port {port}")]);
    assert_nothing_serves(&world);

    world.sh(&worktree, r#"echo 'throw new Error("no such widget")' >server.js"#);
    world.treeberth(&["dev", "x", "--detach"]).run().refused(&["no such widget"]);
    assert_nothing_serves(&world);
}

#[test]
fn the_log_is_bounded_and_holds_no_secret() {
    let noisy = "yes a-line-of-some-length-to-fill-the-log-quickly-$(printf %0900d 0) | head -5000; cat .env";
    let world = World::new();
    world.write(".env", "API_KEY=very-secret-value\n");
    let world = with_server(world, &format!("[ports.web]\nrun = '{noisy}; node server.js web'"));
    world.create("x");

    world.treeberth(&["dev", "x", "--detach"]).ok();

    eventually("the log's end", || world.treeberth(&["logs", "x", "-n", "1"]).ok().ends_with("listening"));
    let log = world.treeberth(&["logs", "x", "-n", "100000"]).ok();
    assert!((1_000_000..2_200_000).contains(&log.len()), "{}", log.len());
    assert!(log.contains("API_KEY=") && !log.contains("very-secret-value"));
    world.treeberth(&["stop", "x"]).ok();
}

#[test]
fn detached_servers_go_with_removal_reclaiming_and_their_supervisor() {
    let world = with_server(World::new(), ONE_SERVER);
    let start = || {
        let worktree = world.create("x");
        world.treeberth(&["dev", "x", "--detach"]).ok();
        worktree
    };

    start();
    kill_with_word(&world, "--supervised");
    assert_nothing_serves(&world);
    start();
    kill_with_word(&world, "server.js");
    assert_nothing_serves(&world);
    world.remove(&start()).ok();
    assert_nothing_serves(&world);
    fs_err::remove_dir_all(start()).unwrap();
    world.treeberth(&["gc"]).ok();
    assert_nothing_serves(&world);
    world.audit();
}

#[test]
fn the_main_port_is_lent_while_the_servers_run_and_to_one_worktree() {
    let (world, main) = (World::new(), free_port());
    world.write(".env", &format!("PORT={main}\nCALLBACK=http://localhost:{main}/auth\n"));
    let world = with_server(world, &format!("{ONE_SERVER}main = {main}"));
    let file = world.create("x").join(".env");
    world.create("y");
    let own = read(&file);
    assert!(!own.contains(&main.to_string()));

    let url = world.treeberth(&["dev", "x", "--detach", "--main-port"]).ok();

    assert_eq!([url.clone(), get(&world, &url)], [format!("http://localhost:{main}"), "web x".into()]);
    assert_has(&read(&file), &[&format!("CALLBACK=http://localhost:{main}/auth")]);
    world.treeberth(&["dev", "y", "--detach", "--main-port"]).run().refused(&[&main.to_string()]);
    world.treeberth(&["stop", "x"]).ok();
    assert_eq!(read(&file), own);

    world.treeberth(&["dev", "x", "--detach", "--main-port"]).ok();
    kill_with_word(&world, "--supervised");
    eventually("the port to be free", || TcpStream::connect(("127.0.0.1", main)).is_err());
    world.treeberth(&["stop", "x"]).ok();
    assert_eq!(read(&file), own);
}

#[test]
fn removal_ends_what_run_started_but_no_shell_and_names_a_bystander() {
    let world = World::new();
    let worktree = world.create("x");
    let mut started = world.treeberth(&["run", "-w", "x", "--", "sleep", "611"]).spawn();
    let mut shell = world.treeberth(&["run", "-w", "x", "--", "sh"]).spawn_waiting();
    let mut bystander = world.command("sleep").args(["612"]).dir(&worktree).spawn();
    eventually("them to start", || {
        let is_only = |it: &sysinfo::Process, words: &[&str]| it.cmd() == words;
        world.processes(|it| is_only(it, &["sleep", "611"]) || is_only(it, &["sh"])).len() == 2
    });

    let removed = world.treeberth(&["rm", "x"]).run();

    assert_has(&removed.stderr, &["left running", &bystander.id().to_string()]);
    eventually("it to end", || started.try_wait().unwrap().is_some());
    for spared in [&mut shell, &mut bystander] {
        assert!(spared.try_wait().unwrap().is_none());
        spared.kill().unwrap();
        spared.wait().unwrap();
    }
}
