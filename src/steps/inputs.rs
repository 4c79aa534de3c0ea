//! All that a step could read: the commit's files, the main checkout's own, and the variables.

use crate::app::plan::Plan;
use crate::app::sources::Layer;
use crate::berth::Berth;
use crate::cache::manifest::{LOCAL, Listing, name_of};
use crate::config::{Config, Step};
use crate::git::gitdir::GitDir;
use crate::git::{self, Git};
use crate::project::Project;
use crate::sys::{hash, problem};
use crate::vcs::other;
use anyhow::Result;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use std::cell::OnceCell;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

pub struct Inputs {
    /// Differs whenever the listing does.
    pub id: String,
    locals: Listing,
    /// A commit's files are listed only when they are needed, which a create from a spare never does.
    commit: Option<(Git, String)>,
    listing: OnceCell<Listing>,
}

/// The inputs that are in no commit. They are keyed on the main checkout's values, not on a berth's.
pub fn locals(plan: &Plan, config: &Config) -> Result<Listing> {
    let sources = &plan.sources;
    let mut locals = Listing::new();
    let mut add = |name: String, value: &[u8]| {
        let digest = locals.entry(name).or_default();
        *digest = format!("{LOCAL}{}", hash::of([digest.as_bytes(), value]));
    };
    for source in sources.files.iter().filter(|source| source.layer != Layer::Inherited) {
        add(source.path.display().to_string(), source.file.bytes());
    }
    for file in sources.settings_files.iter().filter(|file| file.is_ignored) {
        add(file.path.display().to_string(), &file.bytes);
    }
    for (path, digest) in &plan.included {
        add(path.display().to_string(), digest.as_bytes());
    }
    for variable in sources.variables.iter().filter(|variable| variable.layer != Layer::Inherited) {
        add(format!("${}", variable.key), variable.spelling.raw.as_bytes());
    }
    for (key, template) in &config.env {
        add(format!("${key}"), template.to_string().as_bytes());
    }
    let hosts: Vec<String> = plan.services.main_databases.iter().map(|it| it.id() + &it.host.id()).collect();
    add("$TREEBERTH_DATABASES".to_owned(), &serde_json::to_vec(&(&config.database, hosts))?);
    Ok(locals)
}

fn digest(listing: &Listing) -> String {
    hash::of(listing.iter().flat_map(|(path, digest)| [path, digest]))
}

fn with_locals(mut listing: Listing, locals: &Listing) -> Listing {
    for (name, digest) in locals {
        listing.entry(name.clone()).or_default().insert_str(0, digest);
    }
    listing
}

impl Inputs {
    pub fn of_commit(project: &Project, commit: &str, locals: Listing) -> Self {
        let id = hash::of([commit, &digest(&locals)]);
        Self { id, locals, commit: Some((project.git(), commit.to_owned())), listing: OnceCell::new() }
    }

    /// The worktree's files as they are now, less those that treeberth or a step wrote.
    pub fn of_files(berth: &Berth, locals: Listing) -> Result<Self> {
        let listing = with_locals(files_of(berth)?, &locals);
        Ok(Self { id: digest(&listing), locals, commit: None, listing: listing.into() })
    }

    pub fn listing(&self) -> Result<&Listing> {
        let mut tracked = Listing::new();
        if let (None, Some((git, commit))) = (self.listing.get(), &self.commit) {
            tracked = parse(&git.bytes(&["ls-tree", "-r", "-z", "--full-tree", commit])?, 2);
        }
        Ok(self.listing.get_or_init(|| with_locals(tracked, &self.locals)))
    }

    /// The same for the same files, whether they are a commit's or a worktree's.
    pub fn digest(&self) -> Result<String> {
        self.listing().map(digest)
    }
}

/// Reads git's lines of a mode, other columns, a tab and a path.
fn parse(output: &[u8], object_column: usize) -> Listing {
    let entry = |field: &[u8]| {
        let line = String::from_utf8_lossy(field);
        let (columns, path) = line.split_once('\t')?;
        let mode = columns.split(' ').next()?;
        Some((path.to_owned(), format!("{mode} {}", columns.split(' ').nth(object_column)?)))
    };
    git::fields(output).filter_map(entry).collect()
}

fn files_of(berth: &Berth) -> Result<Listing> {
    let worktree = &berth.record.path;
    let made = &berth.record.made;
    let is_ours = |path: &Path| {
        made.files
            .get(path)
            .is_some_and(|digest| hash::file(&worktree.join(path)).is_ok_and(|it| it == *digest))
            || made.sqlite.contains(path)
            || path.ancestors().any(|folder| made.folders.contains_key(folder))
    };
    // An adoption records the checkout only after its steps.
    let being_adopted = || berth.record.adopted.then(|| GitDir::of(worktree)).flatten();
    let Some(git_dir) = berth.git_dir().or_else(being_adopted) else {
        let files = other::listing(worktree)?.into_iter().filter(|(path, _)| !is_ours(path));
        return Ok(files.map(|(path, digest)| (path.display().to_string(), digest)).collect());
    };
    let git = Git::split(&git_dir.0, worktree);
    let mut listing = parse(&git.bytes(&["ls-files", "--stage", "-z"])?, 1);
    let differing = git.bytes(&["ls-files", "-z", "--modified", "--others", "--exclude-standard"])?;
    let mut plain = Vec::new();
    for path in git::fields(&differing).map(git::path).filter(|path| !is_ours(path)) {
        let name = path.display().to_string();
        match worktree.join(path).symlink_metadata() {
            Err(_) => drop(listing.remove(&name)),
            Ok(metadata) if metadata.is_file() && !name.contains(['\n', '\r', '"', '\u{fffd}']) => {
                plain.push((
                    name,
                    if metadata.permissions().mode() & 0o100 == 0 { "100644" } else { "100755" },
                ));
            }
            Ok(metadata) if metadata.is_file() || metadata.is_symlink() => {
                listing.insert(name, hash::file(&worktree.join(path)).unwrap_or_default());
            }
            Ok(_) => {}
        }
    }
    if !plain.is_empty() {
        // Git's own ids, so that committing a file changes nothing here.
        let paths: String = plain.iter().map(|(name, _)| format!("{name}\n")).collect();
        let objects = git.input(paths).text(&["hash-object", "--stdin-paths"])?;
        listing.extend(
            plain.into_iter().zip(objects.lines()).map(|((name, mode), id)| (name, format!("{mode} {id}"))),
        );
    }
    Ok(listing)
}

/// The inputs that the configuration gives a step.
pub struct Declared<'a> {
    pub globs: GlobSet,
    config: &'a Config,
}

impl<'a> Declared<'a> {
    pub fn of(step: &Step, config: &'a Config) -> Result<Self> {
        Ok(Self { globs: globs(&step.dir, step.inputs.as_deref().unwrap_or_default())?, config })
    }

    pub fn covers(&self, path: &str) -> bool {
        let toolchain = &self.config.toolchain;
        match path.strip_prefix('$') {
            Some(variable) if !path.contains(['/', '.']) => {
                toolchain.variables.iter().any(|it| it.eq_ignore_ascii_case(variable))
            }
            _ => toolchain.files.iter().any(|file| file == name_of(path)) || self.globs.is_match(path),
        }
    }
}

/// Globs relative to `dir`. One that names a folder covers all in it.
pub fn globs(dir: &Path, patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let mut path = PathBuf::from(globset::escape(&dir.to_string_lossy()));
        for part in Path::new(pattern).components() {
            match part {
                Component::ParentDir => drop(path.pop()),
                Component::Normal(name) => path.push(name),
                _ => {}
            }
        }
        for glob in [path.join("**"), path] {
            let glob = GlobBuilder::new(&glob.to_string_lossy()).literal_separator(true).build();
            set.add(glob.map_err(|error| problem(error, "correct that glob in the step's configuration"))?);
        }
    }
    Ok(set.build()?)
}
