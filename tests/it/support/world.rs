//! One project, `shop`, with a remote, seen through an environment of its own.

use super::{Cmd, MariaDb, Postgres, Redis, Run, eventually, names_in, read, source, write};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};
use tempfile::TempDir;

/// What toolchains need to work under another `HOME`: their own places, caches and certificates.
const PASSED_ON: &[&str] = &[
    "CARGO_HOME",
    "RUSTUP_HOME",
    "PYENV_ROOT",
    "GEM_HOME",
    "PNPM_HOME",
    "YARN_CACHE_FOLDER",
    "YARN_GLOBAL_FOLDER",
    "BUN_INSTALL_CACHE_DIR",
    "UV_CACHE_DIR",
    "PIP_CACHE_DIR",
    "POETRY_CACHE_DIR",
    "GOCACHE",
    "GOMODCACHE",
    "GOPATH",
    "GO111MODULE",
    "LARAVEL_AUTOLOAD",
    "NEXT_TELEMETRY_DISABLED",
    "npm_config_cache",
    "npm_config_audit",
    "npm_config_fund",
    "npm_config_update_notifier",
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
];
const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n";

pub struct World {
    pub root: PathBuf,
    pub home: PathBuf,
    pub main: PathBuf,
    pub variables: BTreeMap<String, OsString>,
    postgres: Option<Postgres>,
    mariadb: Option<MariaDb>,
    redis: Option<Redis>,
    _folder: TempDir,
}

impl World {
    /// `main` is an empty folder. Spares are built in the background, as for any user.
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (home, main, bin) = (root.join("home"), root.join("shop"), root.join("bin"));
        write(home.join(".gitconfig"), GIT_CONFIG);
        fs_err::create_dir(&main).unwrap();
        fs_err::create_dir(&bin).unwrap();
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_treeberth"), bin.join("treeberth")).unwrap();
        let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
        let own = [
            ("HOME", home.to_str().unwrap()),
            ("PATH", &path),
            ("LANG", "C.UTF-8"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            // Otherwise URLs would depend on this machine's resolver.
            ("TREEBERTH_DEV__OWN_HOST", "false"),
        ];
        let passed_on = PASSED_ON.iter().filter_map(|name| Some((name.to_string(), std::env::var_os(name)?)));
        let variables = passed_on.chain(own.map(|(name, value)| (name.to_owned(), value.into()))).collect();
        Self { root, home, main, variables, postgres: None, mariadb: None, redis: None, _folder: folder }
    }

    /// A git repository with one commit, pushed to `origin.git` beside it.
    pub fn new() -> Self {
        let world = Self::empty();
        world.write("README.md", "A shop.\n");
        world.write(".gitignore", ".env\n.env.local\n.env.*.local\nnode_modules/\n*.private\n");
        world.sh(
            &world.main,
            "git init -q && git init -q --bare ../origin.git && git remote add origin ../origin.git",
        );
        world.push();
        world.sh(&world.main, "git fetch -q && git remote set-head origin main");
        world
    }

    /// Adds a server with the database `shop_dev`, and a `.env` that names it.
    pub fn with_postgres(mut self) -> Self {
        let postgres = Postgres::new();
        postgres.sql("postgres", "CREATE DATABASE shop_dev");
        self.write(".env", &format!("DATABASE_URL={}\n", postgres.url("shop_dev")));
        self.postgres = Some(postgres);
        self
    }

    /// The same with MariaDB.
    pub fn with_mariadb(mut self) -> Self {
        let mariadb = MariaDb::new();
        self.write(".env", &mariadb.url("app"));
        self.mariadb = Some(mariadb);
        self
    }

    /// Adds a server, and a line in `.env` that names its index 0.
    pub fn with_redis(mut self) -> Self {
        let redis = Redis::new(16);
        self.write(".env", &format!("{}REDIS_URL={}\n", read(self.main.join(".env")), redis.url(0)));
        self.redis = Some(redis);
        self
    }

    /// Commits an app from `examples/`, and makes its env files from their examples.
    pub fn with_example(self, name: &str) -> Self {
        let script = r#"(cd "$1" && git ls-files -z | xargs -0 tar cf -) | tar xf -
            for example in $(find . -name .env.example); do sed "$2" "$example" > "${example%.example}"; done"#;
        let password = super::postgres::PASSWORD;
        let edits = format!(
            "s/5432/{}/; s/app:app@/app:{password}@/; s/PASSWORD=app/PASSWORD={password}/",
            self.pg().port
        );
        self.command("sh")
            .args(["-ec", script, "sh"])
            .args([source("examples").join(name)])
            .args([edits])
            .ok();
        self.push();
        self
    }

    /// For a test that counts runs or looks at the cache: nothing is built in the background.
    pub fn without_spares(mut self) -> Self {
        self.variables.insert("TREEBERTH_CACHE__SPARES".into(), "0".into());
        self
    }

    pub fn pg(&self) -> &Postgres {
        self.postgres.as_ref().unwrap()
    }

    pub fn mariadb(&self) -> Option<&MariaDb> {
        self.mariadb.as_ref()
    }

    pub fn redis(&self) -> &Redis {
        self.redis.as_ref().unwrap()
    }

    /// Runs a statement on Postgres or on MariaDB, whichever this world has.
    #[track_caller]
    pub fn sql(&self, database: &str, statement: &str) -> String {
        match &self.mariadb {
            Some(mariadb) => mariadb.sql(database, statement),
            None => self.pg().sql(database, statement),
        }
    }

    /// Those of its Postgres and its MariaDB, less the cache's, sorted.
    pub fn databases(&self) -> Vec<String> {
        let all = self
            .postgres
            .iter()
            .flat_map(Postgres::databases)
            .chain(self.mariadb.iter().flat_map(MariaDb::databases));
        let mut names: Vec<String> = all.filter(|name| !name.contains("_cache_")).collect();
        names.sort();
        names
    }

    /// The numbers that are claimed in the user's registry, ports and Redis indexes, less the main checkout's index 0.
    pub fn claims(&self) -> Vec<String> {
        let registry = self.home.join(".local/state/treeberth/registry");
        let all = names_in(&registry).into_iter().flat_map(|kind| names_in(registry.join(kind)));
        all.filter(|name| !name.starts_with('.') && name != "0").collect()
    }

    /// treeberth's own folder.
    pub fn state(&self) -> PathBuf {
        self.main.join(".git/treeberth")
    }

    /// Writes a file of the main checkout.
    pub fn write(&self, path: &str, text: &str) {
        write(self.main.join(path), text);
    }

    pub fn configure(&self, toml: &str) {
        self.write(".claude/treeberth.toml", toml);
    }

    /// Puts a shell script first on `PATH`.
    pub fn install(&self, program: &str, script: &str) {
        let file = self.root.join("bin").join(program);
        // Written by a child, since a file that any of our threads has open cannot be executed.
        self.command("tee").args([&file]).input(format!("#!/bin/sh\n{script}\n")).ok();
        fs_err::set_permissions(file, std::fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Commits all in the main checkout, and pushes it.
    pub fn push(&self) {
        self.sh(&self.main, "git add -A && git commit -q --allow-empty -m change && git push -q origin HEAD");
    }

    /// In the main checkout, unless it is given another folder.
    pub fn command(&self, program: &str) -> Cmd {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables).current_dir(&self.main);
        Cmd::new(command)
    }

    #[track_caller]
    pub fn sh(&self, dir: &Path, script: &str) -> String {
        self.command("sh").args(["-ec", script]).dir(dir).ok()
    }

    pub fn treeberth(&self, args: &[&str]) -> Cmd {
        self.command("treeberth").args(args)
    }

    /// `treeberth hook`, given `fields` as the client would send them from the main checkout.
    pub fn hook(&self, event: &str, fields: Value) -> Cmd {
        let mut payload = json!({ "session_id": "s", "transcript_path": "/t.jsonl", "cwd": self.main, "hook_event_name": event });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.treeberth(&["hook"]).input(payload.to_string())
    }

    pub fn create_hook(&self, name: &str) -> Cmd {
        self.hook("WorktreeCreate", json!({ "name": name }))
    }

    pub fn remove_hook(&self, path: &Path) -> Cmd {
        let dir = if path.is_dir() { path } else { &self.main };
        self.hook("WorktreeRemove", json!({ "worktree_path": path, "cwd": path })).dir(dir)
    }

    #[track_caller]
    pub fn create(&self, name: &str) -> PathBuf {
        self.create_hook(name).run().path()
    }

    #[track_caller]
    pub fn remove(&self, path: &Path) -> Run {
        let run = self.remove_hook(path).run();
        assert_eq!(run.ok(), "");
        run
    }

    pub fn env(&self, worktree: &Path) -> BTreeMap<String, String> {
        serde_json::from_str(&self.treeberth(&["env", "--json"]).dir(worktree).ok()).unwrap()
    }

    /// The name of the database in a worktree's `DATABASE_URL`.
    pub fn database(&self, worktree: &Path) -> String {
        self.env(worktree)["DATABASE_URL"].rsplit('/').next().unwrap().to_owned()
    }

    pub fn ls(&self) -> Vec<Value> {
        serde_json::from_str(&self.treeberth(&["ls", "--json"]).ok()).unwrap()
    }

    #[track_caller]
    pub fn assert_unchanged(&self, checkout: &Path) {
        assert_eq!(self.sh(checkout, "git status --porcelain"), "", "in {}", checkout.display());
    }

    /// The ids of the processes that have one of this world's paths as an argument or as their folder.
    pub fn processes(&self, is_wanted: impl Fn(&sysinfo::Process) -> bool) -> Vec<u32> {
        let mut system = System::new().unwrap();
        let details = ProcessRefreshKind::nothing()
            .without_tasks()
            .with_cmd(UpdateKind::Always)
            .with_cwd(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        let is_ours = |it: &&sysinfo::Process| {
            it.cmd().iter().map(Path::new).chain(it.cwd()).any(|path| path.starts_with(&self.root))
        };
        system
            .processes()
            .values()
            .filter(is_ours)
            .filter(|it| is_wanted(it))
            .map(|it| it.pid().as_u32())
            .collect()
    }

    /// Waits for every background pass to end.
    pub fn settle(&self) {
        // A process that is just starting has no arguments yet, so look twice.
        let mut quiet_looks = 0;
        eventually("the background pass", || {
            let is_quiet = self.processes(|it| it.cmd().iter().any(|word| word == "background")).is_empty();
            quiet_looks = if is_quiet { quiet_looks + 1 } else { 0 };
            quiet_looks == 2
        });
    }

    /// Once the background pass is over, nothing of any berth is left. The cache and the trash may be.
    #[track_caller]
    pub fn audit(&self) {
        self.settle();
        let nothing = Vec::<String>::new();
        for folder in ["berths", "leftovers", "staging", "garbage", "snapshots", "started", "anchors"] {
            let mut names = names_in(self.state().join(folder));
            names.retain(|name| !name.starts_with(".tmp"));
            assert_eq!(names, nothing, "left in {folder}");
        }
        assert_eq!(names_in(self.main.join(".claude/worktrees")), nothing, "folders left");
        assert_eq!(names_in(self.main.join(".git/worktrees")), nothing, "git still lists worktrees");
        assert_eq!(self.sh(&self.main, "git for-each-ref 'refs/heads/worktree-*'"), "", "branches left");
        let mut claims = names_in(self.home.join(".local/state/treeberth/registry/ports"));
        claims.retain(|name| !name.starts_with(".tmp"));
        assert_eq!(claims, nothing, "ports left");
        assert!(
            self.databases().iter().all(|name| name == "shop_dev"),
            "databases left: {:?}",
            self.databases()
        );
        if let Some(redis) = &self.redis {
            assert_eq!(self.claims(), nothing, "indexes left");
            assert!((1..16).all(|index| redis.ask(index, &["DBSIZE"]) == 0), "keys left");
        }
        eventually("the berths' processes to end", || self.processes(|_| true).is_empty());
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.settle();
    }
}
