//! Brings a removed worktree back from the trash, as it was, into a new berth.

use super::{background, setup};
use crate::berth::Berth;
use crate::berth::record::{Made, Resource, State};
use crate::git::gitdir::GitDir;
use crate::git::{Git, gitdir, heads};
use crate::project::Project;
use crate::provision::apply::AllSettings;
use crate::provision::release;
use crate::provision::release::How;
use crate::resource::checkout;
use crate::sys::{fault, problem, tree};
use crate::trash::entry;
use crate::trash::entry::TrashEntry;
use crate::vcs::{base, branch};
use anyhow::Result;

/// `wanted` is a name, for its newest entry, or an entry's id.
pub fn restore(project: &Project, wanted: &str) -> Result<Berth> {
    let choices = AllSettings::load(project)?;
    project.id()?;
    let unfinished = || {
        Berth::named(project, wanted)
            .ok()
            .flatten()
            .filter(|it| it.record.state != State::Ready || !it.is_present())
    };
    if unfinished().is_some() {
        let _lock = Berth::lock(project, wanted)?;
        unfinished().map(|mut berth| release::release(&mut berth, How::Quickly)).transpose()?;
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
    let restored = Berth::lock(project, &entry.name).and_then(|_lock| bring_back(project, &choices, &entry));
    background::start(project, None);
    restored
}

fn bring_back(project: &Project, choices: &AllSettings, entry: &TrashEntry) -> Result<Berth> {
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
    checkout::prepare_place(&mut berth, path, &choices.settings.own.worktree.dir)?;
    let files = entry.folder(project).join("tree");
    berth.record.trust = entry.trust;
    berth.record.made = Made { sqlite: Default::default(), ignored_until: None, ..entry.made.clone() };
    berth.record.made.folders.retain(|folder, _| files.join(folder).exists());
    let mut notes = Vec::new();
    match (&entry.vcs, entry.open_admin(project)?) {
        (Some(vcs), _) => {
            berth.record.folder_stamp = crate::berth::record::folder_stamp(&files);
            berth.hold([Resource::Copy { vcs: vcs.clone() }])?;
            checkout::move_in(&mut berth, &files)?;
        }
        (None, admin) => notes.extend(relink(&mut berth, entry, admin)?),
    }
    // From here on the work is in the worktree, so no failure may take that away again.
    fault::point("restore:placed");
    entry.delete(project)?;
    drop(lock);
    berth.become_ready()?;
    if let Err(error) = setup::refresh(&mut berth, choices) {
        notes.push(format!(
            "the work is back, but setting up failed; run `treeberth setup` there once it is fixed: {error:#}"
        ));
    }
    berth.record.notes.extend(notes);
    Ok(berth)
}

/// After a restore was cut short with the files in place, moves the rest of their entry after
/// them, so that the work is whole in one place.
pub fn finish_cut_short(berth: &Berth) -> Result<()> {
    let (project, record) = (&berth.project, &berth.record);
    let id = record.restored_from.as_ref().filter(|_| record.state == State::Creating && berth.is_present());
    let Some(entry) = id.map(|id| TrashEntry::with_id(project, id)).transpose()?.flatten() else {
        return Ok(());
    };
    let _lock = entry.lock(project)?;
    let admin = GitDir(entry.folder(project).join("admin"));
    if let Some(place) = berth.admin_place().filter(|_| admin.0.exists()) {
        admin.publish(&place.0, project.common()?)?;
    }
    entry.delete(project)
}

/// Makes the files a git worktree again. Gives a note if it could not go back on its branch.
fn relink(berth: &mut Berth, entry: &TrashEntry, admin: Option<GitDir>) -> Result<Option<String>> {
    let (project, folder) = (berth.project.clone(), entry.folder(&berth.project));
    let (git, common, files) = (project.git(), project.common()?, folder.join("tree"));
    let admin = mend(&project, entry, admin)?;
    if !files.exists() {
        let fresh = folder.join("copy");
        tree::remove(&fresh)?;
        fs_err::create_dir(&fresh)?;
        Git::split(&admin.0, &fresh).run(&["checkout-index", "--all"])?;
        fs_err::rename(fresh, &files)?;
    }
    // Someone put a repository of their own in the place of git's link.
    if files.join(".git").symlink_metadata().is_ok_and(|it| !it.is_file()) {
        fs_err::rename(files.join(".git"), files.join(format!(".git-{}", entry.id)))?;
    }
    let is_free = |name: &String| !common.join("worktrees").join(name).exists();
    let name = entry.admin.clone().filter(is_free).unwrap_or_else(|| berth.record.id.clone());
    let own_branch =
        entry.branch.iter().map(|(name, _)| Resource::Branch { name: name.clone(), made: false });
    berth.hold(own_branch.chain([Resource::Checkout { admin: name }]))?;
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
            admin.switch(branch)?;
        } else {
            note =
                Some(format!("the branch {branch} has moved or is in use, so HEAD is detached where it was"));
        }
    }
    checkout::publish(berth, &admin, &files)?;
    Ok(note)
}

/// Where git's folder or its index was lost or damaged, the files become changes against the last
/// known commit.
fn mend(project: &Project, entry: &TrashEntry, admin: Option<GitDir>) -> Result<GitDir> {
    let admin = match admin.filter(|admin| matches!(admin.git().commit_of("HEAD"), Ok(Some(_)))) {
        Some(admin) => admin,
        None => {
            let known: Vec<&str> = entry.head.as_deref().into_iter().chain(["HEAD"]).collect();
            let commit = project.git().first_commit(&known)?;
            let place = entry.folder(project).join("admin");
            GitDir::create(&place, project.common()?, &commit.ok_or_else(base::no_commit)?)?
        }
    };
    let index = admin.0.join("index");
    let is_readable =
        || admin.git().output(&["ls-files", "--unmerged"]).map(|it| it.status.code() != Some(128));
    if !index.exists() || !is_readable()? {
        let _ = std::fs::rename(&index, index.with_extension("damaged"));
        admin.git().run(&["read-tree", "HEAD"])?;
    }
    Ok(admin)
}
