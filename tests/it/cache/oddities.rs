//! Steps and files that a cache could get wrong.

use crate::support::{World, read};

#[test]
fn a_cached_link_is_never_followed_into_the_main_checkout() {
    let world = World::new();
    world.configure(
        "[[setup]]\nrun = 'ln -s \"$TREEBERTH_MAIN/uploads\" uploads'\ninputs = []\noutputs = ['uploads']",
    );
    world.create("a");
    world.write("uploads/tracked", "");
    world.sh(&world.main, "git add -f uploads");
    world.push();
    world.write("uploads/photo.private", "mine");
    world.create("b");
    assert_eq!(read(world.main.join("uploads/photo.private")), "mine");
}

#[test]
fn a_later_hit_keeps_the_rows_of_an_uncached_step() {
    let world = World::new().with_postgres();
    let columns: Vec<String> = (0..120).map(|number| format!("c{number} text")).collect();
    let log = r#"echo "$0" >> "$TREEBERTH_MAIN/../runs""#;
    world
        .write("wide.sql", &format!("CREATE TABLE t ({}); COMMENT ON TABLE t IS 'kept'", columns.join(", ")));
    world.configure(&format!(
        r#"setup = [
            {{ run = '''sh -c '{log}' migrate; psql -q $DATABASE_URL -f wide.sql''', database = true }},
            {{ run = '''psql -Atq $DATABASE_URL -c "INSERT INTO t (c0) VALUES (random()) RETURNING c0" > token.private''' }},
            {{ run = '''sh -c '{log}' build; touch built.private''', outputs = ["built.private"] }},
        ]"#
    ));
    world.push();
    for (name, runs) in [("a", &["migrate", "build"][..]), ("b", &[])] {
        let path = world.create(name);
        assert_eq!(world.runs(), runs);
        assert_eq!(
            world.pg().sql(&world.database(&path), "SELECT c0 FROM t"),
            read(path.join("token.private")).trim()
        );
    }
}

#[test]
fn an_encrypted_env_file_is_passed_over() {
    let world = World::new();
    world.write(".env.gpg", "\u{1}\0\u{2}");
    world.push();
    assert!(world.create("x").join(".env.gpg").exists());
}

#[test]
fn a_skipped_steps_command_shows_no_secret() {
    let world = World::new();
    world.configure(
        "[[setup]]\nrun = 'PGPASSWORD=hunter2 psql postgres://u:hunter3@localhost/d'\ndatabase = true",
    );
    let said = world.treeberth(&["new", "x"]).run().stderr + &world.treeberth(&["ls", "--json"]).ok();
    assert!(said.contains("was skipped") && !said.contains("hunter"), "{said}");
}
