//! Tells a deleted file from one that is only out of sight.
//!
//! An anchor is a second hard link to the file. Moving the file, or mounting something over it,
//! leaves the link count at two. Only deleting it brings the count to one.

use super::store;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Does nothing where a hard link cannot be made, as across file systems.
pub fn set(file: &Path, anchor: &Path) {
    let _ = std::fs::remove_file(anchor);
    if store::parent(anchor).and_then(store::make_private_dir).is_ok() {
        let _ = std::fs::hard_link(file, anchor);
    }
}

/// `None` if there is no anchor to tell by.
pub fn is_deleted(anchor: &Path) -> Option<bool> {
    Some(anchor.symlink_metadata().ok()?.nlink() == 1)
}
