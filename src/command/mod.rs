//! Runs one of the project's commands: behind the fence, and with a log that holds no secrets.

pub mod fence;
mod git_setup;
mod runner;

pub use runner::{Failed, Invocation, Runner};
