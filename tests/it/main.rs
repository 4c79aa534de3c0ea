//! End-to-end tests, in one program so that they link once.

mod cache;
mod checkouts;
mod client;
mod commands;
mod databases;
mod fence;
mod hook;
mod isolation;
mod safety;
mod stacks;
mod support;
