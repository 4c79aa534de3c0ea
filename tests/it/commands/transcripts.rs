//! All that the main commands print, so that a change of wording shows in review.
//!
//! After a change, run these with `INSTA_UPDATE=always`, and read the diff of `snapshots`.

use crate::support::{Cmd, World, write};
use std::fmt::Write;

const CONFIG: &str = r#"
[ports.web]
env = "PORT"

[[setup]]
name = "install"
run = "mkdir -p node_modules && echo pad > node_modules/left-pad.js"
inputs = ["README.md"]
outputs = ["node_modules"]

[[setup]]
name = "migrate"
run = 'psql -Xq "$DATABASE_URL" -c "CREATE TABLE notes (body text)"'
inputs = ["README.md"]
database = true
"#;

/// What differs from run to run.
const MASKS: [(&str, &str); 7] = [
    (r"off +\S+ +\d+[sm] +", "off  [DISK]  [AGE]  "),
    (r"\d+ spares?, cache [\d.]+ \w+", "[N] spares, cache [SIZE]"),
    (r"(localhost:|PORT=')\d+", "$1[PORT]"),
    (r"\b[0-9a-f]{12}\b", "[ID]"),
    (r"([_@])[0-9a-f]{8}\b", "$1[HASH]"),
    (r"\d+[sm] ago +", "[AGE]    "),
    (r"\b\d+(\.\d+)? ?m?s\b", "[TIME]"),
];

struct Transcript<'a> {
    world: &'a World,
    text: String,
}

impl<'a> Transcript<'a> {
    fn of(world: &'a World) -> Self {
        Self { world, text: String::new() }
    }

    fn add(&mut self, title: &str, command: Cmd) {
        let run = command.run();
        // Otherwise the next command might say that it waits for the background pass.
        self.world.settle();
        writeln!(self.text, "$ {title}").unwrap();
        for (stream, text) in [("stderr", &run.stderr), ("stdout", &run.stdout)] {
            text.lines().for_each(|line| writeln!(self.text, "{stream}: {line}").unwrap());
        }
        writeln!(self.text, "status: {}\n", run.code.unwrap()).unwrap();
    }

    fn run(&mut self, args: &str) {
        self.add(&format!("treeberth {args}"), self.world.treeberth(&args.split(' ').collect::<Vec<_>>()));
    }

    fn assert_matches(&self, name: &str) {
        let text = self.text.replace(self.world.root.to_str().unwrap(), "[ROOT]");
        insta::with_settings!({ filters => MASKS, omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(name, text);
        });
    }
}

fn shop() -> World {
    let world = World::new().with_postgres();
    world.configure(CONFIG);
    world.push();
    world
}

#[test]
fn making_worktrees() {
    let world = shop();
    let mut transcript = Transcript::of(&world);
    transcript.run("init");
    transcript.run("new login");
    transcript.add("the WorktreeCreate hook", world.create_hook("search"));
    transcript
        .add("treeberth env", world.treeberth(&["env"]).dir(world.main.join(".claude/worktrees/search")));
    transcript.assert_matches("making_worktrees");
}

#[test]
fn a_failed_step() {
    let world = World::new();
    world.configure("[[setup]]\nname = 'install'\nrun = 'echo no such package: left-pad >&2; exit 3'");
    let mut transcript = Transcript::of(&world);
    transcript.add("the WorktreeCreate hook", world.create_hook("login"));
    transcript.assert_matches("a_failed_step");
    world.audit();
}

#[test]
fn removing_and_restoring() {
    let world = shop();
    world.create("idle");
    write(world.create("login").join("draft.txt"), "work\n");
    world.settle();
    let mut transcript = Transcript::of(&world);
    for command in ["ls", "rm login", "restore", "restore login", "gc"] {
        transcript.run(command);
    }
    transcript.assert_matches("removing_and_restoring");
}
