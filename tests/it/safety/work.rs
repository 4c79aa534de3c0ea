//! Every kind of work comes back from the trash, after git has pruned all that it can.

use super::helpers::*;
use crate::support::{World, read};

const CONFLICT: &str = "git branch other && echo ours > README.md && git commit -qam ours
    git checkout -q other && echo theirs > README.md && git commit -qam theirs && git checkout -q -";

/// `gc` must leave it alone, and removal must keep it. Gives the world, with the worktree `a` restored.
fn survives(script: &str, variables: &[(&str, &str)]) -> World {
    goes_and_comes_back(script, variables, "kept a: it h")
}

/// For ignored files, which do not stop `gc`.
fn survives_in_the_trash(script: &str) -> World {
    goes_and_comes_back(script, &[], "removed a")
}

fn goes_and_comes_back(script: &str, variables: &[(&str, &str)], verdict: &str) -> World {
    println!("{script}");
    let mut world = plain_world();
    world.write(".git/info/exclude", "/drafts/\n/dist/\nbuild\n");
    let path = world.create("a");
    world.settle();
    world.sh(&path, script);
    let before = fingerprint(&world, &path);
    let usual = world.variables.clone();
    let main = world.main.display().to_string();
    world.variables.extend(
        variables.iter().map(|(name, value)| (name.to_string(), value.replace("MAIN", &main).into())),
    );
    assert!(gc(&world).starts_with(verdict));
    world.remove(&path);
    world.settle();
    world.variables = usual;
    assert!(!path.exists());
    prune(&world);
    assert_eq!(restore(&world, "a"), path);
    assert_eq!(fingerprint(&world, &path), before);
    world.sh(&path, "git fsck --no-dangling --no-progress");
    world
}

#[test]
fn each_kind_of_uncommitted_work_survives() {
    for script in [
        "echo edited > README.md",
        "rm README.md",
        "echo new > 'a file' && ln -s nowhere link",
        "echo staged > README.md && git add README.md && git show HEAD:README.md > README.md",
        "git config core.fileMode false && chmod +x README.md",
        "git config filter.strip.clean 'head -n 1' && echo 'README.md filter=strip' > \"$(git rev-parse --git-path info/attributes)\"
            echo output >> README.md && git add README.md",
        "git checkout -q --detach && echo c > c && git add c && git commit -qm detached",
    ] {
        survives(script, &[]);
    }
}

#[test]
fn ignored_files_go_to_the_trash_whatever_their_folder_is_called() {
    for script in [
        "echo idea > notes.private",
        "echo API_KEY=typed >> .env",
        "mkdir -p drafts/build && echo plan > drafts/build/plan.md",
        "echo 'a script' > build",
        "echo '*' > ~/ignore && git config --global core.excludesFile ~/ignore && echo new > new",
        "for name in src/build dist target .next .cache venv log tmp/cache __pycache__; do
            mkdir -p drafts/$name; echo mine > drafts/$name/notes.log; done; mkdir dist; echo mine > dist/index.js",
    ] {
        survives_in_the_trash(script);
    }
}

#[test]
fn nested_repositories_survive() {
    let begin =
        |folder: &str| format!("git init -q {folder} && git -C {folder} commit -q --allow-empty -m only");
    let tracked = "mkdir src && touch src/file && git add src && git commit -qm src && git push -q ../../../../origin.git HEAD:main && git -C ../../.. fetch -q";
    let tag = "mkdir dist && echo 'Signature: 8a477f597d28d172789f06886806bc55' > dist/CACHEDIR.TAG";
    for (world, folder) in [
        (survives(&begin("inner"), &[]), "inner"),
        (survives(&format!("{}; git add inner && git commit -qm link", begin("inner")), &[]), "inner"),
        (survives(&format!("{tracked}; {}", begin("src")), &[]), "src"),
        (survives_in_the_trash(&begin("dist")), "dist"),
    ] {
        assert_eq!(world.sh(&place(&world, "a").join(folder), "git log --format=%s"), "only");
    }
    let world = World::new();
    world.sh(&world.create("a"), &format!("{tag}; {}; treeberth rm a", begin("dist/pages")));
    assert_eq!(world.sh(&restore(&world, "a").join("dist/pages"), "git log --format=%s"), "only");
}

/// Root reads everything, so treeberth runs in a user namespace, as an ordinary user.
#[cfg(target_os = "linux")]
#[test]
fn a_folder_that_cannot_be_read_is_not_taken_for_empty() {
    for folder in ["plain", "node_modules/left-pad"] {
        let world = full_world();
        let path = world.create("a");
        world.sh(
            &path,
            &format!("mkdir -p {folder}/closed; echo mine > {folder}/closed/file; chmod 0 {folder}/closed"),
        );
        world.settle();
        let script = "treeberth gc; treeberth rm a; treeberth restore";
        let said = world.command("unshare").args(["--user", "--map-user=1000", "sh", "-ec", script]).ok();
        assert_eq!(said.starts_with("kept a: it holds work"), folder == "plain", "{said}");
        world.settle();
        world.sh(
            &restore(&world, "a"),
            &format!("chmod 700 {folder}/closed; grep -q mine {folder}/closed/file"),
        );
    }
}

#[test]
fn a_rebase_in_progress_can_be_continued_with_its_autostash() {
    let script = format!("{CONFLICT}\necho loose >> .gitignore; git rebase --autostash other || true");
    let world = survives(&script, &[]);
    let finish =
        "echo both > README.md && git add README.md && GIT_EDITOR=true git rebase --continue >/dev/null
        git branch --show-current; git log -2 --format=%s; tail -1 .gitignore";
    assert_eq!(world.sh(&place(&world, "a"), finish), "worktree-a\nours\ntheirs\nloose");
}

#[test]
fn a_merge_in_progress_keeps_the_side_that_no_branch_has() {
    let world = survives(&format!("{CONFLICT}\ngit merge other || git branch -D other"), &[]);
    assert_eq!(
        world.sh(&place(&world, "a"), "git show :3:README.md; git log -1 --format=%s MERGE_HEAD"),
        "theirs\ntheirs"
    );
}

#[test]
fn git_settings_hide_no_work() {
    for script in [
        "git config status.showUntrackedFiles no && echo new > new",
        "git update-index --assume-unchanged README.md && echo edited > README.md",
        "git update-index --skip-worktree README.md && echo edited > README.md",
        "git config core.ignoreCase true && echo other > readme.md",
        "git config core.logAllRefUpdates false && git checkout -q --detach && git commit -q --allow-empty -m detached",
    ] {
        survives(script, &[]);
    }
}

#[test]
fn inherited_git_variables_hide_no_work() {
    let elsewhere =
        [("GIT_DIR", "MAIN/.git"), ("GIT_WORK_TREE", "MAIN"), ("GIT_INDEX_FILE", "MAIN/.git/index")];
    survives("echo staged > s && git add s && rm s", &elsewhere);
    let settings = [
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "status.showUntrackedFiles"),
        ("GIT_CONFIG_VALUE_0", "no"),
    ];
    survives("echo new > new", &settings);
}

#[test]
fn when_git_cannot_tell_the_files_are_kept() {
    for damage in [
        "echo junk > $(git rev-parse --git-path index)",
        "echo junk > $(git rev-parse --git-path HEAD)",
        "rm -r $(git rev-parse --git-dir)",
        "rm .git",
    ] {
        println!("{damage}");
        let world = plain_world();
        let path = world.create("a");
        world.settle();
        world.sh(&path, &format!("echo edited > README.md; {damage}"));
        assert!(gc(&world).starts_with("kept a"));
        world.remove(&path);
        world.audit();
        restore(&world, "a");
        assert_eq!(read(path.join("README.md")), "edited\n");
        assert_eq!(world.sh(&path, "git status --porcelain"), " M README.md");
    }
}

#[test]
fn a_repository_made_in_the_place_of_gits_link_survives() {
    let world = World::new();
    let path = world.create("a");
    world.sh(&path, "rm .git && git init -q && git commit -q --allow-empty -m own");
    world.treeberth(&["rm", "a"]).ok();
    assert_eq!(world.sh(&restore(&world, "a"), "git --git-dir .git-* log --format=%s"), "own");
}

#[test]
fn a_typed_key_survives_a_setup_and_a_second_removal() {
    let world = survives_in_the_trash("echo API_KEY=typed >> .env");
    let path = place(&world, "a");
    world.treeberth(&["setup"]).dir(&path).ok();
    world.remove(&path);
    assert!(read(restore(&world, "a").join(".env")).contains("API_KEY=typed"));
}

#[test]
fn what_was_staged_survives_rm_rf() {
    let world = plain_world();
    let path = world.create("a");
    world.sh(&path, "echo staged > s && git add s && rm -rf \"$PWD\"");
    background_pass(&world);
    prune(&world);
    assert_eq!(read(restore(&world, "a").join("s")), "staged\n");
}
