//! Redis indexes, on a real server.

use crate::support::{World, eventually, free_port};
use std::path::Path;
use std::process::{Child, Command, Stdio};

const PASSWORD: &str = "s3cret-pw";

struct Redis {
    port: u16,
    server: Child,
}

impl Redis {
    fn new(databases: u16) -> Self {
        let port = free_port();
        let mut command = Command::new("redis-server");
        command.args(["--bind", "127.0.0.1", "--save", "", "--requirepass", PASSWORD]);
        command.args(["--port", &port.to_string(), "--databases", &databases.to_string()]);
        let redis = Self { port, server: command.stdout(Stdio::null()).spawn().unwrap() };
        eventually("Redis to start", || redis::Client::open(redis.url(0)).unwrap().get_connection().is_ok());
        redis
    }

    fn url(&self, index: u16) -> String {
        format!("redis://:{PASSWORD}@localhost:{}/{index}", self.port)
    }

    fn ask(&self, index: u16, words: &[&str]) -> i64 {
        let mut connection = redis::Client::open(self.url(index)).unwrap().get_connection().unwrap();
        redis::cmd(words[0]).arg(&words[1..]).query(&mut connection).unwrap()
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }
}

fn index(world: &World, worktree: &Path, key: &str) -> u16 {
    world.dotenv(worktree.join(".env"))[key].rsplit('/').next().unwrap().parse().unwrap()
}

#[test]
fn a_berth_gets_an_unused_index_that_removal_empties() {
    let (world, redis) = (World::new(), Redis::new(5));
    // The main checkout's index is empty, and someone else has keys in the next.
    world.write(".env", &format!("REDIS_URL={}\n", redis.url(4)));
    redis.ask(3, &["INCR", "theirs"]);
    let [a, b] = ["a", "b"].map(|name| world.create(name));
    assert_eq!([&a, &b].map(|it| index(&world, it, "REDIS_URL")), [2, 1]);
    world.create_hook("c").run().refused(&["all 5 databases", "raise `databases`"]);

    redis.ask(2, &["INCR", "a"]);
    redis.ask(1, &["INCR", "b"]);
    world.remove(&a);
    world.settle();
    assert_eq!([1, 2, 3].map(|index| redis.ask(index, &["DBSIZE"])), [1, 0, 1]);
    assert_eq!(index(&world, &world.create("c"), "REDIS_URL"), 2);
}

#[test]
fn each_index_in_use_gets_one_twin_however_it_is_spelled() {
    let (world, redis) = (World::new(), Redis::new(16));
    let (bare, port) = (redis.url(0).replace("/0", ""), redis.port);
    let split = format!("REDIS_HOST=localhost\nREDIS_PORT={port}\nREDIS_PASSWORD={PASSWORD}\nREDIS_DB=0");
    world.write(
        ".env",
        &format!("REDIS_URL={bare}\nCACHE={}\nBROKER={}\n{split}\n", redis.url(0), redis.url(1)),
    );
    let worktree = world.create("a");
    assert_eq!(
        ["REDIS_URL", "CACHE", "REDIS_DB", "BROKER"].map(|key| index(&world, &worktree, key)),
        [15, 15, 15, 14]
    );
}

#[test]
fn repositories_keep_off_each_others_indexes() {
    let (one, mut other, redis) = (World::new(), World::new(), Redis::new(16));
    other.variables.insert("HOME".to_owned(), one.home.clone().into());
    one.write(".env", &format!("REDIS_URL={}\n", redis.url(15)));
    other.write(".env", &format!("REDIS_URL={}\n", redis.url(0)));
    assert_eq!([&one, &other].map(|world| index(world, &world.create("a"), "REDIS_URL")), [14, 13]);
}

#[test]
fn a_refused_login_names_the_way_out_and_no_password() {
    let (world, redis) = (World::new(), Redis::new(16));
    let env = format!("REDIS_URL={}\n", redis.url(0).replace(PASSWORD, "wrong-pw"));
    world.write(".env", &env);
    let refused = world.create_hook("a").run();
    refused.refused(&["cannot connect to Redis", "enabled = false"]);
    assert!(!refused.stderr.contains("wrong-pw"));
    world.audit();
    world.configure("redis.enabled = false");
    assert_eq!(crate::support::read(world.create("a").join(".env")), env);
}
