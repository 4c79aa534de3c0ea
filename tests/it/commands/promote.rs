use super::{assert_has, commit, path_with_only, pushable};
use crate::support::{Run, World, read, write};
use std::path::PathBuf;

/// A worktree `x` with one commit, of the file `feature`.
fn with_work() -> (World, PathBuf) {
    let world = pushable();
    let worktree = world.create("x");
    commit(&world, &worktree, "feature", "x's\n");
    (world, worktree)
}

fn promote(world: &World, options: &[&str]) -> Run {
    world.treeberth(&["promote", "x"]).args(options).run()
}

#[test]
fn fast_forwards_where_it_can_and_leaves_uncommitted_work_behind() {
    let (world, worktree) = with_work();
    write(worktree.join("draft"), "unfinished");
    world.write("scratch", "the user's");

    let run = promote(&world, &[]);

    assert_eq!(run.ok(), "landed 1 commit of x on main");
    assert_has(&run.stderr, &["1 uncommitted change"]);
    assert_eq!(world.sh(&world.main, "git rev-parse HEAD"), world.sh(&worktree, "git rev-parse HEAD"));
    assert_eq!(world.sh(&world.main, "git status --porcelain; cat feature"), "?? scratch\nx's");
    let again = promote(&world, &[]);
    assert_eq!(again.ok(), "");
    assert_has(&again.stderr, &["already has every commit"]);
}

#[test]
fn merges_when_the_target_has_moved_on() {
    let (world, _) = with_work();
    commit(&world, &world.main, "other", "main's\n");
    world.sh(&world.main, "git config branch.main.mergeOptions --squash");

    promote(&world, &[]).ok();

    let after =
        world.sh(&world.main, "git status --porcelain; git log -1 --format='%s by %an'; cat feature other");
    assert_eq!(after, "Merge worktree-x into main by Test\nx's\nmain's");
}

#[test]
fn lands_on_another_branch_checked_out_or_not() {
    let (world, _) = with_work();
    let sibling = world.create("y");
    world.sh(&world.main, "git branch staging; echo dirty >README.md");

    promote(&world, &["--into", "staging"]).ok();
    promote(&world, &["--into", "worktree-y"]).ok();

    assert_eq!(world.sh(&world.main, "git show staging:feature"), "x's");
    assert_eq!(world.sh(&sibling, "git status --porcelain; cat feature"), "x's");
    assert!(!world.main.join("feature").exists());
}

#[test]
fn an_obstacle_is_named_and_nothing_changes() {
    let cases: [(&str, &[&str], &str); 9] = [
        ("echo main >feature; git add feature; git commit -qm clash", &[], "conflicts with main in feature"),
        ("echo edit >README.md", &[], "uncommitted changes: README.md"),
        ("echo new >staged; git add staged", &[], "uncommitted changes: staged"),
        ("echo mine >feature", &[], "feature"),
        ("echo mine >feature; echo feature >>.git/info/exclude", &[], "feature"),
        ("git bisect start", &[], "in the middle of a bisection"),
        ("git switch -q --detach", &[], "on no branch"),
        ("true", &["--into", "main~0"], "there is no branch main~0"),
        ("git -C .claude/worktrees/x bisect start", &[], "`x` is in the middle of"),
    ];
    for (obstacle, options, message) in cases {
        let (world, _) = with_work();
        commit(&world, &world.main, "other", "main's\n");
        world.sh(&world.main, obstacle);
        let state = || world.sh(&world.main, "git for-each-ref; git status; git ls-files --stage; cat ./*");
        let before = state();

        promote(&world, options).refused(&[message]);

        assert_eq!(state(), before, "{obstacle}");
    }
}

#[test]
fn a_pull_request_is_pushed_and_opened_as_a_draft() {
    let (world, worktree) = with_work();
    world.install("gh", r#"echo "$*" >"$HOME/gh"; echo https://forge.invalid/pull/1"#);

    assert_eq!(promote(&world, &["--pr", "--into", "staging"]).ok(), "https://forge.invalid/pull/1");

    assert_eq!(read(world.home.join("gh")), "pr create --draft --fill --head worktree-x --base staging\n");
    let pushed = world.sh(&world.root.join("origin.git"), "git rev-parse worktree-x");
    assert_eq!(pushed, world.sh(&worktree, "git rev-parse HEAD"));
    assert!(!world.main.join("feature").exists());
}

#[test]
fn a_pull_request_that_cannot_be_opened_says_how_far_it_got() {
    let (world, _) = with_work();
    world.create("empty");
    world.install("gh", "echo not logged in >&2; exit 1");
    let without_gh = path_with_only(&world, &["git", "treeberth"]);

    world
        .treeberth(&["promote", "x", "--pr"])
        .env("PATH", without_gh)
        .run()
        .refused(&["`gh` is not installed"]);
    world.treeberth(&["promote", "empty", "--pr"]).run().refused(&["no commits"]);
    assert_eq!(world.sh(&world.main, "git ls-remote origin 'worktree-*'"), "");
    promote(&world, &["--pr"]).refused(&["not logged in", "worktree-x is pushed"]);
}
