//! A seeded walk over commits. At each, a new worktree must equal a clone that was set up by hand.
//!
//! `SOAK=1` makes it 200 commits long, and `SEED` chooses another walk.

use super::MIGRATOR;
use crate::support::World;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use treeberth::sys::store;
use treeberth::sys::tree::{self, Visit};

const PACKAGES: [&str; 3] = ["one", "two", "three"];

/// Lists a folder, follows a link, looks for a file that may be absent, and would show if it ran twice.
const OWN_SCRIPT: &str = r#"for file in theme/*; do echo "$file"; cat "$file"; done >> "$1/theme.txt"
cat links/current >> generated.private
[ ! -e options/extra.txt ] || cat options/extra.txt >> generated.private
"#;

/// Each package is at versions 1 and 2, with files that tell them apart.
const PACK: &str = r#"
import io, json, sys, tarfile, zipfile
for name in sys.argv[1:]:
    for number in 1, 2:
        version = f"{number}.0.0"
        with tarfile.open(f"vendor/{name}-{version}.tgz", "w:gz") as archive:
            manifest = json.dumps({"name": name, "version": version, "bin": {f"{name}{number}": f"v{number}.js"}})
            for file, text in ("package.json", manifest), (f"v{number}.js", version):
                info = tarfile.TarInfo("package/" + file)
                info.size = len(text)
                archive.addfile(info, io.BytesIO(text.encode()))
        with zipfile.ZipFile(f"vendor/{name}-{version}-py3-none-any.whl", "w") as wheel:
            info = f"{name}-{version}.dist-info/"
            wheel.writestr(f"{name}/v{number}.py", "")
            wheel.writestr(info + "METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(info + "RECORD", "")
"#;

const UV_INSTALL: &str = "uv sync -q --frozen --offline && sh scripts/own.sh .venv";

#[derive(Clone, Copy, PartialEq)]
enum Manager {
    Npm,
    Pnpm,
    Uv,
}

struct Walk {
    world: World,
    manager: Manager,
    random: fastrand::Rng,
    /// Of each package. 0 if it is absent.
    versions: [u8; 3],
}

impl Walk {
    fn start(manager: Manager, seed: u64) -> Self {
        let world = World::new().with_postgres();
        world.write(".gitignore", ".env\n*.private\nnode_modules\n.venv\n");
        world.write("migrate.sh", MIGRATOR);
        world.write("scripts/own.sh", OWN_SCRIPT);
        world.write("migrations/5000.sql", "CREATE TABLE notes (id serial, body text)");
        world.write("vendor/pack.py", PACK);
        world.sh(
            &world.main,
            "mkdir src theme links options; for it in src theme options; do echo 0 > $it/0.txt; done",
        );
        world.sh(
            &world.main,
            &format!("ln -s ../src/0.txt links/current; python3 vendor/pack.py {}", PACKAGES.join(" ")),
        );
        if manager == Manager::Uv {
            world.configure(&format!(
                "[[setup]]\nname = 'install'\nrun = '{UV_INSTALL}'\noutputs = ['.venv']\nreads_env = false\n\
                 [[setup]]\nname = 'migrate'\nrun = 'sh migrate.sh'\ndatabase = true"
            ));
        }
        let walk = Self { world, manager, random: fastrand::Rng::with_seed(seed), versions: [1, 0, 0] };
        walk.lock();
        walk
    }

    fn lock(&self) {
        let wanted = PACKAGES.iter().zip(self.versions).filter(|(_, version)| *version > 0);
        if self.manager == Manager::Uv {
            let list: Vec<String> = wanted.map(|(name, version)| format!("{name}=={version}.0.0")).collect();
            let project = format!(
                "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.8'\ndependencies = {list:?}"
            );
            self.world.write(
                "pyproject.toml",
                &format!("{project}\n[tool.uv]\nno-index = true\nfind-links = ['vendor']"),
            );
        } else {
            let dependencies: serde_json::Map<_, _> = wanted
                .map(|(name, version)| {
                    (name.to_string(), format!("file:vendor/{name}-{version}.0.0.tgz").into())
                })
                .collect();
            let scripts = serde_json::json!({ "postinstall": "sh scripts/own.sh node_modules", "db:migrate": "sh migrate.sh" });
            let package =
                serde_json::json!({ "name": "shop", "scripts": scripts, "dependencies": dependencies });
            self.world.write("package.json", &package.to_string());
        }
        let command = match self.manager {
            Manager::Npm => "npm install --package-lock-only --ignore-scripts --offline",
            Manager::Pnpm => "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts --offline",
            Manager::Uv => "uv lock -q --offline",
        };
        self.world.sh(&self.world.main, command);
    }

    /// Makes a change of this `kind`, and says what it was.
    fn change(&mut self, kind: usize, serial: usize) -> String {
        let folder = ["src", "theme", "options"][self.random.usize(..3)];
        let file = format!("{folder}/{}.txt", ["1", "2", "extra"][self.random.usize(..3)]);
        let migration = |number: usize| {
            format!("echo \"INSERT INTO notes (body) VALUES ('{serial}')\" > migrations/{number}.sql")
        };
        let script = match kind {
            0 => {
                let package = self.random.usize(..3);
                self.versions[package] = (self.versions[package] + self.random.u8(1..3)) % 3;
                // With no package at all, the managers differ on whether they make their folder.
                self.versions[0] = self.versions[0].max(1);
                self.lock();
                return format!("packages at {:?}", self.versions);
            }
            1 => migration(6000 + 2 * serial),
            2 => migration(5999 + self.random.usize(..=2 * serial)),
            3 => format!("echo {serial} > {file}"),
            4 => format!("echo {serial} > {folder}/0.txt"),
            5 => format!("rm -f {file}; ls migrations/* | sed -n 9p | xargs rm -f"),
            6 => format!("[ ! -e {file} ] || mv {file} {folder}/{serial}.txt"),
            _ => format!("ln -sf ../{folder}/0.txt links/current"),
        };
        self.world.sh(&self.world.main, &script);
        script
    }

    /// Files with modes and contents, less the managers' notes of when they ran, and then the database.
    fn contents(&self, checkout: &Path, url: &str) -> String {
        let describe = |path: &Path, metadata: &Metadata| {
            let name = store::file_name(path);
            if [".git", ".env", "uv_cache.json"].contains(&name) || name.starts_with(".pnpm-workspace-state")
            {
                return Ok(Visit::Skip);
            } else if metadata.is_dir() {
                return Ok(Visit::Enter);
            }
            let file = checkout.join(path);
            let bytes = file
                .read_link()
                .map_or_else(|_| fs_err::read(&file), |it| Ok(it.into_os_string().into_encoded_bytes()))?;
            let text = String::from_utf8_lossy(&bytes).replace(checkout.to_str().unwrap(), "");
            let lines: Vec<&str> = text
                .lines()
                .filter(|line| !line.contains("prunedAt") && !line.contains("uv_cache.json"))
                .collect();
            Ok(Visit::Take(format!("{} {:o}\n{}\n", path.display(), metadata.mode(), lines.join("\n"))))
        };
        let mut files = tree::gather(checkout, describe).unwrap();
        files.sort();
        files.concat() + &self.world.sh(checkout, &format!("pg_dump {url} | grep -v 'restrict '"))
    }

    fn by_hand(&self) -> String {
        let install = match self.manager {
            Manager::Npm => "npm ci",
            Manager::Pnpm => "pnpm install --frozen-lockfile --package-import-method=clone-or-copy",
            Manager::Uv => UV_INSTALL,
        };
        let world = &self.world;
        let url = world.sh(&world.main, ". ./.env; echo $DATABASE_URL");
        let clear = "SET client_min_messages = error; DO $$ DECLARE t text; BEGIN FOR t IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP EXECUTE 'DROP TABLE ' || t; END LOOP; END $$";
        world.pg().sql("shop_dev", clear);
        world.sh(
            &world.root,
            &format!(
                "rm -rf clone; git clone -q shop clone; cd clone; {install}; DATABASE_URL={url} sh migrate.sh"
            ),
        );
        self.contents(&world.root.join("clone"), &url)
    }
}

fn walk(manager: Manager) {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut walk = Walk::start(manager, seed);
    let commits = if std::env::var_os("SOAK").is_some() { 200 } else { 5 };
    let mut shortcuts = 0;
    for serial in 0..commits {
        // Even a short walk has a change of packages and a new migration.
        let kinds =
            [if serial % 5 < 2 { walk.random.usize(..8) } else { serial % 5 - 2 }, walk.random.usize(3..8)];
        let changes: Vec<String> =
            kinds.into_iter().take(1 + serial % 2).map(|kind| walk.change(kind, serial)).collect();
        let world = &walk.world;
        world.sh(&world.main, "git add -A; git commit -q --allow-empty -m change; git push -q origin HEAD");
        let run = world.treeberth(&["new", "walker"]).run();
        shortcuts += run.stderr.matches("on top of an earlier result").count();
        let path = run.path();
        let cached = walk.contents(&path, &world.sh(&path, ". ./.env; echo $DATABASE_URL"));
        world.remove(&path);
        let fresh = walk.by_hand();
        let difference = cached.lines().zip(fresh.lines()).find(|(cached, fresh)| cached != fresh);
        assert!(
            cached == fresh,
            "seed {seed}, commit {serial}, after {changes:?}: {difference:?}\n{}",
            run.stderr
        );
        world.settle();
        eprintln!("commit {serial} is the same, after {shortcuts} short cuts");
    }
    assert!(shortcuts > 0, "no step started from an earlier result");
}

#[test]
fn with_npm() {
    walk(Manager::Npm);
}

#[test]
fn with_pnpm() {
    walk(Manager::Pnpm);
}

#[test]
fn with_uv() {
    walk(Manager::Uv);
}
