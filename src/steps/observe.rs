//! Turns what a step was seen to do into its manifest.

use super::changes::Changes;
use super::lookup::{Chain, Job};
use super::watch::Reads;
use crate::app::sources;
use crate::cache::generated::{self, GeneratedInputs};
use crate::cache::manifest::{LOCAL, Manifest, Present, folder_of, name_of};
use crate::cache::words::Words;
use crate::sys::{access, ignores, store};
use anyhow::Result;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Checking more of an earlier step's files than this would take as long as many a step.
const MOST_GENERATED: usize = 8000;

pub struct Observation<'a> {
    pub job: Job<'a>,
    pub chain: &'a Chain,
    pub worktree: &'a Path,
    /// `None` if they could not be seen.
    pub reads: Option<&'a Reads>,
    pub changes: Option<&'a Changes>,
    pub used_database: bool,
    /// The manifest of the result that the step started from.
    pub start: Option<&'a Manifest>,
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

impl Observation<'_> {
    pub fn manifest(&self) -> Result<Manifest> {
        let step = self.job.step;
        let mut manifest = self.start.cloned().unwrap_or_default();
        manifest.words.add(&step.run);
        manifest.uses_env |= step.reads_env || self.used_database;
        manifest.ignores_dependencies = step.fills_database();
        manifest.data = if self.used_database { self.chain.data.clone() } else { None };
        manifest.generated.earlier.clone_from(&self.chain.earlier);
        manifest.generated.roots.clone_from(&self.chain.roots);
        self.job.with_present(Some(self.worktree), |present| match self.reads {
            Some(reads) => self.add_reads(&mut manifest, reads, present),
            None => self.assume_reads(&mut manifest, present),
        })?;
        Ok(manifest)
    }

    /// With nothing seen, only the user's own list of inputs is trusted.
    fn assume_reads(&self, manifest: &mut Manifest, present: &Present<'_>) {
        let step = self.job.step;
        let matches_a_file = || present.listing.keys().any(|path| (present.is_declared)(path));
        let has_inputs = step.inputs.as_ref().is_some_and(|globs| globs.is_empty() || matches_a_file());
        manifest.whole_tree |= step.detected || !has_inputs || !step.opaque_if.is_empty();
        manifest.uses_env |= manifest.whole_tree;
        manifest.generated.needs_the_same = true;
        let named = Words::of(&step.run);
        let modified: Vec<String> =
            self.changes.iter().flat_map(|it| &it.modified).map(|it| text(it)).collect();
        manifest.fill(present, |path| named.spell(name_of(path)) || modified.iter().any(|it| it == path));
    }

    fn is_generated(&self, path: &Path) -> bool {
        path.ancestors().any(|root| self.chain.roots.contains(root))
    }

    fn add_reads(&self, manifest: &mut Manifest, reads: &Reads, present: &Present<'_>) {
        let step = self.job.step;
        let mut read: BTreeSet<String> = reads.files.keys().map(|path| text(path)).collect();
        manifest.uses_env |= read.iter().any(|path| sources::is_env_name(name_of(path)));
        read.retain(|path| present.listing.contains_key(path));
        let tracked: Vec<&String> =
            read.iter().filter(|path| !present.listing[*path].starts_with(LOCAL)).collect();

        let reads_history =
            crate::pattern!(r#"\bgit\W{1,6}(log|show|describe|cat-file|archive|ls-tree|rev-list)\b"#);
        manifest.whole_tree |= reads.is_indirect || reads_history.is_match(&step.run);
        // A lockfile names every package, and no file of the project's.
        for path in
            tracked.iter().filter(|path| !crate::pattern!(r"\b(lockb?|shrinkwrap)\b").is_match(name_of(path)))
        {
            let bytes = store::read_optional(&self.worktree.join(path)).ok().flatten().unwrap_or_default();
            let Ok(contents) = str::from_utf8(&bytes) else { continue };
            manifest.words.add(contents);
            manifest.whole_tree |= contents.contains("git") && reads_history.is_match(contents);
        }
        manifest.listed.extend(reads.listed.keys().filter(|it| !self.is_generated(it)).map(|it| text(it)));
        // A tool looks only for its declared inputs. The project's own code may look for anything near it.
        let own_code = tracked.iter().filter(|path| !(present.is_declared)(path));
        let own_folders: Vec<String> = own_code.map(|path| folder_of(path).to_owned()).collect();
        if step.inputs.is_none() || (step.detected && !own_folders.is_empty()) {
            manifest.read_from.extend(own_folders);
            manifest.read_from.insert(text(&step.dir));
        }
        if let Some(marked) = marker_time(self.job, self.worktree) {
            let later = reads.files.iter().chain(&reads.listed).filter(|(_, time)| **time > marked);
            manifest.read_by_scripts = later.map(|(path, _)| text(path)).collect();
        }
        self.add_generated(&mut manifest.generated, reads, &manifest.words);

        read.extend(manifest.files.keys().cloned());
        manifest.fill(present, |path| read.contains(path));
        let unseen = reads.unseen.iter().filter(|path| !self.is_generated(path)).map(|path| text(path));
        read.extend(
            unseen.filter(|path| manifest.listed.contains(folder_of(path)) || manifest.mentions(path)),
        );
        manifest.fill(present, |path| read.contains(path));
    }

    fn add_generated(&self, inputs: &mut GeneratedInputs, reads: &Reads, words: &Words) {
        let changed: BTreeSet<&PathBuf> =
            reads.changed.iter().filter(|path| self.is_generated(path)).collect();
        let files: Vec<&PathBuf> =
            reads.files.keys().filter(|path| self.is_generated(path) && !changed.contains(path)).collect();
        let listed = reads.listed.keys().filter(|path| self.is_generated(path) && !ignores::is_noise(path));
        inputs.listed.extend(listed.cloned());
        // A test for a file, or a clone of one, leaves no trace.
        let may_be_used_unseen = |root: &PathBuf| {
            let is_packages = root.iter().any(ignores::is_dependency_folder);
            words.spell(store::file_name(root)) && (!is_packages || reads.has_unseen_clones)
        };
        let is_too_much = files.len() + inputs.listed.len() > MOST_GENERATED;
        inputs.needs_the_same |= is_too_much
            || reads.is_indirect
            || !changed.is_empty()
            || self.chain.roots.iter().any(may_be_used_unseen);
        if is_too_much {
            inputs.listed.clear();
            return;
        }
        inputs.files.par_extend(
            files.par_iter().map(|path| ((*path).clone(), generated::digest(self.worktree, path))),
        );
        let passed =
            files.iter().flat_map(|path| path.ancestors().skip(1)).filter(|it| self.is_generated(it));
        let folders: BTreeSet<&Path> = passed.chain(inputs.listed.iter().map(PathBuf::as_path)).collect();
        let added: BTreeSet<&PathBuf> = self.changes.iter().flat_map(|changes| &changes.added).collect();
        for folder in folders {
            let mut names = generated::names_in(self.worktree, folder);
            names.retain(|name| !added.contains(&folder.join(name)));
            inputs.folders.insert(folder.to_owned(), names);
        }
    }
}

/// When the package manager had finished, and the project's own scripts began.
pub fn marker_time(job: Job<'_>, worktree: &Path) -> Option<i128> {
    let marker = worktree.join(&job.step.dir).join(&job.step.update.as_ref()?.marker);
    Some(access::modified_at(&marker.metadata().ok()?))
}
