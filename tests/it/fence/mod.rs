//! The fence, against real clients and servers.

mod git_setup;
// On macOS only exported variables lead to the relay, and these take every other route.
#[cfg(target_os = "linux")]
mod mariadb;
#[cfg(target_os = "linux")]
mod postgres;
#[cfg(target_os = "linux")]
mod supervisor;
#[cfg(target_os = "linux")]
mod unavailable;

use crate::support::World;

impl World {
    /// Makes `script` the only step. `keys` are more lines of its settings.
    fn only_step(&self, script: &str, keys: &str) {
        self.configure(&format!("[[setup]]\nname = 'it'\nrun = '''set -e\n{script}'''\n{keys}\n"));
    }

    #[cfg(target_os = "linux")]
    fn tables_in(&self, database: &str) -> String {
        self.pg().sql(database, "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")
    }
}
