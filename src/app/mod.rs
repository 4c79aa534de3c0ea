//! What an app needs, and where in its files that is written.

pub mod compose;
pub mod dotenv;
pub mod include;
pub mod plan;
pub mod ports;
pub mod rewrite;
pub mod services;
pub mod sources;
pub mod write;
