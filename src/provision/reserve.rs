//! A little disk space, kept so that a worktree can be removed when the disk is full.

use crate::project::Project;
use crate::sys::{store, tree};
use std::path::PathBuf;

const BYTES: usize = 512 << 10;
const ROOM_NEEDED: u64 = 256 << 10;

fn file(project: &Project) -> PathBuf {
    project.state.join("reserve")
}

pub fn keep(project: &Project) {
    if !file(project).exists() {
        // Where there is no room for it, there is nothing more to do.
        let _ = store::replace(&file(project), &vec![1; BYTES], 0o600);
    }
}

pub fn spend_if_full(project: &Project) {
    if rustix::fs::statvfs(&project.state).is_ok_and(|disk| disk.f_bavail * disk.f_frsize < ROOM_NEEDED) {
        let _ = tree::remove(&file(project));
    }
}
