//! Gives a berth all its resources, and takes them away again.

pub mod apply;
pub mod release;
