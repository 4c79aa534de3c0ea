//! When treeberth cannot see, nothing is gone. Commands that only read change nothing.

use super::helpers::*;
use crate::support::{World, write};

/// Runs a script in the main checkout, in new namespaces.
#[cfg(target_os = "linux")]
fn unshared(world: &World, namespaces: &[&str], script: &str) -> String {
    world.settle();
    world
        .command("unshare")
        .args(["--user", "--map-root-user"])
        .args(namespaces)
        .args(["sh", "-ec", script])
        .ok()
}

/// Every file's path, size and time, in the repository and in `HOME`, but for the answers that `ls` keeps for speed.
fn all_files(world: &World) -> String {
    world.settle();
    let find = "find . -type f ! -name treeberth-due.json ! -name treeberth-commits.json";
    let script = format!(
        "{find} -exec ls -lid {{}} + | sort; {find} -newer home/.gitconfig -exec cksum {{}} + | sort"
    );
    world.sh(&world.root, &script)
}

#[test]
fn a_worktree_whose_folder_is_away_keeps_everything() {
    for leave in ["mv disk away", "mv disk away; mkdir disk", "mkdir away; mv disk/a away/a; rmdir disk"] {
        let world = full_world();
        let path = world.treeberth(&["new", "a", "--path", "../disk/a"]).run().path();
        world.settle();
        world.sh(&world.root, leave);
        background_pass(&world);
        assert!(gc(&world).starts_with("kept a: its folder cannot be seen"), "{leave}");
        world.create_hook("a").run().refused(&["cannot be seen", "treeberth rm a"]);
        world.settle();
        world.sh(&world.root, "rm -rf disk; mv away disk");
        assert_ready(&world, &path);
        world.assert_unchanged(&path);
        world.remove(&path);
        audit_all(&world);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_worktree_on_a_disk_that_is_not_mounted_keeps_everything() {
    let world = plain_world();
    let script = "mkdir ../disk ../real; mount -t tmpfs none ../real; mount --bind ../real ../disk
        treeberth new a --path ../disk/a >/dev/null; treeberth warm; umount -l ../disk; treeberth gc
        mount --bind ../real ../disk; git -C ../disk/a status -s; rm -rf ../disk/a; treeberth gc";
    let said = unshared(&world, &["--mount"], script);
    assert!(
        said.starts_with("kept a: its folder cannot be seen")
            && said.ends_with("removed a: its folder is gone"),
        "{said}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn from_another_pid_namespace_nothing_is_reclaimed() {
    let world = plain_world();
    let _shell = Running::idle(&world, &world.create("a"));
    let said = unshared(&world, &["--pid", "--fork", "--mount-proc"], "treeberth gc");
    assert_eq!(said, "kept a: from this sandbox or container, we cannot see who is in it");
}

#[cfg(target_os = "linux")]
#[test]
fn a_container_takes_over_the_berths_of_one_that_is_known_to_have_ended() {
    let world = World::new();
    // Its first process has to outlast the background pass.
    let in_container = |script: &str| {
        let start = r#"echo '{"hook_event_name": "SessionStart"}' | treeberth hook"#;
        let settle = "while grep -qs 'backgroun[d]' /proc/[0-9]*/cmdline; do sleep 0.05; done";
        let script = format!("{start}; {settle}; {script}; {settle}");
        unshared(&world, &["--pid", "--fork", "--mount-proc"], &script)
    };
    in_container("treeberth new a");
    let make_it = |key: &str| {
        edit_json(&only_in(&world, "berths"), |record| {
            record["init"][key] = 1.into();
            record["visitors"] = serde_json::json!([record["init"]]);
        })
    };
    make_it("namespace");
    assert!(in_container("treeberth gc").starts_with("kept a: from this sandbox or container"));
    make_it("boot");
    assert!(in_container("treeberth gc").starts_with("removed a"));
    audit_all(&world);
}

#[cfg(target_os = "linux")]
#[test]
fn the_repository_at_a_second_path_leaves_its_worktrees_alone() {
    for hide in ["", "mount -t tmpfs none \"$root\""] {
        let world = full_world();
        let (path, inside) = (world.create("a"), tempfile::tempdir().unwrap());
        let script = format!(
            r#"root='{}'; mount --bind "$root" '{1}'; cd '{1}/shop'; {hide}
            export HOME="$PWD/../home" PATH="$PWD/../bin:$PATH"; treeberth ls >/dev/null; treeberth gc"#,
            world.root.display(),
            inside.path().display()
        );
        let said = unshared(&world, &["--mount"], &script);
        assert_eq!(said, "kept a: it was made where this repository has another path");
        world.assert_unchanged(&path);
        assert_ready(&world, &path);
        world.remove(&path);
        audit_all(&world);
    }
}

#[test]
fn commands_that_read_change_nothing_even_after_a_move() {
    let mut world = full_world().with_redis().without_spares();
    world.create("a");
    world.settle();
    world.sh(&world.root, "mv shop store; rm -r home/.local/state/treeberth/registry/redis*");
    world.main = world.root.join("store");
    let before = all_files(&world);
    for command in
        [&["ls"][..], &["env"], &["doctor"], &["config"], &["conflicts"], &["gc", "--dry-run"], &["restore"]]
    {
        world.treeberth(command).dir(place(&world, "a")).run();
        assert_eq!(all_files(&world), before, "{command:?}");
    }
}

#[test]
fn stray_files_in_our_folders_are_ignored() {
    let world = full_world();
    world.sh(&world.create("trashed"), "touch work && treeberth rm trashed");
    world.create("a");
    world.settle();
    let ours = "find .git/treeberth ~/.local/state/treeberth -maxdepth 4 -type d ! -path '*/tree*/tree*' ! -name admin";
    for folder in world
        .sh(&world.main, ours)
        .lines()
        .filter(|folder| !folder.contains("/tree/") && !folder.ends_with("/tree"))
    {
        for name in [".DS_Store", "._a@00000000.json", "Thumbs.db", "Icon\r", "notes.json"] {
            write(world.main.join(folder).join(name), "\0\u{5}");
        }
    }
    assert_ready(&world, &world.create("b"));
    assert!(restore(&world, "trashed").join("work").exists());
    world.settle();
    for command in [&["ls"][..], &["restore"], &["gc"], &["warm"]] {
        let run = world.treeberth(command).run();
        assert!(run.code == Some(0) && !run.stderr.contains("damaged"), "{run:?}");
    }
    assert_eq!(world.ls().len(), 1);
}
