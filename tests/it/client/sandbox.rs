//! The real client with its Bash sandbox on.

use super::initialised;
use crate::support::{World, write};
use serde_json::json;

const SERVER: &str = r#"[ports.web]
run = '''node -e 'require("http").createServer((_, out) => out.end("up")).listen(process.env.PORT, () => console.log("listening"))' '''"#;
const SAYS_SO: &str = "Claude Code's sandbox";

fn in_sandbox(world: &World, excluded: &[&str], commands: &[&str]) -> Vec<String> {
    let sandbox = json!({ "enabled": true, "failIfUnavailable": true, "excludedCommands": excluded });
    write(world.home.join(".claude/settings.json"), json!({ "sandbox": sandbox }).to_string());
    let port = (!world.databases().is_empty()).then(|| world.pg().port.to_string());
    let mut options: Vec<&str> = port.iter().flat_map(|port| ["--forward", port]).collect();
    options.extend(commands.iter().flat_map(|command| ["--bash", command]));
    world.client(&world.main, "print", &options).outputs().into_iter().map(str::to_owned).collect()
}

#[test]
fn each_command_works_or_says_that_the_sandbox_is_why_and_changes_nothing() {
    let world = initialised(World::new().with_postgres(), SERVER);
    world.create("other");
    let working = ["treeberth env", "treeberth path other", "treeberth conflicts", "treeberth restore"];
    let limited = ["treeberth ls", "treeberth run -- printenv TREEBERTH_NAME"];
    let refused = [
        "treeberth db snapshot",
        "treeberth db shell",
        "treeberth setup",
        "treeberth new third",
        "treeberth rm other",
        "treeberth gc",
        "treeberth warm",
        "treeberth doctor",
        "treeberth dev --detach",
        "treeberth stop",
    ];
    let commands = [&working[..], &limited, &refused].concat();

    let outputs = in_sandbox(&world, &[], &commands);

    assert_eq!(outputs.len(), commands.len());
    for (command, output) in commands.iter().zip(outputs) {
        assert_eq!(output.starts_with("Exit code"), refused.contains(command), "{command}: {output}");
        assert_eq!(output.contains(SAYS_SO), !working.contains(command), "{command}: {output}");
        assert!(!limited.contains(command) || output.contains("demo"), "{command}: {output}");
    }
    world.settle();
    let states: Vec<String> = world.ls().iter().map(|it| format!("{} {}", it["name"], it["state"])).collect();
    assert_eq!(states, [r#""demo" "ready""#, r#""other" "ready""#]);
}

#[test]
fn the_fix_that_a_refusal_names_works() {
    let world = initialised(World::new().with_postgres(), SERVER);
    let excluded = ["treeberth db *", "treeberth setup *", "treeberth dev *", "treeberth stop *"];
    let commands = [
        "treeberth db snapshot",
        "treeberth setup",
        "treeberth dev --detach",
        "treeberth logs",
        "treeberth stop",
        "treeberth gc",
    ];

    let outputs = in_sandbox(&world, &excluded, &commands);

    assert!(
        outputs[..5].iter().all(|it| !it.starts_with("Exit code") && !it.contains(SAYS_SO)),
        "{outputs:?}"
    );
    assert!(outputs[3].contains("listening"), "{outputs:?}");
    assert!(outputs[5].contains(r#"add "treeberth gc *" to sandbox.excludedCommands"#), "{outputs:?}");
}

#[test]
fn sqlite_works_in_the_agents_own_worktree_and_conflicts_are_found() {
    let world = World::new();
    world.write(".env", "DATABASE_URL=file:./dev.private\n");
    let world = initialised(world, "[[setup]]\nrun = 'sqlite3 dev.private \"CREATE TABLE t (a)\"'");
    write(world.create("other").join("README.md"), "theirs\n");
    let commands = [
        "treeberth db snapshot && treeberth db reset latest",
        "treeberth db -w other reset",
        "echo mine >README.md; treeberth conflicts",
    ];

    let outputs = in_sandbox(&world, &[], &commands);

    assert!(outputs[0].ends_with("reset to latest"), "{outputs:?}");
    assert!(outputs[1].contains("sandbox, where that worktree is read-only"), "{outputs:?}");
    assert!(outputs[2].contains("demo and other: README.md"), "{outputs:?}");
}
