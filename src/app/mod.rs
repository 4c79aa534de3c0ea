//! What an app needs, and where in its files that is written.

pub mod compose;
pub mod dotenv;
pub mod environment;
pub mod include;
pub mod merge;
pub mod mise;
pub mod overlay;
pub mod plan;
pub mod ports;
pub mod replacements;
pub mod rewrite;
pub mod search;
pub mod services;
pub mod sharing;
pub mod sources;
