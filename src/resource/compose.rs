//! The berth's Docker Compose project, with whatever containers and volumes are started under it.

use super::lifecycle::{Lifecycle, Released, Removal, Stage};
use crate::app::compose;
use crate::berth::Berth;
use crate::berth::resources::{ComposeProject, Resource};
use crate::database::names;
use crate::sys::{DAY, now, store};
use anyhow::Result;

/// After this long, a Docker engine that never answered is taken to have nothing of the berth's.
const PATIENCE: u64 = 30 * DAY;

/// Gives the project's name.
pub fn acquire(berth: &mut Berth) -> Result<String> {
    // With the id in it, a late `down` of a removed berth cannot hit its successor.
    let stem = names::stem(store::file_name(&berth.project.main), &berth.record.name);
    let project = format!("{stem}_{}", &berth.record.id[..8]).replace('_', "-");
    berth.hold([Resource::Compose(ComposeProject { project: project.clone() })])?;
    Ok(project)
}

impl Lifecycle for ComposeProject {
    fn stage(&self) -> Stage {
        Stage::Service
    }

    fn release(&self, berth: &Berth, removal: Removal) -> Result<Released> {
        if removal == Removal::Quick {
            return Ok(Released { said: None, left: Some(Resource::Compose(self.clone())) });
        }
        match compose::down(&self.project) {
            Err(error) if now() < berth.record.created + PATIENCE => Err(error),
            _ => Ok(Released::default()),
        }
    }
}
