//! A real Postgres on a free port. `app` has a password and `CREATEDB`, `plain` has only a
//! password, and neither is a superuser.

use super::{Cmd, eventually, free_port, write};
use rustix::process::{Pid, Signal, kill_process};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};
use tempfile::TempDir;

pub const PASSWORD: &str = "s3cret-pw";
const ACCESS: &str = "local all all trust\nhost all postgres all trust\nhost all all all scram-sha-256\n";

pub struct Postgres {
    pub port: u16,
    folder: TempDir,
    server: Mutex<Option<Child>>,
}

/// Postgres refuses to run as root.
static ACCOUNT: LazyLock<Option<(u32, u32)>> = LazyLock::new(|| {
    let id = |flag| Cmd::new(Command::new("id")).args([flag, "postgres"]).ok().parse().unwrap();
    rustix::process::geteuid().is_root().then(|| (id("-u"), id("-g")))
});

pub fn as_owner(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("LC_ALL", "C").current_dir(folder);
    if let Some((user, group)) = *ACCOUNT {
        command.uid(user).gid(group);
    }
    command
}

fn hand_over(folder: &Path) {
    if let Some((user, group)) = *ACCOUNT {
        Cmd::new(Command::new("chown")).args(["-R", &format!("{user}:{group}")]).args([folder]).ok();
    }
}

/// A data folder to copy, since `initdb` is slow.
static PRISTINE: LazyLock<PathBuf> = LazyLock::new(|| {
    let scratch = tempfile::tempdir_in("/tmp").unwrap();
    hand_over(scratch.path());
    Cmd::new(as_owner("initdb", scratch.path()))
        .args(["--no-sync", "-E", "UTF8", "-U", "postgres", "--wal-segsize=1", "data"])
        .ok();
    let roles = format!(
        "CREATE ROLE app LOGIN CREATEDB PASSWORD '{PASSWORD}'\nCREATE ROLE plain LOGIN PASSWORD '{PASSWORD}'\n"
    );
    Cmd::new(as_owner("postgres", scratch.path()))
        .args(["--single", "-D", "data", "postgres"])
        .input(roles)
        .ok();
    write(scratch.path().join("data/pg_hba.conf"), ACCESS);
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("postgres");
    treeberth::sys::tree::remove(&kept).unwrap();
    treeberth::sys::tree::copy(&scratch.path().join("data"), &kept).unwrap();
    kept
});

impl Postgres {
    pub fn new() -> Self {
        // Directly under /tmp, since a socket's path has to be short.
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        treeberth::sys::tree::copy(&PRISTINE, &folder.path().join("data")).unwrap();
        hand_over(folder.path());
        let postgres = Self { port: free_port(), folder, server: Mutex::new(None) };
        postgres.start();
        postgres
    }

    pub fn socket_folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn start(&self) {
        let mut command = as_owner("postgres", self.folder.path());
        command
            .args(["-D", "data", "-F", "-B", "16MB", "-p", &self.port.to_string(), "-k"])
            .arg(self.folder.path());
        let mut server = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        eventually("Postgres to start", || {
            assert!(server.try_wait().unwrap().is_none(), "Postgres ended as it started");
            self.psql("postgres", "postgres").args(["-c", "SELECT"]).run().code == Some(0)
        });
        *self.server.lock().unwrap() = Some(server);
    }

    /// Stops it abruptly, as a crash would.
    pub fn stop(&self) {
        if let Some(mut server) = self.server.lock().unwrap().take() {
            kill_process(Pid::from_child(&server), Signal::QUIT).unwrap();
            server.wait().unwrap();
        }
    }

    pub fn url(&self, database: &str) -> String {
        format!("postgres://app:{PASSWORD}@localhost:{}/{database}", self.port)
    }

    pub fn psql(&self, user: &str, database: &str) -> Cmd {
        let mut command = Command::new("psql");
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        let options = [
            "-XqAt",
            "-v",
            "ON_ERROR_STOP=1",
            "-U",
            user,
            "-d",
            database,
            "-p",
            &self.port.to_string(),
            "-h",
        ];
        Cmd::new(command).args(options).args([self.folder.path()])
    }

    /// The rows, a line each, as `app` gets them.
    #[track_caller]
    pub fn sql(&self, database: &str, statement: &str) -> String {
        self.psql("app", database).args(["-c", statement]).ok()
    }

    /// All but the server's own, sorted.
    pub fn databases(&self) -> Vec<String> {
        let query = "SELECT datname FROM pg_database WHERE datname NOT IN ('postgres', 'template0', 'template1') ORDER BY 1";
        self.sql("postgres", query).lines().map(str::to_owned).collect()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}
