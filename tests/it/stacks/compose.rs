//! Docker Compose, as the real `docker-compose config` reads a worktree. No engine is involved.

use crate::support::{World, read};
use serde_json::Value;
use std::path::Path;

const FILE: &str = r#"
name: shop
services:
  db:
    image: postgres
    container_name: shop-db
    ports: ["${DB_PORT:-5432}:5432"]
    volumes: ["data:/data", "fixed:/fixed"]
  mail:
    image: mail
    ports: [{ target: 8025, published: "${INBOX_PORT:-8025}" }, "127.0.0.1:$RELAY_PORT:1025"]
volumes:
  data:
  fixed: { name: shop-fixed }
"#;

/// With a stand-in for `docker` that notes how it was called.
fn with_compose(world: World, file: &str) -> World {
    world.install("docker", r#"echo "$*" >> "$HOME/docker.log""#);
    world.write("compose.yaml", file);
    world.push();
    world
}

/// What is particular to the project: its names and published ports.
fn claims(world: &World, checkout: &Path) -> Vec<String> {
    let config: Value =
        serde_json::from_str(&world.sh(checkout, "docker-compose config --format json")).unwrap();
    let places = [
        "/name",
        "/services/db/container_name",
        "/volumes/data/name",
        "/volumes/fixed/name",
        "/networks/default/name",
        "/services/db/ports/0/published",
        "/services/mail/ports/0/published",
        "/services/mail/ports/1/published",
    ];
    places.map(|place| config.pointer(place).unwrap().as_str().unwrap().to_owned()).into()
}

#[test]
fn a_worktree_is_a_project_of_its_own_that_removal_takes_down() {
    let world = with_compose(World::new().with_postgres(), FILE);
    world.write_env(
        ".env",
        "DB_PORT=<port>\nRELAY_PORT=1025\nDATABASE_URL=postgres://app:<password>@localhost:${DB_PORT}/shop_dev\n",
    );
    let [a, b] = ["a", "b"].map(|name| world.create(name));
    let mut all = [&world.main, &a, &b].map(|checkout| claims(&world, checkout)).concat();
    all.sort();
    assert!(all.windows(2).all(|pair| pair[0] != pair[1]), "{all:?}");
    // The app goes on using the main checkout's container.
    assert_eq!(world.dotenv(a.join(".env"))["DATABASE_URL"], world.pg().url(&world.own_databases(&a)[0]));
    world.assert_unchanged(&a);

    let project = claims(&world, &a).remove(0);
    world.remove(&a);
    world.settle();
    let calls = read(world.home.join("docker.log"));
    let downs: Vec<&str> = calls.lines().filter(|line| line.contains("down")).collect();
    assert_eq!(downs, [format!("compose --project-name {project} down --volumes --remove-orphans")]);
    world.remove(&b);
    world.audit();
}

#[test]
fn the_project_is_its_own_without_an_env_file_and_in_a_subfolder() {
    let world = with_compose(World::new(), "name: shop\nservices: { db: { image: postgres } }");
    world.write("deploy/compose.yaml", "services: { db: { image: postgres } }");
    world.push();
    let worktree = world.create("a");
    for folder in [".", "deploy"] {
        let name = world.sh(&worktree.join(folder), "docker-compose config | head -n 1");
        assert_eq!(name, format!("name: {}", world.env(&worktree)["COMPOSE_PROJECT_NAME"]));
    }
    world.assert_unchanged(&worktree);
}

#[test]
fn the_shell_overrides_a_tracked_or_inherited_project_name() {
    let mut world = World::new();
    world.write_all(&[(".gitignore", ""), (".env", "COMPOSE_PROJECT_NAME=shop\n")]);
    world.variables.insert("COMPOSE_PROJECT_NAME".to_owned(), "shop".into());
    let world = with_compose(world, "services: { db: { image: postgres } }");
    let worktree = world.create("a");
    assert!(world.in_berth(&worktree, "docker-compose config").starts_with("name: shop-a-"));
    world.assert_unchanged(&worktree);
}

#[test]
fn what_a_project_name_cannot_separate_is_said() {
    for (file, phrase) in [
        ("services: { db: { ports: ['5432:5432'] } }", "compose.yaml publishes fixed ports (db)"),
        ("volumes: { data: { external: true } }", "fixes the name of `data`"),
        ("volumes: { data: { name: shop } }", "with `-f`, Compose uses the main checkout's"),
        ("services: [", "cannot read compose.yaml"),
    ] {
        with_compose(World::new(), file).assert_told(phrase);
    }
}
