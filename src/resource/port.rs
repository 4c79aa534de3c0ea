//! A port: derived from the repository and the name, then moved on past any that is taken.

use super::lifecycle::{Lifecycle, Released, Removal, Stage};
use super::processes;
use crate::berth::Berth;
use crate::berth::resources::{PortClaim, Resource};
use crate::sys::registry::Slot;
use crate::sys::{fault, hash, port, problem};
use anyhow::Result;

/// Below every system's ephemeral ports, and above the ones that services favour.
const FIRST: u16 = 20000;
const COUNT: u16 = 7000;

fn slot(number: u16) -> Result<Slot> {
    Slot::new("ports", number)
}

/// Gives the berth a port of that name, unless it has one.
pub fn acquire(berth: &mut Berth, name: &str, main: Option<u16>) -> Result<()> {
    for resource in &mut berth.record.resources {
        if let Resource::Port(claim) = resource
            && claim.name == name
        {
            claim.main = main;
            return Ok(());
        }
    }
    let digest = hash::of([&berth.project.main.to_string_lossy(), berth.record.name.as_str(), name]);
    let start = (u32::from_str_radix(&digest[..8], 16)? % u32::from(COUNT)) as u16;
    for number in (0..COUNT).map(|step| FIRST + (start + step) % COUNT) {
        let slot = slot(number)?;
        if slot.is_taken() || !port::is_free(number) {
            continue;
        }
        let claim = Resource::Port(PortClaim { name: name.to_owned(), number, main });
        berth.hold([claim.clone(), processes::RESOURCE])?;
        if slot.claim(&berth.claimant())? {
            fault::point("port:claimed");
            return Ok(());
        }
        berth.record.resources.retain(|held| *held != claim);
    }
    Err(problem(
        format!("no port from {FIRST} to {} is free", FIRST + COUNT - 1),
        "remove worktrees with `treeberth gc`",
    ))
}

impl Lifecycle for PortClaim {
    fn stage(&self) -> Stage {
        Stage::Service
    }

    fn release(&self, berth: &Berth, _: Removal) -> Result<Released> {
        slot(self.number)?.release(&berth.claimant())?;
        Ok(Released::default())
    }

    fn facts(&self, berth: &Berth) -> Vec<String> {
        let name = &self.name;
        let number = &berth.record.ports()[name];
        let is_served = name == "web" || berth.record.servers.iter().any(|server| server.name == *name);
        vec![if is_served {
            format!("{name} {}", berth.record.url(*number))
        } else {
            format!("port {name} {number}")
        }]
    }
}
