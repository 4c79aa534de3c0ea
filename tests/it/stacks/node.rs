//! Each package manager, in a workspace with one dependency from the registry.

use crate::support::{World, read, write};
use std::os::unix::fs::MetadataExt;

const SERVER: &str =
    "require('http').createServer((_, out) => out.end(require('shared'))).listen(process.env.PORT)";

/// `lock` makes the lockfile, and `link` is how one package asks for another.
fn workspace(world: World, link: &str, lock: &str) -> World {
    let app = format!(
        r#"{{"name": "web", "scripts": {{"dev": "node server.js"}}, "dependencies": {{"shared": "{link}"}}}}"#
    );
    world.write_all(&[
        (".gitignore", "node_modules\n.yarn\n.pnp.*\n"),
        ("package.json", r#"{"name": "shop", "private": true, "workspaces": ["packages/*"]}"#),
        ("packages/web/package.json", &app),
        ("packages/web/server.js", SERVER),
        (
            "packages/shared/package.json",
            r#"{"name": "shared", "version": "1.0.0", "dependencies": {"ms": "2.1.3"}}"#,
        ),
        ("packages/shared/index.js", "module.exports = require('ms')(60000) + ' in ' + __dirname"),
    ]);
    world.sh(&world.main, lock);
    world.push();
    world
}

/// Two cached worktrees serve their own code with their own dependencies.
fn assert_runs(world: &World, run: &str) {
    let worktrees = world.create_cached(["a", "b"]);
    for worktree in &worktrees {
        let answer = world.dev(worktree).get(world, world.ports_of(worktree)["web"]);
        assert_eq!(answer, format!("1m in {}/packages/shared", worktree.display()));
        world.assert_unchanged(worktree);
    }
    let file = |checkout: &std::path::Path| {
        world.sh(&checkout.join("packages/shared"), &format!("{run} -p \"require.resolve('ms')\""))
    };
    let patched = file(&worktrees[0]);
    assert!(patched.starts_with(worktrees[0].to_str().unwrap()), "{patched}");
    assert_eq!(fs_err::metadata(&patched).unwrap().nlink(), 1);
    write(&patched, "patched");
    for other in [&worktrees[1], &world.main, &world.create("c")] {
        assert_ne!(read(file(other)), "patched");
    }
}

fn with_berry() -> World {
    let world = World::new();
    world.install("yarn", r#"exec yarn-berry "$@""#);
    world
}

#[test]
fn npm_workspaces_run_from_the_cache() {
    assert_runs(&workspace(World::new(), "*", "npm install"), "node");
}

#[test]
fn yarn_classic_runs_from_the_cache() {
    assert_runs(&workspace(World::new(), "*", "yarn install"), "node");
}

#[test]
fn yarn_berry_runs_from_the_cache() {
    let world = with_berry();
    world
        .write(".yarnrc.yml", "nodeLinker: node-modules\nnmMode: hardlinks-global\nenableTelemetry: false\n");
    assert_runs(&workspace(world, "workspace:*", "yarn install"), "yarn node");
}

#[test]
fn yarn_plug_n_play_runs_at_any_depth() {
    let world = with_berry();
    write(world.home.join(".yarnrc.yml"), "enableTelemetry: false\n");
    let world = workspace(world, "workspace:*", "yarn install");
    let deep = world.root.join("one/two/three/four/five/b");
    world.treeberth(&["new", "b", "--path", deep.to_str().unwrap()]).ok();
    for worktree in [world.create("a"), deep] {
        let answer = world.dev(&worktree).get(&world, world.ports_of(&worktree)["web"]);
        assert_eq!(answer, format!("1m in {}/packages/shared", worktree.display()));
        world.assert_unchanged(&worktree);
    }
}

#[test]
fn bun_runs_from_the_cache() {
    assert_runs(&workspace(World::new(), "workspace:*", "bun install"), "node");
}

#[test]
fn knex_migrates_the_own_database_and_a_project_without_a_lockfile_gains_none() {
    let world = World::new().with_postgres();
    world.write_all(&[
        ("package.json", r#"{"dependencies": {"knex": "3.1.0", "pg": "8.16.3"}}"#),
        ("knexfile.js", "module.exports = { client: 'pg', connection: process.env.DATABASE_URL }"),
        (
            "migrations/1_notes.js",
            "exports.up = (db) => db.raw('CREATE TABLE made ()'); exports.down = () => {}",
        ),
    ]);
    world.push();
    let [worktree] = world.create_cached(["a"]);
    let own_database = world.database(&worktree);
    assert_eq!(
        [&own_database, "shop_dev"].map(|it| world.pg().sql(it, "SELECT to_regclass('made')")),
        ["made", ""]
    );
    world.assert_unchanged(&worktree);
}

#[test]
fn patch_package_and_husky_leave_their_marks_in_a_cached_worktree() {
    let world = World::new();
    let manifest = r#"{"scripts": {"postinstall": "patch-package", "prepare": "husky"},
        "dependencies": {"ms": "2.1.3", "patch-package": "8.0.0", "husky": "9.1.7"}}"#;
    world.write("package.json", manifest);
    world.sh(&world.main, "npm install --package-lock-only --ignore-scripts");
    for mark in ["first", "second"] {
        let file = "node_modules/ms/mark";
        let patch = format!(
            "diff --git a/{file} b/{file}\nnew file mode 100644\n--- /dev/null\n+++ b/{file}\n@@ -0,0 +1 @@\n+{mark}\n"
        );
        world.write("patches/ms+2.1.3.patch", &patch);
        world.push();
        let [worktree] = world.create_cached([mark]);
        assert_eq!(read(worktree.join(file)).trim(), mark);
        assert!(worktree.join(".husky/_/pre-commit").is_file());
        world.assert_unchanged(&worktree);
    }
}

#[test]
fn an_install_script_sees_the_berths_database_and_files_beyond_the_lockfile() {
    let world = World::new().with_postgres();
    let manifest =
        r#"{"scripts": {"postinstall": "psql $DATABASE_URL -f schema.txt && cp schema.txt made.private"}}"#;
    world.write("package.json", manifest);
    world.configure("database.from = 'migrations'");
    for table in ["first", "second"] {
        world.write("schema.txt", &format!("CREATE TABLE {table} ()"));
        world.push();
        let [worktree] = world.create_cached([table]);
        assert!(read(worktree.join("made.private")).contains(table));
        let tables = |database: &str| world.pg().sql(database, "SELECT relname FROM pg_stat_user_tables");
        assert_eq!([&world.database(&worktree), "shop_dev"].map(tables), [table, ""]);
    }
}
