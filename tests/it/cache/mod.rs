//! The step cache and the spares.

mod background;
mod differential;
mod from_main;
mod observed;
mod oddities;
mod pending;
mod seeds;
mod setup;
mod sharing;
mod together;
mod walk;

use crate::support::{World, names_in};
use std::path::Path;

/// A small app for the real npm, with no configuration, that needs no registry. Each real run of
/// `npm ci` or of its migrations leaves a line in `runs`.
fn app() -> World {
    let world = World::new().with_postgres();
    let npm = treeberth::sys::shell::find_program("npm").unwrap();
    world.install(
        "npm",
        &format!("echo \"$1\" >> {}/runs\nexec {} \"$@\"", world.root.display(), npm.display()),
    );
    world.write("migrate.sh", "for file in migrations/*.sql; do psql -q -v ON_ERROR_STOP=1 \"$DATABASE_URL\" -f \"$file\" || exit; done\n");
    world.write("migrations/1.sql", "CREATE TABLE notes (body text); INSERT INTO notes VALUES ('first');");
    world.write("package.json", r#"{ "name": "shop", "scripts": { "db:migrate": "sh migrate.sh" } }"#);
    world.depend_on("1.0.0");
    world
}

/// Applies each file of `migrations` once, and leaves its name in `runs`.
const MIGRATOR: &str = r#"set -e
psql -q "$DATABASE_URL" -c 'CREATE TABLE IF NOT EXISTS done (name text)' 2>/dev/null
applied=$(psql -At "$DATABASE_URL" -c 'TABLE done')
for file in migrations/*.sql; do
    case $applied in *"$file"*) continue; esac
    psql -q -v ON_ERROR_STOP=1 "$DATABASE_URL" -f "$file" -c "INSERT INTO done VALUES ('$file')"
    [ -z "$TREEBERTH_MAIN" ] || basename "$file" >> "$TREEBERTH_MAIN/../runs"
done
"#;

/// A project with that migrator and `more` steps, and no background builds.
fn migrated(more: &str) -> World {
    let world = World::new().with_postgres();
    world.write("migrate.sh", MIGRATOR);
    world.write("migrations/10.sql", "CREATE TABLE notes (body text)");
    world.configure(&format!(
        "[cache]\nspares = 0\n[[setup]]\nname = 'migrate'\nrun = 'sh migrate.sh'\ndatabase = true\n{more}"
    ));
    world.push();
    world
}

impl World {
    fn notes(&self, worktree: &Path) -> String {
        self.pg().sql(&self.database(worktree), "TABLE notes")
    }

    /// Packs the package `left` at `version`, and depends on it. The tarball stands in for a registry.
    fn depend_on(&self, version: &str) {
        let script = format!(
            r#"mkdir -p ../left && cd ../left && echo '{{"name":"left","version":"{version}","bin":"cli.js"}}' > package.json
            echo 'console.log("{version}")' > cli.js && npm pack --silent
            cd ../shop && npm install --silent --offline ../left/left-{version}.tgz
            for file in package.json package-lock.json; do
                sed -e 's|"left": "file:.*"|"left": "{version}"|' -e "s|file:\.\./|file:$PWD/../|" $file > new; mv new $file
            done"#
        );
        self.sh(&self.main, &script);
        self.push();
        self.runs();
    }

    /// The steps that really ran since this was last asked: `ci`, `run`, or what a test's step wrote.
    fn runs(&self) -> Vec<String> {
        self.settle();
        let file = self.root.join("runs");
        let lines = std::fs::read_to_string(&file).unwrap_or_default().lines().map(str::to_owned).collect();
        treeberth::sys::tree::remove(&file).unwrap();
        lines
    }

    fn warm(&self) {
        self.treeberth(&["warm"]).ok();
    }

    /// How many spares each pool of files has.
    fn spares(&self) -> Vec<usize> {
        let pools = self.state().join("cache/v2/spares");
        names_in(&pools).iter().map(|pool| names_in(pools.join(pool)).len()).collect()
    }

    /// Every file with its mode and its contents, then the schema, the rows and the database's settings.
    fn contents(&self, worktree: &Path) -> String {
        let script = r#"eval "$(treeberth env)"
            find . ! -name .git ! -type d | sort | while read -r file; do
                ls -ld "$file" | cut -c 1-10; echo "$file"; readlink "$file" || cat "$file"
            done
            git status --short
            pg_dump "$DATABASE_URL" | grep -v 'restrict '
            psql -Atq "$DATABASE_URL" -c 'SHOW search_path'"#;
        self.sh(worktree, script)
    }
}
