//! Gives a worktree the env and configuration files that git does not bring. It never writes through a link.

use super::overlays::{self, EnvValues};
use crate::app::dotenv::{EnvFile, Spelling};
use crate::app::overlay::{self, Overlay};
use crate::app::plan::Plan;
use crate::app::replacements::Replacements;
use crate::app::rewrite::Rewritten;
use crate::app::search::files as search_files;
use crate::app::{merge, mise};
use crate::berth::Berth;
use crate::git::Git;
use crate::resource::files;
use crate::sys::{hash, store, tree};
use crate::vcs::status::Freshness;
use anyhow::Result;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// What is already at a file's place in the worktree.
#[derive(PartialEq)]
enum Occupant {
    /// Nothing, or only what we wrote before.
    Replaceable,
    /// A file with edits that have to stay.
    Users,
    Tracked,
}

pub struct Copier<'a> {
    pub berth: &'a mut Berth,
    pub plan: &'a Plan,
    pub freshness: Freshness,
    /// The files that hold nothing but what we wrote.
    pub written: Vec<PathBuf>,
}

impl Copier<'_> {
    /// `overlaid` are the tracked files that need no more.
    pub fn env_files(
        &mut self,
        rewritten: &Rewritten,
        mut values: EnvValues,
        overlaid: &[PathBuf],
    ) -> Result<()> {
        let on_disk = self.plan.sources.files.iter().filter(|source| source.is_env_file);
        for source in on_disk {
            values.entry(source.path.clone()).or_default();
        }
        values.retain(|path, _| !overlaid.contains(path));
        let tracked: Vec<PathBuf> =
            values.keys().filter(|path| self.present(path) == Occupant::Tracked).cloned().collect();
        for path in &tracked {
            // A tracked link leads to one of the worktree's own files.
            let target = self.berth.record.path.join(path).canonicalize().unwrap_or_default();
            let leads_inside =
                self.berth.record.path.join(path).is_symlink() && target.starts_with(&self.berth.record.path);
            if values.remove(path).is_some_and(|it| !it.is_empty()) && !leads_inside {
                self.berth.record.notes.push(overlays::unedited_note(path));
                add_to_override(&mut values, rewritten, path);
            }
        }
        values.iter().try_for_each(|(path, values)| self.env_file(path, values))
    }

    fn env_file(&mut self, path: &Path, values: &std::collections::BTreeMap<String, Spelling>) -> Result<()> {
        let source = self.plan.sources.files.iter().find(|source| source.path == path);
        let main = source.map(|it| it.file.clone()).unwrap_or_default();
        let mut fresh = main.clone();
        fresh.set(values);
        let present = self.present(path);
        let file = match present {
            Occupant::Tracked => return Ok(()),
            Occupant::Replaceable => fresh.clone(),
            Occupant::Users => {
                let users = store::read_optional(&self.berth.record.path.join(path))?.unwrap_or_default();
                let before = self.berth.record.made.env_keys.get(path).cloned().unwrap_or_default();
                let merged = merge::merge(EnvFile::new(users), &before, &fresh, &main, values);
                if !merged.kept.is_empty() {
                    let note = format!("{} keeps your own {}", path.display(), merged.kept.join(", "));
                    self.berth.record.notes.push(note);
                }
                merged.file
            }
        };
        self.berth.record.made.env_keys.insert(path.to_owned(), merge::digests(&fresh));
        self.put(path, file.bytes(), source.map_or(0o600, |it| it.mode), present)
    }

    /// The ignored configuration files that the app needs, or that name a database or a port of the berth's.
    pub fn settings_files(&mut self, replacements: &Replacements, earlier: &Overlay) -> Result<()> {
        for file in self.plan.sources.settings_files.iter().filter(|file| file.is_ignored) {
            let Some(syntax) = overlay::syntax_of(&file.path) else { continue };
            let fresh = replacements.in_file(&file.path, &file.bytes, syntax);
            if fresh == file.bytes && !file.is_needed {
                continue;
            }
            match self.present(&file.path) {
                Occupant::Tracked => {}
                Occupant::Replaceable => self.put(&file.path, &fresh, file.mode, Occupant::Replaceable)?,
                Occupant::Users => {
                    let Some(users) = search_files::read(&self.berth.record.path.join(&file.path)) else {
                        continue;
                    };
                    let edited = replacements.in_file(&file.path, &earlier.clean(&file.path, &users), syntax);
                    self.put(&file.path, &edited, file.mode, Occupant::Users)?;
                }
            }
        }
        Ok(())
    }

    pub fn mise_overrides(&mut self, replacements: &Replacements) -> Result<()> {
        let path = Path::new(mise::OVERRIDE_FILE);
        if replacements.databases.is_empty() {
            return Ok(());
        }
        let Some(text) = mise::overrides(&self.berth.project.main, |it| replacements.in_value(it)) else {
            return Ok(());
        };
        if self.present(path) == Occupant::Replaceable {
            self.put(path, text.as_bytes(), 0o600, Occupant::Replaceable)?;
        }
        Ok(())
    }

    fn put(&mut self, path: &Path, bytes: &[u8], mut mode: u32, present: Occupant) -> Result<()> {
        let target = self.berth.record.path.join(path);
        if !tree::stays_inside(&self.berth.record.path, path) {
            return Ok(());
        }
        if present == Occupant::Users {
            mode = target.metadata().map_or(mode, |it| it.permissions().mode() & 0o777);
        } else {
            self.written.push(path.to_owned());
        }
        files::preserve(self.berth, [path.to_owned()])?;
        fs_err::create_dir_all(store::parent(&target)?)?;
        store::replace(&target, bytes, mode)
    }

    fn present(&self, path: &Path) -> Occupant {
        let Berth { project, record, .. } = &*self.berth;
        let file = record.path.join(path);
        let is_tracked = || match project.is_git() {
            true => Git::at(&record.path)
                .run(&["ls-files", "--error-unmatch", "--", &format!(":(literal){}", path.display())])
                .is_ok(),
            false => !record.made.files.contains_key(path),
        };
        if !tree::exists(&file) {
            Occupant::Replaceable
        } else if self.freshness == Freshness::JustCheckedOut || is_tracked() {
            Occupant::Tracked
        } else if record.made.files.get(path) == hash::file(&file).ok().as_ref() {
            Occupant::Replaceable
        } else {
            Occupant::Users
        }
    }
}

/// For a tracked file that cannot be overlaid: many loaders prefer a `.local` one beside it.
fn add_to_override(values: &mut EnvValues, rewritten: &Rewritten, path: &Path) {
    let name = store::file_name(path);
    if name != ".env" && (!name.starts_with(".env.") || name.ends_with(".local")) {
        return;
    }
    let local = path.with_file_name(format!("{name}.local"));
    let is_set_there = |key: &str| rewritten.files.get(&local).is_some_and(|own| own.contains_key(key));
    let changes = rewritten.files.get(path).into_iter().flatten().filter(|(key, _)| !is_set_there(key));
    let added: Vec<_> =
        changes.map(|(key, change)| (key.clone(), Spelling::of(&change.value, None))).collect();
    if !added.is_empty() {
        values.entry(local).or_default().extend(added);
    }
}
