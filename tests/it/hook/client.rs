//! The real client, in the example app.

use crate::support::World;
use std::collections::BTreeSet;

/// Writes a note, then prints the folder, the port, the database and its notes.
const PROBE: &str = r#"psql "$DATABASE_URL" -Atq -c "INSERT INTO notes (body) VALUES ('probe')" \
    -c "SELECT '$PWD', '$PORT', current_database(), count(*) FROM notes WHERE body = 'probe'""#;

fn app() -> World {
    let world = World::new().with_postgres().with_example("nextjs");
    world.treeberth(&["init"]).ok();
    world.treeberth(&["warm"]).ok();
    world
}

#[test]
fn every_way_into_a_worktree_gets_its_own_database_and_port() {
    let world = app();
    let (port, main_url) = (world.pg().port.to_string(), world.pg().url("shop_dev"));
    let inherited = format!("DATABASE_URL={main_url}");
    let options = ["--forward", &port, "--env", &inherited, "--bash", PROBE];
    let outside = format!(r#"[ "$DATABASE_URL" = {main_url} ] && [ -z "$PORT" ] && echo outside"#);
    let around = [&options[..], &["--before", &outside, "--after", &outside]].concat();

    let flag =
        world.client(&world.main.join("migrations"), "print", &[&options[..], &["--name", "x"]].concat());
    let entered = world.client(&world.main, "enter-remove", &around);
    let subagents = world.client(&world.main, "subagents", &around);

    let mut probes = flag.outputs();
    for session in [&entered, &subagents] {
        let outputs = session.outputs();
        assert_eq!([outputs[0], outputs[outputs.len() - 1]], ["outside"; 2]);
        probes.extend(&outputs[1..outputs.len() - 1]);
    }
    let probes: Vec<Vec<&str>> = probes.iter().map(|line| line.split('|').collect()).collect();
    assert_eq!(probes.len(), 6);
    assert!(probes.iter().all(|probe| probe.get(3) == Some(&"1")), "{probes:?}");
    for column in 0..3 {
        assert_eq!(probes.iter().map(|probe| probe[column]).collect::<BTreeSet<_>>().len(), 6, "{probes:?}");
    }
    for (session, agent) in [(&flag, "main"), (&entered, "main"), (&subagents, "sub3")] {
        let told = session.told(agent);
        assert!(
            told.contains("database shop_dev_") && told.contains("treeberth dev"),
            "{agent} was not briefed"
        );
        assert!(!told.replace(&outside, "").contains(crate::support::postgres::PASSWORD));
    }
    assert_eq!(
        world.pg().sql("shop_dev", r"SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"),
        "0"
    );

    // The client removed the entered one, and its exit frees the subagents'. Only `x` stays, for its note.
    world.settle();
    assert_eq!(world.ls().iter().map(|berth| &berth["name"]).collect::<Vec<_>>(), ["x"]);
    assert!(world.treeberth(&["gc"]).ok().starts_with("kept x: data has been written"));
    world.treeberth(&["db", "-w", "x", "reset"]).ok();
    assert!(world.treeberth(&["gc"]).ok().starts_with("removed x: "));
    world.audit();
}
