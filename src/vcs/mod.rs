//! Version control for a project: git through its command line, other systems through a `[vcs]` table.

pub mod base;
pub mod branch;
pub mod checkout;
pub mod filters;
pub mod landed;
pub mod merge;
pub mod other;
pub mod overlay;
pub mod pin;
pub mod pull;
pub mod settings;
pub mod status;
pub mod submodule;
