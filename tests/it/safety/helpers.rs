use crate::support::postgres::PASSWORD;
use crate::support::{Cmd, World, names_in, read, write};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Child;

pub const PORT: &str = "[ports.web]\nenv = \"PORT\"\n";
const STEPS: &str = r#"
[[setup]]
name = "install"
run = "mkdir -p node_modules/left-pad && echo pad > node_modules/left-pad/index.js"
inputs = ["README.md"]
outputs = ["node_modules"]

[[setup]]
name = "migrate"
run = 'psql -Xq "$DATABASE_URL" -c "CREATE TABLE IF NOT EXISTS notes (body text)"'
inputs = ["README.md"]
database = true

[[teardown]]
run = "true"
"#;

/// With a port and an env file.
pub fn plain_world() -> World {
    let world = World::new();
    world.write(".env", "GREETING=hello\n");
    world.configure(PORT);
    world
}

/// With a port, a database, dependencies, a migration and a teardown.
pub fn full_world() -> World {
    let world = World::new().with_postgres();
    world.configure(&format!("{PORT}{STEPS}"));
    world
}

/// [`full_world`] on MariaDB, and with Redis.
pub fn full_world_on_mariadb() -> World {
    let world = World::new().with_mariadb().with_redis();
    let steps = STEPS.replace(r#"psql -Xq "$DATABASE_URL" -c"#, "treeberth-sql");
    let port = world.mariadb().unwrap().port;
    let client = format!(
        "exec mariadb --no-defaults -h127.0.0.1 -P{port} -uapp -p{PASSWORD} \"${{DATABASE_URL##*/}}\" -e \"$1\""
    );
    world.install("treeberth-sql", &client);
    world.configure(&format!("{PORT}{steps}"));
    world
}

/// A world of each engine, with no steps.
pub fn each_engine() -> [World; 2] {
    [World::new().with_postgres(), World::new().with_mariadb()]
}

/// As `prisma migrate reset` and `rails db:reset` do.
pub fn remake(world: &World, database: &str) {
    world.sql("shop_dev", &format!("DROP DATABASE {database}"));
    world.sql("shop_dev", &format!("CREATE DATABASE {database}"));
}

pub fn rename(world: &World, from: &str, to: &str) {
    match world.mariadb() {
        // MariaDB has no such statement, so people make a new database, and drop the old one.
        Some(_) => world.sql("shop_dev", &format!("CREATE DATABASE {to}; DROP DATABASE {from}")),
        None => world.sql("postgres", &format!("ALTER DATABASE {from} RENAME TO {to}")),
    };
}

pub fn redis_index(world: &World, worktree: &Path) -> u16 {
    world.env(worktree)["REDIS_URL"].rsplit('/').next().unwrap().parse().unwrap()
}

/// Gives the main database a row, and the main Redis index a key.
pub fn fill_main(world: &World) {
    world.sql("shop_dev", "CREATE TABLE precious AS SELECT 7 AS n");
    world.redis().ask(0, &["INCR", "precious"]);
}

#[track_caller]
pub fn assert_main_is_whole(world: &World) {
    assert_eq!(world.sql("shop_dev", "SELECT n FROM precious"), "7");
    assert_eq!(world.redis().ask(0, &["EXISTS", "precious"]), 1);
}

/// The same three moves on Redis, for an index whose one key is `key`.
pub mod on_redis {
    use crate::support::World;

    /// Where someone keeps the keys that they have taken out of a berth.
    pub const FOREIGN: u16 = 1;

    pub fn remake(world: &World, index: u16) {
        world.redis().ask(index, &["EVAL", "redis.call('FLUSHDB') return 0", "0"]);
    }

    pub fn rename(world: &World, index: u16, to: &str) {
        let ask = |words: &[&str]| world.redis().ask(index, words);
        ask(&["INCR", "key"]);
        assert_eq!([ask(&["RENAMENX", "key", to]), ask(&["MOVE", to, &FOREIGN.to_string()])], [1, 1]);
    }

    pub fn load_into_main(world: &World, index: u16) {
        assert_eq!(world.redis().ask(index, &["COPY", "key", "key", "DB", "0", "REPLACE"]), 1);
    }
}

pub fn while_disk_is_away(world: &World, work: impl FnOnce()) {
    world.settle();
    world.sh(&world.main, "mkdir -p .claude/worktrees && mv .claude/worktrees ../away");
    work();
    world.settle();
    world.sh(&world.main, "mv ../away .claude/worktrees");
}

/// Lands a worktree's branch as a forge's "Squash and merge" does.
pub fn squash(world: &World, name: &str) {
    world.sh(
        &world.main,
        &format!(
            "git merge -q --squash worktree-{name} && git commit -qm squashed && git push -q origin HEAD"
        ),
    );
}

/// Loads the schema of `database` into the main one, routines included.
pub fn load_schema_into_main(world: &World, database: &str) -> String {
    let dump = match world.mariadb() {
        Some(mariadb) => {
            let socket = format!("--socket={}", mariadb.socket().display());
            world
                .command("mariadb-dump")
                .args(["--no-defaults", &socket, "-uroot", "--no-data", "--routines", database])
                .ok()
        }
        None => world
            .command("pg_dump")
            .args(["--schema-only", "--clean", "--if-exists", &world.pg().url(database)])
            .ok(),
    };
    match world.mariadb() {
        Some(mariadb) => mariadb.sql("shop_dev", &dump),
        None => world.pg().psql("app", "shop_dev").input(dump.clone()).ok(),
    };
    dump
}

/// Makes every entry of the trash older than its 14 days, and lets a pass delete it.
pub fn empty_the_trash(world: &World) {
    world.settle();
    for entry in names_in(world.state().join("trash")) {
        edit_json(&world.state().join("trash").join(entry).join("entry.json"), |it| it["removed"] = 1.into());
    }
    gc(world);
}

/// Like [`audit_all`], after a killed create. The trash may have the ignored files that it had not listed yet.
#[track_caller]
pub fn audit_after_kill(world: &World) {
    world.audit();
    for line in world.treeberth(&["restore"]).ok().lines().skip(1) {
        let holds = line.split_once(" ago").unwrap().1.trim();
        assert!([".env", ".tmp", "node_modules"].iter().any(|made| holds.starts_with(made)), "{line}");
    }
    empty_the_trash(world);
    audit_all(world);
}

/// `soak` if the variable `SOAK` is set.
pub fn rounds(quick: u64, soak: u64) -> u64 {
    if std::env::var_os("SOAK").is_some() { soak } else { quick }
}

pub fn place(world: &World, name: &str) -> PathBuf {
    world.main.join(".claude/worktrees").join(name)
}

pub fn port(world: &World, worktree: &Path) -> u16 {
    world.env(worktree)["PORT"].parse().unwrap()
}

#[track_caller]
pub fn gc(world: &World) -> String {
    world.treeberth(&["gc"]).ok()
}

#[track_caller]
pub fn restore(world: &World, name: &str) -> PathBuf {
    world.treeberth(&["restore", name]).run().path()
}

pub fn background_pass(world: &World) {
    world.hook("SessionStart", serde_json::json!({})).ok();
    world.settle();
}

/// Has git delete every object that nothing refers to.
pub fn prune(world: &World) {
    world.settle();
    world.sh(&world.main, "git worktree prune && git gc -q --prune=now");
}

/// The names that `treeberth restore` lists, sorted.
pub fn trash(world: &World) -> Vec<String> {
    let listing = world.treeberth(&["restore"]).ok();
    let mut names: Vec<String> =
        listing.lines().skip(1).map(|line| line.split(' ').next().unwrap().to_owned()).collect();
    names.sort();
    names
}

/// The file of the only berth or trash entry in `folder`.
#[track_caller]
pub fn only_in(world: &World, folder: &str) -> PathBuf {
    let names = names_in(world.state().join(folder));
    assert_eq!(names.len(), 1, "{names:?}");
    world.state().join(folder).join(&names[0])
}

pub fn edit_json(file: &Path, change: impl FnOnce(&mut Value)) {
    let mut json = serde_json::from_str(&read(file)).unwrap();
    change(&mut json);
    write(file, json.to_string());
}

/// Like [`World::audit`], and the trash is empty too.
#[track_caller]
pub fn audit_all(world: &World) {
    world.audit();
    assert_eq!(world.treeberth(&["restore"]).ok(), "", "left in the trash");
    assert_eq!(names_in(world.state().join("trash")), [""; 0]);
    assert_eq!(world.sh(&world.main, "git for-each-ref refs/treeberth/trash"), "", "pins left");
    assert_eq!(
        world.sh(&world.main, "find .git -name '*.lock' ! -path '.git/treeberth/*'"),
        "",
        "locks left"
    );
}

/// The app would run in a worktree of [`full_world`].
#[track_caller]
pub fn assert_ready(world: &World, worktree: &Path) {
    let database = world.database(worktree);
    assert_ne!(database, "shop_dev");
    assert!(read(worktree.join(".env")).contains(&database));
    assert_eq!(world.sql(&database, "SELECT count(*) FROM notes"), "0");
    assert_eq!(read(worktree.join("node_modules/left-pad/index.js")), "pad\n");
}

/// The fault points that `command` passes, each once.
pub fn points(world: &World, command: Cmd) -> Vec<String> {
    let file = world.root.join("trace");
    write(&file, "");
    command.env("FAULT_TRACE", &file).ok();
    let mut points: Vec<String> = Vec::new();
    for point in read(&file).lines() {
        if !points.iter().any(|seen| seen == point) {
            points.push(point.to_owned());
        }
    }
    points
}

#[track_caller]
pub fn kill_at(point: &str, command: Cmd) {
    let run = command.env("FAULT_POINT", point).run();
    assert_eq!(run.code, None, "{point} was not reached: {run:?}");
}

/// A process that a test started. Its group ends with the test.
pub struct Running(pub Child);

impl Running {
    /// Stands in for the client, a shell or an editor.
    pub fn idle(world: &World, dir: &Path) -> Self {
        Self(world.command("sleep").args(["3600"]).dir(dir).spawn())
    }

    pub fn is_alive(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }

    pub fn signal(&self, signal: Signal) {
        let _ = kill_process_group(Pid::from_child(&self.0), signal);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.is_alive() {
            self.signal(Signal::KILL);
        }
        let _ = self.0.wait();
    }
}

/// Work that only a worktree's files, its index and its HEAD hold.
pub const MIXED_WORK: &str = "git checkout -q --detach && echo c > c && git add c && git commit -qm detached
    echo staged > s && git add s && echo unstaged > s && echo u > u && echo n > notes.private && echo KEY=typed >> .env";

/// All that a person could tell about their work in a worktree.
#[track_caller]
pub fn fingerprint(world: &World, worktree: &Path) -> String {
    let script = r#"git rev-parse --symbolic-full-name HEAD; git log --format='%H %s' --stat; git status --porcelain
        git diff; git diff --cached; grep -v -e ^REDIS_URL= -e ^PORT= -e ^DATABASE_URL= -e '^#' -e '^$' .env || true
        find . -name .git -prune -o -name node_modules -prune -o -type f ! -name .env -exec cksum {} + | sort"#;
    world.sh(worktree, script)
}
