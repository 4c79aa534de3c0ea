//! What profiles make of a project's files, and users' own.

use super::kit::FileList;
use crate::support::{World, read, write};

/// A command without the line that puts the project's programs on `PATH`.
fn plain(run: &toml::Value) -> String {
    let path = r#"export PATH="$PWD/node_modules/.bin:$TREEBERTH_PATH/node_modules/.bin:$PATH"; "#;
    run.as_str().unwrap().replace(path, "").trim().to_owned()
}

fn commands(world: &World) -> Vec<String> {
    let settings = world.settings_in_effect();
    let ports = settings["ports"].as_table().unwrap().values();
    let tables = settings["setup"].as_array().unwrap().iter().chain(ports);
    tables.filter_map(|table| Some(plain(table.get("run")?))).collect()
}

#[test]
fn each_project_gets_its_own_tools_commands() {
    let scripts = |scripts: &str| format!(r#"{{"scripts": {{{scripts}}}}}"#);
    let (prisma, drizzle) = ("prisma/schema.prisma", "drizzle.config.ts");
    let cases: &[(&str, &[&str], &[&str])] = &[
        (r#""db:migrate": "x""#, &[prisma], &["npm run db:migrate"]),
        (r#""migrate": "x", "migrate:deploy": "y""#, &[], &["npm run migrate:deploy"]),
        (r#""migrate": "node-pg-migrate""#, &[], &["npm run migrate up"]),
        (r#""migrate": "prisma migrate dev""#, &[], &["prisma migrate deploy"]),
        (
            r#""db:migrate": "dotenv -- prisma migrate dev --name x --schema db/a.prisma && node after.js""#,
            &[],
            &["dotenv -- prisma migrate deploy --schema db/a.prisma && node after.js"],
        ),
        (
            r#""db:migrate": "npm run p", "p": "prisma migrate dev", "db:deploy": "x""#,
            &[],
            &["npm run db:deploy"],
        ),
        (
            r#""seed:create": "x", "seed:run:sql": "y", "migration:run": "z""#,
            &[],
            &["npm run migration:run", "npm run seed:run:sql"],
        ),
        (
            r#""back": "knex migrate:rollback", "latest": "knex --knexfile a.js migrate:latest", "fill": "knex seed:run""#,
            &[],
            &["npm run latest", "npm run fill"],
        ),
        (r#""up:prod": "knex migrate:latest""#, &[], &[]),
        (r#""go": "knex migrate:latest && node app.js""#, &[], &[]),
        (r#""db:reset": "node reset.js""#, &[], &["npm run db:reset"]),
        (r#""db:reset": "node reset.js", "migrate": "x""#, &[], &["npm run migrate"]),
        (r#""migrate": "dbmate up""#, &[], &["export DBMATE_NO_DUMP_SCHEMA=true; npm run migrate"]),
        ("", &["server.js"], &["npm run start"]),
        (r#""start": "node build/index.js""#, &[], &["npm run start"]),
        (r#""dev": "fastify start -w app.js""#, &[], &["npm run dev"]),
        (r#""dev": "esbuild app.js --watch""#, &[], &[]),
        (r#""dev": "npm run dev""#, &[], &[]),
        ("", &[prisma], &["npx --no-install prisma db push"]),
        (
            "",
            &["prisma.config.ts", "prisma/migrations/1/migration.sql"],
            &[
                r#"DATABASE_URL="${DATABASE_URL:-postgres://unset.invalid}" npx --no-install prisma generate"#,
                "npx --no-install prisma migrate deploy",
            ],
        ),
        ("", &[drizzle], &["npx --no-install drizzle-kit push --force"]),
        ("", &[drizzle, "drizzle/0.sql"], &["npx --no-install drizzle-kit migrate"]),
        (r#""dev": "next dev --turbopack""#, &[], &[r#"npm run dev -- --port "$PORT""#]),
        (
            r#""dev": "vite""#,
            &["yarn.lock"],
            &["yarn install --frozen-lockfile", r#"yarn run dev --port "$PORT" --strictPort"#],
        ),
        (r#""dev": "tsc --watch""#, &["examples/app/package.json"], &[]),
    ];
    for &(own, files, expected) in cases {
        let world = World::new();
        world.write("package.json", &scripts(own));
        files.iter().for_each(|file| world.write(file, ""));
        assert_eq!(commands(&world), expected, "{own} {files:?}");
    }
}

#[test]
fn each_stacks_steps_and_server_are_read_from_its_files() {
    let cases: &[(FileList, &[&str])] = &[
        (
            &[
                ("package.json", r#"{"config": {"dev": "vite", "migrate": "x"}}"#),
                ("drizzle.config.ts", "export default { out: './lib/store/changes' }"),
                ("lib/store/changes/0.sql", ""),
            ],
            &["npx --no-install drizzle-kit migrate"],
        ),
        (
            &[
                ("package.json", "\u{feff}{\"prisma\": {\"seed\": \"node seed.js\"}}\r\n"),
                ("pnpm-lock.yaml", ""),
                ("prisma/schema.prisma", ""),
            ],
            &["pnpm install", "pnpm exec prisma generate", "prisma db push", "prisma db seed"],
        ),
        (
            &[
                ("package.json", r#"{"dependencies": {"@prisma/orm-postgres": "8"}}"#),
                ("prisma.config.ts", "export default definePrismaConfig({})"),
                ("migrations/app/1/migration.ts", ""),
            ],
            &["npm install", "prisma db migrate"],
        ),
        (
            &[
                (
                    "package.json",
                    r#"{"devDependencies": {"@prisma/prisma7": "7", "@prisma/orm-postgres": "8"}}"#,
                ),
                ("prisma7.config.ts", "export default { schema: 'db/main.prisma' }"),
                ("db/main.prisma", ""),
                ("db/migrations/1/migration.sql", ""),
            ],
            &["npm install", "prisma7 generate", "prisma7 migrate deploy"],
        ),
        (
            &[
                ("requirements.txt", "fastapi[standard]"),
                ("app/main.py", "api = FastAPI()"),
                ("app/initial_data.py", "if __name__ == '__main__': main()"),
            ],
            &[
                "pip install",
                "python app/initial_data.py",
                ".venv/bin/fastapi dev app/main.py --app api --port",
            ],
        ),
        (
            &[
                ("requirements.txt", "Flask\nFlask-Migrate"),
                ("app.py", "URI = 'sqlite:///app.db'"),
                ("migrations/alembic.ini", ""),
            ],
            &["pip install", "flask db upgrade", "flask run"],
        ),
        (
            &[("manage.py", ""), ("shop/management/commands/seed_db.py", "")],
            &["manage.py migrate", "manage.py seed_db", "runserver"],
        ),
        (
            &[("Gemfile", ""), ("bin/rails", ""), ("db/seeds.rb", "# Movie.create!\n"), ("bin/dev", "")],
            &["bin/rails server"],
        ),
        (
            &[
                ("Gemfile", ""),
                ("bin/rails", ""),
                ("db/seeds.rb", "User.create!"),
                ("bin/dev", ""),
                ("Procfile.dev", "web: bin/rails server\ncss: bin/rails tailwindcss:watch"),
            ],
            &["bin/rails db:seed", "bin/dev"],
        ),
        (
            &[
                ("go.mod", "module shop"),
                ("cmd/tool/main.go", "package main"),
                ("cmd/api/main.go", "package main\nhttp.ListenAndServe()"),
                ("db/migration/1_a.up.sql", ""),
            ],
            &["migrate -path db/migration -database", "go run ./cmd/api"],
        ),
        (
            &[
                ("package.json", r#"{"dependencies": {"knex": "3"}}"#),
                ("config/knexfile.js", ""),
                ("src/server/db/seeds/users.js", ""),
            ],
            &[
                "npm install",
                "knex --knexfile config/knexfile.js migrate:latest",
                "knex --knexfile config/knexfile.js seed:run",
            ],
        ),
        (
            &[
                ("manage.py", ""),
                (".gitignore", "/collected/\n"),
                (
                    "shop/settings.py",
                    "STATIC_ROOT = BASE_DIR / 'collected'\nBACKEND = 'storage.CompressedManifestStaticFilesStorage'",
                ),
            ],
            &["manage.py collectstatic", "manage.py migrate", "runserver"],
        ),
        (
            &[
                ("package.json", r#"{"devDependencies": {"drizzle-kit": "^0.19.8"}}"#),
                ("drizzle.config.ts", ""),
            ],
            &["npm install"],
        ),
        (
            &[
                ("requirements.txt", "fastapi"),
                ("requirements_test.txt", ""),
                ("shop/app.py", "api = create_app()"),
            ],
            &["-r requirements.txt -r requirements_test.txt", "uvicorn shop.app:api"],
        ),
        (
            &[
                ("manage.py", ""),
                ("requirements.txt", "-r requirements/production.txt"),
                ("requirements/local.txt", "-r base.txt"),
                ("shop/management/commands/load_demo_data.py", ""),
            ],
            &[
                "compile -r requirements/local.txt",
                "manage.py migrate",
                "manage.py load_demo_data",
                "runserver",
            ],
        ),
        (
            &[("requirements.txt", "Flask"), ("app.py", ""), ("migrations/alembic.ini", "")],
            &["pip install", "flask run"],
        ),
        (&[("go.mod", "module tool"), ("main.go", "package main")], &[]),
        (
            &[
                ("mix.exs", "{:phoenix, \"~> 1.8\"}"),
                ("mix.lock", ""),
                ("config/dev.exs", ""),
                ("priv/repo/migrations/1.exs", ""),
                ("priv/repo/seeds.exs", "Repo.insert!(admin)"),
            ],
            &["mix deps.get", "mix ecto.migrate", "mix run priv/repo/seeds.exs", "mix phx.server"],
        ),
        (
            &[
                ("pom.xml", "spring-boot-maven-plugin"),
                ("build.gradle", "id 'org.springframework.boot'"),
                ("mvnw", ""),
                ("src/main/resources/application.yml", ""),
            ],
            &["./mvnw spring-boot:run"],
        ),
    ];
    for &(files, expected) in cases {
        let world = World::new();
        world.write_all(files);
        let found = commands(&world);
        let fit = found.iter().zip(expected).all(|(command, part)| command.contains(part));
        assert!(fit && found.len() == expected.len(), "{found:#?} for {files:?}");
    }
}

#[test]
fn an_old_django_is_not_given_an_option_that_it_lacks() {
    let world = World::new();
    world.write_all(&[("requirements.txt", "Django==2.2"), ("site/manage.py", "")]);
    assert_eq!(commands(&world)[1], "python3 manage.py migrate --no-input");
}

#[test]
fn a_script_that_delegates_to_a_packages_runs_once() {
    let cases = [
        ("npm run db:migrate -w store", vec!["npm run db:migrate", "npm run migrate"]),
        ("dotenv -- pnpm --filter @shop/store db:migrate", vec!["npm run db:migrate", "npm run migrate"]),
        ("yarn workspace @shop/store run db:migrate", vec!["npm run db:migrate", "npm run migrate"]),
        ("cd packages/store && npm run db:migrate", vec!["npm run db:migrate", "npm run migrate"]),
        ("npm --prefix packages/store run db:migrate", vec!["npm run db:migrate", "npm run migrate"]),
        ("pnpm -F store exec knex migrate:up", vec!["npm run db:migrate", "npm run migrate"]),
        ("turbo run db:migrate migrate", vec!["npm run db:migrate"]),
        (
            "npm run build -w store && node up.js",
            vec!["npm run db:migrate", "npm run migrate", "npm run db:migrate"],
        ),
    ];
    for (script, expected) in cases {
        let world = World::new();
        let root = serde_json::json!({"workspaces": ["packages/*"], "scripts": {"db:migrate": script}});
        world.write_all(&[
            ("package.json", &root.to_string()),
            ("packages/audit/package.json", r#"{"scripts": {"migrate": "node up.js"}}"#),
            (
                "packages/store/package.json",
                r#"{"name": "@shop/store", "scripts": {"db:migrate": "sh up.sh", "build": "tsc"}}"#,
            ),
        ]);
        assert_eq!(commands(&world)[1..], expected, "{script}");
    }
}

#[test]
fn the_steps_of_each_configuration_file_add_to_the_detected_ones() {
    let world = World::new();
    world.write("package.json", r#"{"dependencies": {}, "scripts": {"migrate": "x", "seed": "y"}}"#);
    world
        .configure("setup = [{ run = 'make', outputs = ['node_modules'] }, { name = 'ours', run = 'ours' }]");
    let local = ".claude/treeberth.local.toml";
    world.write(local, "setup = [{ name = 'seed', skip = true }, { run = 'mine' }]");
    assert_eq!(commands(&world), ["make", "npm run migrate", "ours", "mine"]);
    world.write(local, "[[setup]]\nname = 'seed'");
    world.treeberth(&["config"]).run().refused(&["`seed`", "no `run`", "skip = true"]);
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
    assert!(world.ports_of(&worktree).is_empty() && world.own_databases(&worktree).is_empty());
}

#[test]
fn inherited_variables_do_not_lead_tools_to_the_main_checkouts_folders() {
    let mut world = World::new();
    world.write("pyproject.toml", "");
    for (name, folder) in
        [("CARGO_TARGET_DIR", "target"), ("VIRTUAL_ENV", ".venv"), ("UV_PROJECT_ENVIRONMENT", ".venv")]
    {
        world.variables.insert(name.to_owned(), world.main.join(folder).into());
    }
    world.write("src/lib.rs", "");
    world.write("Cargo.toml", "package = { name = 'shop', edition = '2021' }");
    world.push();
    write(world.root.join(".cargo/config.toml"), "build = { target-dir = 'all', build-dir = 'all' }");
    let worktree = world.create("a");
    assert_eq!(world.in_berth(&worktree, "echo $CARGO_TARGET_DIR$VIRTUAL_ENV$UV_PROJECT_ENVIRONMENT"), "");
    world.in_berth(&worktree, "cargo check --offline");
    assert!(worktree.join("target/debug").is_dir() && !world.root.join("all").exists());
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

#[test]
fn the_sqlite_file_that_an_app_falls_back_on_is_its_database_unless_a_server_is_named() {
    let laravel: FileList = &[("composer.json", "{}"), ("artisan", ""), ("database/migrations/1.php", "")];
    let settings =
        "{'ENGINE': 'django.db.backends.sqlite3', 'NAME': join(BASE_DIR, env('FILE', 'shopdb')), 'A': 'b'}";
    let django: FileList = &[("manage.py", ""), ("shop/settings.py", settings)];
    let flask: FileList = &[
        ("requirements.txt", "flask-migrate"),
        (".flaskenv", ""),
        ("migrations/alembic.ini", ""),
        ("config.py", "URI = env('DATABASE_URL') or 'sqlite:///' + join(base, 'app.db')"),
    ];
    for (files, env, phrase) in [
        (laravel, "DB_CONNECTION=sqlite", "database/database.sqlite"),
        (laravel, "DB_CONNECTION=mongodb", "`migrate` is skipped"),
        (flask, "", "app.db"),
        (django, "", "own copy of: shopdb\n"),
    ] {
        let world = World::new();
        world.write_all(files);
        world.write(".env", env);
        let init = world.treeberth(&["init"]).run();
        assert!(init.stdout.contains(phrase) || init.stderr.contains(phrase), "{init:?}");
    }
}
