//! All that knows Claude Code: its hook protocol, its sandbox, its settings, and our entries in them.

pub mod hook;
pub mod log;
pub mod register;
pub mod sandbox;
pub mod settings;
