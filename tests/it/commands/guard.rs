use super::{assert_has, commit, pushable};
use crate::support::{World, read};
use std::path::Path;

const GUARDED: &str = "[worktree]\nguard_push = true\n";
/// Notes the remote and the refs that it is given, and fails while `$HOME/veto` exists.
const PRE_PUSH: &str = r#"echo "$1 $(cut -d ' ' -f 3)" >>"$HOME/pushes"; [ ! -e "$HOME/veto" ]"#;

#[track_caller]
fn assert_refused(world: &World, dir: &Path, script: &str) {
    let before = world.sh(&world.main, "git ls-remote origin");
    let run = world.command("sh").args(["-ec", script]).dir(dir).run();
    assert_has(&run.stderr, &["guard_push is on", "treeberth promote"]);
    assert_eq!(world.sh(&world.main, "git ls-remote origin"), before, "{script}");
}

#[test]
fn refuses_a_worktrees_branch_and_any_push_from_a_worktree() {
    let world = pushable();
    world.configure(GUARDED);
    let worktree = world.create("x");
    world.treeberth(&["new", "y", "--branch", "feature/y", "--base", "main"]).ok();
    commit(&world, &worktree, "folder/feature", "x's");

    for push in ["origin HEAD", "origin HEAD:main", "origin main:elsewhere", "../../../../origin.git HEAD"] {
        assert_refused(&world, &worktree, &format!("git push {push}"));
    }
    assert_refused(&world, &worktree.join("folder"), "git switch -q -c renamed; git push origin renamed");
    for push in ["worktree-x", "worktree-x:main", "worktree-x~0:main", "feature/y", "renamed", "--all"] {
        assert_refused(&world, &world.main, &format!("git push origin {push}"));
    }
}

#[test]
fn other_pushes_and_other_git_commands_go_on_working() {
    let world = pushable();
    world.configure(GUARDED);
    commit(&world, &world.create("x"), "feature", "x's");
    world.install("gh", "true");

    world.treeberth(&["promote", "x", "--pr"]).ok();
    world.push();
    world.treeberth(&["promote", "x"]).ok();
    world.sh(
        &world.main,
        "git tag v1; git push -q origin main v1 main:release; git push -q origin :worktree-x
         git worktree add -q ../plain; git -C ../plain push -q origin plain; git gc -q",
    );

    let refs = world.sh(&world.root.join("origin.git"), "git for-each-ref --format='%(refname:short)'");
    assert_eq!(refs, "main\nplain\nrelease\nv1");
}

#[test]
fn the_projects_own_hooks_still_run() {
    let husky = |world: &World| {
        world.write(".husky/pre-push", PRE_PUSH);
        world.write(".husky/pre-commit", r#"echo commit >>"$HOME/pushes""#);
        assert_eq!(world.command("husky").ok(), "");
    };
    let plain = |world: &World| {
        world.install("pre-push", PRE_PUSH);
        world.install("pre-commit", r#"echo commit >>"$HOME/pushes""#);
        world.sh(&world.main, "mkdir -p .git/hooks; mv ../bin/pre-* .git/hooks");
    };
    let installers: [&dyn Fn(&World); 2] = [&husky, &plain];
    for (install_hooks, guard_first) in installers.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let world = pushable();
        world.configure(GUARDED);
        if guard_first {
            world.treeberth(&["init"]).ok();
        }
        install_hooks(&world);
        if !guard_first {
            world.treeberth(&["init"]).ok();
        }
        world.sh(&world.main, "git branch worktree-old");
        assert_refused(&world, &world.main, "git push origin worktree-old");

        world.push();
        assert_eq!(read(world.home.join("pushes")), "commit\norigin refs/heads/main\n");
        world.sh(&world.main, r#"touch "$HOME/veto"; if git push origin main:vetoed; then exit 1; fi"#);
    }
}

#[test]
fn husky_runs_for_a_pull_request_after_a_worktrees_install_has_set_it_up_again() {
    let world = pushable();
    world.write(".husky/pre-push", PRE_PUSH);
    world.configure(&format!("{GUARDED}[[setup]]\nrun = 'husky'"));
    world.push();
    world.command("husky").ok();
    world.install("gh", "true");
    let worktree = world.create("x");
    commit(&world, &worktree, "feature", "x's");

    assert_refused(&world, &worktree, "git push origin HEAD");
    world.treeberth(&["promote", "x", "--pr"]).ok();

    assert_eq!(read(world.home.join("pushes")), "origin refs/heads/worktree-x\n");
}

#[test]
fn is_off_by_default_and_leaves_no_trace_once_turned_off() {
    let world = pushable();
    let worktree = world.create("x");
    world.sh(&worktree, "git push -q origin HEAD");
    let settings = || world.sh(&world.main, "git config --local --includes --list");
    let before = settings();

    for (config, undo) in [("", &["init"][..]), (GUARDED, &["init", "--undo"])] {
        world.configure(GUARDED);
        world.treeberth(&["init"]).ok();
        assert_refused(&world, &worktree, "git push origin HEAD:other");
        world.configure(config);
        world.treeberth(undo).ok();
        assert_eq!(settings(), before);
    }
    world.sh(&worktree, "git push -q origin HEAD:other");
}

#[test]
fn after_a_move_doctor_notices_and_init_repairs_it() {
    let mut world = pushable();
    world.configure(GUARDED);
    world.treeberth(&["init"]).ok();
    world.settle();
    let moved = world.root.join("it's \"moved\"");
    fs_err::rename(&world.main, &moved).unwrap();
    world.main = moved;

    assert_has(&world.treeberth(&["doctor"]).run().stdout, &["does not run the guard"]);
    world.treeberth(&["init"]).ok();

    assert_refused(&world, &world.create("x"), "git push origin HEAD");
}
