//! Database servers. Only this module sends SQL, and only [`Servers`] drops a database.

mod engine;
mod in_use;
mod mysql;
pub mod names;
mod postgres;
pub mod redis;
pub mod replace;
mod runtime;
mod servers;
pub mod sqlite;
pub mod url;

pub use engine::{Engine, Listed};
pub use in_use::{InUse, NamedBy};
pub use runtime::Unreachable;
pub use servers::{Disposal, Disposed, Filling, Neighbours, Servers, client, connect};
