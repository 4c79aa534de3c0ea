//! A real MariaDB on a free port, with the database `shop_dev`.

use super::postgres::PASSWORD;
use super::{Cmd, eventually, free_port};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use tempfile::TempDir;

const SMALL: [&str; 3] =
    ["--innodb-log-file-size=4M", "--innodb-buffer-pool-size=16M", "--innodb-flush-log-at-trx-commit=0"];

/// `app` may do anything, and `plain` only use `shop_dev`. Neither is a superuser.
pub struct MariaDb {
    pub port: u16,
    server: Child,
    folder: TempDir,
}

fn on_data(program: &str, data: &Path) -> Command {
    let mut command = Command::new(program);
    command.arg("--no-defaults").arg(format!("--datadir={}", data.display())).args(SMALL);
    // A server that starts deletes every `#sql*` file in its tmpdir, those of other servers too.
    command.arg(format!("--tmpdir={}", data.display()));
    command.args(rustix::process::geteuid().is_root().then_some("--user=root"));
    command
}

/// A data folder to copy, since making one is slow.
static PRISTINE: LazyLock<PathBuf> = LazyLock::new(|| {
    let data = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mariadb");
    treeberth::sys::tree::remove(&data).unwrap();
    Cmd::new(on_data("mariadb-install-db", &data))
        .args(["--auth-root-authentication-method=normal", "--skip-test-db"])
        .ok();
    data
});

impl MariaDb {
    pub fn new() -> Self {
        let (folder, port) = (tempfile::tempdir_in("/tmp").unwrap(), free_port());
        let data = folder.path().join("data");
        treeberth::sys::tree::copy(&PRISTINE, &data).unwrap();
        let mut command = on_data("mariadbd", &data);
        command.args([
            "--bind-address=127.0.0.1",
            &format!("--port={port}"),
            &format!("--socket={}/socket", folder.path().display()),
        ]);
        let mariadb = Self { port, server: command.stderr(Stdio::null()).spawn().unwrap(), folder };
        eventually("MariaDB to start", || mariadb.client("mysql", "SELECT 1").run().code == Some(0));
        let users = format!(
            "CREATE DATABASE shop_dev; CREATE USER app@localhost IDENTIFIED BY '{PASSWORD}', plain@localhost IDENTIFIED BY '{PASSWORD}';
            GRANT ALL ON `%`.* TO app@localhost; GRANT ALL ON shop_dev.* TO plain@localhost"
        );
        mariadb.sql("mysql", &users);
        mariadb
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.path().join("socket")
    }

    pub fn client(&self, database: &str, sql: &str) -> Cmd {
        let socket = format!("--socket={}", self.socket().display());
        Cmd::new(Command::new("mariadb")).args([
            "--no-defaults",
            &socket,
            "-uroot",
            "-NB",
            database,
            "-e",
            sql,
        ])
    }

    #[track_caller]
    pub fn sql(&self, database: &str, sql: &str) -> String {
        self.client(database, sql).ok()
    }

    pub fn databases(&self) -> Vec<String> {
        let sql = "SHOW DATABASES WHERE `Database` NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')";
        self.sql("mysql", sql).lines().map(str::to_owned).collect()
    }

    /// A line for an env file.
    pub fn url(&self, user: &str) -> String {
        format!("DATABASE_URL=mysql://{user}:{PASSWORD}@localhost:{}/shop_dev\n", self.port)
    }
}

impl Drop for MariaDb {
    fn drop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }
}
