//! Mercurial, Subversion, and a `[vcs]` table of the project's own.

use super::helpers::{COUNTED_STEP, files_in};
use crate::support::{World, names_in, read, write};
use serde_json::json;

const HG: &str = r#"printf '[ui]\nusername = Test\n' > ~/.hgrc
printf 'syntax: glob\n.env\nnode_modules\n*.private\n' > .hgignore
hg init; hg commit -qAm first"#;
const SVN: &str = r#"svnadmin create ../store; svn checkout -q "file://$(dirname "$PWD")/store" .
svn add -q --force .; svn propset -q svn:global-ignores '.env node_modules *.private' .; svn commit -qm first"#;

fn shop(world: World, script: &str) -> World {
    world.write("deps.lock", "one");
    world.write("src/app", "app\n");
    world.configure(COUNTED_STEP);
    world.in_main(script);
    world
}

#[test]
fn a_working_copy_gets_the_same_berth() {
    for script in [HG, SVN] {
        let world = shop(World::empty(), script).with_postgres();
        world.write(".worktreeinclude", "*.private");
        world.write("key.private", "key");
        let first = world.create("first");
        let second =
            world.hook("WorktreeCreate", json!({ "name": "a/b", "cwd": first.join("src") })).run().path();
        assert_eq!(second, world.main.join(".claude/worktrees/a+b"));
        assert_eq!(world.sh(&second, "cat src/app key.private node_modules/installed"), "app\nkeyone");
        assert_eq!(world.step_runs(), 1);
        let database = world.database(&second.join("src"));
        assert!(database != world.database(&first) && read(second.join(".env")).contains(&database));
        assert!(world.briefing(&second).contains(&database));
        assert_eq!(world.create("first"), first);
        world.treeberth(&["new", "x", "--base", "tip"]).run().refused(&["only with git"]);

        write(second.join("deps.lock"), "two");
        world.treeberth(&["setup"]).dir(&second).ok();
        assert_eq!(read(second.join("node_modules/installed")), "two");

        let collected = world.treeberth(&["gc"]).ok();
        assert!(collected.contains("removed first") && collected.contains("kept a/b"), "{collected}");
        world.remove(&second);
        world.settle();
        assert_eq!(names_in(first.parent().unwrap()), [""; 0]);
        assert_eq!(world.pg().databases(), ["shop_dev"]);
    }
}

#[test]
fn each_kind_of_work_comes_back_from_the_trash() {
    let common = ["echo edit >> src/app", "touch 'src/new file'", "touch by-hand.private", "rm src/app"];
    let systems = [
        (
            HG,
            "hg status; hg bookmarks; hg shelve --list | wc -l",
            &["echo edit >> src/app; hg shelve -q", "hg bookmark mine"][..],
        ),
        (SVN, "svn status", &["svn propset -q colour red src"]),
    ];
    for (script, status, own) in systems {
        let world = shop(World::empty(), script);
        for (number, work) in common.iter().chain(own).enumerate() {
            let name = format!("w{number}");
            let worktree = world.create(&name);
            world.sh(&worktree, work);
            let state = || world.sh(&worktree, &format!("{status}; ls . src"));
            let before = state();
            world.remove(&worktree);
            assert!(!worktree.exists());
            assert_eq!(world.treeberth(&["restore", &name]).run().path(), worktree, "{work}");
            assert_eq!(state(), before, "{work}");
        }
    }
}

#[test]
fn a_commit_outlives_its_working_copy_which_then_holds_no_work() {
    for (script, program, log) in [(HG, "hg", "hg log"), (SVN, "svn", "svn log -r HEAD")] {
        let world = shop(World::empty(), script);
        let worktree = world.create("x");
        world.sh(&worktree, &format!("echo edit >> src/app; {program} commit -qm 'my change'"));
        world.remove(&worktree);
        assert!(!world.is_in_trash("x"), "{program}");
        assert!(world.in_main(log).contains("my change"));
    }
}

#[test]
fn an_edit_is_not_lost_among_megabytes_of_ignored_names() {
    let world = shop(World::empty(), HG);
    let worktree = world.create("x");
    let deep = worktree.join("node_modules").join(vec!["d".repeat(200); 3].join("/"));
    for number in 0..2500 {
        write(deep.join(number.to_string()), "");
    }
    write(worktree.join("deps.lock"), "edited");
    world.remove(&worktree);
    assert!(world.treeberth(&["restore"]).ok().contains("deps.lock"));
}

#[test]
fn a_table_of_commands_drives_any_other_system() {
    let world = World::empty();
    write(world.root.join("depot/app"), "app");
    world.write("key.private", "key");
    world.write(".worktreeinclude", "*.private");
    world.configure(
        r#"[vcs]
           create = 'test "$TREEBERTH_NAME" != broken && cp ../depot/app "$TREEBERTH_PATH"'
           has_work = 'echo a warning >&2; find . -name "draft*"'
           remove = 'echo "$TREEBERTH_NAME" >> ~/unregistered'"#,
    );
    let (busy, idle) = (world.create("busy"), world.create("idle"));
    assert_eq!(files_in(&idle), ["app", "key.private"]);
    write(busy.join("draft"), "draft");
    world.remove(&busy);
    world.remove(&idle);
    assert_eq!([world.is_in_trash("busy"), world.is_in_trash("idle")], [true, false]);
    assert_eq!(read(world.home.join("unregistered")), "busy\nidle\n");

    world.create_hook("broken").run().refused(&["vcs.create"]);
    assert_eq!(names_in(busy.parent().unwrap()), [""; 0]);
}
