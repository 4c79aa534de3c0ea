//! The fence: a step or a teardown cannot log in to a database that is not the berth's.
//!
//! A supervisor process starts the command. Connections to database servers pass through its relay,
//! which reads the database's name and refuses what the [`Policy`] does not allow. Only `linux` and
//! `macos` differ by system. It guards against accidents, not attacks.

mod explain;
// Only Linux can route each connection, so part of the gate is unused elsewhere.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod gate;
mod launch;
#[cfg(target_os = "linux")]
mod linux;
#[cfg_attr(target_os = "linux", allow(dead_code))]
mod macos;
mod main_watch;
mod mysql;
mod policy;
mod postgres;
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod relay;
mod report;
mod request;
mod run;
#[cfg(target_os = "linux")]
mod seccomp;
mod session;
mod sql;
mod supervisor;

pub(super) use explain::{Scene, refused};
pub use launch::why_unavailable;
pub use policy::Policy;
pub use report::Report;
pub(super) use request::FenceRequest;
pub(super) use run::run;
pub use run::{BeforeUnfenced, NoFence};
pub use supervisor::supervise;
