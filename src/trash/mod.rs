//! Removed worktrees, and what in them is work.

pub mod entry;
pub mod take;
pub mod work;
