//! A berth's dev servers: in the foreground, or detached with a log.

pub mod detach;
pub mod loan;
pub mod output;
pub mod supervise;
