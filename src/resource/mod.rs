//! What a berth holds, one kind to a file: how it is acquired, what the agent is told of it,
//! whether it is still there, and how it is released.
//!
//! A new kind is a file here, its data in `berth::resources`, and a line in [`lifecycle_of`].

pub mod approvals;
pub mod branch;
pub mod checkout;
pub mod compose;
pub mod database;
pub mod fence;
pub mod files;
pub mod initial_data;
pub mod lifecycle;
pub mod port;
pub mod processes;
pub mod redis;
pub mod secrets;
pub mod servers;
pub mod teardown;

use crate::berth::resources::Resource;
use lifecycle::Lifecycle;

pub fn lifecycle_of(resource: &Resource) -> &dyn Lifecycle {
    match resource {
        Resource::Branch(it) => it,
        Resource::Checkout(it) => it,
        Resource::Copy(it) => it,
        Resource::Files(it) => it,
        Resource::Approvals(it) => it,
        Resource::Port(it) => it,
        Resource::Databases(it) => it,
        Resource::Redis(it) => it,
        Resource::Compose(it) => it,
        Resource::Processes(it) => it,
        Resource::Servers(it) => it,
        Resource::Teardown(it) => it,
        Resource::Unknown(it) => it,
    }
}
