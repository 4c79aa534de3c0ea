//! The client asks for a worktree, or gives one back.

use super::call::{Call, Reply, client};
use crate::berth::record::Purpose;
use crate::berth::{Berth, name};
use crate::host::claude::settings;
use crate::ops::create::{self, Request};
use crate::ops::remove::{self, OwnCommits};
use crate::project::Project;
use crate::sys::{interrupt, problem, progress, tree};
use anyhow::Result;
use std::path::Path;

pub fn create(call: &Call, name: String) -> Result<Reply> {
    interrupt::listen()?;
    let purpose = if name::agent_id(&name).is_some() { Purpose::Subagent } else { Purpose::Named };
    let request = Request { name, purpose, client: client(), ..Request::default() };
    let project = call.project.clone().map_or_else(|| Project::require(&call.cwd), Ok)?;
    let berth = create::create(&project, &settings::load_all(&project)?, &request)?;
    Ok(Reply::printing(berth.record.path.display(), berth.record.name))
}

pub fn remove(call: &mut Call, path: &Path) -> Result<Reply> {
    interrupt::listen()?;
    let path = tree::resolve(&call.cwd.join(path));
    // A worktree outside its repository says nothing of that once it is gone.
    for project in [Project::find(&path), call.project.clone()].into_iter().flatten() {
        if let Some(berth) = Berth::at(&project, &path)? {
            call.project = Some(project);
            let report = remove::remove(&berth, OwnCommits::Keep)?;
            report.0.iter().for_each(progress::say);
            return Ok(Reply::silent(format!("{} {}", berth.record.name, report.0.join("; "))));
        }
    }
    if tree::exists(&path) {
        return Err(problem(
            format!("{} is not a worktree of treeberth's, so it stays", path.display()),
            "remove it with `git worktree remove`",
        ));
    }
    Ok(Reply::silent("already gone"))
}
