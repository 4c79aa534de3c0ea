//! A berth's record, and its store.

mod find;
mod handle;
pub mod name;
pub mod record;
mod whereabouts;

pub use handle::Berth;
