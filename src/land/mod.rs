//! Landing a worktree's commits: finding conflicts, promoting, and guarding pushes.

pub mod conflicts;
pub mod guard;
pub mod promote;
