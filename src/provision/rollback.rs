//! Makes a berth whole, or not at all.

use super::release::release;
use crate::berth::Berth;
use crate::cache::entry::Stale;
use crate::project::Project;
use crate::resource::lifecycle::Removal;
use crate::sys::{interrupt, store, tree};
use anyhow::Result;

/// Each attempt throws one unusable cached result away.
const ATTEMPTS: usize = 8;

/// Runs `build` on a new berth, and takes away all that it made if it fails.
pub fn with_rollback(
    project: &Project,
    name: &str,
    build: impl Fn(&mut Berth) -> Result<()>,
) -> Result<Berth> {
    let mut attempt = 1;
    loop {
        let mut berth = Berth::new(project, name);
        tree::remove(&berth.log())?;
        let Err(error) = build(&mut berth) else { return Ok(berth) };
        if interrupt::received() {
            // The background pass rolls back. The record's time tells it which files are the create's.
            let _ = store::touch(&berth.file);
            interrupt::check()?;
        }
        // What this cannot release stays recorded, for the background pass.
        let is_rolled_back = release(&mut berth, Removal::Rollback).is_ok();
        if !is_rolled_back || !error.is::<Stale>() || attempt == ATTEMPTS {
            return Err(error);
        }
        tracing::debug!("starting again, since a cached result was unusable");
        attempt += 1;
    }
}
