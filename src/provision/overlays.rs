//! Gives a worktree's tracked configuration files the berth's values, without git seeing a change.

use crate::app::dotenv::Spelling;
use crate::app::overlay::{self, Overlay};
use crate::app::replacements::Replacements;
use crate::app::search::{References, files as search_files};
use crate::app::sources::{self, Sources};
use crate::berth::Berth;
use crate::berth::record::Trust;
use crate::git::gitdir::GitDir;
use crate::git::{self, Git};
use crate::project::Project;
use crate::resource::files;
use crate::sys::{hash, store, tree};
use crate::vcs::checkout::{checkout_config_hash, user_attributes_file};
use crate::vcs::overlay::Filter;
use crate::vcs::overlay::tracked::{IndexUpdate, TrackedFiles};
use crate::vcs::status::Freshness;
use anyhow::Result;
use std::collections::{BTreeMap, HashSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// How many commits' searches are remembered.
const SEARCHES_KEPT: usize = 50;

/// By env file, the keys that have to be spelled anew.
pub type EnvValues = BTreeMap<PathBuf, BTreeMap<String, Spelling>>;

pub struct OverlayRequest<'a> {
    pub sources: &'a Sources,
    pub replacements: &'a Replacements,
    pub env_values: &'a EnvValues,
    pub freshness: Freshness,
    pub sparse: &'a [String],
}

struct TrackedText<'a> {
    path: &'a PathBuf,
    on_disk: Vec<u8>,
    /// Without any earlier overlay.
    committed: Vec<u8>,
    has_other_filter: bool,
}

#[derive(Default)]
pub struct Overlaid {
    /// The tracked files that need no more: they hold the berth's values, or have none to hold.
    pub settled: Vec<PathBuf>,
    pub index_update: Option<IndexUpdate>,
}

#[tracing::instrument(name = "overlays", level = "debug", skip_all)]
pub fn write(berth: &mut Berth, request: &OverlayRequest<'_>, earlier: &Overlay) -> Result<Overlaid> {
    let worktree = berth.record.path.clone();
    let is_needed =
        !request.replacements.is_empty() || !request.env_values.is_empty() || !earlier.files.is_empty();
    let Some(git_dir) = GitDir::of(&worktree) else { return Ok(Overlaid::default()) };
    if !is_needed || !berth.project.is_git() {
        return Ok(Overlaid::default());
    }
    let tracked = candidates(berth, &git_dir, request.freshness, request.sparse)?;
    let texts = read(&tracked, &worktree, earlier);
    let mut overlay = Overlay { replacements: request.replacements.clone(), ..Overlay::default() };
    overlay.succeed(earlier);
    for text in &texts {
        if let Some(values) = request.env_values.get(text.path) {
            let main = request.sources.files.iter().find(|source| source.path == *text.path);
            let main = main.map(|source| source.file.entries()).unwrap_or_default();
            overlay.plan_env(text.path, &text.committed, &main, values);
        }
    }

    let mut settled = Vec::new();
    let mut changed = BTreeMap::new();
    for TrackedText { path, on_disk, committed, has_other_filter } in texts {
        let version =
            overlay.smudge(path, &committed).filter(|version| !has_other_filter || *version == committed);
        if version.is_some() {
            settled.push(path.clone());
        } else {
            overlay.env_edits.remove(path);
            tracing::debug!(
                "{} cannot be overlaid; it has another filter: {has_other_filter}",
                path.display()
            );
            berth.record.notes.extend((!request.env_values.contains_key(path)).then(|| unedited_note(path)));
        }
        let version = version.unwrap_or_else(|| committed.clone());
        if version != committed {
            overlay.files.insert(path.clone());
        }
        if version != on_disk {
            changed.insert(path.clone(), version);
        }
    }
    berth.record.overlaid = overlay.files.iter().cloned().collect();
    if overlay.files.is_empty() && earlier.files.is_empty() {
        return Ok(Overlaid { settled, index_update: None });
    }
    files::preserve(berth, changed.keys().cloned())?;
    let update = IndexUpdate::start(tracked, &git_dir, &worktree, changed.keys().cloned().collect());
    put_on(berth, &git_dir, &overlay, &changed)?;
    // In a worktree that is in use, git is about to be asked what has changed.
    if request.freshness == Freshness::InUse {
        update.wait(&mut berth.record.index_stamp)?;
        return Ok(Overlaid { settled, index_update: None });
    }
    Ok(Overlaid { settled, index_update: Some(update) })
}

pub fn unedited_note(path: &Path) -> String {
    format!(
        "{} is tracked and stays unedited, so it names what the main checkout uses: do not migrate or wipe \
         through it, and start tools with `treeberth run --`",
        path.display()
    )
}

fn read<'a>(tracked: &'a TrackedFiles, worktree: &Path, earlier: &Overlay) -> Vec<TrackedText<'a>> {
    let read = |(path, has_other_filter): (&'a PathBuf, bool)| {
        if !tree::stays_inside(worktree, path) || worktree.join(path).is_symlink() {
            return None;
        }
        let on_disk = search_files::read(&worktree.join(path))?;
        let committed = if has_other_filter { on_disk.clone() } else { earlier.clean(path, &on_disk) };
        Some(TrackedText { path, on_disk, committed, has_other_filter })
    };
    tracked.files.iter().map(|(path, file)| (path, file.has_other_filter)).filter_map(read).collect()
}

fn put_on(
    berth: &Berth,
    git_dir: &GitDir,
    overlay: &Overlay,
    changed: &BTreeMap<PathBuf, Vec<u8>>,
) -> Result<()> {
    let worktree = &berth.record.path;
    let filter = Filter {
        files: overlay.files.iter().map(|path| (path.clone(), overlay.reversals_in(path))).collect(),
        shared: overlay.shared_reversals(),
        values: store::encode(overlay)?,
        user_attributes: user_attributes_file(&berth.project)?,
    };
    filter.install(&berth.project, git_dir, worktree)?;
    for (path, version) in changed {
        let file = worktree.join(path);
        store::replace(&file, version, fs_err::metadata(&file)?.permissions().mode() & 0o777)?;
        tracing::debug!("overlaid {}", path.display());
    }
    Ok(())
}

/// The env files, and the other files that name any database or port.
pub(super) fn candidates(
    berth: &Berth,
    git_dir: &GitDir,
    freshness: Freshness,
    sparse: &[String],
) -> Result<TrackedFiles> {
    let Berth { project, record, .. } = berth;
    match &record.base {
        Some(commit) if freshness == Freshness::JustCheckedOut && record.trust == Trust::Own => {
            of_commit(project, git_dir, &record.path, commit, sparse)
        }
        _ => search(git_dir, &record.path, &sources_with_local_urls(git_dir, &record.path)?),
    }
}

/// For `tree`, an untouched checkout of `commit`. The search is made once, and remembered.
pub fn of_commit(
    project: &Project,
    git_dir: &GitDir,
    tree: &Path,
    commit: &str,
    sparse: &[String],
) -> Result<TrackedFiles> {
    let folder = project.cache().join("searches");
    let setup = hash::of([&checkout_config_hash(project, sparse)?, env!("CARGO_PKG_VERSION")]);
    let file = folder.join(format!("{setup}-{commit}"));
    if let Ok(Some(remembered)) = store::load(&file) {
        return Ok(remembered);
    }
    let mut all = store::list(&folder);
    all.sort_by_cached_key(|file| store::seconds_since_write(file));
    let sources = match all.iter().find_map(|earlier| sources_since(git_dir, earlier, &setup, commit)) {
        Some(sources) => sources,
        None => sources_with_local_urls(git_dir, tree)?,
    };
    let found = search(git_dir, tree, &sources)?;
    // Forgetting costs only time.
    let _ = store::save(&file, &found);
    all.iter().skip(SEARCHES_KEPT).for_each(|old| drop(std::fs::remove_file(old)));
    Ok(found)
}

/// What the search remembered in `earlier` found, and what has changed since its commit.
fn sources_since(git_dir: &GitDir, earlier: &Path, setup: &str, commit: &str) -> Option<HashSet<PathBuf>> {
    let from = store::file_name(earlier).strip_prefix(setup)?.strip_prefix('-')?;
    let found: TrackedFiles = store::load(earlier).ok()??;
    let changed = git_dir.git().bytes(&["diff-tree", "-r", "-z", "--name-only", from, commit]).ok()?;
    Some(
        git::fields(&changed).map(|path| git::path(path).to_owned()).chain(found.files.into_keys()).collect(),
    )
}

fn sources_with_local_urls(git_dir: &GitDir, tree: &Path) -> Result<HashSet<PathBuf>> {
    let patterns = search_files::SOURCE_EXTENSIONS.map(|extension| format!("*.{extension}"));
    let grep =
        ["grep", "-lzF", "--no-recurse-submodules", "--no-color", "-e", "localhost", "-e", "127.0.0.1", "--"];
    let arguments: Vec<&str> = grep.into_iter().chain(patterns.iter().map(String::as_str)).collect();
    let listed = Git::split(&git_dir.0, tree).output(&arguments)?.stdout;
    Ok(git::fields(&listed).map(|path| git::path(path).to_owned()).collect())
}

/// Of the source files, only those in `sources` are read.
fn search(git_dir: &GitDir, tree: &Path, sources: &HashSet<PathBuf>) -> Result<TrackedFiles> {
    let names_something = |path: &Path| {
        let syntax =
            if sources.contains(path) { overlay::syntax_of(path) } else { search_files::syntax_of(path) }?;
        // An encrypted file is not text yet.
        let bytes = search_files::read(&tree.join(path));
        Some(bytes.is_none_or(|bytes| !References::in_file(path, &bytes, syntax).is_empty()))
    };
    TrackedFiles::list(git_dir, tree, |path| {
        sources::is_env_name(store::file_name(path)) || names_something(path) == Some(true)
    })
}
