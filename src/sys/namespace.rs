//! Linux's PID and mount namespaces, as far as they hide processes and folders from us.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::LazyLock;

/// The kernel's fixed number for the PID namespace that contains all others.
const INITIAL: u64 = 0xEFFF_FFFC;

fn of(process: &Path) -> Option<u64> {
    Some(process.join("ns/pid").metadata().ok()?.ino())
}

/// Our PID namespace. `None` on a system that has none.
pub fn current() -> Option<u64> {
    of(Path::new("/proc/self"))
}

/// Whether `namespace` is a container's or a sandbox's.
pub fn is_nested(namespace: Option<u64>) -> bool {
    namespace.is_some_and(|namespace| namespace != INITIAL)
}

pub fn sees_every_process() -> bool {
    !is_nested(current())
}

/// Another number after each start of the kernel. No namespace outlasts that.
pub fn boot() -> Option<u32> {
    static BOOT: LazyLock<Option<u32>> = LazyLock::new(|| {
        let id = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        u32::from_str_radix(id.get(..8)?, 16).ok()
    });
    *BOOT
}

/// Whether a process that we can see is in `namespace`.
pub fn is_inhabited(namespace: u64) -> bool {
    let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    processes.filter_map(|process| of(&process.path())).any(|found| found == namespace)
}

/// The same for two paths if a rename can lead from one to the other.
#[cfg(target_os = "linux")]
pub fn mount_of(path: &Path) -> Option<(u64, u32, u32)> {
    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
    let found = statx(CWD, path, AtFlags::empty(), StatxFlags::MNT_ID).ok()?;
    Some((found.stx_mnt_id, found.stx_dev_major, found.stx_dev_minor))
}

/// The same for two paths if a rename can lead from one to the other.
#[cfg(not(target_os = "linux"))]
pub fn mount_of(path: &Path) -> Option<u64> {
    Some(path.metadata().ok()?.dev())
}
