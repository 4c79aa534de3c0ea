//! The real client makes a worktree of the same repository twice: by itself, and through treeberth.

use crate::support::{World, write};
use serde_json::json;

/// Path, branch, commit, upstream, and each file with its contents or its target.
const PROBE: &str = r#"pwd; git branch --show-current; git rev-parse HEAD; git config user.name
git rev-parse --abbrev-ref @{upstream} 2>/dev/null
find . -name .git -prune -o -type f -exec cksum {} + -o -type l -print -exec readlink {} \; | sort"#;

fn shop() -> World {
    let world = World::new();
    for file in ["apps/web/page", "apps/api/route", "docs/guide"] {
        world.write(file, file);
    }
    world.push();
    world
}

fn with_local_work(world: World) -> World {
    world.in_main(
        "touch unpushed; git add unpushed; git commit -qm local; touch untracked; echo edit >> README.md",
    );
    world
}

/// Gives what both made.
#[track_caller]
fn compare(world: &World, start: &str, name: &str) -> String {
    let probe = || {
        let session = world.client(&world.main.join(start), "print", &["--name", name, "--bash", PROBE]);
        session.outputs()[0].to_owned()
    };
    let built_in = probe();
    assert!(!world.state().exists(), "treeberth had a hand in the first");
    let mut lines = built_in.lines();
    let (path, branch) = (lines.next().unwrap(), lines.next().unwrap());
    world.in_main(&format!("git worktree remove -ff '{path}'; git branch -qD {branch}"));

    world.treeberth(&["init", "--user"]).ok();
    assert_eq!(probe(), built_in);
    assert_eq!(world.ls()[0]["path"], path);
    built_in
}

#[test]
fn by_default_local_work_is_absent() {
    let made = compare(&with_local_work(shop()), "apps/web", "fix/login");
    assert!(made.contains("/.claude/worktrees/fix+login\nworktree-fix+login\n"), "{made}");
    assert!(!made.contains("unpushed") && !made.contains("untracked"), "{made}");
}

#[test]
fn head_brings_unpushed_commits() {
    let world = with_local_work(shop());
    world.set_worktree_settings(json!({ "baseRef": "head" }));
    assert!(compare(&world, "", "x").contains("./unpushed"));
}

#[test]
fn without_a_remote_it_starts_from_head() {
    let world = with_local_work(shop());
    world.in_main("git remote remove origin");
    assert!(compare(&world, "", "x").contains("./unpushed"));
}

#[test]
fn included_files_and_linked_folders_are_the_same() {
    let world = shop();
    world.write(".worktreeinclude", "*.private\n!left.private\nnot-ignored\n");
    world.push();
    for file in ["a.private", "apps/web/b.private", "left.private", "not-ignored", "node_modules/x/index.js"]
    {
        world.write(file, file);
    }
    world.set_worktree_settings(json!({ "symlinkDirectories": ["node_modules", "absent"] }));
    let made = compare(&world, "", "x");
    assert!(made.contains("./apps/web/b.private") && made.contains("shop/node_modules"), "{made}");
}

#[test]
fn a_pull_request_is_the_same() {
    let world = shop();
    let commit = world.push_from_elsewhere("refs/pull/7/head", "touch proposed");
    assert!(compare(&world, "", "#7").contains(&commit));
}

#[test]
fn sparse_paths_of_several_settings_files_add_up() {
    let world = shop();
    write(world.home.join(".claude/settings.json"), r#"{"worktree": {"sparsePaths": ["docs"]}}"#);
    world.set_worktree_settings(json!({ "sparsePaths": ["apps/web"] }));
    let made = compare(&world, "", "x");
    assert!(
        made.contains("docs/guide") && made.contains("web/page") && !made.contains("api/route"),
        "{made}"
    );
}

#[test]
fn the_main_checkouts_own_patterns_and_settings_are_inherited() {
    let world = shop();
    world.in_main("git sparse-checkout set docs; git config --worktree user.name Inherited");
    let made = compare(&world, "", "x");
    assert!(made.contains("Inherited") && !made.contains("apps/"), "{made}");
}
