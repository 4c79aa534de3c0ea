//! Ports: derived from the repository and the name, then moved on past any that is taken.

use crate::app::plan::PlannedPort;
use crate::berth::Berth;
use crate::berth::record::Resource;
use crate::sys::registry::Slot;
use crate::sys::{fault, hash, problem};
use anyhow::Result;
use std::collections::BTreeMap;
use std::net::{Ipv4Addr, TcpListener};

/// Below every system's ephemeral ports, and above the ones that services favour.
const FIRST: u16 = 20000;
const COUNT: u16 = 7000;

pub fn slot(number: u16) -> Result<Slot> {
    Slot::new("ports", number)
}

pub fn is_free(port: u16) -> bool {
    let binds = |address: Ipv4Addr| TcpListener::bind((address, port)).is_ok();
    // Without IPv6, portpicker finds every port taken.
    let wildcard_is_free =
        portpicker::is_free_tcp(port) || !portpicker::is_free_tcp(0) && binds(Ipv4Addr::UNSPECIFIED);
    // macOS lets the wildcard be bound over a listener on the loopback address.
    wildcard_is_free && binds(Ipv4Addr::LOCALHOST)
}

/// Gives the berth each planned port that it does not have yet.
pub fn assign(berth: &mut Berth, planned: &BTreeMap<String, PlannedPort>) -> Result<()> {
    for name in planned.keys() {
        if !berth.record.ports.contains_key(name) {
            let number = claim(berth, name)?;
            berth.record.ports.insert(name.clone(), number);
        }
    }
    Ok(())
}

fn claim(berth: &mut Berth, name: &str) -> Result<u16> {
    let digest = hash::of([&berth.project.main.to_string_lossy(), berth.record.name.as_str(), name]);
    let start = (u32::from_str_radix(&digest[..8], 16)? % u32::from(COUNT)) as u16;
    for is_last_resort in [false, true] {
        for number in (0..COUNT).map(|step| FIRST + (start + step) % COUNT) {
            let slot = slot(number)?;
            if is_last_resort {
                slot.release_if_abandoned()?;
            }
            if slot.is_taken() || !is_free(number) {
                continue;
            }
            berth.hold([Resource::Port { number }, Resource::Processes])?;
            if slot.claim(&berth.claimant())? {
                fault::point("port:claimed");
                return Ok(number);
            }
            berth.record.resources.retain(|held| *held != Resource::Port { number });
        }
    }
    Err(problem(
        format!("no port from {FIRST} to {} is free", FIRST + COUNT - 1),
        "remove worktrees with `treeberth gc`",
    ))
}
