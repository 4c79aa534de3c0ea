//! What the commands share: printing a result, and finding the project or the berth that is meant.

use crate::berth::Berth;
use crate::berth::record::State;
use crate::ops::briefing;
use crate::project::Project;
use crate::sys::{interrupt, problem, progress};
use anyhow::Result;
use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;

/// One line or more of the result. A reader that has gone, such as `head`, is no error.
pub fn print(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir()
        .map_err(|_| problem("the current folder no longer exists", "change to the main checkout"))
}

pub fn project() -> Result<Project> {
    let folder = current_folder()?;
    Berth::around(&folder).ok().flatten().map_or_else(|| Project::require(&folder), |berth| Ok(berth.project))
}

/// The ready berth of that name, or else the one that we are in.
pub fn chosen(name: Option<&str>) -> Result<Berth> {
    let berth = match name {
        Some(name) => Berth::named(&project()?, name)?
            .ok_or_else(|| problem(format!("there is no worktree `{name}`"), "`treeberth ls` lists them"))?,
        None => Berth::around(&current_folder()?)?.ok_or_else(|| {
            problem(
                "this is the main checkout, or a worktree that treeberth has not set up",
                "run this in a worktree, or name one; `treeberth setup` adopts one",
            )
        })?,
    };
    if berth.record.state != State::Ready || !berth.is_present() {
        return Err(problem(
            format!("`{}` is not ready", berth.record.name),
            format!("wait for it, or run `treeberth new {}`", berth.record.name),
        ));
    }
    Ok(berth)
}

/// Tells a person what a berth has.
pub fn introduce(berth: &Berth) {
    briefing::facts(berth).iter().for_each(progress::say);
    briefing::cautions(berth).iter().for_each(|caution| progress::say(format_args!("note: {caution}")));
}

/// Goes through all of `outcomes`, and then fails with every error among them.
pub fn all_or_error(outcomes: impl Iterator<Item = Result<()>>) -> Result<()> {
    let errors: Vec<String> = outcomes.filter_map(Result::err).map(|error| format!("{error:#}")).collect();
    anyhow::ensure!(errors.is_empty(), "{}", errors.join("\n"));
    interrupt::check()
}
