//! What a berth holds, one kind to a file.

pub mod checkout;
pub mod database;
pub mod files;
pub mod port;
pub mod processes;
