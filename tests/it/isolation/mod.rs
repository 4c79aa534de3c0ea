//! Whatever file names the main database, the worktree's copy names its own, and git sees no change.

mod frameworks;
#[cfg(target_os = "linux")]
mod hosts;
mod overlays;
mod services;
mod shell;
