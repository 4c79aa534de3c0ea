//! The berth's running dev servers, through the `treeberth dev` process that supervises them.

use super::lifecycle::{Lifecycle, Released, Removal, Stage};
use crate::berth::Berth;
use crate::berth::resources::{DevServers, Resource};
use crate::sys::process::Identity;
use crate::sys::{tree, wait_until};
use anyhow::{Context, Result};
use rustix::process::Signal;
use std::path::PathBuf;
use std::time::Duration;

/// How long servers get between SIGTERM and SIGKILL.
pub const GRACE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq)]
pub enum Ports {
    Own,
    /// The main checkout's, for a callback URL that is registered elsewhere.
    Main,
}

/// The output of detached servers. Its older part is beside it, as `NAME.log.1`.
pub fn log(berth: &Berth) -> PathBuf {
    berth.log().with_extension("servers.log")
}

pub fn delete_log(berth: &Berth) -> Result<()> {
    tree::remove(&log(berth)).and(tree::remove(&log(berth).with_extension("log.1")))
}

pub fn are_running(berth: &Berth) -> bool {
    berth.record.dev_servers().is_some_and(|servers| servers.supervisor.may_be_alive())
}

/// Records this process as the supervisor. The caller holds the name's lock.
pub fn acquire(berth: &mut Berth, ports: Ports) -> Result<()> {
    let supervisor =
        Identity::of(std::process::id()).context("cannot find this process among the running ones")?;
    forget(berth);
    berth.hold([Resource::Servers(DevServers { supervisor, borrows_main_ports: ports == Ports::Main })])?;
    berth.note_started()
}

pub fn forget(berth: &mut Berth) {
    berth.record.resources.retain(|held| !matches!(held, Resource::Servers(_)));
}

impl DevServers {
    /// Returns once they have ended. A supervisor that is killed takes its servers with it.
    pub fn stop(&self, patience: Duration) -> Result<()> {
        for signal in [Signal::TERM, Signal::KILL] {
            self.supervisor.signal(signal);
            wait_until(patience, || Ok(!self.supervisor.is_alive()))?;
        }
        Ok(())
    }
}

impl Lifecycle for DevServers {
    fn stage(&self) -> Stage {
        Stage::Servers
    }

    fn release(&self, berth: &Berth, _: Removal) -> Result<Released> {
        // Less patient than `stop`, since the servers' files are about to go anyway.
        self.stop(Duration::from_secs(1))?;
        delete_log(berth).map(|()| Released::default())
    }
}
