//! Env files: find them, see which services they name, and rewrite them for a worktree.

pub mod compose;
pub mod file;
pub mod include;
pub mod rewrite;
pub mod services;
pub mod sources;
pub mod write;
