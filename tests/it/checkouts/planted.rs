//! Commands that something wrote into `.git`.

use super::helpers::{WAYS, gits};
use crate::support::{World, read};

const PLANT: &str = r#"
for hook in post-checkout post-index-change reference-transaction; do
  cp ../bin/planted .git/hooks/$hook
done
git config core.fsmonitor planted
git config filter.direct.smudge planted; git config filter.direct.clean planted; git config filter.direct.required true
git config filter.a=b.process planted
git config filter.users.smudge planted
git config -f .git/more filter.included.smudge planted; git config include.path more
git config extensions.worktreeConfig true; git config --worktree filter.own.smudge planted
git config --global filter.users.smudge 'tr a-z A-Z'; git config --global filter.users.clean 'tr A-Z a-z'"#;

#[test]
fn local_hooks_and_filters_do_not_run_but_the_users_own_filter_does() {
    for (git, way) in gits().iter().flat_map(|git| WAYS.map(|way| (git, way))) {
        let world = World::new().with_git(git);
        world.in_main(
            "for filter in direct a=b users included own; do
               echo text > $filter; echo $filter filter=$filter >> ../attributes
             done
             echo CLAUDE.md filter=direct >> ../attributes; echo old > CLAUDE.md; mv ../attributes .git/info",
        );
        world.push();
        world.push_from_elsewhere("main", "echo more >> direct");
        world.install("planted", &format!(r#"echo "$0 $*" >> '{}/ran'"#, world.home.display()));
        world.in_main(PLANT);
        world.write("CLAUDE.md", "new\n");
        world.age_the_last_fetch();

        let worktree = world.create_by(way, "x");
        assert!(world.briefing(&worktree).contains("CLAUDE.md"));
        world.settle();
        assert_eq!(std::fs::read_to_string(world.home.join("ran")).ok(), None);
        assert_eq!([read(worktree.join("direct")), read(worktree.join("users"))], ["text\nmore\n", "TEXT\n"]);

        world.in_main("git branch proof");
        assert!(world.home.join("ran").exists(), "plain git runs them");
    }
}

#[test]
fn git_crypt_works_in_a_worktree_of_ones_own_commit_and_not_in_a_pull_request() {
    for way in WAYS {
        let world = World::new();
        world.in_main("git-crypt init; echo 'secret filter=git-crypt' > .gitattributes; echo token > secret");
        world.push();
        world.push_from_elsewhere("refs/pull/7/head", "touch theirs");
        let worktree = world.create_by(way, "x");
        assert_eq!(read(worktree.join("secret")), "token\n");
        world.assert_unchanged(&worktree);
        world.remove(&worktree);
        assert!(!world.is_in_trash("x"));

        let pull = world.create("pr-7");
        assert!(fs_err::read(pull.join("secret")).unwrap().starts_with(b"\0GITCRYPT"));
        world.treeberth(&["setup"]).dir(&pull).ok();
        assert_eq!(read(pull.join("secret")), "token\n");
    }
}
