//! The commands, and how treeberth itself is installed.

mod client;
mod conflicts;
mod db;
mod dev;
mod doctor;
mod guard;
mod init;
mod ls;
mod names;
mod packaging;
mod promote;
mod servers;
mod terminal;
mod transcripts;
mod variables;

use crate::support::{World, write};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Listens on `$PORT`, and answers with its first argument and the worktree's name.
const SERVER: &str = r#"
const [label] = process.argv.slice(2);
require("http").createServer((_, reply) => reply.end(`${label} ${process.env.TREEBERTH_NAME}`)).listen(process.env.PORT, () => console.log("listening"));
process.on("SIGTERM", () => require("fs").writeFile(`${label}.private`, "stopped cleanly", () => process.exit()));
"#;

/// A project whose configuration can run `node server.js LABEL`.
fn with_server(world: World, config: &str) -> World {
    world.write("server.js", SERVER);
    world.configure(config);
    world.push();
    world
}

/// A project whose remote can be reached from its worktrees too.
fn pushable() -> World {
    let world = World::new();
    world.command("git").args(["remote", "set-url", "origin"]).args([world.root.join("origin.git")]).ok();
    world
}

fn commit(world: &World, checkout: &Path, file: &str, text: &str) {
    write(checkout.join(file), text);
    world.sh(checkout, "git add -A && git commit -q -m change");
}

/// Every file below `folder`, with its contents.
fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in std::fs::read_dir(folder).into_iter().flatten() {
        let path = entry.unwrap().path();
        if path.is_file() {
            files.insert(path.clone(), fs_err::read(path).unwrap());
        } else if !path.is_symlink() {
            files.extend(files_in(&path));
        }
    }
    files
}

/// A `PATH` with nothing on it but `programs`.
fn path_with_only(world: &World, programs: &[&str]) -> PathBuf {
    let folder = tempfile::tempdir_in(&world.root).unwrap().keep();
    for program in programs {
        let found = world.sh(&world.main, &format!("command -v {program}"));
        std::os::unix::fs::symlink(found, folder.join(program)).unwrap();
    }
    folder
}

#[track_caller]
fn assert_has(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}
