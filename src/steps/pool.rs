//! A folder of spares. Whoever renames one away has it, so taking needs no lock.

use crate::project::Project;
use crate::sys::{hash, store};
use crate::vcs::checkout::{self, Checkout};
use anyhow::Result;
use std::path::{Path, PathBuf};

pub struct Pool(pub PathBuf);

impl Pool {
    pub fn all(project: &Project) -> PathBuf {
        project.cache().join("spares")
    }

    pub fn named(project: &Project, name: &str) -> Self {
        Self(Self::all(project).join(name))
    }

    pub fn of_checkouts(project: &Project, sparse: &[String]) -> Result<Self> {
        Ok(Self::named(project, &format!("checkout-{}", checkout::flavour(project, sparse)?)))
    }

    pub fn spares(&self) -> Vec<PathBuf> {
        store::list(&self.0)
    }

    /// Moves a spare to `to`, one labelled `preferred` if there is one, and gives its label.
    pub fn take(&self, preferred: &str, to: &Path) -> Option<String> {
        let mut spares = self.spares();
        spares.sort_by_key(|spare| label(spare) != preferred);
        store::make_private_dir(to.parent()?).ok()?;
        spares.iter().find(|spare| std::fs::rename(spare, to).is_ok()).map(|spare| label(spare).to_owned())
    }

    pub fn put(&self, from: &Path, label: &str) -> Result<()> {
        store::make_private_dir(&self.0)?;
        Ok(fs_err::rename(from, self.0.join(format!("{label}-{}", hash::random_id())))?)
    }

    /// Makes `checkout` one of `commit`: from a spare if one will do, otherwise afresh.
    pub fn check_out(
        &self,
        project: &Project,
        checkout: &Checkout,
        commit: &str,
        sparse: &[String],
    ) -> Result<()> {
        if let Some(at) = self.take(commit, &checkout.0) {
            let is_whole = checkout.admin().0.join("index").is_file() && checkout.tree().is_dir();
            let attached = checkout.admin().attach(project.common()?);
            if is_whole && attached.is_ok() && (at == commit || checkout.advance(&at, commit).is_ok()) {
                return Ok(());
            }
            project.discard(&checkout.0)?;
        }
        checkout.fill(project, commit, sparse)
    }
}

pub fn label(spare: &Path) -> &str {
    store::file_name(spare).rsplit_once('-').map_or("", |(label, _)| label)
}
