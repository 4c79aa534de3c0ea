//! Remotes that do not answer as they should.

use crate::support::World;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

const PASSWORD: &str = "hunter2hunter2";

/// Points `origin` at a socket of our own, which takes connections and says nothing.
fn remote_at_socket(world: &World, login: &str) -> TcpListener {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    world.in_main(&format!("git remote set-url origin http://{login}{address}/shop.git"));
    world.age_the_last_fetch();
    listener
}

fn ask_for_a_password(listener: TcpListener) {
    let answer = "HTTP/1.1 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"shop\"\r\n\
                  Content-Length: 0\r\nConnection: close\r\n\r\n";
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let _ = stream.write_all(answer.as_bytes());
        }
    });
}

#[track_caller]
fn assert_falls_back(world: &World) {
    let run = world.create_hook("x").env("GIT_ASKPASS", "ask").env("SSH_ASKPASS", "ask").run();
    assert_eq!(world.head(&run.path()), world.in_main("git rev-parse origin/main"));
    assert!(run.stderr.contains("could not fetch origin"), "{}", run.stderr);
}

#[test]
fn a_silent_remote_is_given_up_on_and_not_tried_again_at_once() {
    let world = World::new();
    let _listener = remote_at_socket(&world, "");
    assert_falls_back(&world);
    assert!(!world.create_hook("y").run().stderr.contains("could not fetch"));
}

#[test]
fn a_remote_that_is_gone_falls_back_to_the_last_fetch() {
    let world = World::new();
    world.in_main(
        "git commit -q --allow-empty -m unpushed; git remote set-head origin -d; rm -rf ../origin.git",
    );
    assert_falls_back(&world);
}

#[test]
fn no_one_is_asked_for_a_password() {
    let world = World::new();
    world.install("ask", "touch ~/asked");
    world.in_main("git config core.askPass ask");
    ask_for_a_password(remote_at_socket(&world, ""));
    assert_falls_back(&world);
    world.create_hook("pr-1").run().refused(&["pull or merge request 1"]);
    assert!(!world.home.join("asked").exists());

    world.in_main("! git fetch -q");
    assert!(world.home.join("asked").exists(), "plain git asks");
}

#[test]
fn a_password_in_the_remotes_url_is_not_shown() {
    let world = World::new();
    ask_for_a_password(remote_at_socket(&world, &format!("me:{PASSWORD}@")));
    let run = world.create_hook("pr-1").run();
    run.refused(&["Authentication failed"]);
    assert!(!run.stderr.contains(PASSWORD));
}
