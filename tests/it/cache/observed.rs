//! A step runs again for what it was seen to read, and starts from the nearest result where it can.

use super::migrated;
use crate::support::{World, read};

/// Pushes `change`, and creates a worktree. Gives what that said, and the worktree.
fn after(world: &World, change: &str) -> (String, std::path::PathBuf) {
    world.sh(&world.main, change);
    world.push();
    let run = world.treeberth(&["new", &treeberth::sys::hash::random_id()]).run();
    (run.stderr.clone(), run.path())
}

fn building(run: &str) -> World {
    let world = World::new();
    world.configure(&format!(
        "[cache]\nspares = 0\n[[setup]]\nname = 'build'\nrun = '''{run}'''\noutputs = ['out.private']"
    ));
    world
}

#[test]
fn every_way_of_reading_is_seen_and_named() {
    let world = building("sh tools/build.sh > out.private");
    world.write(
        "tools/build.sh",
        "cat a/read; ls b; cat c/link; ln d/linked ln.private; cat ln.private; test ! -e e/flag || echo on",
    );
    after(
        &world,
        "mkdir a b c d e f src; for file in a/read b/1 d/linked e/other f/target src/page; do echo 1 > $file; done; ln -s ../f/target c/link",
    );
    for (change, reason) in [
        ("echo 2 > src/page; echo > src/new; mkdir docs; echo > docs/guide; echo 2 > b/1", ""),
        ("echo 2 > a/read", "a/read changed"),
        ("echo > b/2", "b/2 is new"),
        ("echo 2 > f/target", "f/target changed"),
        ("echo 2 > d/linked", "d/linked changed"),
        ("touch e/flag", "e/flag is new"),
        ("rm b/1", "b/1 is gone"),
    ] {
        let (said, path) = after(&world, change);
        let reasons: Vec<&str> =
            said.lines().filter_map(|line| line.strip_prefix("`build` runs: ")).collect();
        assert_eq!(reasons.concat(), reason, "{change}");
        assert_eq!(
            read(path.join("out.private")).trim(),
            world.sh(&path, "rm ln.private; sh tools/build.sh")
        );
    }
}

#[test]
fn a_read_through_git_or_compiled_python_counts() {
    for run in ["git ls-files src > out.private", "git show HEAD:src/a.py > out.private"] {
        let world = building(run);
        after(&world, "mkdir src; echo 1 > src/a.py");
        let (_, path) = after(&world, "echo 2 > src/a.py; touch src/b");
        assert_eq!(world.sh(&path, &format!("cp out.private cached; {run}; diff cached out.private")), "");
    }
    let world = World::new();
    let python = "env -u PYTHONDONTWRITEBYTECODE python3 -c 'import lib.a; print(lib.a.x)'";
    world.configure(&format!(
        "[cache]\nspares = 0\n[[setup]]\nrun = '''{python} && touch one.private'''\noutputs = ['one.private']\n\
         [[setup]]\nrun = '''{python} > two.private'''\noutputs = ['two.private']"
    ));
    after(&world, "mkdir lib; echo x = 1 > lib/a.py");
    assert_eq!(read(after(&world, "echo x = 2 > lib/a.py").1.join("two.private")), "2\n");
}

#[test]
fn a_step_depends_only_on_what_it_reads_of_an_earlier_result() {
    let world = World::new();
    world.configure(
        "[cache]\nspares = 0\n[[setup]]\nrun = 'cp -R packages node_modules'\noutputs = ['node_modules']\n\
         [[setup]]\nname = 'build'\nrun = 'node node_modules/tool > out.private'\noutputs = ['out.private']",
    );
    world.write(
        "packages/tool/index.js",
        "try { console.log(require('plugin')) } catch { console.log('none') }",
    );
    after(&world, ":");
    for (change, runs, output) in [
        ("echo > packages/other.js", false, "none\n"),
        ("mkdir packages/plugin; echo 'module.exports = \"a\"' > packages/plugin/index.js", true, "a\n"),
        ("echo 'module.exports = \"b\"' > packages/plugin/index.js", true, "b\n"),
    ] {
        let (said, path) = after(&world, change);
        assert_eq!(
            (said.contains("`build` runs"), read(path.join("out.private")).as_str()),
            (runs, output),
            "{change}"
        );
    }
}

#[test]
fn a_result_is_not_served_once_a_step_that_runs_every_time_gives_it_other_input() {
    let world = World::new();
    world.configure(
        "[cache]\nspares = 0\n[[setup]]\nrun = 'cp ~/download in.private'\n\
         [[setup]]\nname = 'build'\nrun = 'cat in.private > out.private'\noutputs = ['out.private']",
    );
    for (name, download, runs) in [("a", "one", true), ("b", "one", false), ("c", "two", true)] {
        crate::support::write(world.home.join("download"), download);
        let run = world.treeberth(&["new", name]).run();
        assert_eq!(
            (run.stderr.contains("`build` runs"), read(run.path().join("out.private")).as_str()),
            (runs, download)
        );
    }
}

#[test]
fn a_variable_counts_for_an_install_only_if_that_names_it() {
    let world = World::new();
    let step = "[cache]\nspares = 0\n[[setup]]\nname = 'install'\nrun = 'echo $COLOUR > out.private'\noutputs = ['out.private']\nreads_env = false";
    for (variables, runs) in
        [("COLOUR = 'red'", true), ("COLOUR = 'red'\nOTHER = 1", false), ("COLOUR = 'blue'", true)]
    {
        world.write(".claude/treeberth.local.toml", &format!("{step}\n[env]\n{variables}"));
        world.write(".git/info/exclude", "/.claude\n");
        let said = world.treeberth(&["new", &treeberth::sys::hash::random_id()]).run().stderr;
        assert_eq!(said.contains("`install` runs"), runs, "{variables}: {said}");
    }
}

#[test]
fn only_later_migrations_are_applied_on_top() {
    let world = migrated("");
    world.create("first");
    world.runs();
    for (change, applied) in [
        ("echo 'CREATE TABLE b ()' > migrations/20.sql", "20.sql"),
        ("echo 'CREATE TABLE c ()' > migrations/30.sql", "30.sql"),
        ("echo 'CREATE TABLE d ()' > migrations/15.sql", "15.sql 20.sql 30.sql"),
        ("echo 'CREATE TABLE e ()' > migrations/10.sql; rm migrations/15.sql", "10.sql 20.sql 30.sql"),
    ] {
        after(&world, change);
        assert_eq!(world.runs().join(" "), applied, "{change}");
    }
    world.write("migrations/40.sql", "broken");
    world.push();
    world.treeberth(&["new", "broken"]).run().refused(&["`migrate`", "syntax error"]);
}

#[test]
fn a_migrator_that_does_more_than_migrate_starts_from_nothing() {
    let world = migrated("");
    after(&world, r#"echo "psql -q \$DATABASE_URL -c \"INSERT INTO notes VALUES ('once')\"" >> migrate.sh"#);
    let (_, path) = after(&world, "echo 'CREATE TABLE b ()' > migrations/20.sql");
    assert_eq!(world.notes(&path), "once");
}

#[test]
fn a_step_that_writes_to_redis_runs_in_every_worktree() {
    let world = World::new();
    world.write(".env", "");
    let world = world.with_redis();
    let redis = r#"redis-cli --no-auth-warning -u "$(echo $REDIS_URL | sed s,//:,//default:,)""#;
    world.configure(&format!(
        "[[setup]]\nrun = '{redis} set flag on > out.private'\noutputs = ['out.private']"
    ));
    for name in ["a", "b"] {
        assert_eq!(
            world.sh(&world.create(name), &format!(r#"eval "$(treeberth env)"; {redis} get flag"#)),
            "on"
        );
    }
}
