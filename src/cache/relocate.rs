//! Whether a result can serve another worktree. Its own path in text is rewritten on arrival.
//! Anything else that is particular to its worktree means that it has to be built in place.

use crate::sys::{ignores, store};
use anyhow::Result;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};
use std::fs::Metadata;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

const CHUNK: u64 = 1 << 20;
/// Longer than anything searched for, so that no match falls between two chunks.
const OVERLAP: usize = 4096;

/// The texts that tell one worktree from another.
#[derive(Serialize, Deserialize, Default, Clone)]
pub struct BerthValues {
    /// Found nowhere by chance: database names, local addresses.
    pub distinct: Vec<String>,
    /// Likely to occur by chance in packages: bare port numbers, the name.
    pub words: Vec<String>,
    /// Folders of others' code, in which the words are not looked for.
    pub packages: Vec<PathBuf>,
}

/// From best to worst.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
pub enum Portability {
    Portable,
    HoldsPath,
    /// It holds one of the words, perhaps by chance.
    Suspect,
    Particular,
}

pub struct Scanner<'a> {
    worktree: &'a Path,
    path: Finder<'a>,
    distinct: Vec<Finder<'a>>,
    words: Vec<Finder<'a>>,
    packages: &'a [PathBuf],
}

impl<'a> Scanner<'a> {
    pub fn new(worktree: &'a Path, values: &'a BerthValues) -> Self {
        let finders = |texts: &'a [String]| texts.iter().map(Finder::new).collect();
        let path = Finder::new(worktree.as_os_str().as_bytes());
        Self {
            worktree,
            path,
            distinct: finders(&values.distinct),
            words: finders(&values.words),
            packages: &values.packages,
        }
    }

    pub fn judge(&self, file: &Path, metadata: &Metadata) -> Result<Portability> {
        let relative = file.strip_prefix(self.worktree)?;
        if metadata.is_symlink() {
            let target = fs_err::read_link(file)?;
            let climbs = target.components().take_while(|part| *part == Component::ParentDir).count();
            return Ok(match target.starts_with(self.worktree) {
                true => Portability::HoldsPath,
                false if climbs >= relative.iter().count() => Portability::Particular,
                false => Portability::Portable,
            });
        }
        let is_package = relative.iter().any(ignores::is_dependency_folder)
            || self.packages.iter().any(|it| relative.starts_with(it));
        let mut holds_path = false;
        let mut is_binary = false;
        let mut has_word = false;
        let mut reader = fs_err::File::open(file)?;
        let mut buffer = Vec::with_capacity(metadata.len().min(CHUNK) as usize + 1);
        loop {
            let read = reader.by_ref().take(CHUNK).read_to_end(&mut buffer)?;
            holds_path |= self.path.find(&buffer).is_some();
            is_binary |= memchr::memchr(0, &buffer[..buffer.len().min(OVERLAP)]).is_some();
            has_word |= !is_package && self.has_word(&buffer);
            if self.distinct.iter().any(|it| it.find(&buffer).is_some()) {
                return Ok(Portability::Particular);
            }
            if (read as u64) < CHUNK {
                break;
            }
            buffer.drain(..buffer.len() - OVERLAP);
        }
        // A compiled add-on names its folder only for debuggers, and Python corrects a `.pyc` on import.
        let is_harmless = is_package
            && relative
                .extension()
                .is_some_and(|it| ["node", "o", "a", "pyc"].iter().any(|kind| it == *kind));
        Ok(match (holds_path, is_binary || metadata.len() > store::SIZE_LIMIT) {
            (true, true) if !is_harmless => Portability::Particular,
            _ if has_word => Portability::Suspect,
            (true, false) => Portability::HoldsPath,
            _ => Portability::Portable,
        })
    }

    fn has_word(&self, text: &[u8]) -> bool {
        // The name inside the worktree's own path is rewritten with that.
        let text = replace(text, &self.path, b"");
        let is_edge = |at: Option<usize>| {
            at.and_then(|at| text.get(at)).is_none_or(|byte| !byte.is_ascii_alphanumeric())
        };
        self.words.iter().any(|word| {
            word.find_iter(&text)
                .any(|at| is_edge(at.checked_sub(1)) && is_edge(Some(at + word.needle().len())))
        })
    }
}

fn replace(text: &[u8], old: &Finder<'_>, new: &[u8]) -> Vec<u8> {
    let mut replaced = Vec::with_capacity(text.len());
    let mut done = 0;
    for at in old.find_iter(text) {
        replaced.extend_from_slice(&text[done..at]);
        replaced.extend_from_slice(new);
        done = at + old.needle().len();
    }
    replaced.extend_from_slice(&text[done..]);
    replaced
}

pub fn without_path(text: &[u8], worktree: &Path) -> Vec<u8> {
    replace(text, &Finder::new(worktree.as_os_str().as_bytes()), b"")
}

/// Whether `to` can stand where `from` was written. A space or a quote needs other quoting.
pub fn is_possible(from: &Path, to: &Path) -> bool {
    let unusual = |path: &Path| -> std::collections::BTreeSet<u8> {
        path.as_os_str()
            .as_bytes()
            .iter()
            .copied()
            .filter(|byte| !byte.is_ascii_alphanumeric() && !b"/._-+".contains(byte))
            .collect()
    };
    unusual(from) == unusual(to)
}

/// Rewrites the path `from` to `worktree` in its `files`.
pub fn apply(files: &[PathBuf], from: &Path, worktree: &Path) -> Result<()> {
    let old = Finder::new(from.as_os_str().as_bytes());
    let rewritten = |bytes: &[u8]| replace(bytes, &old, worktree.as_os_str().as_bytes());
    for file in files.iter().map(|file| worktree.join(file)) {
        // Unlinking first is quicker than truncating, which makes ext4 write the file out at once.
        if let Ok(target) = std::fs::read_link(&file) {
            fs_err::remove_file(&file)?;
            fs_err::os::unix::fs::symlink(
                std::ffi::OsStr::from_bytes(&rewritten(target.as_os_str().as_bytes())),
                &file,
            )?;
        } else {
            let bytes = fs_err::read(&file)?;
            let mode = fs_err::metadata(&file)?.permissions().mode();
            fs_err::remove_file(&file)?;
            store::replace(&file, &rewritten(&bytes), mode)?;
        }
    }
    Ok(())
}
