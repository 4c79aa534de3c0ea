//! `env`, `run` and `config`.

use super::assert_has;
use crate::support::{World, write};

const AWKWARD: &str = "it's $HOME `id` \\ é";

fn with_variables() -> World {
    let world = World::new();
    world.write("deep/file", "");
    world.push();
    world.configure(&format!("[ports.web]\n[shell]\nunset = ['GONE']\nset.ODD = {AWKWARD:?}"));
    world
}

#[test]
fn env_gives_exports_in_a_worktree_and_nothing_elsewhere() {
    let world = with_variables();
    let worktree = world.create("x");
    let script =
        r#"export GONE=1 PORT=1; eval "$(treeberth env)"; printenv ODD; printenv PORT; echo "${GONE-unset}""#;

    let printed = world.sh(&worktree.join("deep"), script);

    assert_eq!(printed, format!("{AWKWARD}\n{}\nunset", world.env(&worktree)["PORT"]));
    for outside in [&world.main, &world.home] {
        assert_eq!(world.treeberth(&["env"]).dir(outside).run().stdout, "");
        assert_eq!(world.treeberth(&["env", "--json"]).dir(outside).ok(), "{}");
    }
}

#[test]
fn run_passes_on_variables_arguments_input_and_status() {
    let world = with_variables();
    let worktree = world.create("x");
    let script = r#"echo "$PWD $PORT ${GONE-unset} $1 $(cat)"; exit 7"#;
    let port = &world.env(&worktree)["PORT"];
    let deep = worktree.join("deep");
    let cases: [(&[&str], _, _, _); 3] = [
        (&["-w", "x", "--"], &world.main, &worktree, format!("{port} unset")),
        (&[], &deep, &deep, format!("{port} unset")),
        (&["--"], &world.main, &world.main, "1 1".to_owned()),
    ];
    for (options, from, dir, variables) in cases {
        let command = world.treeberth(&["run"]).args(options).args(["sh", "-c", script, "sh", "-w *"]);
        let run = command.dir(from).env("PORT", "1").env("GONE", "1").input("typed").run();
        assert_eq!((run.code, run.stdout), (Some(7), format!("{} {variables} -w * typed\n", dir.display())));
    }
    world.treeberth(&["run", "-w", "y", "true"]).run().refused(&["no worktree `y`"]);
    world.treeberth(&["run", "absent-tool"]).run().refused(&["cannot run `absent-tool`"]);
}

#[test]
fn config_prints_the_merged_layers_as_a_configuration() {
    let world = World::new().without_spares();
    world.write("package.json", r#"{"scripts":{"dev":"next dev"}}"#);
    world.write("package-lock.json", "{}");
    write(
        world.home.join(".config/treeberth/config.toml"),
        "worktree = { dir = 'user', branch_prefix = 'user-' }",
    );
    world.configure("worktree.dir = 'project'\ndev.run = 'project'");
    world.write(".claude/treeberth.local.toml", "dev.run = 'local'");

    let printed = world.treeberth(&["config"]).ok();

    assert_has(
        &printed,
        &["# stacks: node", "npm ci", "\"user-\"", "dir = \"project\"", "\"local\"", "spares = 0"],
    );
    world.configure(&printed);
    assert_eq!(world.treeberth(&["config"]).ok(), printed);
}

#[test]
fn config_hides_secrets_and_stays_valid() {
    let world = World::new();
    world.configure(
        "database.server = 'postgres://app:hush-1@localhost'
        env = { API_TOKEN = 'hush-2', LINK = 'host=db password=hush-3' }
        shell.set.SECRET = 'hush-4'",
    );

    let printed = world.treeberth(&["config"]).ok();

    assert!(!printed.contains("hush"), "{printed}");
    assert_eq!(printed.parse::<toml::Table>().unwrap()["env"]["LINK"].as_str(), Some("host=db password=***"));
}
