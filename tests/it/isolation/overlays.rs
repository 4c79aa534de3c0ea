//! Tracked files with a berth's values, under git's everyday commands and treeberth's.

use crate::support::{World, read, write};
use std::path::Path;

const SETTINGS: &str = "config/database.yml";
const TEXT: &str = "development:\n  adapter: postgresql\n  host: <socket>\n  port: <port>\n  username: app\n  \
    database: shop_dev\n  site: http://localhost:3000\n\n\n\n  pool: 5\nproduction:\n  database: shop_dev\n";

/// Only a tracked file names the database.
fn shop() -> World {
    let world = World::new().with_postgres();
    fs_err::remove_file(world.main.join(".env")).unwrap();
    world.write_env(SETTINGS, TEXT);
    world.push();
    world
}

#[track_caller]
fn assert_overlaid(world: &World, worktree: &Path, file: &str) {
    let committed = world.sh(worktree, &format!("git show HEAD:{file}"));
    let port = world.ports_of(worktree)["web"];
    let expected = committed
        .replacen("shop_dev", &world.own_databases(worktree)[0], 1)
        .replace("localhost:3000", &format!("localhost:{port}"));
    assert_ne!(expected, committed);
    assert_eq!(read(worktree.join(file)).trim_end(), expected);
    world.assert_unchanged(worktree);
}

/// No object of the repository, reachable or not, holds a name or an address that a berth was given.
#[track_caller]
fn assert_nothing_stored(world: &World) {
    let objects = world.sh(&world.main, "git cat-file --batch-all-objects --batch | tr -cd '[:print:]\\n'");
    let leaks: Vec<_> =
        objects.lines().filter(|it| it.contains("shop_dev_") || it.contains("localhost:2")).collect();
    assert_eq!(leaks, [""; 0]);
}

#[test]
fn editing_stashing_and_rebasing_keep_the_berths_values_out_of_git() {
    let world = shop();
    let worktree = world.create("a");
    assert_overlaid(&world, &worktree, SETTINGS);

    world.sh(
        &worktree,
        "sed -i.bak '/database: shop_dev_/s/$/ # mine/' config/database.yml; rm config/*.bak; git stash -q",
    );
    assert_overlaid(&world, &worktree, SETTINGS);
    world.sh(&worktree, "git stash pop -q && git commit -qam mine");
    assert_eq!(
        world.sh(&worktree, "git show -U0 --format= | grep '^[-+] '"),
        "-  database: shop_dev\n+  database: shop_dev # mine"
    );

    world.write(SETTINGS, &read(world.main.join(SETTINGS)).replace("pool: 5", "pool: 9"));
    world.push();
    world.sh(&worktree, "git rebase -q main");
    assert!(read(worktree.join(SETTINGS)).contains("pool: 9"));
    assert_overlaid(&world, &worktree, SETTINGS);
    world.sh(&worktree, "git checkout -q HEAD~2");
    assert_overlaid(&world, &worktree, SETTINGS);
    assert_nothing_stored(&world);
    world.assert_unchanged(&world.main);
    world.sh(&world.main, "git worktree remove .claude/worktrees/a");
}

#[test]
fn a_moved_or_copied_line_is_cleaned_even_without_treeberth() {
    let world = shop();
    let worktree = world.create("a");
    let program = env!("CARGO_BIN_EXE_treeberth");
    let config = Path::new(&world.sh(&worktree, "git rev-parse --git-dir")).join("treeberth-overlay/config");
    write(&config, read(&config).replace(program, "/uninstalled"));
    fs_err::remove_file(world.root.join("bin/treeberth")).unwrap();

    world.sh(
        &worktree,
        "cp config/database.yml config/database.yml.example; grep -e shop_dev -e site config/database.yml > notes.env
        echo more >> README.md; git mv config/database.yml config/store.yml; git add -A; git commit -qm moved; git checkout -q HEAD~",
    );

    assert_nothing_stored(&world);
    assert_eq!(
        world.sh(&worktree, "git show worktree-a:config/store.yml"),
        read(world.main.join(SETTINGS)).trim_end()
    );
    world.assert_unchanged(&worktree);
}

#[test]
fn a_value_is_cleaned_wherever_it_is_pasted_and_other_bytes_stay() {
    let world = shop();
    let worktree = world.create("a");
    let (port, database) = (world.ports_of(&worktree)["web"], &world.own_databases(&worktree)[0]);
    let code = format!("get('http://localhost:{port}/a')\n");
    let padding = "é".repeat(70_000);
    let notes = |port: u16, database: &str| format!("psql {database}\r\n{padding} port = {port}");
    let unrelated = format!("export const sizes = {{\"a\":{port}}}");
    write(worktree.join("lib/ui/moved.ts"), &code);
    write(worktree.join("notes/to do.md"), notes(port, database));
    write(worktree.join("lib/sizes.txt"), &unrelated);
    write(worktree.join("lib/empty"), "");

    world.sh(&worktree, "git add -A && git commit -qm pasted && git checkout -q HEAD~ && git checkout -q -");

    assert_nothing_stored(&world);
    assert_eq!(world.sh(&worktree, "git show 'HEAD:notes/to do.md'"), notes(3000, "shop_dev"));
    assert_eq!(world.sh(&worktree, "git show HEAD:lib/sizes.txt HEAD:lib/empty"), unrelated);
    assert_eq!(read(worktree.join("lib/ui/moved.ts")), code);
    world.assert_unchanged(&worktree);
    world.treeberth(&["promote", "a"]).ok();
    assert!(world.treeberth(&["gc"]).ok().starts_with("removed a"));
}

#[test]
fn a_file_that_had_the_berths_port_first_keeps_it() {
    let world = shop();
    let worktree = world.create("a");
    let text = format!("Try localhost:{}\n", world.ports_of(&worktree)["web"]);
    world.write("README.md", &text);
    world.push();
    world.sh(&worktree, "git merge -q main && echo more >> README.md && git commit -qam more");
    assert_eq!(world.sh(&worktree, "git show HEAD:README.md"), text + "more");
    world.treeberth(&["promote", "a"]).ok();
}

#[test]
fn the_filters_work_in_the_clients_sandbox() {
    let world = shop();
    let worktree = world.create("a");
    let script = "rm config/database.yml README.md; git checkout -q . 2>&1";
    assert_eq!(world.command("sh").args(["-ec", script]).dir(&worktree).env("SANDBOX_RUNTIME", "1").ok(), "");
    assert_overlaid(&world, &worktree, SETTINGS);
}

#[test]
fn promote_refuses_an_overlay_that_was_committed_past_the_filter() {
    let world = shop();
    let worktree = world.create("a");
    world.sh(
        &worktree,
        "git update-index --cacheinfo 100644,$(git hash-object -w --no-filters config/database.yml),config/database.yml
        git commit -qm unfiltered",
    );
    world
        .treeberth(&["promote", "a"])
        .run()
        .refused(&["its own database's name or port in config/database.yml"]);
    world.sh(&worktree, "git commit -qam filtered");
    world.treeberth(&["promote", "a"]).ok();
    assert!(!read(world.main.join(SETTINGS)).contains("shop_dev_"));
}

#[test]
fn an_overlay_is_no_work_and_an_edited_one_comes_back_and_lands() {
    let world = shop();
    world.treeberth(&["warm"]).ok();
    let [a, b] = ["a", "b"].map(|name| world.create(name));
    assert_eq!(world.treeberth(&["conflicts", "--json"]).ok(), "[]");
    world.remove(&b);
    world.treeberth(&["restore", "b"]).run().refused(&["the trash has no `b`"]);

    write(a.join(SETTINGS), read(a.join(SETTINGS)).replace("pool: 5", "pool: 7"));
    let old_port = world.ports_of(&a)["web"];
    world.remove(&a);
    world.settle();
    let _taken = std::net::TcpListener::bind(("127.0.0.1", old_port)).unwrap();
    world.treeberth(&["restore", "a"]).ok();
    world.sh(&a, "git commit -qam pool");
    assert_overlaid(&world, &a, SETTINGS);

    world.treeberth(&["promote", "a"]).ok();
    let landed = read(world.main.join(SETTINGS));
    assert_eq!(landed, world.write_env("expected.private", TEXT).replace("pool: 5", "pool: 7"));
    assert_nothing_stored(&world);
}

#[test]
fn git_alone_keeps_the_filter_through_moves() {
    let world = shop();
    world.create("a");
    world.settle();
    let commit = "echo '# more' >> config/database.yml; git commit -qam more";
    world.sh(&world.main, &format!("git worktree move .claude/worktrees/a ../a; cd ../a; {commit}"));
    world.sh(&world.main, "git worktree move ../a .claude/worktrees/a");
    let repair = "cd moved; git worktree repair .claude/worktrees/a; cd .claude/worktrees/a";
    world.sh(
        &world.root,
        &format!("mv shop moved; ({repair}; {commit}; git worktree add -q ../b); mv moved shop"),
    );
    assert_nothing_stored(&world);
    assert!(
        read(world.main.join(".claude/worktrees/b").join(SETTINGS)).contains("database: shop_dev\n  site")
    );
}

#[test]
fn other_filters_and_the_users_attributes_stay_in_force() {
    let world = shop();
    write(world.home.join(".config/git/attributes"), "*.md -diff\n");
    world.sh(&world.main, "git config --global filter.upper.clean 'sed s/^low/LOW/'");
    world.write(".gitattributes", "config/secret.yml filter=upper\n");
    let secret = world.write_env("config/secret.yml", "url: postgres://localhost:<port>/shop_dev\n");
    world.push();

    let created = world.treeberth(&["new", "a"]).run();

    let worktree = created.path();
    assert!(created.stderr.contains("config/secret.yml is tracked and stays unedited"), "{}", created.stderr);
    assert_eq!(read(worktree.join("config/secret.yml")), secret);
    assert_overlaid(&world, &worktree, SETTINGS);
    assert_eq!(
        world.sh(&worktree, "git check-attr -a config/secret.yml README.md"),
        "config/secret.yml: filter: upper\nREADME.md: diff: unset\nREADME.md: filter: treeberth-elsewhere"
    );
    assert_eq!(world.sh(&world.main, "git check-attr -a config/database.yml"), "");
}

#[test]
fn a_failed_adoption_takes_the_overlay_off_again() {
    let world = shop();
    world.sh(&world.main, "git worktree add -q ../theirs");
    let worktree = world.root.join("theirs");
    world.configure("[[setup]]\nrun = 'false'");
    assert_eq!(world.treeberth(&["setup"]).dir(&worktree).run().code, Some(1));
    assert_eq!(read(worktree.join(SETTINGS)), read(world.main.join(SETTINGS)));
    assert_eq!(world.sh(&worktree, "git check-attr -a config/database.yml; git status --porcelain"), "");

    world.configure("");
    world.treeberth(&["setup"]).dir(&worktree).ok();
    assert_overlaid(&world, &worktree, SETTINGS);
}

#[test]
fn a_tracked_env_file_gets_every_value_and_commits_none() {
    let world = World::new().with_postgres().with_redis();
    let redis = world.redis().url(0);
    let text = format!(
        "\u{feff}DATABASE_URL=postgres://<login>\r\nREDIS_URL={redis}\r\nFILES={}/up",
        world.main.display()
    );
    let committed = world.write_env(".env", &text);
    world.write(".gitignore", "");
    world.push();
    let worktree = world.create("a");

    let (values, shell) = (world.dotenv(worktree.join(".env")), world.env(&worktree));
    assert_eq!(values["DATABASE_URL"], world.pg().url(&world.own_databases(&worktree)[0]));
    assert_eq!(values["REDIS_URL"], world.redis().url(15));
    assert_eq!((&values["FILES"], &values["PORT"]), (&format!("{}/up", worktree.display()), &shell["PORT"]));
    world.assert_unchanged(&worktree);
    world.sh(&worktree, "rm .env; git checkout -q .env");
    assert_eq!(world.dotenv(worktree.join(".env")), values);
    world.sh(&worktree, "printf '\\r\\nMINE=1' >> .env; treeberth setup; git commit -qam mine");
    assert_eq!(world.sh(&worktree, "git show HEAD:.env"), committed + "\r\nMINE=1");
}

#[test]
fn a_port_that_only_the_source_fixes_stays_moved_after_setup() {
    let world = World::new();
    world.write_all(&[
        ("package.json", r#"{"scripts": {"dev": "node server.js"}}"#),
        ("server.js", "app.listen(4100)"),
    ]);
    world.push();
    let worktree = world.create("a");
    world.treeberth(&["setup"]).dir(&worktree).ok();
    assert_eq!(read(worktree.join("server.js")), format!("app.listen({})", world.ports_of(&worktree)["web"]));
    world.assert_unchanged(&worktree);
}

#[test]
fn a_cached_result_never_holds_another_berths_overlay() {
    for (step, file) in [
        ("run = 'cp config/database.yml copy.private'\noutputs = ['copy.private']", "copy.private"),
        (
            "run = 'echo \"# built\" >> config/database.yml; touch x.private'\noutputs = ['x.private']",
            SETTINGS,
        ),
    ] {
        let world = shop();
        world.configure(&format!("[[setup]]\nreads_env = false\n{step}"));
        for worktree in ["a", "b"].map(|name| world.create(name)) {
            let own = format!("database: {}\n", world.own_databases(&worktree)[0]);
            assert!(read(worktree.join(file)).contains(&own), "{step}");
        }
    }
}

#[test]
fn a_front_ends_source_follows_its_server_from_commit_to_commit() {
    let world = shop();
    let files = ["src/ui/agent.jsx", "src/ui/later.jsx"];
    for (count, name) in [(1, "a"), (2, "b")] {
        world.write(files[count - 1], "fetch('http://localhost:3000/api')\n");
        world.push();
        let worktree = world.create(name);
        files[..count].iter().for_each(|file| assert_overlaid(&world, &worktree, file));
        world.treeberth(&["setup"]).dir(&worktree).ok();
        files[..count].iter().for_each(|file| assert_overlaid(&world, &worktree, file));
    }
}
