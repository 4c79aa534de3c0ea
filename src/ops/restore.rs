//! Brings a removed worktree back from the trash, as it was, into a new berth.

use super::{create, launch, setup};
use crate::berth::Berth;
use crate::berth::record::{Made, State};
use crate::berth::resources::{Resource, WorkingCopy};
use crate::git::gitdir::GitDir;
use crate::git::{Git, gitdir, heads};
use crate::ledger::Ledger;
use crate::project::Project;
use crate::provision::apply;
use crate::provision::settings::AllSettings;
use crate::resource;
use crate::resource::checkout;
use crate::sys::{fault, problem, store, tree};
use crate::trash::entry;
use crate::trash::entry::TrashEntry;
use crate::vcs::{base, branch};
use anyhow::Result;

/// `wanted` is a name, for its newest entry, or an entry's id.
pub fn restore(project: &Project, settings: &AllSettings, wanted: &str) -> Result<Berth> {
    Ledger::enrol(project)?;
    let unfinished = || {
        Berth::named(project, wanted)
            .ok()
            .flatten()
            .filter(|it| it.record.state != State::Ready || !it.is_present())
    };
    if unfinished().is_some() {
        let _lock = Berth::lock(project, wanted)?;
        unfinished().map(|mut berth| create::clear_remains(&mut berth)).transpose()?;
    }
    let entry = TrashEntry::with_work(project)
        .into_iter()
        .flatten()
        .find(|entry| entry.name == wanted || entry.id == wanted);
    let entry = entry.ok_or_else(|| {
        let cause = format!(
            "the trash has no `{wanted}`: it keeps a worktree for {} days, and only if that held work",
            entry::KEPT_DAYS
        );
        problem(
            cause,
            format!("`treeberth restore` lists the trash; `treeberth new {wanted}` continues a kept branch"),
        )
    })?;
    let restored = Berth::lock(project, &entry.name).and_then(|_lock| bring_back(project, settings, &entry));
    launch::background_pass(project, None);
    restored
}

fn bring_back(project: &Project, settings: &AllSettings, entry: &TrashEntry) -> Result<Berth> {
    if Berth::named(project, &entry.name)?.is_some() {
        let fix = format!(
            "run `treeberth rm {}`, which keeps its work too, then `treeberth restore {}`",
            entry.name, entry.id
        );
        return Err(problem(format!("a worktree named `{}` exists", entry.name), fix));
    }
    let lock = entry.lock(project)?;
    if TrashEntry::with_id(project, &entry.id)?.is_none() {
        return Err(problem(
            format!("`{}` has just left the trash", entry.name),
            "`treeberth restore` lists the trash",
        ));
    }
    let mut berth = Berth::new(project, &entry.name);
    berth.record.restored_from = Some(entry.id.clone());
    let path = tree::rebase(&entry.path, &entry.main, &project.main).unwrap_or_else(|| entry.path.clone());
    checkout::prepare_place(&mut berth, path, &settings.settings.own.worktree.dir)?;
    let files = entry.folder(project).join("tree");
    berth.record.trust = entry.trust;
    berth.record.made = Made { sqlite: Default::default(), ..entry.made.clone() };
    berth.record.made.folders.retain(|folder, _| files.join(folder).exists());
    let mut notes = Vec::new();
    match (&entry.vcs, entry.open_git_dir(project)?) {
        (Some(vcs), _) => {
            berth.record.folder_stamp = store::folder_stamp(&files);
            berth.hold([Resource::Copy(WorkingCopy { vcs: vcs.clone() })])?;
            checkout::move_in(&mut berth, &files)?;
        }
        (None, git_dir) => notes.extend(relink(&mut berth, entry, git_dir)?),
    }
    // From here on the work is in the worktree, so no failure may take that away again.
    fault::point("restore:placed");
    entry.delete(project)?;
    drop(lock);
    apply::become_ready(&mut berth)?;
    if let Err(error) = setup::refresh(&mut berth, settings) {
        notes.push(format!(
            "the work is back, but setting up failed; run `treeberth setup` there once it is fixed: {error:#}"
        ));
    }
    berth.record.notes.extend(notes);
    Ok(berth)
}

/// Makes the files a git worktree again. Gives a note if it could not go back on its branch.
fn relink(berth: &mut Berth, entry: &TrashEntry, git_dir: Option<GitDir>) -> Result<Option<String>> {
    let project = berth.project.clone();
    let git = project.git();
    let common = project.common()?;
    let folder = entry.folder(&project);
    let files = folder.join("tree");
    let git_dir = mend(&project, entry, git_dir)?;
    if !files.exists() {
        let fresh = folder.join("copy");
        tree::remove(&fresh)?;
        fs_err::create_dir(&fresh)?;
        Git::split(&git_dir.0, &fresh).run(&["checkout-index", "--all"])?;
        fs_err::rename(fresh, &files)?;
    }
    // Someone put a repository of their own in the place of git's link.
    if files.join(".git").symlink_metadata().is_ok_and(|it| !it.is_file()) {
        fs_err::rename(files.join(".git"), files.join(format!(".git-{}", entry.id)))?;
    }
    let is_free = |name: &String| !common.join("worktrees").join(name).exists();
    let name = entry.git_dir.clone().filter(is_free).unwrap_or_else(|| berth.record.id.clone());
    let own_branch = entry.branch.iter().map(|(name, _)| resource::branch::resource(name));
    berth.hold(own_branch.chain([checkout::resource(&name)]))?;
    if let Some((name, tip)) = &entry.branch
        && git.commit_of(&heads(name))?.is_none()
    {
        branch::create(&project, name, tip, &entry.name)?;
    }
    let mut note = None;
    if let Some(branch) = &entry.on_branch {
        if git.commit_of(&heads(branch))? == entry.head
            && gitdir::holder_of(branch, common, &project.main).is_none()
        {
            git_dir.switch(branch)?;
        } else {
            note =
                Some(format!("the branch {branch} has moved or is in use, so HEAD is detached where it was"));
        }
    }
    checkout::publish(berth, &git_dir, &files)?;
    Ok(note)
}

/// Where the git directory or its index was lost or damaged, the files become changes against the last
/// known commit.
fn mend(project: &Project, entry: &TrashEntry, git_dir: Option<GitDir>) -> Result<GitDir> {
    let git_dir = match git_dir.filter(|git_dir| matches!(git_dir.git().commit_of("HEAD"), Ok(Some(_)))) {
        Some(git_dir) => git_dir,
        None => {
            let known: Vec<&str> = entry.head.as_deref().into_iter().chain(["HEAD"]).collect();
            let commit = project.git().first_commit(&known)?;
            let place = entry.folder(project).join("admin");
            GitDir::create(&place, project.common()?, &commit.ok_or_else(base::no_commit)?)?
        }
    };
    let index = git_dir.0.join("index");
    let is_readable =
        || git_dir.git().output(&["ls-files", "--unmerged"]).map(|it| it.status.code() != Some(128));
    if !index.exists() || !is_readable()? {
        let _ = std::fs::rename(&index, index.with_extension("damaged"));
        git_dir.git().run(&["read-tree", "HEAD"])?;
    }
    Ok(git_dir)
}
