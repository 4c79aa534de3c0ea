//! The real client on a terminal.

use super::initialised;
use crate::support::World;
use crate::support::client::Session;

fn at_terminal(world: &World, client_args: &[&str], steps: &[&str]) -> Session {
    let client_args = client_args.iter().map(|arg| format!("--arg={arg}"));
    let steps = steps.iter().map(|step| format!("--do={step}"));
    let mut options: Vec<String> = client_args.chain(steps).collect();
    options.push("--bash=echo $PORT | tee draft".to_owned());
    world.client(&world.main, "interactive", &options.iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn a_session_keeps_its_worktree_through_clear_exit_and_resume_until_the_person_removes_it() {
    let world = initialised(World::new(), "[ports.web]");
    let exit = ["enter:/exit", "see:Remove worktree"];
    // The client makes no worktree in a folder that has not been trusted.
    at_terminal(
        &world,
        &[],
        &["see:I trust this folder", "press:down", "press:enter", "see:shortcuts", "enter:/exit"],
    );

    let steps = [&["see:shortcuts", "ask:first", "enter:/clear", "ask:cleared"], &exit[..], &["press:enter"]];
    let kept = at_terminal(&world, &["--worktree=x"], &steps.concat());

    let port = world.ls()[0]["ports"]["web"].to_string();
    assert_eq!(kept.outputs(), [&port, &port]);
    for agent in ["first", "cleared"] {
        assert!(kept.told(agent).contains("`x`, set up by treeberth"), "{agent} was not briefed");
    }
    assert!(!kept.told("cleared").contains("script:first"));

    let steps = [&["see:shortcuts", "ask:resumed"], &exit[..], &["press:down", "press:enter"]];
    let removed = at_terminal(&world, &["--worktree=x", "--continue"], &steps.concat());

    assert_eq!(removed.outputs(), [&port]);
    // An earlier prompt is in the conversation too.
    assert_eq!(removed.told("resumed").matches("[script:").count(), 2);
    world.audit();
    let restored = world.treeberth(&["restore", "x"]).run().path();
    assert_eq!(crate::support::read(restored.join("draft")).trim(), port);
}
