//! Steps' results, what each depends on, and the spares that are ready copies of them.

pub mod databases;
pub mod demand;
pub mod entry;
pub mod generated;
pub mod index;
pub mod manifest;
pub mod pending;
pub mod recycle;
pub mod relocate;
pub mod spares;
pub mod words;
