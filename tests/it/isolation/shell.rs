//! What commands in a worktree are given: by us, by direnv and mise, and through Turborepo.

use crate::support::{World, names_in, read, write};
use serde_json::{Value, json};
use std::path::Path;

const ASK: &str = "printenv DATABASE_URL";

fn own_url(world: &World, worktree: &Path) -> String {
    world.pg().url(&world.own_databases(worktree)[0])
}

#[test]
fn direnv_allows_a_worktree_as_far_as_it_allows_the_main_checkout() {
    let world = World::new().with_postgres();
    world.write_env(".envrc", "export DATABASE_URL=\"postgres://<login>/shop_dev\";\n");
    world.push();
    let is_allowed =
        |dir: &Path| world.command("direnv").args(["exec", ".", "true"]).dir(dir).run().code == Some(0);
    assert!(!is_allowed(&world.create("before")));

    world.sh(&world.main, "direnv allow");
    let worktree = world.create("a");
    assert_eq!(world.sh(&worktree, &format!("direnv exec . {ASK}")), own_url(&world, &worktree));
    world.sh(
        &world.main,
        "git switch -qc other; echo 'export MORE=1' >> .envrc; git commit -qam more; git switch -q main",
    );
    assert!(!is_allowed(&world.treeberth(&["new", "b", "--base", "other"]).run().path()));

    world.remove(&worktree);
    world.settle();
    assert_eq!(names_in(world.home.join(".local/share/direnv/allow")).len(), 1);
}

#[test]
fn mise_trusts_a_worktree_and_gives_its_values() {
    let mut world = World::new().with_postgres();
    world.variables.insert("MISE_OFFLINE".to_owned(), "1".into());
    world.write(".gitignore", ".env\nmise.local.toml\n*.private\n");
    world.write_env("mise.toml", "[env]\nREPORTS_URL = 'postgres://<login>/shop_dev'\n");
    world.write("mise.local.toml", "[env]\n_.file = '.env'\n");
    world.configure(&format!("[[setup]]\nrun = 'mise exec -- {ASK} > seen.private'"));
    world.push();
    world.create_hook("a").run().refused(&["not trusted"]);

    world.sh(&world.main, "mise trust");
    let worktree = world.create("a");

    let url = own_url(&world, &worktree);
    assert_eq!(read(worktree.join("seen.private")).trim(), url);
    assert_eq!(world.sh(&worktree, "mise exec -- printenv REPORTS_URL"), url);
    world.assert_unchanged(&worktree);
    world.remove(&worktree);
    world.settle();
    assert_eq!(names_in(world.home.join(".local/state/mise/trusted-configs")).len(), 1);
}

#[test]
fn a_port_and_a_database_that_only_mise_sets_are_the_worktrees_own() {
    let mut world = World::new().with_postgres();
    world.variables.insert("MISE_OFFLINE".to_owned(), "1".into());
    world.write(".env", "");
    let settings = "[env]\nPORT = 4111\nDATABASE_URL = 'postgres://<login>/shop_dev'\nTHEME = 'dark'\n\
        REDIS_URL = 'redis://localhost:1/0'\n";
    world.write_env("mise.toml", settings);
    world.configure(&format!("[[setup]]\nrun = '{ASK} > seen.private'"));
    world.push();
    world.sh(&world.main, "mise trust");
    let worktree = world.create("a");

    let url = own_url(&world, &worktree);
    let expected = format!("{url}\n{}\ndark", world.ports_of(&worktree)["web"]);
    assert_eq!(read(worktree.join("seen.private")).trim(), url);
    assert_eq!(world.sh(&worktree, &format!("mise exec -- {ASK} PORT THEME")), expected);
    assert_eq!(world.in_berth(&worktree, &format!("{ASK} PORT THEME")), expected);
    world.assert_unchanged(&worktree);
    world.assert_told("do not migrate or wipe: REDIS_URL");
}

#[test]
fn mises_settings_above_the_repository_do_not_lead_back_to_the_main_database() {
    let mut world = World::new().with_postgres();
    world.variables.insert("MISE_OFFLINE".to_owned(), "1".into());
    world.write_env("../mise.toml", "[env]\nDATABASE_URL = 'postgres://<login>/shop_dev'\nOTHER = 'kept'\n");
    world.sh(&world.root, "mise trust");
    let worktree = world.create("a");
    let printed = world.sh(&worktree, &format!("mise exec -- {ASK} OTHER"));
    assert_eq!(printed, own_url(&world, &worktree) + "\nkept");
    world.assert_unchanged(&worktree);
}

#[test]
fn turborepo_passes_the_variables_on_and_replays_nothing_of_the_main_checkouts() {
    let mut world = World::new().with_postgres();
    for name in ["TURBO_TELEMETRY_DISABLED", "TURBO_NO_UPDATE_NOTIFIER"] {
        world.variables.insert(name.to_owned(), "1".into());
    }
    world.write_all(&[
        (".gitignore", ".env\n.turbo\nnode_modules\n*.private\n"),
        ("package.json", r#"{"name": "shop", "packageManager": "npm@10.0.0", "workspaces": ["api"]}"#),
        (
            "api/package.json",
            r#"{"name": "api", "scripts": {"build": "echo $PWD $DATABASE_URL > out.private"}}"#,
        ),
        ("turbo.json", r#"{"tasks": {"build": {"outputs": ["out.private"]}}}"#),
    ]);
    world.sh(&world.main, "npm install --silent");
    world.push();
    world.sh(&world.main, "turbo run build");
    let worktree = world.create("a");

    world.sh(&worktree, r#"eval "$(treeberth env)"; turbo run build"#);

    let expected = format!("{}/api {}\n", worktree.display(), own_url(&world, &worktree));
    assert_eq!(read(worktree.join("api/out.private")), expected);
}

#[test]
fn a_command_gives_the_url_that_no_file_has() {
    let world = World::new().with_postgres();
    world.write(".gitignore", "");
    world.write(".env", "DATABASE_URL=\"encrypted:BDb7t+/==\"\n");
    world.write(".env.example", "DATABASE_URL=postgres://db.invalid/shop\n");
    world.push();
    world.assert_told("not known, so do not migrate or wipe: DATABASE_URL");
    assert!(!world.treeberth(&["doctor"]).run().stdout.contains("copy it to .env"));
    world.configure("database.url_command = 'secrets'");
    world.install("secrets", "echo hush-1; exit 3");
    let refused = world.create_hook("a").run();
    refused.refused(&["`database.url_command` exited with status 3"]);
    assert!(!refused.stderr.contains("hush"));

    world.install("secrets", &format!("echo unlocking >&2; echo {}", world.pg().url("shop_dev")));
    let worktree = world.create("a");

    let url = own_url(&world, &worktree);
    assert_eq!(
        [&world.dotenv(worktree.join(".env"))["DATABASE_URL"], &world.env(&worktree)["DATABASE_URL"]],
        [&url; 2]
    );
    world.assert_unchanged(&worktree);
}

#[test]
fn run_gives_the_whole_env_file_only_to_an_app_that_loads_none() {
    let world = World::new();
    world.write(".gitignore", ".env*\n");
    world.push();
    world.write(".envrc", "export A=envrc DATA=$PWD/data\nexport LATE=$(date)\n");
    world.write(".env", "A=env\nB=env\nMODE=development\n");
    world.write(".env.test", "MODE=test\n");
    let worktree = world.create("a");
    let print = r#"echo "$A ${DATA#"$PWD"} ${B-none} ${MODE-none} ${LATE-none}""#;
    assert_eq!(world.in_berth(&worktree, print), "envrc /data env none none");
    write(worktree.join("package.json"), r#"{"devDependencies": {"jest-environment-node": "29"}}"#);
    assert_eq!(world.in_berth(&worktree, print), "envrc /data env none none");
    write(worktree.join("package.json"), r#"{"dependencies": {"dotenv": "16"}}"#);
    assert_eq!(world.in_berth(&worktree, print), "envrc /data none none none");
}

#[test]
fn search_paths_and_values_leave_the_main_checkout() {
    let world = World::new();
    let main = world.main.display();
    world.write("key.private", "");
    world.write("requirements.txt", "");
    world.write(".env", &format!("UP={main}/up\nKEY={main}/key.private\nNEAR={main}-2/up\n"));
    world.configure("ports.web = {}");
    let worktree = world.create("a");
    let own = worktree.display();
    assert_eq!(
        read(worktree.join(".env")),
        format!("UP={own}/up\nKEY={main}/key.private\nNEAR={main}-2/up\n")
    );
    let run =
        world.treeberth(&["run", "printenv", "PYTHONPATH"]).env("PYTHONPATH", format!("/lib:{main}/src"));
    assert_eq!(run.dir(&worktree).ok(), format!("/lib:{own}/src"));
}

#[test]
fn a_session_hears_of_an_inherited_main_url_and_of_resuming_in_the_main_checkout() {
    let world = World::new().with_postgres();
    let worktree = world.create("a");
    let start = || world.hook("SessionStart", json!({ "cwd": worktree }));
    assert!(!start().ok().contains("MCP"));
    let reply: Value = serde_json::from_str(&start().env("STORE", world.pg().url("shop_dev")).ok()).unwrap();
    assert!(reply["systemMessage"].as_str().unwrap().contains("URL in STORE, so MCP servers"), "{reply}");

    assert_eq!(world.hook("SessionStart", json!({ "source": "startup" })).ok(), "");
    assert!(world.hook("SessionStart", json!({ "source": "resume" })).ok().contains("it is no longer"));
}
