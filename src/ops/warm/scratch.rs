//! A berth that exists only to run the steps into the cache. Only the holder of the warm lock is here.

use crate::berth::Berth;
use crate::berth::record::Purpose;
use crate::cache::recycle;
use crate::cache::spares::Pool;
use crate::config::Detected;
use crate::project::Project;
use crate::provision::settings::AllSettings;
use crate::provision::{apply, overlays, release, rollback};
use crate::resource;
use crate::resource::lifecycle::Removal;
use crate::steps::resolved::ResolvedCache;
use crate::sys::{hash, store, tree};
use crate::vcs::branch;
use crate::vcs::checkout::Checkout;
use crate::vcs::status::Freshness;
use anyhow::Result;

const PREFIX: &str = "warming-";

/// A name that occurs nowhere by chance, so that a result which holds it is known to be particular.
fn unique_name() -> String {
    format!("{PREFIX}{}", hash::random_id())
}

/// Takes away the files of the last build, however that ended.
pub fn clear(project: &Project) -> Result<()> {
    let mut left =
        store::list(&project.state).into_iter().filter(|path| store::file_name(path).starts_with(PREFIX));
    left.try_for_each(|folder| project.discard(&folder))
}

/// Works out the settings of `commit` on a spare checkout, which then goes back to its pool.
pub fn study(project: &Project, settings: &AllSettings, commit: &str) -> Result<Detected> {
    let sparse = &settings.checkout.sparse_paths;
    let staged = Checkout(project.state.join(unique_name()));
    let pool = Pool::of_checkouts(project, sparse)?;
    pool.check_out(project, &staged, commit, sparse)?;
    staged.git_dir().link(&staged.git_dir().0, &staged.tree(), &staged.tree())?;
    let resolved = settings.settings.resolve(project, &staged.tree())?;
    ResolvedCache::new(project, &settings.settings, commit, sparse)?.keep(&resolved);
    overlays::of_commit(project, &staged.git_dir(), &staged.tree(), commit, sparse)?;
    tree::remove(&staged.tree().join(".git"))?;
    pool.put_checkout(&staged, commit, tree::measure(&staged.tree())?)?;
    Ok(resolved)
}

pub fn build(project: &Project, settings: &AllSettings, commit: &str) -> Result<()> {
    let name = unique_name();
    let _lock = Berth::lock(project, &name)?;
    let built = rollback::with_rollback(project, &name, |berth| {
        berth.record.purpose = Purpose::Warming;
        let prefetched = apply::prefetch(project, &settings.settings.own, berth.database_owner()?)?;
        check_out(berth, settings, commit)?;
        apply::provision(berth, settings, prefetched, Freshness::JustCheckedOut)
    });
    let released = built.and_then(|mut berth| {
        recycle::offer(project, &berth.record.made, &berth.record.path);
        release::release(&mut berth, Removal::Rollback).and(tree::remove(&berth.log()))
    });
    clear(project).and(released)
}

/// Git works in it, but does not list it.
fn check_out(berth: &mut Berth, settings: &AllSettings, commit: &str) -> Result<()> {
    let project = berth.project.clone();
    let name = berth.record.name.clone();
    let sparse = &settings.checkout.sparse_paths;
    let staged = Checkout(berth.staging().join("checkout"));
    // As deep in the main checkout as a worktree usually is, so that relative paths out of it hold.
    berth.record.path = project.state.join(&name);
    berth.record.base = Some(commit.to_owned());
    berth.save()?;
    clear(&project)?;
    Pool::of_checkouts(&project, sparse)?.check_out(&project, &staged, commit, sparse)?;
    // A build of the project's own may stamp its result with the branch, which must then show.
    if settings.settings.own.setup.iter().any(|step| step.reads_env && !step.outputs.is_empty()) {
        berth.hold([resource::branch::resource(&name)])?;
        branch::create(&project, &name, commit, &name)?;
        staged.git_dir().switch(&name)?;
    }
    staged.git_dir().link(&staged.git_dir().0, &staged.tree(), &berth.record.path)?;
    fs_err::rename(staged.tree(), &berth.record.path)?;
    berth.record.folder_stamp = store::folder_stamp(&berth.record.path);
    Ok(())
}
