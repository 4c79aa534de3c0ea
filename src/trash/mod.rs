//! Removed worktrees, and what in them is work.

pub mod edits;
pub mod entry;
pub mod take;
pub mod work;
