//! Whole folders: walk, copy, move and delete. Nothing here follows a link.

use super::{access, hash, interrupt, store};
use anyhow::Result;
use rayon::prelude::*;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};
use serde::{Deserialize, Serialize};
use std::fs::{Metadata, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// Enough about a tree to tell its size, and to notice damage.
#[derive(Serialize, Deserialize, Default, Clone, Copy, PartialEq)]
pub struct Tally {
    /// Folders too.
    pub files: u64,
    pub bytes: u64,
    /// The sum of the files' modification times and modes, which copies keep.
    pub times: u64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.files += other.files;
        self.bytes += other.bytes;
        self.times = self.times.wrapping_add(other.times);
    }
}

impl Tally {
    /// Roughly the space that a clone takes.
    pub fn as_clone(self) -> u64 {
        self.files * 512
    }

    /// Roughly the space taken, since a file fills half a block more than its length.
    pub fn on_disk(self) -> u64 {
        self.bytes + self.files * 2048
    }
}

/// Unlike `Path::exists`, true for a dangling link.
pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Unlike `!exists(path)`, false if we are not allowed to look, or the disk fails.
pub fn is_absent(path: &Path) -> bool {
    let error = path.symlink_metadata().err();
    error.is_some_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
}

/// Unlike `Path::is_dir`, false for a link to one.
pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}

/// Visits `path` and all below it, in parallel. A folder is entered if `visit` returns true.
pub fn walk(path: &Path, visit: &(impl Fn(&Path, &Metadata) -> Result<bool> + Sync)) -> Result<()> {
    let metadata = fs_err::symlink_metadata(path)?;
    if !visit(path, &metadata)? || !metadata.is_dir() {
        return Ok(());
    }
    interrupt::check()?;
    let children = fs_err::read_dir(path)?.map(|entry| Ok(entry?.path()));
    children.collect::<Result<Vec<PathBuf>>>()?.par_iter().try_for_each(|child| {
        // A running program may delete what we have just listed.
        walk(child, visit).or_else(|error| if is_absent(child) && exists(path) { Ok(()) } else { Err(error) })
    })
}

/// What to do with a path in [`gather`].
pub enum Visit<T> {
    /// Collect this, and go no deeper.
    Take(T),
    /// Collect this, and go on below it.
    TakeAndEnter(T),
    Enter,
    Skip,
}

/// Walks below `root`, and collects what `visit` takes. Paths are relative to `root`.
pub fn gather<T: Send>(
    root: &Path,
    visit: impl Fn(&Path, &Metadata) -> Result<Visit<T>> + Sync,
) -> Result<Vec<T>> {
    let (sender, taken) = std::sync::mpsc::channel();
    walk(root, &|path, metadata| {
        let relative = path.strip_prefix(root)?;
        if relative.as_os_str().is_empty() && metadata.is_dir() {
            return Ok(true);
        }
        Ok(match visit(relative, metadata)? {
            Visit::Take(item) => sender.send(item).is_err(),
            Visit::TakeAndEnter(item) => sender.send(item).is_ok(),
            Visit::Enter => true,
            Visit::Skip => false,
        })
    })?;
    Ok(taken.try_iter().collect())
}

/// Walks like [`walk`], and counts the paths for which `visit` returns true.
fn count(path: &Path, visit: impl Fn(&Path, &Metadata) -> Result<bool> + Sync) -> Result<Tally> {
    let [files, bytes, times] = [0; 3].map(AtomicU64::new);
    walk(path, &|path, metadata| {
        let wanted = visit(path, metadata)?;
        if wanted {
            files.fetch_add(1, Relaxed);
        }
        if wanted && !metadata.is_dir() {
            bytes.fetch_add(metadata.len(), Relaxed);
        }
        if wanted && metadata.is_file() {
            times.fetch_add(
                (access::modified_at(metadata) as u64).wrapping_add(metadata.mode().into()),
                Relaxed,
            );
        }
        Ok(wanted)
    })?;
    Ok(Tally { files: files.into_inner(), bytes: bytes.into_inner(), times: times.into_inner() })
}

pub fn measure(path: &Path) -> Result<Tally> {
    count(path, |_, _| Ok(true))
}

pub fn copy(from: &Path, to: &Path) -> Result<Tally> {
    // APFS clones a whole folder in one call.
    if cfg!(target_os = "macos") && is_folder(from) && reflink_copy::reflink(from, to).is_ok() {
        return measure(to);
    }
    copy_where(from, to, |_, _| Ok(true))
}

/// Whether copies inside `folder` are clones, which take almost no space.
pub fn has_clones(folder: &Path) -> bool {
    tempfile::tempdir_in(folder).is_ok_and(|trial| {
        let original = trial.path().join("original");
        let copy = trial.path().join("copy");
        std::fs::write(&original, "text").is_ok() && reflink_copy::reflink(original, copy).is_ok()
    })
}

/// When a file's contents, mode or place last changed, in nanoseconds. No program can set it back.
pub fn changed_at(metadata: &Metadata) -> u64 {
    (metadata.ctime() * 1_000_000_000 + metadata.ctime_nsec()) as u64
}

/// Whether `holds` is true of anything at or below `path`, or some of that cannot be read.
pub fn any(path: &Path, holds: impl Fn(&Path, &Metadata) -> bool + Sync) -> bool {
    walk(path, &|path, metadata| if holds(path, metadata) { anyhow::bail!("found") } else { Ok(true) })
        .is_err()
}

/// Copies what `wanted` accepts, with modes and times, by cloning where the file system can.
/// Sockets and pipes are left out.
pub fn copy_where(
    from: &Path,
    to: &Path,
    wanted: impl Fn(&Path, &Metadata) -> Result<bool> + Sync,
) -> Result<Tally> {
    let clones = AtomicBool::new(true);
    count(from, |source, metadata| {
        if !(metadata.is_dir() || metadata.is_file() || metadata.is_symlink()) || !wanted(source, metadata)? {
            return Ok(false);
        }
        let target = rebase(source, from, to).unwrap_or_default();
        if metadata.is_dir() {
            fs_err::create_dir(&target)?;
            fs_err::set_permissions(&target, Permissions::from_mode(metadata.mode() | 0o700))?;
        } else if metadata.is_symlink() {
            fs_err::os::unix::fs::symlink(fs_err::read_link(source)?, &target)?;
        } else {
            if !(clones.load(Relaxed) && reflink_copy::reflink(source, &target).is_ok()) {
                clones.store(false, Relaxed);
                fs_err::copy(source, &target)?;
            }
            // Build tools would take a copy with a new time for newer than its sources.
            let time = Timespec { tv_sec: metadata.mtime(), tv_nsec: metadata.mtime_nsec() as _ };
            let times = Timestamps { last_access: access::LONG_AGO, last_modification: time };
            rustix::fs::utimensat(CWD, &target, &times, AtFlags::SYMLINK_NOFOLLOW)?;
        }
        Ok(true)
    })
}

/// `path` with its prefix `from` changed to `to`.
pub fn rebase(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    Some(join(to, path.strip_prefix(from).ok()?))
}

/// Deletes a file or a folder, read-only parts included. What is absent is no error.
pub fn remove(path: &Path) -> Result<()> {
    let delete = || match fs_err::symlink_metadata(path)?.is_dir() {
        true => fs_err::remove_dir_all(path),
        false => fs_err::remove_file(path),
    };
    match delete() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(()),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            walk(path, &|path, metadata| {
                if metadata.is_dir() {
                    fs_err::set_permissions(path, Permissions::from_mode(0o700))?;
                }
                Ok(true)
            })?;
            Ok(delete()?)
        }
        result => Ok(result?),
    }
}

/// Moves `from` to `to`, across file systems too. `to` appears whole or not at all, by way of
/// `partial`, a path beside it.
pub fn relocate(from: &Path, to: &Path, partial: &Path) -> Result<()> {
    match fs_err::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            remove(partial)?;
            copy(from, partial)?;
            fs_err::rename(partial, to)?;
            remove(from)
        }
        result => Ok(result?),
    }
}

/// `base` and then `rest`, with no trailing slash if `rest` is empty.
pub fn join(base: &Path, rest: &Path) -> PathBuf {
    base.components().chain(rest.components()).collect()
}

/// Takes `path` out of sight at once, by moving it into `garbage` to be deleted later.
pub fn discard(path: &Path, garbage: &Path) -> Result<()> {
    if !exists(path) {
        return Ok(());
    }
    let moved = store::make_private_dir(garbage)
        .and_then(|()| Ok(fs_err::rename(path, garbage.join(hash::random_id()))?));
    moved.or_else(|_| remove(path))
}

/// Whether `path` is relative and has no `..`.
pub fn leads_down(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Whether `relative` stays inside `root`: it leads down, and no folder on its way is a link.
pub fn stays_inside(root: &Path, relative: &Path) -> bool {
    let mut folders = relative.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty());
    leads_down(relative) && !folders.any(|folder| root.join(folder).is_symlink())
}

/// `path` made absolute with its links resolved, whether or not all of it exists.
pub fn resolve(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_default().components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    resolved
}

/// Whether the disk at `path` can take `bytes` more and keep 5% of itself, or 5 GiB, free.
pub fn has_room(path: &Path, bytes: u64) -> bool {
    rustix::fs::statvfs(path).is_ok_and(|disk| {
        let reserve = (disk.f_blocks * disk.f_frsize / 20).min(5 << 30);
        disk.f_bavail * disk.f_frsize > bytes + reserve
    })
}
