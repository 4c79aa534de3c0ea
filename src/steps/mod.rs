//! Setup steps: running them, and the cache and spares that usually make that needless.

pub mod cache;
mod capture;
mod changes;
pub mod command;
pub mod keys;
pub mod pool;
pub mod recipe;
mod relocate;
pub mod run;
pub mod stand_ins;
pub mod twins;
