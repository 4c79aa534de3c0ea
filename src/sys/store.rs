//! Small files: read within a limit, replaced atomically, private to the user.

use super::problem;
use anyhow::{Context, Result, anyhow};
use etcetera::BaseStrategy;
use fs_err::os::unix::fs::OpenOptionsExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::{DirBuilder, Permissions};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// The format of every file but a berth's record, which has a version of its own.
const FORMAT_VERSION: u32 = 1;
/// The most that is read of hook input, an env file or a settings file.
pub const SIZE_LIMIT: u64 = 4 << 20;

#[derive(Serialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    data: T,
}

pub fn user_config_dir() -> Result<PathBuf> {
    Ok(etcetera::choose_base_strategy()?.config_dir().join("treeberth"))
}

pub fn user_state_dir() -> Result<PathBuf> {
    let base = etcetera::choose_base_strategy()?;
    Ok(base.state_dir().unwrap_or_else(|| base.data_dir()).join("treeberth"))
}

pub fn read_limited(source: impl Read, name: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > SIZE_LIMIT {
        let cause = format!("{name} is over the limit of {} MiB", SIZE_LIMIT >> 20);
        return Err(problem(cause, "make it smaller, or check that it is the right one"));
    }
    Ok(bytes)
}

/// A user's file, or `None` if there is no regular file there.
pub fn read_optional(path: &Path) -> Result<Option<Vec<u8>>> {
    path.is_file().then(|| read_limited(fs_err::File::open(path)?, &path.display().to_string())).transpose()
}

/// A user's text file, less its byte order mark.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = read_optional(path)? else { return Ok(None) };
    let text = str::from_utf8(&bytes)
        .map_err(|_| problem(format!("{} is not UTF-8", path.display()), "save it as UTF-8"))?;
    Ok(Some(text.trim_start_matches('\u{feff}').to_owned()))
}

/// One of our own JSON files, or `None` if it is absent.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    load_up_to(path, FORMAT_VERSION, |_, bytes| serde_json::from_slice(bytes))
}

/// Like [`load`], for a format whose version is now `current`. `parse` is given the file's version.
pub fn load_up_to<T>(
    path: &Path,
    current: u32,
    parse: impl FnOnce(u32, &[u8]) -> serde_json::Result<T>,
) -> Result<Option<T>> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let bytes = match fs_err::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        bytes => bytes?,
    };
    let damaged =
        |error| problem(format!("{} is damaged: {error}", path.display()), "repair or delete that file");
    let Header { version } = serde_json::from_slice(&bytes).map_err(damaged)?;
    if version > current {
        let cause = format!("{} was written by a newer version of treeberth", path.display());
        return Err(problem(cause, "upgrade with `cargo install --locked treeberth`"));
    }
    parse(version, &bytes).map(Some).map_err(damaged)
}

pub fn encode(data: &impl Serialize) -> Result<Vec<u8>> {
    Ok(serde_json::to_vec_pretty(&Versioned { version: FORMAT_VERSION, data })?)
}

pub fn save(path: &Path, data: &impl Serialize) -> Result<()> {
    save_version(path, FORMAT_VERSION, data)
}

pub fn save_version(path: &Path, version: u32, data: &impl Serialize) -> Result<()> {
    make_private_dir(parent(path)?)?;
    replace(path, &serde_json::to_vec_pretty(&Versioned { version, data })?, 0o600)
}

/// Replaces `path` in one step. A link there is replaced, not written through.
pub fn replace(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let written = stage(path, bytes, mode).and_then(|file| Ok(file.persist(path)?));
    written.map(drop).with_context(|| format!("cannot write {}", path.display()))
}

/// A finished temporary file beside `path`.
pub fn stage(path: &Path, bytes: &[u8], mode: u32) -> Result<tempfile::NamedTempFile> {
    let mut file = tempfile::NamedTempFile::new_in(parent(path)?)?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(Permissions::from_mode(mode))?;
    Ok(file)
}

/// Whether it is named like what [`stage`] makes, which a kill can leave behind.
pub fn is_temporary(path: &Path) -> bool {
    file_name(path).strip_prefix(".tmp").is_some_and(|random| random.len() == 6)
}

pub fn open_append(path: &Path) -> Result<fs_err::File> {
    make_private_dir(parent(path)?)?;
    Ok(fs_err::OpenOptions::new().create(true).append(true).mode(0o600).open(path)?)
}

pub fn append(path: &Path, line: &str) -> Result<()> {
    Ok(open_append(path)?.write_all(format!("{line}\n").as_bytes())?)
}

/// Appends to a log. One that has passed `limit` bytes first replaces its older part, `NAME.log.1`.
pub fn append_bounded(log: &Path, line: &str, limit: u64) -> Result<()> {
    if log.metadata().is_ok_and(|it| it.len() > limit) {
        let _ = std::fs::rename(log, log.with_extension("log.1"));
    }
    append(log, line)
}

/// Sets the modification time of an existing file to now.
pub fn touch(path: &Path) -> Result<()> {
    Ok(std::fs::File::open(path)?.set_modified(std::time::SystemTime::now())?)
}

pub fn make_private_dir(path: &Path) -> Result<()> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(path);
    made.with_context(|| format!("cannot create {}", path.display()))
}

pub fn parent(path: &Path) -> Result<&Path> {
    path.parent().ok_or_else(|| anyhow!("{} is in no folder", path.display()))
}

/// What is in a folder, sorted, less temporary files. Nothing if it is absent.
pub fn list(dir: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| !is_temporary(path));
    paths.sort();
    paths
}

/// The folders in one of our own folders. Files there, such as `.DS_Store`, are strays.
pub fn list_folders(dir: &Path) -> Vec<PathBuf> {
    list(dir).into_iter().filter(|path| path.is_dir() && !file_name(path).starts_with('.')).collect()
}

/// Changes whenever the file is written or replaced.
pub fn file_stamp(file: &Path) -> Option<String> {
    let metadata = file.metadata().ok()?;
    Some(format!("{} {} {}.{}", metadata.ino(), metadata.len(), metadata.mtime(), metadata.mtime_nsec()))
}

/// Tells a folder from another that later takes its place.
pub fn folder_stamp(folder: &Path) -> Option<String> {
    let metadata = folder.symlink_metadata().ok().filter(|it| it.is_dir())?;
    // Inode numbers are used again at once, so one without a birth time proves nothing.
    let born = metadata.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    Some(format!("{} {born:?}", metadata.ino()))
}

pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Seconds since `path` was written, or `u64::MAX` if it is absent.
pub fn seconds_since_write(path: &Path) -> u64 {
    let modified = path.symlink_metadata().and_then(|metadata| metadata.modified());
    modified.map_or(u64::MAX, |time| time.elapsed().unwrap_or_default().as_secs())
}
