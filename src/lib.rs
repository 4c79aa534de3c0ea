//! treeberth gives each worktree its own env files, databases, ports and dependencies.
//!
//! The library exists for the executable and its tests. `docs/code-map.md` is the way in.

pub mod app;
pub mod berth;
pub mod cache;
pub mod cli;
pub mod command;
pub mod config;
pub mod database;
pub mod doctor;
pub mod git;
pub mod host;
pub mod land;
pub mod ledger;
pub mod ops;
pub mod project;
pub mod provision;
pub mod resource;
pub mod steps;
pub mod sys;
pub mod trash;
pub mod vcs;
