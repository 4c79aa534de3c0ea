//! What profiles make of a project's files, and users' own.

use crate::support::{World, read, write};

fn commands(world: &World) -> Vec<String> {
    let settings = world.settings_in_effect();
    let ports = settings["ports"].as_table().unwrap().values();
    let tables = settings["setup"].as_array().unwrap().iter().chain(ports);
    tables.map(|table| table["run"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn each_project_gets_its_own_tools_commands() {
    let scripts = |scripts: &str| format!(r#"{{"scripts": {{{scripts}}}}}"#);
    let (prisma, drizzle) = ("prisma/schema.prisma", "drizzle.config.ts");
    let cases: [(&str, &[&str], &[&str]); 11] = [
        (r#""db:migrate": "x""#, &[prisma], &["npm run db:migrate"]),
        (r#""migrate": "x", "migrate:deploy": "y""#, &[], &["npm run migrate:deploy"]),
        (r#""migrate": "node-pg-migrate""#, &[], &["npm run migrate up"]),
        (r#""migrate": "prisma migrate dev""#, &[], &["npm exec --no -- prisma migrate deploy"]),
        ("", &[prisma], &["npm exec --no -- prisma db push"]),
        (
            "",
            &["prisma.config.ts", "prisma/migrations/1/migration.sql"],
            &[
                r#"DATABASE_URL="${DATABASE_URL:-postgres://unset.invalid}" npm exec --no -- prisma generate"#,
                "npm exec --no -- prisma migrate deploy",
            ],
        ),
        ("", &[drizzle], &["npm exec --no -- drizzle-kit push --force"]),
        ("", &[drizzle, "drizzle/0.sql"], &["npm exec --no -- drizzle-kit migrate"]),
        (r#""dev": "next dev --turbopack""#, &[], &[r#"npm run dev -- --port "$PORT""#]),
        (
            r#""dev": "vite""#,
            &["yarn.lock"],
            &["yarn install --frozen-lockfile", r#"yarn run dev --port "$PORT" --strictPort"#],
        ),
        (r#""dev": "tsc --watch""#, &["examples/app/package.json"], &[]),
    ];
    for (own, files, expected) in cases {
        let world = World::new();
        world.write("package.json", &scripts(own));
        files.iter().for_each(|file| world.write(file, ""));
        assert_eq!(commands(&world), expected, "{own} {files:?}");
    }
}

#[test]
fn a_library_gets_its_files_and_its_install_and_needs_no_server() {
    let world = World::new();
    let env = "DATABASE_URL=postgres://db.invalid/shop\nREDIS_URL=redis://cache.invalid\nPORT=3000\n";
    let manifest = r#"{"scripts": {"dev": "vite", "migrate": "false"}, "dependencies": {"ms": "2.1.3"}}"#;
    world.write_all(&[("package.json", manifest), (".env", env)]);
    world.push();
    world.treeberth(&["init", "--stack", "library"]).ok();
    let worktree = world.create("a");
    assert!(worktree.join("node_modules/ms/index.js").is_file());
    assert_eq!(read(worktree.join(".env")), env);
    assert!(world.ports_of(&worktree).is_empty() && world.twins(&worktree).is_empty());
}

#[test]
fn inherited_variables_do_not_lead_tools_to_the_main_checkouts_folders() {
    let mut world = World::new();
    world.write_all(&[("Cargo.toml", ""), ("pyproject.toml", "")]);
    world.push();
    for (name, folder) in
        [("CARGO_TARGET_DIR", "target"), ("VIRTUAL_ENV", ".venv"), ("UV_PROJECT_ENVIRONMENT", ".venv")]
    {
        world.variables.insert(name.to_owned(), world.main.join(folder).into());
    }
    let seen =
        world.in_berth(&world.create("a"), "echo $CARGO_TARGET_DIR$VIRTUAL_ENV$UV_PROJECT_ENVIRONMENT");
    assert_eq!(seen, "");
}

#[test]
fn a_pull_requests_programs_stay_off_path_until_setup() {
    let world = World::new();
    world.write("pyproject.toml", "");
    world.push();
    world.sh(&world.main, "git push -q origin HEAD:refs/pull/7/head");
    let worktree = world.create("pr-7");
    let is_on_path = || world.in_berth(&worktree, "echo $PATH").contains(worktree.to_str().unwrap());
    assert!(!is_on_path());
    world.treeberth(&["setup"]).dir(&worktree).ok();
    assert!(is_on_path());
}

const PAGES: &str = r#"
detect = ["site.conf"]

[choose]
theme = [{ when = [{ file = "site.{conf,ini}", ignoring = '#.*', contains = 'theme=(\w+)' }], use = '\1' }]

[[setup]]
name = "build"
run = "echo {{ theme }} > theme.private"
inputs = ["site.conf"]
outputs = ["theme.private"]

[[setup]]
when = [{ file = "absent" }]
run = "false"

[ports.web]
run = 'python3 -m http.server --bind 127.0.0.1 "$PORT"'
"#;

#[test]
fn a_users_profile_is_found_in_a_subfolder_and_can_replace_a_built_in_one() {
    let world = World::new();
    let profiles = world.home.join(".config/treeberth/profiles");
    write(profiles.join("pages.toml"), PAGES);
    write(
        profiles.join("node.toml"),
        "detect = ['package.json']\n[[setup]]\nrun = 'touch mine.private'\noutputs = ['mine.private']",
    );
    world.write_all(&[
        ("site/site.conf", "# theme=old\ntheme=dark"),
        ("package.json", r#"{"dependencies": {}}"#),
    ]);
    world.push();
    let [worktree] = world.create_cached(["a"]);
    assert_eq!(read(worktree.join("site/theme.private")), "dark\n");
    assert!(worktree.join("mine.private").exists());
    assert!(world.dev(&worktree).get(&world, world.ports_of(&worktree)["web"]).contains("site.conf"));
}

#[test]
fn a_bad_profile_or_stack_is_named_with_its_fix() {
    let world = World::new();
    world.write("site.conf", "");
    let file = world.home.join(".config/treeberth/profiles/pages.toml");
    for (text, phrase) in [
        ("detect = [", "pages.toml"),
        ("detect = ['site.conf']\nsetpu = []", "setpu"),
        (
            "detect = ['site.conf']\n[dev]\nwhen = [{ file = 'site.conf', contains = '(' }]",
            "no regular expression",
        ),
    ] {
        write(&file, text);
        world.treeberth(&["config"]).run().refused(&["pages.toml", phrase]);
    }
    write(&file, PAGES);
    world.configure("stack = 'cobol'");
    world.treeberth(&["config"]).run().refused(&["no stack `cobol`", "node", "pages"]);
}
