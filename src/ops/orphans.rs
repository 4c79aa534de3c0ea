//! Releases the servers, databases, containers and claims of repositories that have been deleted.

use super::reclaim::{self, Scope};
use crate::berth::Berth;
use crate::database::Disposal;
use crate::database::names::{self, Owner};
use crate::database::url::Server;
use crate::ledger::{Fate, Ledger, Location};
use crate::project::{Project, VcsKind};
use crate::resource::lifecycle::Stage;
use crate::resource::{database, lifecycle_of, redis};
use crate::sys::registry::Slot;
use crate::sys::{store, tree};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

/// A repository that is no longer where it was last used.
pub struct Orphan {
    ledger: Ledger,
    location: Location,
    /// If not, it may have been moved.
    pub is_deleted: bool,
}

/// `deleted` is a main checkout that the user says is gone for good.
pub fn find(deleted: Option<&Path>) -> Result<Vec<Orphan>> {
    let deleted = deleted.map(tree::resolve);
    let orphan = |ledger: Ledger| {
        let location = ledger.location()?;
        let is_deleted = match ledger.fate(&location) {
            Fate::Exists => return None,
            Fate::Deleted => true,
            Fate::Missing => deleted.as_ref() == Some(&location.main),
        };
        Some(Orphan { ledger, location, is_deleted })
    };
    Ok(Ledger::all()?.into_iter().filter_map(orphan).collect())
}

impl Orphan {
    pub fn main(&self) -> &PathBuf {
        &self.location.main
    }

    /// Gives what the user should hear. After an error, the next `gc` tries again.
    pub fn release(&self) -> Result<Vec<String>> {
        // The ledger's folder has the layout of a state folder, so the usual code reads its records.
        let main = self.location.main.clone();
        let project = Project {
            main: main.clone(),
            here: main,
            kind: VcsKind::Other("deleted"),
            state: self.ledger.folder.clone(),
        };
        let _lock = project.lock("release", "another gc")?;
        let (standing, gone): (Vec<Berth>, Vec<Berth>) = Berth::all(&project)
            .into_iter()
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .partition(Berth::is_present);
        // As leftovers, they no longer protect each other's databases.
        for mut berth in gone {
            let mut left = berth.record.resources.clone();
            left.retain(|it| matches!(lifecycle_of(it).stage(), Stage::Processes | Stage::Service));
            berth.close(left)?;
        }
        let said = reclaim::finish_leftovers(&project, Scope::Idle);
        let paths: Vec<String> =
            standing.iter().map(|berth| berth.record.path.display().to_string()).collect();
        ensure!(paths.is_empty(), "its worktree {} still exists; delete that first", paths.join(", "));

        let prefix = names::repository_prefix(&self.ledger.id);
        let mut servers = database::servers(&project, Owner::cache(self.ledger.id.clone()));
        for file in store::list(&self.ledger.servers_folder()) {
            let Ok(Some(server)) = store::load::<Server>(&file) else { continue };
            servers.dispose(&server, Disposal::Drop, |listed| {
                Ok(listed.iter().map(|it| it.name.clone()).filter(|name| name.starts_with(&prefix)).collect())
            })?;
        }
        let main_id = redis::main_claimant_id(&self.ledger.id);
        for slot in Slot::all()? {
            slot.owner().filter(|owner| owner.id == main_id).map_or(Ok(()), |owner| slot.release(&owner))?;
        }
        ensure!(Berth::leftovers(&project).is_empty(), "some cannot be released yet: {}", said.join("; "));
        tree::remove(&self.ledger.folder).map(|()| said)
    }
}

/// Frees the claims that no repository answers for: theirs is not where it was, and the ledger does not have them.
pub fn release_stray_claims() -> Result<()> {
    let ledgers = Ledger::all()?;
    for slot in Slot::all()? {
        let Some(owner) = slot.owner() else { continue };
        let has_it = |ledger: &Ledger| {
            ledger.record_file(&owner.id).exists() || redis::main_claimant_id(&ledger.id) == owner.id
        };
        if tree::is_absent(&owner.state) && !ledgers.iter().any(has_it) {
            slot.release(&owner)?;
        }
    }
    Ok(())
}
