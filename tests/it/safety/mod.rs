//! No work is lost, nothing leaks, and only what is treeberth's own is touched.

mod branches;
mod deleted;
#[cfg(target_os = "linux")]
mod disks;
mod helpers;
mod hook_log;
mod kills;
mod model;
mod moves;
mod outages;
mod ownership;
mod races;
mod reclaiming;
mod servers;
mod signals;
mod stored;
mod submodules;
mod trash;
mod trust;
mod unseen;
mod upgrade;
mod work;
