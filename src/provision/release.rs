//! Takes away what a record lists. Remove, rollback, crash recovery and `gc` are all this one
//! function, and it can be run twice.

use super::reserve;
use crate::berth::Berth;
use crate::berth::record::State;
use crate::berth::resources::Resource;
use crate::resource::lifecycle::{Released, Removal, Stage};
use crate::resource::lifecycle_of;
use crate::sys::{both, cause_of, fault, interrupt, now, problem};
use crate::vcs::branch;
use anyhow::Result;

/// What the user should hear.
#[derive(Default)]
pub struct ReleaseReport(pub Vec<String>);

impl ReleaseReport {
    pub fn note_postponed(&mut self, error: &anyhow::Error) {
        self.0.push(format!("{}; the rest is released later", cause_of(error)));
    }

    /// Notes what came of releasing `resource`, and gives what is left of it. Only a signal is an error.
    fn note(&mut self, resource: &Resource, outcome: Result<Released>) -> Result<Option<Resource>> {
        match outcome {
            Ok(Released { said, left }) => {
                self.0.extend(said);
                Ok(left)
            }
            Err(error) => {
                interrupt::check()?;
                self.note_postponed(&error);
                Ok(Some(resource.clone()))
            }
        }
    }
}

fn stage(resource: &Resource) -> Stage {
    lifecycle_of(resource).stage()
}

/// The caller holds the name's lock. An error means that the name is not free yet. What fails on
/// a server is reported, and stays recorded for the background pass.
#[tracing::instrument(level = "debug", skip(berth), fields(name = berth.record.name))]
pub fn release(berth: &mut Berth, removal: Removal) -> Result<ReleaseReport> {
    if berth.git_dir().is_some_and(|git_dir| git_dir.is_locked()) {
        let path = berth.record.path.display();
        return Err(problem(
            format!("`{}` is locked", berth.record.name),
            format!("run `git worktree unlock {path}`"),
        ));
    }
    reserve::spend_if_full(&berth.project);
    if berth.record.state == State::Ready {
        begin_removal(berth)?;
    }
    let mut report = ReleaseReport::default();
    let mut resources = berth.record.resources.clone();
    resources.sort_by_key(stage);
    for resource in resources.iter().filter(|it| stage(it) < Stage::Service) {
        report.note(resource, release_one(berth, resource, removal))?;
        berth.record.resources.retain(|held| held != resource);
        // A teardown need not be safe to run twice. A create's record keeps its time, which the trash reads.
        if stage(resource) == Stage::Teardown {
            let saved = berth.file.metadata().and_then(|it| it.modified());
            let _ = berth.save().and_then(|()| Ok(std::fs::File::open(&berth.file)?.set_modified(saved?)?));
        }
    }
    // The servers and the disk have nothing to do with each other, so they go side by side.
    let services = || resources.iter().filter(|it| stage(it) == Stage::Service);
    let on_disk = || resources.iter().filter(|it| stage(it) > Stage::Service);
    let (served, cleared) = both(
        || services().map(|resource| release_one(berth, resource, removal)).collect::<Vec<_>>(),
        || on_disk().map(|resource| release_one(berth, resource, removal)).collect::<Result<Vec<_>>>(),
    );
    if berth.record.postponed.is_none() && served.iter().any(Result::is_err) {
        berth.record.postponed = Some(now());
        // On a full disk, the next failure notes it.
        let _ = berth.save();
    }
    let mut left = Vec::new();
    for (resource, outcome) in services().zip(served) {
        left.extend(report.note(resource, outcome)?);
    }
    report.0.extend(cleared?.into_iter().filter_map(|released| released.said));
    let own = [
        berth.staging(),
        berth.snapshots_folder(),
        berth.in_transit("in"),
        berth.started_mark(),
        berth.anchor(),
    ];
    own.iter().try_for_each(|path| berth.project.discard(path))?;
    fault::point("remove:released");
    berth.close(left)?;
    Ok(report)
}

fn begin_removal(berth: &mut Berth) -> Result<()> {
    // Deleting a branch deletes the reflog that says whose it is, so a second run needs this.
    for resource in &mut berth.record.resources {
        if let Resource::Branch(it) = resource {
            it.made |= branch::made_for(&berth.project, &it.name).as_ref() == Some(&berth.record.name);
        }
    }
    berth.record.state = State::Removing;
    berth.save()?;
    fault::point("remove:begun");
    Ok(())
}

fn release_one(berth: &Berth, resource: &Resource, removal: Removal) -> Result<Released> {
    let kind = resource.kind();
    let _span = tracing::debug_span!("resource", kind).entered();
    let released = lifecycle_of(resource).release(berth, removal)?;
    fault::point(&format!("released:{kind}"));
    Ok(released)
}
