use super::{commit, files_in};
use crate::support::{World, write};
use serde_json::{Value, json};

const AGENTS: [&str; 3] = ["a", "b", "c"];

#[track_caller]
fn conflicts(world: &World) -> Value {
    let run = world.treeberth(&["conflicts", "--json"]).run();
    let found: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    assert_eq!(run.code, Some(i32::from(found != json!([]))));
    found
}

/// Each agent runs `edit`, with its name as `$AGENT`. The verdict is the same before and after they commit.
#[track_caller]
fn three_agents(prepare: &str, edit: &str) -> Value {
    let world = World::new();
    world.sh(&world.main, prepare);
    world.push();
    let worktrees = AGENTS.map(|agent| world.create(agent));
    for (agent, worktree) in AGENTS.iter().zip(&worktrees) {
        world.sh(worktree, &format!("AGENT={agent}; {edit}"));
    }
    let uncommitted = conflicts(&world);
    for worktree in &worktrees {
        world.sh(worktree, "git add -A && git commit -q -m change");
    }
    assert_eq!(conflicts(&world), uncommitted);
    uncommitted
}

fn between(pairs: &[[&str; 2]], file: &str) -> Value {
    pairs.iter().map(|pair| json!({ "worktrees": pair, "files": [file] })).collect()
}

const TICK: &str = r#"ticked=$(sed "s/\[ \] $AGENT/[x] $AGENT/" TODO.md); echo "$ticked" >TODO.md"#;

#[test]
fn ticking_adjacent_lines_collides_for_the_neighbours() {
    let found = three_agents(r"printf '[ ] %s\n' a b c >TODO.md", TICK);
    assert_eq!(found, between(&[["a", "b"], ["b", "c"]], "TODO.md"));
}

#[test]
fn appending_to_one_log_collides_for_all() {
    let found = three_agents("echo start >LOG.md", "echo $AGENT >>LOG.md");
    assert_eq!(found, between(&[["a", "b"], ["a", "c"], ["b", "c"]], "LOG.md"));
}

#[test]
fn a_spacer_line_never_collides() {
    assert_eq!(three_agents(r"printf '[ ] a\n\n[ ] b\n\n[ ] c\n' >TODO.md", TICK), json!([]));
}

#[test]
fn a_file_per_task_never_collides() {
    assert_eq!(
        three_agents("for task in a b c; do echo open >$task.md; done", "echo done >$AGENT.md"),
        json!([])
    );
}

#[test]
fn a_new_file_per_change_never_collides() {
    assert_eq!(three_agents("true", "mkdir changes; echo $AGENT >changes/$AGENT.md"), json!([]));
}

#[test]
fn a_conflict_with_the_base_is_not_blamed_on_a_newer_worktree() {
    let world = World::new();
    write(world.create("old").join("README.md"), "old's\n");
    commit(&world, &world.main, "README.md", "main's\n");
    world.push();
    let fresh = world.create("fresh");
    assert_eq!(conflicts(&world), between(&[["old", "main"]], "README.md"));

    write(fresh.join("README.md"), "fresh's\n");
    world.sh(&world.main, "git reset -q --hard HEAD~2");
    let run = world.treeberth(&["conflicts"]).run();
    assert_eq!(run.stdout, "fresh and old: README.md\nold and origin/main: README.md\n");
}

#[test]
fn sees_staged_deleted_and_untracked_work_and_touches_nothing() {
    let world = World::new();
    let (a, b) = (world.create("a"), world.create("b"));
    world.sh(&a, "echo edit >README.md; git add README.md; echo a >'né w'; echo a >x.private");
    world.sh(&b, "rm README.md; echo b >'né w'; echo b >x.private; git init -q nested");
    world.settle();
    let before = files_in(&world.main);

    let found = conflicts(&world);

    assert_eq!(found, json!([{ "worktrees": ["a", "b"], "files": ["README.md", "né w"] }]));
    assert!(files_in(&world.main) == before, "a file, an index or an object has changed");
}

#[test]
fn no_worktrees_means_no_conflicts() {
    assert_eq!(conflicts(&World::new()), json!([]));
}

#[test]
fn many_worktrees_are_paired_up_correctly() {
    let world = World::new();
    for number in 0..12 {
        let worktree = world.create(&format!("w{number:02}"));
        write(worktree.join(format!("file{}", number % 6)), number.to_string());
    }
    let pair = |number: usize| {
        let names = [number, number + 6].map(|it| format!("w{it:02}"));
        json!({ "worktrees": names, "files": [format!("file{number}")] })
    };
    assert_eq!(conflicts(&world), (0..6).map(pair).collect::<Value>());
}
