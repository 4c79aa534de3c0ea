use super::{common, completions};
use crate::berth::Berth;
use crate::ops::environment;
use crate::sys::problem;
use anyhow::Result;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

#[derive(clap::Args)]
pub struct RunArgs {
    /// Run at the root of this worktree, not here
    #[arg(short, long, value_name = "NAME", add = completions::names())]
    worktree: Option<String>,
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true, value_name = "COMMAND")]
    words: Vec<OsString>,
}

pub fn run(args: &RunArgs) -> Result<()> {
    let mut command = Command::new(&args.words[0]);
    command.args(&args.words[1..]);
    let berth = match &args.worktree {
        Some(name) => Some(common::chosen(Some(name))?),
        None => Berth::around(&common::current_folder()?)?,
    };
    if let Some(berth) = berth {
        let mut here = berth.record.path.clone();
        if args.worktree.is_some() {
            command.current_dir(&berth.record.path).env("PWD", &berth.record.path);
        } else {
            here = common::current_folder()?;
        }
        let dir = here.strip_prefix(&berth.record.path).unwrap_or(Path::new(""));
        // So that removal ends it. In a sandbox that forbids the note, the command ends with the sandbox.
        let _ = berth.note_started();
        let variables = berth.variables().with(Berth::STARTED_BY, &berth.record.id);
        environment::with_env_files(&berth, dir, variables)?.apply(&mut command);
    }
    Err(become_command(&mut command))
}

/// Replaces this process, so that signals and the exit status are the command's own.
pub fn become_command(command: &mut Command) -> anyhow::Error {
    let error = command.exec();
    problem(
        format!("cannot run `{}`: {error}", command.get_program().display()),
        "install it, or put it on PATH",
    )
}
