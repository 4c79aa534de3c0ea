//! What the commands and the hook do, one operation to a file.

pub mod background;
pub mod briefing;
pub mod create;
pub mod inspect;
pub mod placement;
pub mod preview;
pub mod reclaim;
pub mod restore;
pub mod setup;
pub mod snapshot;
pub mod sweep;
pub mod warm;
