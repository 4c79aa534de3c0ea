//! Access times, which show that a file was read or a folder listed, by any program and with no privileges.
//!
//! Linux's `relatime` and APFS move an access time only while it is behind the modification time.

use anyhow::Result;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_OMIT};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

pub const LONG_AGO: Timespec = Timespec { tv_sec: 0, tv_nsec: 0 };
/// Files' times move in steps of up to 10 ms.
pub const TICK: Duration = Duration::from_millis(12);

/// In nanoseconds.
pub fn accessed_at(metadata: &Metadata) -> i128 {
    i128::from(metadata.atime()) * 1_000_000_000 + i128::from(metadata.atime_nsec())
}

/// In nanoseconds.
pub fn modified_at(metadata: &Metadata) -> i128 {
    i128::from(metadata.mtime()) * 1_000_000_000 + i128::from(metadata.mtime_nsec())
}

/// Whether the next read will move the access time.
pub fn is_armed(metadata: &Metadata) -> bool {
    let accessed = accessed_at(metadata);
    let modified = modified_at(metadata);
    accessed < modified || (cfg!(target_os = "linux") && accessed == modified)
}

/// Sets the access time back, so that the next read moves it.
pub fn arm(path: &Path) -> Result<()> {
    let times =
        Timestamps { last_access: LONG_AGO, last_modification: Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT } };
    Ok(rustix::fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}

/// Whether nobody has read `path` since [`arm`].
pub fn is_unread(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.atime() == 0)
}

/// Arms `folder` if listing it moves its access time. If not, it counts as read from now on.
pub fn guard(folder: &Path) -> Result<()> {
    arm(folder)?;
    fs_err::read_dir(folder)?.next();
    if is_unread(folder) {
        let now = std::fs::FileTimes::new().set_accessed(std::time::SystemTime::now());
        return Ok(std::fs::File::open(folder)?.set_times(now)?);
    }
    arm(folder)
}
