//! What differs between Postgres and MySQL.

use super::in_use::Unused;
use super::names::Owner;
use anyhow::Result;

#[derive(Clone)]
pub struct Listed {
    pub name: String,
    /// For a database of the cache: whether it has been filled completely. See [`Engine::seal`].
    pub is_whole: bool,
}

/// The main checkout's database that an empty one is set up like: encoding, locale, extensions, settings.
pub struct Model<'a> {
    /// There may be none of that name.
    pub name: &'a str,
    /// Whether the project's files create an `extension` or a `schema` of that name, and would fail if it existed.
    pub project_creates: &'a dyn Fn(&str, &str) -> bool,
}

pub trait Engine: Send {
    fn list(&mut self) -> Result<Vec<Listed>>;
    /// Waits for any statement that a killed process of the same owner left running.
    fn await_earlier_statements(&mut self) -> Result<()>;
    /// Makes `name`, empty.
    fn create(&mut self, name: &str, model: &Model<'_>) -> Result<()>;
    /// Makes `name` a copy of `source`, whose sessions are not disturbed.
    fn copy(&mut self, name: &str, source: &str) -> Result<()>;
    /// Renames a database that has no sessions. Of two who try at once, one fails.
    fn rename(&mut self, from: &str, to: &str) -> Result<()>;
    /// Ends the sessions on `name`, and keeps new ones out where the server can.
    fn close(&mut self, name: &str) -> Result<()>;
    fn reopen(&mut self, name: &str) -> Result<()>;
    fn drop(&mut self, database: Unused<'_>) -> Result<()>;
    /// Frees the name of a database that is to go, as quickly as the server allows.
    fn retire(&mut self, database: Unused<'_>, owner: &Owner) -> Result<()>;
    /// Puts `fresh` in the place of `database`, which becomes `old`. A failure leaves both as they were.
    fn swap(&mut self, database: Unused<'_>, fresh: &str, old: &str) -> Result<()>;
    fn size(&mut self, name: &str) -> Result<u64>;
    /// Changes whenever someone else may have written to `name`.
    fn activity(&mut self, name: &str) -> Result<String>;
    /// A digest of the schema and the rows. It is the same for a database and its copy.
    fn digest(&mut self, name: &str) -> Result<String>;
    /// Whether any row or definition holds one of `texts`.
    fn mentions(&mut self, name: &str, texts: &[String]) -> Result<bool>;
    fn check_rights(&mut self, owner: &Owner) -> Result<()>;
    /// The database of the session whose client has the TCP port `port`.
    fn database_of_client(&mut self, port: u16) -> Result<Option<String>>;

    /// Where the server says that it listens. Postgres need not say, since its socket is named after its port.
    fn socket_and_port(&mut self) -> Result<Option<(std::path::PathBuf, u16)>> {
        Ok(None)
    }

    /// Like [`Self::copy`], for a berth's own database. If there is no other way, its sessions are ended.
    fn copy_own(&mut self, name: &str, source: &str) -> Result<()> {
        self.copy(name, source)
    }

    /// Declares a template or a spare whole. Where a rename is atomic, its name already says so.
    fn seal(&mut self, _name: &str) -> Result<()> {
        Ok(())
    }

    /// Renames a spare, unless it is no longer whole.
    fn take_spare(&mut self, spare: &str, to: &str) -> Result<()> {
        self.rename(spare, to)
    }
}
