//! Runs steps side by side, if their last runs showed that they have nothing to do with each other.
//!
//! They are observed as one, and what each did last time says whose reads and whose files are whose.
//! If that no longer holds, the create starts again and runs them in order.

use super::build::Destination;
use super::changes::Changes;
use super::decide::{self, Circumstances, Mode};
use super::execute::{Effects, Scrutiny};
use super::fenced::Fenced;
use super::lookup::{Found, Job};
use super::runner::StepRunner;
use super::watch::Reads;
use super::{advance, lookup};
use crate::cache::entry::{CacheEntry, Experience, Stale};
use crate::cache::manifest::{Manifest, folder_of};
use crate::command::Failed;
use crate::sys::{ignores, progress};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// A step that has to run, with its nearest result.
struct Member<'a> {
    job: Job<'a>,
    last: CacheEntry,
    manifest: Manifest,
    reason: String,
}

impl Member<'_> {
    fn makes(&self, path: &Path) -> bool {
        self.last.paths.iter().any(|root| path.starts_with(root))
    }

    /// Whether the step, having read what `manifest` lists, could tell that `path` is there.
    fn could_notice(&self, manifest: &Manifest, path: &Path) -> bool {
        let step = self.job.step;
        let text = path.to_string_lossy();
        let generated = &manifest.generated;
        // A program finds the packages above it without naming them.
        let finds_packages = path.file_name().is_some_and(ignores::is_dependency_folder)
            && path.parent().is_some_and(|folder| step.dir.starts_with(folder));
        manifest.whole_tree
            || self.makes(path)
            || generated.files.keys().chain(generated.folders.keys()).any(|it| it.starts_with(path))
            || manifest.words.spell(&text)
            || (step.reads_env && (finds_packages || manifest.listed.contains(folder_of(&text))))
    }

    fn ignores(&self, manifest: &Manifest, other: &Self) -> bool {
        !other.last.paths.iter().any(|path| self.could_notice(manifest, path))
    }
}

fn has_read(manifest: &Manifest, path: &str) -> bool {
    manifest.files.contains_key(path)
        || manifest.listed.contains(path)
        || manifest.generated.files.contains_key(Path::new(path))
}

impl StepRunner<'_> {
    /// Runs as many of the first `jobs` as can go side by side, and gives their number. That is never one.
    pub(super) fn run_together(
        &mut self,
        jobs: &[Job<'_>],
        circumstances: &Circumstances<'_>,
    ) -> Result<usize> {
        let only_makes_files = |job: &&Job<'_>| {
            let step = job.step;
            !step.outputs.is_empty()
                && !step.fills_database()
                && decide::reason_to_skip(step, circumstances).is_none()
        };
        let jobs: Vec<Job<'_>> = jobs.iter().take_while(only_makes_files).copied().collect();
        if self.mode != Mode::Fresh || jobs.len() < 2 || self.is_cached(jobs[0])? {
            return Ok(0);
        }
        let members = self.independent(&jobs)?;
        if members.len() < 2 {
            return Ok(0);
        }
        let _turn = self.take_turn(jobs[0])?;
        // Whoever held the lock may have built them.
        if self.is_cached(jobs[0])? {
            return Ok(0);
        }
        for Member { job, reason, .. } in &members {
            progress::say(format_args!("`{}` runs: {reason}", job.step.label()));
        }
        if self.build_together(&members)? {
            return Ok(members.len());
        }
        members.iter().for_each(|member| member.last.note(&self.berth.project, Experience::NotIndependent));
        progress::say("those steps cannot run side by side, so they start again, in order");
        Err(anyhow::anyhow!(Stale))
    }

    fn is_cached(&mut self, job: Job<'_>) -> Result<bool> {
        Ok(matches!(self.find(job, None)?, Found::Hit(_)))
    }

    /// The first `jobs` that have to start from nothing, for as long as none depends on another.
    fn independent<'j>(&mut self, jobs: &[Job<'j>]) -> Result<Vec<Member<'j>>> {
        self.deliver_files()?;
        let worktree = self.worktree().to_owned();
        let mut members: Vec<Member<'j>> = Vec::new();
        for &job in jobs {
            let Found::Misses(misses) = self.find(job, Some(&worktree))? else { break };
            if !advance::near(job, &misses)?.is_empty() {
                break;
            }
            let Some(lookup::Miss { entry: Some(last), manifest, differences, reason }) =
                misses.into_iter().next()
            else {
                break;
            };
            let member = Member { job, last, manifest, reason };
            let is_apart = |other: &Member<'_>| {
                member.ignores(&member.manifest, other) && other.ignores(&other.manifest, &member)
            };
            let is_plain = !member.last.used_database && member.last.in_place.is_none();
            let has_failed = member.last.is(&self.berth.project, Experience::NotIndependent);
            if differences.is_empty() || !is_plain || has_failed || !members.iter().all(is_apart) {
                break;
            }
            members.push(member);
        }
        Ok(members)
    }

    /// False if one failed, or did something that cannot be told apart from the others' doing.
    fn build_together(&mut self, members: &[Member<'_>]) -> Result<bool> {
        self.databases.check_rights()?;
        self.deliver_all()?;
        let steps: Vec<_> = members.iter().map(|member| member.job.step).collect();
        let all = self.execute_under(Scrutiny::Full, &steps)?;
        let fenced = match all.outcome {
            Err(error) if error.is::<Failed>() => return Ok(false),
            outcome => outcome?,
        };
        let (Some(reads), Some(changes)) = (all.reads, all.changes) else { return Ok(false) };
        let is_claimed = |path: &PathBuf| members.iter().any(|member| member.makes(path));
        if all.used_database || changes.any_deleted || !changes.paths().iter().all(is_claimed) {
            return Ok(false);
        }
        let mut shares = Vec::new();
        for member in members {
            let others: Vec<&Member<'_>> =
                members.iter().filter(|other| !std::ptr::eq(*other, member)).collect();
            let (effects, manifest) = self.share_of(member, &others, &fenced, &reads, &changes)?;
            if !others.iter().all(|other| member.ignores(&manifest, other)) {
                return Ok(false);
            }
            shares.push(effects);
        }
        for (member, effects) in members.iter().zip(shares) {
            self.conclude(member.job, effects, &Destination::Cache(None))?;
        }
        Ok(true)
    }

    /// A read is the member's, unless one of the `others` made it last time and the member cannot have named it.
    fn share_of(
        &self,
        member: &Member<'_>,
        others: &[&Member<'_>],
        fenced: &Fenced,
        reads: &Reads,
        changes: &Changes,
    ) -> Result<(Effects, Manifest)> {
        let mut known = member.manifest.clone();
        let mut count = None;
        // Each file that it read may name more.
        loop {
            let is_own = |path: &Path| {
                let path = path.to_string_lossy();
                !others.iter().any(|other| has_read(&other.manifest, &path))
                    || has_read(&member.manifest, &path)
                    || known.mentions(&path)
                    || (member.job.step.reads_env && known.listed.contains(folder_of(&path)))
            };
            let own = reads.only(is_own);
            let earlier_count = count.replace(own.files.len() + own.listed.len());
            let effects = Effects {
                outcome: Ok(fenced.clone()),
                reads: Some(own),
                changes: Some(changes.only(|path| member.makes(path))),
                used_database: false,
            };
            known = self.manifest_of(member.job, &effects, &Destination::Cache(None))?;
            if earlier_count >= count {
                return Ok((effects, known));
            }
        }
    }
}
