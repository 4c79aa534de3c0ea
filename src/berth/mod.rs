//! The lifecycle. A berth is a list of resources. Each is written into the record before it is
//! made, and one function, [`release::release`], takes away whatever a record lists.

pub mod background;
pub mod briefing;
mod checkout;
pub mod conflicts;
pub mod create;
mod databases;
mod files;
mod find;
mod handle;
pub mod inspect;
pub mod name;
mod placement;
mod plan;
mod ports;
pub mod preview;
pub mod processes;
pub mod promote;
mod provision;
pub mod reclaim;
pub mod record;
pub mod release;
pub mod restore;
pub mod setup;
pub mod snapshot;
mod sweep;
pub mod trash;
pub mod warm;
mod whereabouts;
mod work;

pub use handle::Berth;
