//! What the commands and the hook do, one operation to a file.

mod adopt;
pub mod background;
pub mod briefing;
pub mod create;
pub mod environment;
mod idle;
pub mod inspect;
pub mod launch;
pub mod listing;
pub mod orphans;
mod placement;
pub mod reclaim;
pub mod remove;
pub mod restore;
pub mod serve;
pub mod setup;
pub mod snapshot;
mod sweep;
pub mod usage;
pub mod warm;
