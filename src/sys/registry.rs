//! The per-user registry of ports and Redis indexes, across repositories.
//!
//! A claim is one file, created only if absent, so claiming needs no lock.

use super::store;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::io::ErrorKind;
use std::path::PathBuf;

#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct Claimant {
    pub id: String,
    /// A path that exists for as long as the owner does.
    pub witness: PathBuf,
}

pub struct Slot(PathBuf);

impl Slot {
    pub fn new(kind: &str, number: u16) -> Result<Self> {
        Ok(Self(store::user_state_dir()?.join("registry").join(kind).join(number.to_string())))
    }

    pub fn is_taken(&self) -> bool {
        self.0.exists()
    }

    fn owner(&self) -> Option<Claimant> {
        store::load(&self.0).ok().flatten()
    }

    pub fn is_held_by(&self, owner: &Claimant) -> bool {
        self.owner().is_some_and(|holder| holder.id == owner.id)
    }

    /// False if someone else has it.
    pub fn claim(&self, owner: &Claimant) -> Result<bool> {
        store::make_private_dir(store::parent(&self.0)?)?;
        match store::stage(&self.0, &store::encode(owner)?, 0o600)?.persist_noclobber(&self.0) {
            Ok(_) => Ok(true),
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(failure) => Err(failure.error.into()),
        }
    }

    /// Records the owner's present witness, after its repository has moved.
    pub fn renew(&self, owner: &Claimant) -> Result<()> {
        if self.is_held_by(owner) {
            store::save(&self.0, owner)?;
        }
        Ok(())
    }

    pub fn release(&self, owner: &Claimant) -> Result<()> {
        if self.is_held_by(owner) {
            super::tree::remove(&self.0)?;
        }
        Ok(())
    }

    /// Frees the claim of a deleted repository. A moved one looks the same until it is next used,
    /// so this is for when nothing else is free.
    pub fn release_if_abandoned(&self) -> Result<()> {
        match self.owner() {
            Some(owner) if !owner.witness.exists() => self.release(&owner),
            _ => Ok(()),
        }
    }
}
