//! A berth is a worktree together with all that treeberth has given it. This is its record, and
//! the store of records. Nothing here makes or releases a resource.

mod find;
mod handle;
pub mod name;
pub mod progress;
pub mod record;
pub mod resources;
mod upgrade;
mod whereabouts;

pub use handle::Berth;
pub use whereabouts::Whereabouts;
