//! A sealed world for each test: its own `HOME`, repository, remote and servers.

pub mod client;
mod mariadb;
pub mod postgres;
mod redis;
mod run;
mod world;

pub use mariadb::MariaDb;
pub use postgres::Postgres;
pub use redis::Redis;
pub use run::{Cmd, Run};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
pub use world::World;

pub fn read(path: impl AsRef<Path>) -> String {
    fs_err::read_to_string(path.as_ref()).unwrap()
}

pub fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
    fs_err::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs_err::write(path.as_ref(), contents).unwrap();
}

/// The names in a folder, sorted. Nothing if it is absent.
pub fn names_in(folder: impl AsRef<Path>) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Waits for something that is bound to happen. The limit only keeps a failure from hanging.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(300), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(15));
    }
}

/// A port for a test's own server, apart from treeberth's range and the ephemeral one.
pub fn free_port() -> u16 {
    // In turn, since a port that another test has been given looks free until its server is up.
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| fastrand::u16(..10000).into());
    let mut candidates = std::iter::repeat_with(|| 10000 + NEXT.fetch_add(1, Relaxed) % 10000);
    candidates.find(|port| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

/// Where `scripts/test` installs the tools that are not system packages.
pub fn tools() -> PathBuf {
    std::env::var_os("TEST_TOOLS").expect("run the tests with scripts/test").into()
}

/// A path in treeberth's own repository.
pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
