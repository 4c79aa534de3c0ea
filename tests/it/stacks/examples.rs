//! Each app in `examples/`, from the cache to its removal, with its real tools.

use crate::support::{World, write};
use serde_json::{Value, json};
use std::path::Path;

const INSERT: &str = "INSERT INTO notes (body) VALUES ('migrated')";

struct Example {
    name: &'static str,
    database: &'static str,
    /// A new migration, in which `INSERT` stands for that statement.
    migration: (&'static str, &'static str),
    migrate: &'static str,
    test: &'static str,
}

impl Example {
    fn world(&self) -> World {
        let world = World::new().with_postgres().with_example(self.name);
        if self.database != "shop_dev" {
            world.pg().sql("postgres", &format!("CREATE DATABASE {}", self.database));
        }
        world
    }

    /// `also` gets the worktree that migrated, and its sibling.
    fn show(&self, world: &World, also: impl Fn(&Path, &Path)) {
        let main_files =
            || world.sh(&world.main, "git status --porcelain --ignored -- . ':!.claude'; cat .env");
        let before = main_files();
        let [a, b] = world.create_cached(["a", "b"]);

        write(a.join(self.migration.0), self.migration.1.replace("INSERT", INSERT));
        world.sh(&a, self.migrate);
        world.sh(&a, "git add -A && git commit -qm migrate");
        // Running the steps again keeps the rows.
        world.treeberth(&["setup"]).dir(&a).ok();
        world.in_berth(&a, self.test);
        world.assert_unchanged(&a);

        let mut servers = [&a, &b].map(|worktree| world.dev(worktree));
        for ((worktree, dev), notes) in
            [&a, &b].into_iter().zip(&mut servers).zip([json!(["migrated"]), json!([])])
        {
            let answer: Value =
                serde_json::from_str(&dev.get(world, world.ports_of(worktree)["web"])).unwrap();
            let own = format!("{}_{}_", self.database, worktree.file_name().unwrap().display());
            assert!(answer["database"].as_str().unwrap().starts_with(&own), "{answer}");
            assert_eq!(answer["notes"], notes);
            world.assert_unchanged(worktree);
        }
        also(&a, &b);

        let tables = "SELECT count(*) FROM pg_stat_user_tables";
        assert_eq!(world.pg().sql(self.database, tables), "0", "the main database was migrated");
        world.treeberth(&["rm", "a", "--discard"]).ok();
        world.remove(&b);
        assert_eq!(main_files().replace("!! .claude/\n", ""), before);
        world.pg().sql("postgres", &format!("DROP DATABASE {}", self.database));
        world.audit();
    }
}

/// The venv's own scripts run the worktree's interpreter.
fn assert_own_venv(world: &World, worktree: &Path, script: &str) {
    let venv = worktree.join(".venv").display().to_string();
    assert_eq!(world.sh(worktree, ". .venv/bin/activate; python -c 'import sys; print(sys.prefix)'"), venv);
    assert!(world.sh(worktree, &format!("head -n 2 .venv/bin/{script}")).contains(&venv));
}

#[test]
fn nextjs_runs_in_two_worktrees() {
    let example = Example {
        name: "nextjs",
        database: "shop_dev",
        migration: ("migrations/1735862400000_seed.sql", "-- Up Migration\nINSERT;\n"),
        migrate: "npm run db:migrate",
        test: "npm test",
    };
    let world = example.world();
    example.show(&world, |a, _| {
        assert_eq!(
            world.dotenv(a.join(".env"))["APP_URL"],
            format!("http://localhost:{}", world.ports_of(a)["web"])
        );
    });
}

#[test]
fn a_pnpm_workspace_with_vite_and_drizzle_runs_in_two_worktrees() {
    let example = Example {
        name: "pnpm-vite",
        database: "board_dev",
        migration: ("packages/db/seed.txt", "INSERT;\n"),
        migrate: "cd packages/db && pnpm exec drizzle-kit generate --custom --name seed
            mv seed.txt drizzle/0001_seed.sql && pnpm exec drizzle-kit migrate",
        test: "pnpm test",
    };
    let world = example.world();
    example.show(&world, |_, b| {
        let shim = world.sh(b, "cat apps/web/node_modules/.bin/vite");
        let paths = shim.matches(world.root.to_str().unwrap()).count();
        assert!(paths > 0 && shim.matches(&format!("{}/", b.display())).count() == paths, "{shim}");
        assert_eq!(b.join("apps/web/node_modules/@board/db").canonicalize().unwrap(), b.join("packages/db"));
    });
}

#[test]
fn django_with_uv_runs_in_two_worktrees() {
    let migration = "from django.db import migrations\n\nclass Migration(migrations.Migration):\n    \
        dependencies = [('notes', '0001_initial')]\n    operations = [migrations.RunSQL(\"INSERT\")]\n";
    let example = Example {
        name: "django",
        database: "journal_dev",
        migration: ("notes/migrations/0002_seed.py", migration),
        migrate: "uv run python manage.py migrate",
        // It keeps `test_<database>`, which removal has to find.
        test: "uv run python manage.py test --keepdb",
    };
    let world = example.world();
    example.show(&world, |a, b| {
        assert!(world.pg().databases().contains(&format!("test_{}", world.database(a))));
        assert_own_venv(&world, b, "django-admin");
    });
}

#[test]
fn fastapi_with_alembic_and_split_variables_runs_in_two_worktrees() {
    let migration = "from alembic import op\n\nrevision = '0002'\ndown_revision = '0001'\n\n\
        def upgrade():\n    op.execute(\"INSERT\")\n";
    let example = Example {
        name: "fastapi",
        database: "inbox_dev",
        migration: ("migrations/versions/0002_seed.py", migration),
        migrate: ".venv/bin/alembic upgrade head",
        test: ".venv/bin/pytest",
    };
    let world = example.world();
    example.show(&world, |_, b| assert_own_venv(&world, b, "alembic"));
}

#[test]
fn rails_runs_in_two_worktrees_and_its_tests_spare_the_development_data() {
    let migration = "class Seed < ActiveRecord::Migration[6.1]\n  def up = execute(\"INSERT\")\nend\n";
    let example = Example {
        name: "rails",
        database: "blog_development",
        migration: ("db/migrate/20250102000000_seed.rb", migration),
        migrate: "treeberth run -- bin/rails db:migrate",
        // One worker uses the test database itself, and several leave numbered copies.
        test: "PARALLEL_WORKERS=1 bin/rails test && bin/rails test",
    };
    let mut world = example.world();
    world.write("config/master.key", &"0123456789abcdef".repeat(2));
    // As direnv would have it.
    world.variables.insert("DATABASE_URL".to_owned(), world.pg().url(example.database).into());
    example.show(&world, |_, _| assert!(world.pg().databases().iter().any(|name| name.ends_with("_test-1"))));
}

#[test]
fn axum_with_sqlx_runs_in_two_worktrees_and_gets_no_copy_of_target() {
    let example = Example {
        name: "axum",
        database: "ledger_dev",
        migration: ("migrations/20250102000000_seed.sql", "INSERT;\n"),
        migrate: "test ! -e target && sqlx migrate run",
        test: "cargo test --locked",
    };
    let world = example.world();
    world.write("target/debug/stale", "");
    // Dependencies are compiled once, for all runs.
    let build = Path::new(env!("CARGO_TARGET_TMPDIR")).join("axum");
    write(
        world.home.join(".config/treeberth/config.toml"),
        format!("shell.set = {{ CARGO_BUILD_BUILD_DIR = {build:?}, CARGO_PROFILE_DEV_DEBUG = 'false' }}"),
    );
    example.show(&world, |a, b| assert!(a.join("target").is_dir() && b.join("target").is_dir()));
}

#[test]
fn laravel_runs_seeded_in_two_worktrees() {
    let migration = "<?php return new class extends Illuminate\\Database\\Migrations\\Migration {
        public function up() { Illuminate\\Support\\Facades\\DB::statement(\"INSERT\"); } };";
    let example = Example {
        name: "laravel",
        database: "diary_dev",
        migration: ("database/migrations/2025_01_02_000000_add_note.php", migration),
        migrate: "php artisan migrate",
        test: "php artisan migrate:status",
    };
    let world = example.world();
    example.show(&world, |a, b| {
        assert_eq!([a, b].map(|it| world.pg().sql(&world.own_databases(it)[0], "TABLE users")), ["admin"; 2]);
        assert!(!world.env(a).contains_key("DB_DATABASE"), "it would beat phpunit.xml");
    });
}

#[test]
fn go_with_sql_migrate_and_an_address_for_a_port_runs_in_two_worktrees() {
    let example = Example {
        name: "go",
        database: "memo_dev",
        migration: ("migrations/2_add_note.sql", "-- +migrate Up\nINSERT;\n"),
        migrate: "treeberth run -- sql-migrate up",
        test: "go test .",
    };
    let world = example.world();
    example.show(&world, |a, _| {
        let address = format!("localhost:{}", world.ports_of(a)["web"]);
        assert_eq!(world.dotenv(a.join(".env"))["HTTP_ADDRESS"], address);
    });
}
