//! What is known of a berth, kept as JSON under the repository's state folder.

use super::name;
use crate::config::{Teardown, Vcs};
use crate::database::names::Owner;
use crate::database::url::Server;
use crate::project::Project;
use crate::sys::lock::Lock;
use crate::sys::process::Identity;
use crate::sys::shell::Variables;
use crate::sys::{fault, hash, now, problem, registry, store, tree};
use crate::vcs::admin::{self, Admin};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Creating,
    Ready,
    Removing,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    #[default]
    Named,
    Subagent,
    /// Made in the background to fill the cache, and listed nowhere.
    Warming,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Default)]
#[serde(rename_all = "lowercase")]
pub enum Trust {
    #[default]
    Own,
    /// A pull request, in which nothing runs yet.
    Withheld,
    /// A pull request on which the user has run `treeberth setup`.
    Granted,
}

/// Declared in the order of making. They are released in reverse.
#[derive(Serialize, Deserialize, Clone, PartialEq)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Resource {
    /// `made` is set once the branch is known to be ours.
    Branch {
        name: String,
        made: bool,
    },
    /// `admin` is its folder's name under git's `worktrees`.
    Checkout {
        admin: String,
    },
    /// Of another version control system.
    Copy {
        vcs: Vcs,
    },
    Port {
        number: u16,
    },
    /// All that carries the berth's mark there, and what test runners derive from `twins`.
    Databases {
        server: Server,
        twins: Vec<String>,
    },
    Redis {
        server: Server,
        index: u16,
    },
    Compose {
        project: String,
    },
    Processes,
    Teardown {
        commands: Vec<Teardown>,
    },
}

impl Resource {
    fn rank(&self) -> u8 {
        match self {
            Self::Branch { .. } => 0,
            Self::Checkout { .. } | Self::Copy { .. } => 1,
            Self::Port { .. } | Self::Databases { .. } | Self::Redis { .. } | Self::Compose { .. } => 2,
            Self::Processes => 3,
            Self::Teardown { .. } => 4,
        }
    }
}

#[derive(Serialize, Deserialize, Clone)]
pub struct Database {
    /// The main checkout's database that it stands for.
    pub origin: String,
    pub server: Server,
    pub name: String,
}

#[derive(Serialize, Deserialize, Clone)]
pub struct DevServer {
    pub name: String,
    pub run: String,
    pub dir: PathBuf,
}

/// What treeberth and the steps put into the worktree, as against people's work.
#[derive(Serialize, Deserialize, Clone, Default)]
#[serde(default)]
pub struct Made {
    /// With digests of their contents.
    pub files: BTreeMap<PathBuf, String>,
    /// With the time, in nanoseconds, after which a change in them is someone else's.
    pub folders: BTreeMap<PathBuf, u64>,
    pub sqlite: BTreeSet<PathBuf>,
    pub links: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize, Clone, Default)]
#[serde(default)]
pub struct Record {
    pub id: String,
    pub name: String,
    pub state: State,
    pub purpose: Purpose,
    pub trust: Trust,
    pub created: u64,
    pub path: PathBuf,
    /// Where the main checkout was when `path` was noted.
    pub main: PathBuf,
    /// The commit that it started from.
    pub base: Option<String>,
    /// Tells the folder from another that takes its place.
    pub folder_stamp: Option<String>,
    /// While the index is as we left it, nothing is staged.
    pub index_stamp: Option<String>,
    pub resources: Vec<Resource>,
    pub ports: BTreeMap<String, u16>,
    /// The main one first. A Redis index is one too.
    pub databases: Vec<Database>,
    /// By label, then by database: the copy that holds it, or none if it was empty.
    pub snapshots: BTreeMap<String, BTreeMap<String, Option<String>>>,
    pub shell: Variables,
    /// Variables for commands in one folder, over those of the shell.
    pub folders: BTreeMap<PathBuf, BTreeMap<String, String>>,
    pub servers: Vec<DevServer>,
    /// The keys of the steps that it has been through.
    pub steps: BTreeSet<String>,
    pub made: Made,
    pub notes: Vec<String>,
    /// The clients, and the people's previews, that have been in it.
    pub visitors: Vec<Identity>,
    /// When its subagent last stopped.
    pub stopped: Option<u64>,
    /// Its branch goes to the trash with it, whatever that holds.
    pub discard: bool,
}

#[derive(Clone)]
pub struct Berth {
    pub project: Project,
    pub record: Record,
    file: PathBuf,
}

pub fn folder_stamp(folder: &Path) -> Option<String> {
    let metadata = folder.symlink_metadata().ok().filter(|it| it.is_dir())?;
    // Inode numbers are used again at once, so one without a birth time proves nothing.
    Some(format!(
        "{} {:?}",
        metadata.ino(),
        metadata.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?
    ))
}

pub fn index_stamp(admin: &Admin) -> Option<String> {
    let metadata = admin.0.join("index").metadata().ok()?;
    Some(format!("{} {} {}.{}", metadata.ino(), metadata.len(), metadata.mtime(), metadata.mtime_nsec()))
}

impl Berth {
    /// Nothing is written until it holds something.
    pub fn new(project: &Project, name: &str) -> Self {
        let record = Record {
            id: hash::random_id(),
            name: name.to_owned(),
            created: now(),
            main: project.main.clone(),
            ..Record::default()
        };
        Self { project: project.clone(), record, file: project.state.join("berths").join(name::key(name)) }
    }

    /// Held while a berth is made, changed or removed. Names that differ only in case share it.
    pub fn lock(project: &Project, name: &str) -> Result<Lock> {
        project.lock(&format!("name-{}", name::folded(name)), &format!("another command on `{name}`"))
    }

    pub fn try_lock(project: &Project, name: &str) -> Result<Option<Lock>> {
        project.try_lock(&format!("name-{}", name::folded(name)))
    }

    fn read(project: &Project, file: PathBuf) -> Result<Option<Self>> {
        let Some(record) = store::load::<Record>(&file)? else { return Ok(None) };
        if record.id.is_empty()
            || !record.id.bytes().all(|it| it.is_ascii_hexdigit())
            || name::check(&record.name).is_err()
        {
            return Err(problem(
                format!("{} is damaged: it names no berth", file.display()),
                "repair or delete that file",
            ));
        }
        let mut berth = Self { project: project.clone(), record, file };
        berth.follow_moves();
        Ok(Some(berth))
    }

    pub fn named(project: &Project, name: &str) -> Result<Option<Self>> {
        Self::read(project, project.state.join("berths").join(name::key(name)))
    }

    /// This berth as it is now recorded. `None` if it has gone, or another has its name.
    pub fn reload(&self) -> Result<Option<Self>> {
        Ok(Self::read(&self.project, self.file.clone())?.filter(|it| it.record.id == self.record.id))
    }

    /// Each berth, or why its record cannot be read.
    pub fn all(project: &Project) -> Vec<Result<Self>> {
        Self::all_in(project, "berths")
    }

    /// The records of removed berths that still have something to release.
    pub fn leftovers(project: &Project) -> Vec<Result<Self>> {
        Self::all_in(project, "leftovers")
    }

    fn all_in(project: &Project, folder: &str) -> Vec<Result<Self>> {
        store::list(&project.state.join(folder))
            .into_iter()
            .filter_map(|file| Self::read(project, file).transpose())
            .collect()
    }

    /// Whether any berth's name starts with `prefix`. It reads no record.
    pub fn any_named_like(project: &Project, prefix: &str) -> bool {
        store::list(&project.state.join("berths"))
            .iter()
            .any(|file| store::file_name(file).starts_with(prefix))
    }

    /// The berths that people and agents use. Unreadable records are reported and passed over.
    pub fn listed(project: &Project) -> Vec<Self> {
        let readable = Self::all(project).into_iter().filter_map(|found| {
            found.map_err(|error| crate::sys::progress::say(format_args!("{error:#}"))).ok()
        });
        readable.filter(|berth| berth.record.purpose != Purpose::Warming).collect()
    }

    /// The other berths whose names differ from `name` only in case.
    pub fn namesakes(project: &Project, name: &str) -> Vec<Self> {
        let (prefix, own) = (format!("{}@", name::folded(name)), name::key(name));
        let files = store::list(&project.state.join("berths")).into_iter();
        let files = files.filter(|file| store::file_name(file).starts_with(&prefix) && !file.ends_with(&own));
        files.filter_map(|file| Self::read(project, file).ok().flatten()).collect()
    }

    /// The berth whose worktree is, or was, at `path`.
    pub fn at(project: &Project, path: &Path) -> Result<Option<Self>> {
        if path == project.main {
            return Ok(None);
        }
        let found = match Admin::of(path).filter(|_| project.is_git()) {
            Some(admin) => match admin.mark().filter(|key| !key.contains('/')) {
                Some(key) => Self::read(project, project.state.join("berths").join(key))?,
                None => None,
            },
            None => Self::all(project).into_iter().flatten().find(|berth| berth.record.path == path),
        };
        Ok(found.filter(|berth| berth.record.path == path))
    }

    /// The berth that `folder` is in, through any submodules and nested repositories.
    pub fn around(folder: &Path) -> Result<Option<Self>> {
        let Some(project) = Project::find(folder) else { return Ok(None) };
        match (Self::at(&project, &project.here)?, project.here.parent()) {
            (None, Some(outside)) => Self::around(outside),
            (found, _) => Ok(found),
        }
    }

    pub fn save(&self) -> Result<()> {
        store::save(&self.file, &self.record)
    }

    /// Writes `resources` into the record. Only then may they be made.
    pub fn hold(&mut self, resources: impl IntoIterator<Item = Resource>) -> Result<()> {
        let before = self.record.resources.len();
        for resource in resources {
            if !self.record.resources.contains(&resource) {
                self.record.resources.push(resource);
            }
        }
        if self.record.resources.len() > before {
            self.record.resources.sort_by_key(Resource::rank);
            self.save()?;
            fault::point(&format!("record:{}", self.record.resources.len()));
        }
        Ok(())
    }

    /// Frees the name. What is still to release stays recorded for the background pass.
    pub fn close(&mut self, left: Vec<Resource>) -> Result<()> {
        if left.is_empty() {
            return tree::remove(&self.file);
        }
        let leftover = self.project.state.join("leftovers").join(format!("{}.json", self.record.id));
        if left != self.record.resources {
            self.record.resources = left;
            self.save()?;
        }
        store::make_private_dir(store::parent(&leftover)?)?;
        fs_err::rename(&self.file, &leftover)?;
        self.file = leftover;
        Ok(())
    }

    pub fn seconds_since_saved(&self) -> u64 {
        store::seconds_since_write(&self.file)
    }

    pub fn key(&self) -> String {
        name::key(&self.record.name)
    }

    pub fn staging(&self) -> PathBuf {
        self.project.staging(&self.record.id)
    }

    pub fn log(&self) -> PathBuf {
        self.project.logs().join(self.key().replace(".json", ".log"))
    }

    pub fn database_owner(&self) -> Result<Owner> {
        Ok(Owner { repository: self.project.id()?, id: self.record.id.clone() })
    }

    pub fn claimant(&self) -> registry::Owner {
        registry::Owner { id: self.record.id.clone(), witness: self.project.state.clone() }
    }

    pub fn branch(&self) -> Option<&str> {
        self.record.resources.iter().find_map(|resource| match resource {
            Resource::Branch { name, .. } => Some(name.as_str()),
            _ => None,
        })
    }

    /// Where git's folder for this worktree belongs.
    pub fn admin_place(&self) -> Option<Admin> {
        self.record.resources.iter().find_map(|resource| match resource {
            Resource::Checkout { admin } => {
                Some(Admin(self.project.common().ok()?.join("worktrees").join(admin)))
            }
            _ => None,
        })
    }

    /// Git's folder for this worktree, if it is there and is ours.
    pub fn admin(&self) -> Option<Admin> {
        self.admin_place().filter(|admin| admin.mark() == Some(self.key()))
    }

    /// Whether the folder at `path` is this berth's, and not another that took its place.
    fn is_at(&self, path: &Path) -> bool {
        let is_linked = |own: Admin| {
            let link = admin::link_of(path).filter(|link| link.file_name() == own.0.file_name());
            link.is_some_and(|link| if link.exists() { Some(Admin(link)) == self.admin() } else { true })
        };
        let is_same_folder =
            || self.record.folder_stamp.is_some() && folder_stamp(path) == self.record.folder_stamp;
        !path.is_symlink() && (self.admin_place().is_some_and(is_linked) || is_same_folder())
    }

    pub fn is_present(&self) -> bool {
        self.is_at(&self.record.path)
    }

    /// Finds the worktree after `git worktree move`, or after the whole repository has moved.
    fn follow_moves(&mut self) {
        let (old_path, old_main, main) =
            (self.record.path.clone(), self.record.main.clone(), &self.project.main);
        if old_main == *main && self.is_present() {
            return;
        }
        let by_git = self.admin().and_then(|admin| admin.checkout());
        let moved_along = [by_git.as_ref(), Some(&old_path)]
            .into_iter()
            .flatten()
            .filter_map(|path| tree::rebase(path, &old_main, main));
        let mut places = moved_along.chain(by_git.clone()).chain([old_path.clone()]);
        let Some(path) = places.find(|path| self.is_at(path)) else { return };
        let (old, new) = (old_path.to_string_lossy(), path.to_string_lossy());
        let shell = &mut self.record.shell;
        let in_folders = self.record.folders.values_mut().flat_map(BTreeMap::values_mut);
        for value in shell.set.values_mut().chain(&mut shell.path).chain(in_folders) {
            *value = value.replace(old.as_ref(), &new);
        }
        // What `git worktree repair` would do, before `git worktree prune` can take it for gone.
        if let Some(admin) = self
            .admin()
            .filter(|admin| Admin::of(&path).is_none() || admin.checkout().as_ref() != Some(&path))
        {
            let _ = admin.link(&admin.0, &path, &path);
        }
        (self.record.path, self.record.main) = (path, main.clone());
    }

    /// For any command in the worktree.
    pub fn variables(&self) -> Variables {
        let variables = self.record.shell.clone().with("TREEBERTH_NAME", &self.record.name);
        variables
            .with("TREEBERTH_PATH", self.record.path.display())
            .with("TREEBERTH_MAIN", self.project.main.display())
    }

    /// For a command that treeberth starts in `dir`, and will stop on removal.
    pub fn variables_in(&self, dir: &Path) -> Variables {
        let mut variables = self.variables().with(super::processes::STARTED_BY, &self.record.id);
        // Sorted, so a folder's own come after those of the folders above it.
        for (_, own) in self.record.folders.iter().filter(|(folder, _)| dir.starts_with(folder)) {
            variables.set.extend(own.clone());
        }
        variables
    }

    /// Changes the record of a ready berth, unless a command is busy with it.
    pub fn update(&self, change: impl FnOnce(&mut Record)) -> Result<()> {
        let mut lock = None;
        crate::sys::wait_until(std::time::Duration::from_millis(500), || {
            lock = Self::try_lock(&self.project, &self.record.name)?;
            Ok(lock.is_some())
        })?;
        let Some(mut current) = self.reload()?.filter(|_| lock.is_some()) else { return Ok(()) };
        change(&mut current.record);
        current.save()
    }
}

impl Record {
    pub fn welcome(&mut self, visitor: Option<Identity>) {
        self.stopped = None;
        if let Some(visitor) = visitor.filter(|it| !self.visitors.contains(it)) {
            self.visitors.retain(|earlier| earlier.is_alive());
            self.visitors.push(visitor);
        }
    }

    pub fn has_visitor(&self) -> bool {
        self.visitors.iter().any(|visitor| visitor.is_alive())
    }

    /// The SQL databases' names and the SQLite files, the main one first.
    pub fn database_names(&self) -> Vec<String> {
        let on_servers = self.sql_databases().map(|database| database.name.clone());
        on_servers.chain(self.made.sqlite.iter().map(|file| file.display().to_string())).collect()
    }

    pub fn sql_databases(&self) -> impl Iterator<Item = &Database> {
        self.databases.iter().filter(|it| it.server.kind != crate::database::url::Kind::Redis)
    }

    /// The port that a person would open.
    pub fn main_port(&self) -> Option<u16> {
        self.ports.get("web").or_else(|| self.ports.get(&self.servers.first()?.name)).copied()
    }
}
