//! Gives a berth all its resources, and takes them away again.

pub mod apply;
mod bindings;
mod copies;
mod host;
pub mod overlays;
pub mod release;
pub mod reserve;
pub mod rollback;
pub mod settings;
mod steps;
