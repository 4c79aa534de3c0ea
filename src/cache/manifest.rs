//! What a step read, and so what its result depends on. A miss is a list of differences from a manifest.

use super::generated::GeneratedInputs;
use super::words::Words;
use crate::app::overlay::Overlay;
use crate::app::sources;
use crate::git::gitdir::GitDir;
use crate::sys::{hash, store};
use crate::vcs::overlay::values_file;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::Path;

/// Each possible input with its digest: tracked files, the main checkout's own files, and `$VARIABLES`.
pub type Listing = BTreeMap<String, String>;

/// How the digest starts of what comes from the main checkout or the configuration, and not from the commit.
pub const LOCAL: &str = "local ";
const SYMLINK: &str = "120000 ";
const SUBMODULE: &str = "160000 ";

#[derive(Serialize, Deserialize, Default, Clone)]
pub struct Manifest {
    /// The cache entry that it describes, if there is one.
    pub result: Option<String>,
    /// What the step depends on.
    pub files: Listing,
    /// What was there too, and was not read.
    pub others: BTreeSet<String>,
    pub listed: BTreeSet<String>,
    /// Folders in which the step may have looked for a file that was absent.
    pub read_from: BTreeSet<String>,
    /// The words in the command, and in the project's files that it read.
    pub words: Words,
    /// Its reads could not be seen.
    pub whole_tree: bool,
    pub uses_env: bool,
    /// The files and folders that only the project's scripts read, after the packages were in place.
    pub read_by_scripts: BTreeSet<String>,
    pub packages: BTreeMap<String, PackageDigests>,
    /// A migrator reads package.json for its scripts. The packages that it loads are inputs in their own right.
    pub ignores_dependencies: bool,
    pub generated: GeneratedInputs,
    /// What the databases held, if the step used them.
    pub data: Option<String>,
}

/// The two halves of a package.json.
#[derive(Serialize, Deserialize, Clone, PartialEq)]
pub struct PackageDigests {
    dependencies: String,
    rest: String,
}

impl PackageDigests {
    fn of(worktree: &Path, path: &str) -> Option<Self> {
        // Its scripts may name the berth's ports.
        let overlay =
            GitDir::of(worktree).and_then(|git_dir| store::load::<Overlay>(&values_file(&git_dir)).ok()?);
        let bytes = overlay
            .unwrap_or_default()
            .clean(Path::new(path), &store::read_optional(&worktree.join(path)).ok()??);
        let fields: Map<String, Value> =
            serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes)).ok()?;
        let (dependencies, rest): (Vec<_>, Vec<_>) =
            fields.iter().partition(|(key, _)| key.to_lowercase().ends_with("dependencies"));
        let digest =
            |half: Vec<(&String, &Value)>| hash::of(half.iter().map(|(key, it)| format!("{key}{it}")));
        Some(Self { dependencies: digest(dependencies), rest: digest(rest) })
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Edit {
    Added,
    Changed,
    /// A package.json asks for other packages.
    DependenciesChanged,
    Removed,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Difference {
    pub path: String,
    pub edit: Edit,
    /// It can matter to the project's own scripts, but not to the package manager.
    pub is_for_scripts: bool,
}

/// Such as "theme.txt changed, and 2 more".
pub fn describe(differences: &[Difference]) -> String {
    let Some(first) = differences.iter().min_by_key(|it| it.path.starts_with('$')) else {
        return String::new();
    };
    let verb = match first.edit {
        Edit::Added => "is new",
        Edit::Changed | Edit::DependenciesChanged => "changed",
        Edit::Removed => "is gone",
    };
    match differences.len() - 1 {
        0 => format!("{} {verb}", first.path),
        more => format!("{} {verb}, and {more} more", first.path),
    }
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn name_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn from(prefix: &str) -> (Bound<&str>, Bound<&str>) {
    (Bound::Included(prefix), Bound::Unbounded)
}

fn has_folder(listing: &Listing, folder: &str) -> bool {
    let prefix = format!("{folder}/");
    listing.range::<str, _>(from(&prefix)).next().is_some_and(|(path, _)| path.starts_with(&prefix))
}

/// The shortest start of `path` that is not a known folder.
fn first_unknown(path: &str, is_known: impl Fn(&str) -> bool) -> &str {
    path.match_indices('/').map(|(at, _)| &path[..at]).find(|folder| !is_known(folder)).unwrap_or(path)
}

/// The files that a manifest is compared with.
pub struct Present<'a> {
    pub listing: &'a Listing,
    pub is_declared: &'a dyn Fn(&str) -> bool,
    /// Without it, a package.json can be compared only as a whole.
    pub worktree: Option<&'a Path>,
}

impl Manifest {
    /// Whether the step depends on `path` even if it was not seen to read it.
    pub fn assumes(&self, path: &str, digest: &str, is_declared: &dyn Fn(&str) -> bool) -> bool {
        let is_env = digest.starts_with(LOCAL) || sources::is_env_name(name_of(path));
        self.whole_tree
            || (self.uses_env && is_env)
            || digest.starts_with(SYMLINK)
            || digest.starts_with(SUBMODULE)
            || path.strip_prefix('$').is_some_and(|variable| self.words.has(variable))
            || name_of(path) == ".gitattributes"
            || is_declared(path)
    }

    fn had_folder(&self, folder: &str) -> bool {
        let prefix = format!("{folder}/");
        has_folder(&self.files, folder)
            || self.others.range::<str, _>(from(&prefix)).next().is_some_and(|it| it.starts_with(&prefix))
    }

    /// The part of a new `path` that is new: itself, or a folder above it.
    pub fn new_part<'a>(&self, path: &'a str) -> &'a str {
        first_unknown(path, |folder| self.had_folder(folder))
    }

    /// Whether the step could have named `path`: each part is a folder that it used, or one of its words.
    pub fn mentions(&self, path: &str) -> bool {
        let is_used = |folder: &str| has_folder(&self.files, folder) || self.listed.contains(folder);
        let unused = &path[folder_of(first_unknown(path, is_used)).len()..];
        self.words.spell(unused.trim_start_matches('/'))
    }

    /// The difference that it makes when `path` appears or goes, and `top` with it.
    fn notice(&self, path: &str, top: &str, edit: Edit) -> Option<Difference> {
        let folder = folder_of(top);
        let is_beside_an_input = top == path && self.read_from.contains(folder) && !path.ends_with(".md");
        let is_listed = self.listed.contains(folder);
        let is_looked_for = is_beside_an_input || self.mentions(path) || (top != path && self.mentions(top));
        if path.starts_with('$') || !(is_listed || is_looked_for) {
            return None;
        }
        let is_for_scripts = !is_listed || self.read_by_scripts.contains(folder);
        Some(Difference { path: path.to_owned(), edit, is_for_scripts })
    }

    fn change(&self, path: &str, worktree: Option<&Path>) -> Option<Difference> {
        let halves =
            self.packages.get(path).and_then(|old| Some((old, PackageDigests::of(worktree?, path)?)));
        let edit = match halves {
            Some((old, new)) if self.ignores_dependencies && old.rest == new.rest => return None,
            Some((old, new)) if old.dependencies != new.dependencies => Edit::DependenciesChanged,
            _ => Edit::Changed,
        };
        Some(Difference { path: path.to_owned(), edit, is_for_scripts: self.read_by_scripts.contains(path) })
    }

    /// What has changed since, of all that the step could notice.
    pub fn differences(&self, Present { listing, is_declared, worktree }: &Present<'_>) -> Vec<Difference> {
        let certain = |path: &str, edit| Difference { path: path.to_owned(), edit, is_for_scripts: false };
        let mut found = Vec::new();
        for (path, digest) in *listing {
            found.extend(match self.files.get(path) {
                Some(old) if old == digest => None,
                Some(_) => self.change(path, *worktree),
                None if self.others.contains(path) => {
                    digest.starts_with(SYMLINK).then(|| certain(path, Edit::Changed))
                }
                None if self.assumes(path, digest, is_declared) => Some(certain(path, Edit::Added)),
                None => self.notice(path, self.new_part(path), Edit::Added),
            });
        }
        for path in self.files.keys().filter(|path| !listing.contains_key(*path)) {
            let is_for_scripts = self.read_by_scripts.contains(path);
            found.push(Difference { path: path.clone(), edit: Edit::Removed, is_for_scripts });
        }
        for path in self.others.iter().filter(|path| !listing.contains_key(*path)) {
            found.extend(self.notice(path, first_unknown(path, |it| has_folder(listing, it)), Edit::Removed));
        }
        found
    }

    /// Sorts the present files into those that the step depends on, which `was_read` adds to, and the others.
    pub fn fill(&mut self, present: &Present<'_>, was_read: impl Fn(&str) -> bool) {
        let (files, others): (Vec<_>, Vec<_>) = present
            .listing
            .iter()
            .partition(|(path, digest)| was_read(path) || self.assumes(path, digest, present.is_declared));
        self.files = files.into_iter().map(|(path, digest)| (path.clone(), digest.clone())).collect();
        self.others = others.into_iter().map(|(path, _)| path.clone()).collect();
        let packages = self.files.keys().filter(|path| name_of(path) == "package.json");
        let digests = |path: &String| Some((path.clone(), PackageDigests::of(present.worktree?, path)?));
        self.packages = packages.filter_map(digests).collect();
    }

    /// The same inputs, and any that differ, as they are at present.
    pub fn brought_up_to(&self, present: &Present<'_>) -> Self {
        let differing: BTreeSet<String> = self.differences(present).into_iter().map(|it| it.path).collect();
        let mut updated = self.clone();
        updated.fill(present, |path| self.files.contains_key(path) || differing.contains(path));
        updated
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// `a b=2` is two files, the second at another version.
    pub fn listing(files: &str) -> Listing {
        let pairs = files.split_whitespace().map(|file| file.split_once('=').unwrap_or((file, "1")));
        pairs.map(|(path, digest)| (path.to_owned(), digest.replace('_', " "))).collect()
    }

    pub fn present(listing: &Listing) -> Present<'_> {
        Present { listing, is_declared: &|path| path.ends_with(".lock"), worktree: None }
    }

    #[test]
    fn only_what_a_step_could_notice_differs() {
        let before = "bin/up.sh db/1.sql src/page.js flags/fast flags/other $TOKEN=local_1 $MODE=local_1";
        let mut manifest = Manifest {
            listed: ["db".to_owned()].into(),
            read_from: ["bin".to_owned()].into(),
            words: Words::of("test -e flags/fast; cat extra/more.sql $MODE; require('./plugins')"),
            ..Manifest::default()
        };
        manifest.fill(&present(&listing(before)), |path| ["bin/up.sh", "db/1.sql"].contains(&path));
        for (added, removed, expected) in [
            ("src/page.js=2 src/new.js docs/a/b.js top.txt", "", ""),
            ("", "src/page.js", ""),
            ("bin/up.sh=2", "", "bin/up.sh changed"),
            ("", "db/1.sql", "db/1.sql is gone"),
            ("db/2.sql db/3/up.sql", "", "db/2.sql is new, and 1 more"),
            ("bin/helper.sh", "", "bin/helper.sh is new"),
            ("bin/README.md", "", ""),
            ("extra/more.sql", "", "extra/more.sql is new"),
            ("src/more.sql", "", ""),
            ("plugins/a.js", "", "plugins/a.js is new"),
            ("", "flags/fast", "flags/fast is gone"),
            ("", "flags/other", ""),
            ("src/a.lock", "", "src/a.lock is new"),
            ("src/page.js=120000_1", "", "src/page.js changed"),
            ("$TOKEN=local_2 $NEW=local_1", "", ""),
            ("$MODE=local_2", "", "$MODE changed"),
        ] {
            let mut now = listing(&format!("{before} {added}"));
            now.remove(removed);
            assert_eq!(describe(&manifest.differences(&present(&now))), expected, "+{added} -{removed}");
            assert_eq!(manifest.brought_up_to(&present(&now)).differences(&present(&now)), []);
        }
    }

    #[test]
    fn where_reads_cannot_be_seen_every_file_counts() {
        let mut manifest = Manifest { whole_tree: true, ..Manifest::default() };
        manifest.fill(&present(&listing("a b")), |_| false);
        assert_eq!(manifest.differences(&present(&listing("a=2 c/d"))).len(), 3);
    }
}
