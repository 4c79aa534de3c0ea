//! All that knows Claude Code: its hook protocol, its settings, and our entries in them.

pub mod hook;
pub mod log;
pub mod register;
pub mod settings;
