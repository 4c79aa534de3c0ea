//! Redis indexes, on a real server.

use crate::support::postgres::PASSWORD;
use crate::support::{Redis, World};
use std::path::Path;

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
fn each_index_in_use_gets_one_own_database_however_it_is_spelled() {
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
