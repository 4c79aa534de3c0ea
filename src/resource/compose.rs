//! The berth's Docker Compose project, with whatever containers and volumes are started under it.

use super::lifecycle::{Lifecycle, Released, Removal, Stage};
use crate::app::compose;
use crate::berth::Berth;
use crate::berth::resources::{ComposeProject, Resource};
use crate::database::names;
use crate::sys::{DAY, now, store};
use anyhow::Result;

/// A Docker engine that has not answered for this long is taken to be out of use.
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
        let is_overdue = berth.record.postponed.is_some_and(|since| now() > since + PATIENCE);
        match compose::down(&self.project) {
            Ok(()) => Ok(Released::default()),
            Err(_) if is_overdue => {
                let said =
                    format!("gave up on `docker compose --project-name {} down --volumes`", self.project);
                Ok(Released { said: Some(said), left: None })
            }
            Err(error) => Err(error),
        }
    }
}
