//! treeberth gives each worktree its own env files, databases, ports and dependencies.
//!
//! The library exists for the executable and its tests. `docs/code-map.md` is the way in.

pub mod berth;
pub mod cli;
pub mod config;
pub mod database;
pub mod env;
pub mod health;
pub mod hook;
pub mod project;
pub mod steps;
pub mod sys;
pub mod vcs;
