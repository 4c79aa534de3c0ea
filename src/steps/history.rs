//! Whether what a worktree had of a step still holds.

use super::decide::History;
use super::lookup::Job;
use super::recipe;
use super::runner::StepRunner;
use crate::berth::progress::Done;
use crate::cache::index;
use crate::cache::manifest::{self, Manifest};
use crate::sys::tree;
use anyhow::Result;
use std::path::{Path, PathBuf};

/// The first of the step's outputs that is no longer in the worktree.
pub fn missing_output<'a>(done: &'a Done, worktree: &Path) -> Option<&'a PathBuf> {
    done.outputs.iter().find(|output| tree::is_absent(&worktree.join(output)))
}

impl StepRunner<'_> {
    /// Also gives the manifest of the step's last run here.
    pub(super) fn history(
        &mut self,
        job: Job<'_>,
        before: Option<&Done>,
    ) -> Result<(History, Option<Manifest>)> {
        let Some(done) = before else { return Ok((History::Nothing, None)) };
        self.deliver_files()?;
        let manifest = index::load(&self.berth.project, &done.manifest);
        let reason = match &manifest {
            _ if done.recipe != job.recipe => Some("its settings or its toolchain changed".to_owned()),
            None => Some("the list of what it read is gone".to_owned()),
            Some(manifest) => self.first_change(job, done, manifest)?,
        };
        Ok((reason.map_or(History::Current, History::Outdated), manifest))
    }

    fn first_change(&self, job: Job<'_>, done: &Done, manifest: &Manifest) -> Result<Option<String>> {
        let worktree = self.worktree();
        if let Some(output) = missing_output(done, worktree) {
            return Ok(Some(format!("{} is missing", output.display())));
        }
        let differences = job.with_present(Some(worktree), |present| manifest.differences(present))?;
        if !differences.is_empty() {
            return Ok(Some(manifest::describe(&differences)));
        }
        if let Some(remade) =
            self.made.iter().find(|remade| done.made.iter().any(|it| it.starts_with(remade)))
        {
            return Ok(Some(format!("{} was made again", remade.display())));
        }
        let generated = &manifest.generated;
        if generated.earlier == self.chain.earlier {
            return Ok(None);
        }
        let changed = generated.first_change(worktree, &generated.roots, &manifest.words);
        Ok(changed.map(|path| format!("{} changed", path.display())))
    }

    /// Leaves a step as it is.
    pub(super) fn keep(&mut self, job: Job<'_>) {
        if let Some(done) = self.berth.record.done(&recipe::step_id(job.step)) {
            self.chain.add(&done.result, &done.made);
        }
    }
}
