//! Which processes a removal stops.

use super::helpers::*;
use crate::support::{World, eventually};
use std::net::TcpStream;
use std::path::Path;

/// A server with a child, both deaf to SIGTERM.
const SERVER: &str = "import os, signal, socket, subprocess
signal.signal(signal.SIGTERM, signal.SIG_IGN)
child = subprocess.Popen(['sleep', '3600'])
server = socket.create_server(('127.0.0.1', int(os.environ['PORT'])))
child.wait()
";

fn with_server(settings: &str) -> World {
    let world = World::new();
    world.write("server.py", SERVER);
    world.push();
    world.configure(&format!("{PORT}{settings}"));
    world
}

fn answers(port: u16) -> bool {
    TcpStream::connect(("127.0.0.1", port)).is_ok()
}

fn serve(world: &World, dir: &Path, port: u16) -> Running {
    let server =
        Running(world.command("python3").args(["server.py"]).dir(dir).env("PORT", port.to_string()).spawn());
    eventually("the server", || answers(port));
    server
}

#[test]
fn removal_stops_the_dev_server_with_its_children() {
    let world = with_server("[dev]\nrun = 'python3 server.py'\n");
    let path = world.create("a");
    let port = port(&world, &path);
    let _dev = Running(world.treeberth(&["dev", "a"]).spawn());
    eventually("the server", || answers(port));
    world.remove(&path);
    audit_all(&world);
}

#[test]
fn removal_stops_what_a_step_left_running() {
    let world = with_server("[[setup]]\nrun = 'cd .. && sleep 3600 &'\n");
    let path = world.create("a");
    eventually("the step's child", || world.processes(|it| it.name() == "sleep").len() == 1);
    world.remove(&path);
    audit_all(&world);
}

#[test]
fn removal_stops_a_server_started_by_hand_and_no_bystander() {
    let world = with_server("");
    let (path, sibling) = (world.create("a"), world.create("ab"));
    let mut server = serve(&world, &path, port(&world, &path));
    let mut bystanders = [
        Running::idle(&world, &path),
        serve(&world, &path, crate::support::free_port()),
        serve(&world, &sibling, port(&world, &sibling)),
    ];
    world.remove(&path);
    eventually("the server to end", || !server.is_alive());
    world.settle();
    assert!(bystanders.iter_mut().all(Running::is_alive));
    assert_eq!(world.processes(|it| it.name() == "sleep").len(), bystanders.len());
}

#[test]
fn a_stranger_on_the_berths_port_is_left_alone() {
    let world = with_server("");
    let path = world.create("a");
    let mut stranger = serve(&world, &world.main, port(&world, &path));
    world.remove(&path);
    world.settle();
    assert!(stranger.is_alive());
}

#[test]
fn the_shell_that_started_a_server_is_left_alone() {
    let world = with_server("");
    let path = world.create("a");
    let port = port(&world, &path);
    let shell = world.command("bash").args(["-c", "python3 server.py; exec sleep 3600"]);
    let mut shell = Running(shell.dir(&path).env("PORT", port.to_string()).spawn());
    eventually("the server", || answers(port));
    world.remove(&path);
    eventually("the shell to go on", || world.processes(|it| it.name() == "sleep") == [shell.0.id()]);
    assert!(shell.is_alive());
}

#[test]
fn a_server_is_stopped_after_its_folder_was_deleted() {
    let world = with_server("");
    let path = world.create("a");
    let _server = serve(&world, &path, port(&world, &path));
    fs_err::remove_dir_all(&path).unwrap();
    background_pass(&world);
    audit_all(&world);
}
