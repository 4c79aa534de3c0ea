//! A folder of spares. Whoever renames one away has it, so taking needs no lock.

use crate::project::Project;
use crate::sys::tree::Tally;
use crate::sys::{access, fault, hash, store, tree};
use crate::vcs::checkout;
use crate::vcs::checkout::Checkout;
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A spare of up to this many files is always checked.
const QUICK_TO_CHECK: u64 = 500;
/// How long a program that has entered a spare may still be at work in it.
const VISIT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Pool(pub PathBuf);

pub fn is_intact(files: &Path, expected: Tally) -> bool {
    tree::measure(files).is_ok_and(|found| found == expected)
}

/// A command such as `find` cannot reach a spare's files without listing its folder, and that shows.
pub fn seems_intact(files: &Path, expected: Tally) -> bool {
    (expected.files > QUICK_TO_CHECK && access::is_unread(files)) || is_intact(files, expected)
}

/// Like [`seems_intact`], and saves the next caller the check.
pub fn inspect(files: &Path, expected: Tally) -> bool {
    let since_listed = files.metadata().and_then(|it| it.accessed()).ok().and_then(|it| it.elapsed().ok());
    let is_left_alone = !access::is_unread(files) && since_listed.is_some_and(|since| since > VISIT);
    seems_intact(files, expected) && (!is_left_alone || access::guard(files).is_ok())
}

/// What a spare checkout held when it was put away.
pub fn tally_of(spare: &Path) -> Option<Tally> {
    store::load(&spare.join("tally.json")).ok().flatten()
}

impl Pool {
    pub fn all(project: &Project) -> PathBuf {
        project.cache().join("spares")
    }

    pub fn named(project: &Project, name: &str) -> Self {
        Self(Self::all(project).join(name))
    }

    pub fn of_checkouts(project: &Project, sparse: &[String]) -> Result<Self> {
        Ok(Self::named(project, &format!("checkout-{}", checkout::checkout_config_hash(project, sparse)?)))
    }

    pub fn spares(&self) -> Vec<PathBuf> {
        store::list_folders(&self.0)
    }

    /// Moves a spare to `to`, one labelled `preferred` if there is one, and gives its label.
    pub fn take(&self, preferred: &str, to: &Path) -> Option<String> {
        let mut spares = self.spares();
        spares.sort_by_key(|spare| label(spare) != preferred);
        spares.iter().find(|spare| take(spare, to)).map(|spare| label(spare).to_owned())
    }

    pub fn put_files(&self, files: &Path) -> Result<()> {
        access::guard(files)?;
        self.put(files, "")
    }

    fn put(&self, from: &Path, label: &str) -> Result<()> {
        store::make_private_dir(&self.0)?;
        Ok(fs_err::rename(from, self.0.join(format!("{label}-{}", hash::random_id())))?)
    }

    pub fn put_checkout(&self, checkout: &Checkout, commit: &str, tally: Tally) -> Result<()> {
        store::save(&checkout.0.join("tally.json"), &tally)?;
        access::guard(&checkout.tree())?;
        fault::point("refill:checked-out");
        self.put(&checkout.0, commit)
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
            if revive(project, checkout, &at, commit) {
                return Ok(());
            }
            project.discard(&checkout.0)?;
        }
        checkout.fill(project, commit, sparse)
    }
}

/// Brings a spare checkout that has been taken from `at` to `commit`. False if it will not do.
pub fn revive(project: &Project, checkout: &Checkout, at: &str, commit: &str) -> bool {
    // Git reads every file that is as old as the index, in case it changed in that same second. None has.
    store::touch(&checkout.git_dir().0.join("index")).is_ok()
        && tally_of(&checkout.0).is_some_and(|tally| seems_intact(&checkout.tree(), tally))
        && project.common().and_then(|common| checkout.git_dir().attach(common)).is_ok()
        && (at == commit || checkout.advance(at, commit).is_ok())
}

/// False if someone else was quicker.
pub fn take(spare: &Path, to: &Path) -> bool {
    store::parent(to).and_then(store::make_private_dir).is_ok() && std::fs::rename(spare, to).is_ok()
}

pub fn label(spare: &Path) -> &str {
    store::file_name(spare).rsplit_once('-').map_or("", |(label, _)| label)
}
