//! Steps' results, and the spares that are ready copies of them.

pub mod databases;
pub mod demand;
pub mod entry;
pub mod relocate;
pub mod spares;
