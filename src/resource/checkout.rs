//! Gives a berth its checkout. The files are made out of sight, and arrive by one rename.

use crate::berth::record::Resource;
use crate::berth::{Berth, record};
use crate::cache::spares::Pool;
use crate::config::Vcs;
use crate::git::gitdir::GitDir;
use crate::git::heads;
use crate::ops::placement::Start;
use crate::sys::{fault, problem, store, tree};
use crate::vcs::checkout::Checkout;
use crate::vcs::{branch, submodule};
use anyhow::Result;
use std::path::{Path, PathBuf};

impl Berth {
    /// A hidden place beside the worktree, for a folder on its way to or from another file system.
    pub fn in_transit(&self, direction: &str) -> PathBuf {
        self.record.path.with_file_name(format!(".treeberth-{}-{direction}", self.record.id))
    }
}

/// Checks that nothing is at `path`, and makes its parent, unseen by the main checkout's git.
pub fn prepare_place(berth: &mut Berth, path: PathBuf, worktrees: &Path) -> Result<()> {
    let project = &berth.project;
    if path.to_str().is_none_or(|text| text.contains(['\n', '\r'])) {
        return Err(problem(format!("{path:?} has a line break, or is not UTF-8"), "choose another path"));
    }
    // It would be deleted along with the folder around it.
    let is_another_worktree = |folder: &&Path| {
        !project.main.starts_with(folder) && Berth::at(project, folder).is_ok_and(|it| it.is_some())
    };
    let mut around = path.ancestors().skip(1).filter(|folder| folder.join(".git").is_file());
    if let Some(outer) = around.find(is_another_worktree) {
        let cause = format!("{} is inside the worktree {}", path.display(), outer.display());
        return Err(problem(cause, "choose a path outside it"));
    }
    let is_empty_folder =
        !path.is_symlink() && path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    if tree::exists(&path) && !is_empty_folder {
        return Err(problem(
            format!("{} exists, and is not this worktree", path.display()),
            "move it away, or choose another name",
        ));
    }
    fs_err::create_dir_all(store::parent(&path)?)
        .map_err(|error| problem(error, "choose a place that you can write to"))?;
    if let Ok(inside) = path.strip_prefix(&project.main) {
        let worktrees: PathBuf = worktrees.components().collect();
        project.exclude(
            &project.main,
            [if inside.starts_with(&worktrees) && worktrees != Path::new(".") { &worktrees } else { inside }],
        )?;
    }
    berth.record.path = path;
    Ok(())
}

pub fn add_git(berth: &mut Berth, start: &Start, sparse: &[String]) -> Result<()> {
    // The id in its name keeps it from ever being another worktree's.
    let folder =
        crate::berth::name::from_folder(store::file_name(&berth.record.path)).replace(['.', '/'], "_");
    let admin = format!("{folder}-{}", &berth.record.id[..6]);
    (berth.record.base, berth.record.trust) = (Some(start.commit.clone()), start.trust);
    berth
        .hold([Resource::Branch { name: start.branch.clone(), made: false }, Resource::Checkout { admin }])?;

    let (project, staged) = (berth.project.clone(), Checkout(berth.staging().join("checkout")));
    let (branched, filled) = crate::sys::both(
        || {
            if start.is_new_branch {
                branch::create(&project, &start.branch, &start.commit, &berth.record.name)
            } else {
                Ok(())
            }
        },
        || Pool::of_checkouts(&project, sparse)?.check_out(&project, &staged, &start.commit, sparse),
    );
    branched.map_err(|error| {
        problem(
            format!("cannot make the branch {}: {error}", start.branch),
            "check `worktree.branch_prefix`, or choose another name",
        )
    })?;
    filled?;
    if start.tracks_origin {
        let _lock = project.lock_git_config()?;
        for (key, value) in [("remote", "origin".to_owned()), ("merge", heads(&start.branch))] {
            project.git().sheltered().run(&["config", &format!("branch.{}.{key}", start.branch), &value])?;
        }
    }
    fault::point("checkout:staged");
    staged.admin().switch(&start.branch)?;
    publish(berth, &staged.admin(), &staged.tree())?;
    berth.record.index_stamp = berth.admin().and_then(|admin| record::index_stamp(&admin));
    Ok(())
}

/// Moves a worktree's files to the berth's path, and has git list it.
pub fn publish(berth: &mut Berth, admin: &GitDir, files: &Path) -> Result<()> {
    let Some(place) = berth.admin_place() else { anyhow::bail!("the record lists no checkout") };
    admin.set_mark(&berth.key())?;
    admin.link(&place.0, files, &berth.record.path)?;
    move_in(berth, files)?;
    let published = admin.publish(&place.0, berth.project.common()?)?;
    fault::point("checkout:listed");
    submodule::relink(&published, &berth.record.path)
}

pub fn move_in(berth: &mut Berth, files: &Path) -> Result<()> {
    tree::relocate(files, &berth.record.path, &berth.in_transit("in"))?;
    berth.record.folder_stamp = record::folder_stamp(&berth.record.path);
    fault::point("checkout:placed");
    Ok(())
}

pub fn add_other(berth: &mut Berth, vcs: &Vcs) -> Result<()> {
    berth.hold([Resource::Copy { vcs: vcs.clone() }])?;
    fs_err::create_dir_all(&berth.record.path)?;
    berth.record.folder_stamp = record::folder_stamp(&berth.record.path);
    if berth.record.folder_stamp.is_none() {
        return Err(problem(
            "this file system keeps no creation times, by which treeberth knows its own folders",
            "set `worktree.dir` to a folder on another",
        ));
    }
    berth.save()?;
    vcs.fill(&berth.project.main, &berth.variables())
}
