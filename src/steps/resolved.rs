//! The settings in effect for a commit's files. They are worked out once, and remembered.

use crate::config::{Detected, Settings};
use crate::project::Project;
use crate::sys::{hash, store};
use anyhow::Result;
use std::path::PathBuf;

/// Where one commit's settings are remembered.
pub struct ResolvedCache(PathBuf);

impl ResolvedCache {
    pub fn new(project: &Project, settings: &Settings, commit: &str, sparse: &[String]) -> Result<Self> {
        let parts = [settings.fingerprint()?, commit.to_owned(), sparse.join("\n")];
        Ok(Self(Self::folder(project).join(hash::of(parts))))
    }

    pub fn folder(project: &Project) -> PathBuf {
        project.cache().join("resolved")
    }

    pub fn recall(&self) -> Option<Detected> {
        store::load(&self.0).ok().flatten()
    }

    pub fn keep(&self, detected: &Detected) {
        // Forgetting costs only time.
        let _ = store::save(&self.0, detected);
    }
}
