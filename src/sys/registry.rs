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
    /// Its repository's state folder, when the claim was made.
    #[serde(rename = "witness")]
    pub state: PathBuf,
}

pub struct Slot(PathBuf);

impl Slot {
    pub fn new(kind: &str, number: u16) -> Result<Self> {
        Ok(Self(store::user_state_dir()?.join("registry").join(kind).join(number.to_string())))
    }

    pub fn is_taken(&self) -> bool {
        self.0.exists()
    }

    pub fn all() -> Result<Vec<Self>> {
        let kinds = store::list_folders(&store::user_state_dir()?.join("registry"));
        Ok(kinds.iter().flat_map(|kind| store::list(kind)).map(Self).collect())
    }

    pub fn owner(&self) -> Option<Claimant> {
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

    pub fn release(&self, owner: &Claimant) -> Result<()> {
        if self.is_held_by(owner) {
            super::tree::remove(&self.0)?;
        }
        Ok(())
    }
}
