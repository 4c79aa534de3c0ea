//! The berth's checkout. The files are made out of sight and arrive by one rename. They leave for the trash.

use super::branch;
use super::lifecycle::{Lifecycle, Released, Removal, Stage};
use crate::berth::record::Trust;
use crate::berth::resources::{GitCheckout, Resource, WorkingCopy};
use crate::berth::{Berth, name};
use crate::cache::spares::Pool;
use crate::config::Vcs;
use crate::git::gitdir::GitDir;
use crate::sys::{both, fault, hash, problem, store, tree};
use crate::trash::take;
use crate::vcs::checkout::Checkout;
use crate::vcs::{filters, submodule};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// The branch and the commit that a new worktree gets.
pub struct Start {
    pub branch: String,
    pub commit: String,
    pub is_new_branch: bool,
    /// The branch is new here, and continues the remote's of that name.
    pub tracks_origin: bool,
    pub trust: Trust,
}

/// `git_dir` is the name under `.git/worktrees`.
pub fn resource(git_dir: &str) -> Resource {
    Resource::Checkout(GitCheckout { git_dir: git_dir.to_owned() })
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
    // The git directory's name has the berth's id in it, so no other worktree can have that name.
    let folder = name::from_folder(store::file_name(&berth.record.path)).replace(['.', '/'], "_");
    let git_dir = format!("{folder}-{}", &berth.record.id[..6]);
    berth.record.base = Some(start.commit.clone());
    berth.record.trust = start.trust;
    berth.hold([branch::resource(&start.branch), resource(&git_dir)])?;

    let project = &berth.project;
    let staged = Checkout(berth.staging().join("checkout"));
    let (branched, filled) = both(
        || if start.is_new_branch { branch::make(berth, &start.branch, &start.commit) } else { Ok(()) },
        || Pool::of_checkouts(project, sparse)?.check_out(project, &staged, &start.commit, sparse),
    );
    branched.and(filled)?;
    if start.tracks_origin {
        branch::track_origin(berth, &start.branch)?;
    }
    fault::point("checkout:staged");
    staged.git_dir().switch(&start.branch)?;
    publish(berth, &staged.git_dir(), &staged.tree())?;
    berth.record.index_stamp = berth.git_dir().and_then(|git_dir| git_dir.index_stamp());
    Ok(())
}

/// Moves a worktree's files to the berth's path, and has git list it.
pub fn publish(berth: &mut Berth, git_dir: &GitDir, files: &Path) -> Result<()> {
    let Some(place) = berth.git_dir_place() else { anyhow::bail!("the record lists no checkout") };
    git_dir.set_mark(&berth.key())?;
    git_dir.link(&place.0, files, &berth.record.path)?;
    move_in(berth, files)?;
    let published = git_dir.publish(&place.0, berth.project.common()?)?;
    fault::point("checkout:listed");
    submodule::relink(&published, &berth.record.path)
}

pub fn move_in(berth: &mut Berth, files: &Path) -> Result<()> {
    tree::relocate(files, &berth.record.path, &berth.in_transit("in"))?;
    berth.note_place();
    fault::point("checkout:placed");
    Ok(())
}

/// Completes a git checkout: its submodules, and the files that the main checkout's filters decode.
pub fn complete(berth: &mut Berth) -> Result<()> {
    let Berth { project, record, .. } = berth;
    if !project.is_git() {
        return Ok(());
    }
    let fetch =
        if record.trust == Trust::Withheld { submodule::Fetch::Withheld } else { submodule::Fetch::Allowed };
    record.notes.extend(submodule::fill(&record.path, &project.main, fetch)?);
    if let Some(git_dir) = GitDir::of(&record.path)
        && record.trust != Trust::Withheld
    {
        for path in filters::smudge(project, &git_dir, &record.path)? {
            record.made.files.insert(path.clone(), hash::file(&record.path.join(path))?);
        }
    }
    Ok(())
}

pub fn add_other(berth: &mut Berth, vcs: &Vcs) -> Result<()> {
    berth.hold([Resource::Copy(WorkingCopy { vcs: vcs.clone() })])?;
    fs_err::create_dir_all(&berth.record.path)?;
    berth.note_place();
    if berth.record.folder_stamp.is_none() {
        return Err(problem(
            "this file system keeps no creation times, by which treeberth knows its own folders",
            "set `worktree.dir` to a folder on another",
        ));
    }
    berth.save()?;
    vcs.fill(&berth.project.main, &berth.variables())
}

fn release(berth: &Berth, removal: Removal) -> Result<Released> {
    match removal {
        Removal::Rollback => take::delete(berth)?,
        Removal::Quick | Removal::Thorough => take::take(berth)?,
    }
    Ok(Released::default())
}

impl Lifecycle for GitCheckout {
    fn stage(&self) -> Stage {
        Stage::Checkout
    }

    fn release(&self, berth: &Berth, removal: Removal) -> Result<Released> {
        release(berth, removal)
    }
}

impl Lifecycle for WorkingCopy {
    fn stage(&self) -> Stage {
        Stage::Checkout
    }

    fn release(&self, berth: &Berth, removal: Removal) -> Result<Released> {
        release(berth, removal)
    }
}
