//! A cached result equals a fresh set-up of that commit, whatever changed since it was cached.

use super::app;
use crate::support::{World, read, write};

const STEPS: &str = r#"
[[setup]]
name = "install"
run = "npm ci"
inputs = ["package.json", "package-lock.json"]
outputs = ["node_modules"]
reads_env = false

[[setup]]
name = "migrate"
run = "npm run db:migrate"
inputs = ["migrations", "migrate.sh"]
database = true
"#;

fn configured_app(more: &str) -> World {
    let world = app();
    world.configure(&format!("{STEPS}{more}"));
    world.warm();
    world.runs();
    world
}

/// Makes `x` with the cache as it is, then again with no cache, and compares. Gives the steps that
/// ran the first time, and leaves the cache warm.
#[track_caller]
fn compare(world: &World) -> Vec<String> {
    // With building off, only this create can have run a step.
    let create = || world.create_hook("x").env("TREEBERTH_CACHE__SPARES", "0").run().path();
    let contents = |path: std::path::PathBuf| {
        let (contents, runs) = (world.contents(&path), world.runs());
        world.remove_hook(&path).env("TREEBERTH_CACHE__SPARES", "0").ok();
        world.settle();
        (contents, runs)
    };
    let (cached, runs) = contents(create());
    world.treeberth(&["gc", "--all"]).ok();
    let (fresh, fresh_runs) = contents(create());
    assert!(fresh_runs.starts_with(&["ci".to_owned()]), "the second set-up was not fresh");
    let difference = cached.lines().zip(fresh.lines()).find(|(cached, fresh)| cached != fresh);
    assert!(cached == fresh, "cached and fresh differ: {difference:?}");
    world.warm();
    world.runs();
    runs
}

#[test]
fn changes_to_the_commit_rerun_just_the_steps_that_they_concern() {
    let world = configured_app("");
    let changes: [(&str, &[&str]); 4] = [
        ("echo more >> README.md; mkdir src; echo new > src/new", &[]),
        (
            "echo 'CREATE TABLE b (); DO $$ BEGIN EXECUTE format($f$ALTER DATABASE %I SET search_path = \"My S\", public$f$, current_database()); END $$' > migrations/2.sql",
            // The first run finds that this script applies every file each time.
            &["run", "run"],
        ),
        ("sed s/first/edited/ migrations/1.sql > new; mv new migrations/1.sql", &["run"]),
        ("rm migrations/2.sql", &["run"]),
    ];
    for (change, expected) in changes {
        world.sh(&world.main, change);
        world.push();
        assert_eq!(compare(&world), expected, "{change}");
        assert_eq!(compare(&world), [""; 0], "{change}, from the cache");
    }
}

#[test]
fn a_changed_lockfile_node_or_command_installs_again() {
    let world = configured_app("");
    world.depend_on("2.0.0");
    assert_eq!(compare(&world), ["ci"]);

    // A version manager's shim stays the same file while the version behind it changes.
    let (node, version) = (treeberth::sys::shell::find_program("node").unwrap(), world.root.join("version"));
    write(&version, "v20");
    world.install(
        "node",
        &format!("[ \"$1\" = --version ] && exec cat {}\nexec {} \"$@\"", version.display(), node.display()),
    );
    assert_eq!(compare(&world), ["ci", "run"]);
    write(&version, "v22");
    assert_eq!(compare(&world), ["ci", "run"]);

    world.configure(&STEPS.replace("npm ci", "npm ci --no-bin-links"));
    assert_eq!(compare(&world), ["ci"]);
}

#[test]
fn a_projects_own_postinstall_is_keyed_on_what_it_reads_and_its_other_writes_are_kept() {
    let world = app();
    let script = r#"cp schema.txt generated.private && cat .env.local >> node_modules/left/cli.js && psql -q $DATABASE_URL -c 'CREATE TABLE early ()'"#;
    world.write(
        "package.json",
        &read(world.main.join("package.json")).replacen(
            "\"db:migrate\"",
            &format!("\"postinstall\": \"{script}\", \"db:migrate\""),
            1,
        ),
    );
    world.write("schema.txt", "one");
    world.write(".env.local", "TOKEN=old\n");
    world.push();
    world.warm();
    world.runs();
    world.write("src/page.js", "");
    world.push();
    assert_eq!(compare(&world), [""; 0]);
    world.write("schema.txt", "two");
    world.push();
    assert_eq!(compare(&world), ["ci", "run"]);
    world.write(".env.local", "TOKEN=rotated\n");
    assert_eq!(compare(&world), ["ci", "run"]);
}

#[test]
fn outputs_that_hold_their_own_path_are_rewritten_or_built_in_place() {
    let step = |name: &str, run: &str| {
        format!(
            "[[setup]]\nrun = '''echo {name} >> \"$TREEBERTH_MAIN/../runs\"; {run}'''\ninputs = []\noutputs = ['{name}']\n"
        )
    };
    let steps = [
        step(
            "text",
            r#"mkdir text; echo "x $PWD/a $PWD" > text/f; chmod +x text/f; ln -s "$PWD/text/f" text/link"#,
        ),
        step("binary", r#"printf '\0%s' "$PWD" > binary"#),
        step("address", r#"echo "http://localhost:$PORT $DATABASE_URL" > address"#),
        step("folder", "basename \"$PWD\" > folder"),
        step("branch", "git branch --show-current > branch"),
        step("commit", "git rev-parse --short HEAD > commit"),
        step("name", r#"echo "I am $TREEBERTH_NAME" > name"#),
        step(
            "row",
            r#"psql -q "$DATABASE_URL" -c "INSERT INTO notes VALUES ('$TREEBERTH_NAME')"; touch row"#,
        ),
    ];
    let world = configured_app(&steps.concat());
    assert_eq!(compare(&world), ["binary", "address", "folder", "branch", "commit", "name", "row"]);
    // These results come from a real worktree, not from warming.
    world.treeberth(&["gc", "--all"]).ok();
    world.create_hook("y").env("TREEBERTH_CACHE__SPARES", "0").ok();
    world.runs();
    assert_eq!(compare(&world), ["binary", "address", "folder", "branch", "commit", "name", "row"]);
}

#[test]
fn what_a_worktree_does_to_its_packages_and_its_database_stays_there() {
    let world = configured_app("");
    world.treeberth(&["gc", "--all"]).ok();
    // The first built the result, and the second took a copy.
    for name in ["first", "second"] {
        let path = world.create(name);
        world.sh(&path, "echo patched >> node_modules/left/cli.js");
        world.pg().sql(&world.database(&path), "INSERT INTO notes VALUES ('filled')");
    }
    world.runs();
    assert_eq!(compare(&world), [""; 0]);
    assert!(!read(world.main.join("node_modules/left/cli.js")).contains("patched"));
}

#[test]
fn a_rotated_secret_reaches_the_next_worktree_without_an_install() {
    let world = configured_app("");
    world.write(".env", &(read(world.main.join(".env")) + "TOKEN=rotated\n"));
    assert_eq!(compare(&world), ["run"]);
}

#[test]
fn a_wiped_server_or_a_damaged_cache_costs_only_time() {
    let world = configured_app("");
    for database in world.pg().databases() {
        world.pg().sql("postgres", &format!("DROP DATABASE {database}"));
    }
    assert_eq!(compare(&world), ["run"]);
    for damage in [
        "find . -name cli.js -delete",
        "find . -name cli.js -exec sh -c 'echo x > $0' {} \\;",
        "find . -name '*.json' -exec sh -c 'echo { > $0' {} \\; ; for file in resolved/* fits/* manifests/*; do echo > $file; done",
        "rm -r spares/checkout*/*/admin/index spares/checkout*/*/tree/README.md results/*/files",
        "rm spares/checkout*/*/tree/README.md",
        "rm -r results",
    ] {
        world.sh(&world.state().join("cache/v2"), damage);
        compare(&world);
    }
}

#[test]
fn a_kill_at_any_point_of_warming_harms_nothing() {
    let world = configured_app("");
    for point in [
        "step:ran",
        "cache:gathered",
        "cache:published",
        "database:made",
        "refill:copied",
        "refill:checked-out",
    ] {
        world.treeberth(&["gc", "--all"]).ok();
        assert_eq!(world.treeberth(&["warm"]).env("FAULT_POINT", point).run().code, None, "{point}");
        compare(&world);
    }
    world.treeberth(&["gc", "--all"]).ok();
    world.audit();
    assert_eq!(world.pg().databases(), ["shop_dev"]);
}
