//! SQLite. Its databases are files, so they are isolated by being inside the worktree.

use crate::sys::{hash, tree};
use anyhow::{Context, Result};
use rusqlite::backup::Backup;
use rusqlite::{Connection, OpenFlags};
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The worktree's folder for files of ours that have no other place.
pub const OWN_FOLDER: &str = ".treeberth";
const JOURNAL_ENDINGS: [&str; 3] = ["-wal", "-shm", "-journal"];

/// A value that names a SQLite file.
#[derive(Clone)]
pub struct Reference {
    /// The main checkout's file.
    pub main_file: PathBuf,
    /// The worktree's file, from its root.
    pub own_file: PathBuf,
    /// Where the value spells a path that would lead a worktree to `main_file`.
    shared_path: Option<Range<usize>>,
}

impl Reference {
    /// A file that each checkout has at the same `path`.
    pub fn inside(main: &Path, path: &Path) -> Self {
        Self { main_file: main.join(path), own_file: path.components().collect(), shared_path: None }
    }

    /// `dir` is the env file's folder in `main`.
    pub fn parse(key: &str, value: &str, main: &Path, dir: &Path) -> Option<Self> {
        let parts = crate::pattern!(r"(?i)^((?:jdbc:)?sqlite3?(?:\+\w+)?:|file:)?(//)?([^?:]+)(\?.*)?$")
            .captures(value)?;
        let scheme = parts.get(1).map_or("", |it| it.as_str());
        let spelled = parts.get(3)?;
        let is_database_file = crate::pattern!(r"(?i)\.(sqlite3?|db)$").is_match(spelled.as_str());
        let is_database_key = crate::pattern!(r"(?i)DB|DATABASE|SQLITE").is_match(key);
        let is_sqlite = scheme.to_lowercase().contains("sqlite")
            || (is_database_key && (is_database_file || !scheme.is_empty()));
        if !is_sqlite || spelled.as_str() == "/" {
            return None;
        }
        let base = main.join(dir);
        let mut range = spelled.range();
        // After `sqlite:///`, SQLAlchemy and Django read a relative path, and others an absolute one.
        if parts.get(2).is_some()
            && scheme != "file:"
            && let Some(rest) = spelled.as_str().strip_prefix('/')
        {
            let folder = Path::new(rest).parent().unwrap_or(Path::new(""));
            if rest.starts_with('/') || base.join(folder).is_dir() || !Path::new("/").join(folder).is_dir() {
                range.start += 1;
            }
        }
        let path = Path::new(&value[range.clone()]);
        // Prisma reads `file:` paths from the folder of its schema.
        let in_prisma =
            scheme == "file:" && base.join("prisma/schema.prisma").exists() && !base.join(path).exists();
        let main_file =
            tree::resolve(&if in_prisma { base.join("prisma").join(path) } else { base.join(path) });
        let inside = main_file.strip_prefix(main).ok().map(Path::to_owned);
        let shared_path = (path.is_absolute() || inside.is_none()).then_some(range);
        let own_file = inside.unwrap_or_else(|| {
            let digest = hash::of([main_file.as_os_str().as_encoded_bytes()]);
            Path::new(OWN_FOLDER).join(format!(
                "{}-{}",
                &digest[..6],
                crate::sys::store::file_name(&main_file)
            ))
        });
        Some(Self { main_file, own_file, shared_path })
    }

    /// Whether the value, as it stands, means the main checkout's file in a worktree too.
    pub fn leads_to_main(&self) -> bool {
        self.shared_path.is_some()
    }

    /// `value` as `worktree` needs it.
    pub fn rewrite(&self, value: &str, worktree: &Path) -> String {
        let mut value = value.to_owned();
        if let Some(range) = self.shared_path.clone() {
            value.replace_range(range, &worktree.join(&self.own_file).to_string_lossy());
        }
        value
    }
}

pub fn is_database(path: &Path) -> bool {
    let mut header = [0; 16];
    std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header == *b"SQLite format 3\0"
}

pub fn journals_of(database: &Path) -> [PathBuf; 3] {
    JOURNAL_ENDINGS.map(|ending| format!("{}{ending}", database.display()).into())
}

/// The database that `path` would be a journal of.
pub fn owner_of_journal(path: &Path) -> Option<&Path> {
    JOURNAL_ENDINGS.iter().find_map(|ending| path.to_str()?.strip_suffix(ending)).map(Path::new)
}

/// Copies one consistent state of `from`, or an empty database, over `to`. Both may be in use.
pub fn copy(from: Option<&Path>, to: &Path) -> Result<()> {
    let copied = || {
        let source = match from {
            Some(from) => Connection::open_with_flags(from, OpenFlags::SQLITE_OPEN_READ_WRITE)?,
            None => Connection::open_in_memory()?,
        };
        let mut target = Connection::open(to)?;
        let backup = Backup::new(&source, &mut target)?;
        let is_done = || Ok(backup.step(-1)? == rusqlite::backup::StepResult::Done);
        anyhow::ensure!(
            crate::sys::wait_until(Duration::from_secs(10), is_done)?,
            "a transaction holds it locked"
        );
        Ok(())
    };
    copied().with_context(|| format!("cannot copy a SQLite database to {}", to.display()))
}

/// A digest of the schema and the rows of `file`, or of an empty database.
pub fn digest(file: Option<&Path>) -> Result<String> {
    let mut hasher = hash::Hasher::default();
    let Some(file) = file.filter(|file| tree::exists(file)) else { return Ok(hasher.hex()) };
    // Opened for writing, since a read-only connection would leave its journals behind.
    let connection = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let mut tables =
        connection.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage")?;
    let tables: Vec<String> = tables.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    for table in tables.iter().map(String::as_str).chain(["sqlite_schema"]) {
        let mut query = connection.prepare(&format!("SELECT * FROM \"{}\"", table.replace('"', "\"\"")))?;
        let columns = query.column_count();
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            for column in 0..columns {
                hasher.add(format!("{:?}", row.get_ref(column)?));
            }
        }
    }
    Ok(hasher.hex())
}
