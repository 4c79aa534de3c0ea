//! The hook from end to end, and its commands.

mod bad_input;
mod client;
mod configuration;
mod env_files;
mod lifecycle;
