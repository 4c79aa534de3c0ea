//! The commands. stdout carries the result and nothing else.

mod config;
mod conflicts;
mod db;
mod dev;
mod doctor;
mod env;
mod gc;
mod init;
mod ls;
mod new;
mod promote;
mod restore;
mod rm;
mod run;
mod table;
mod warm;

use crate::berth::Berth;
use crate::berth::record::State;
use crate::host::claude::hook;
use crate::ops::{background, briefing, setup};
use crate::project::Project;
use crate::sys::process::Identity;
use crate::sys::{interrupt, problem, progress, redact};
use anyhow::Result;
use clap::{CommandFactory, Parser};
use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// Gives each worktree its own env files, database, ports and dependencies.
#[derive(Parser)]
#[command(name = "treeberth", version)]
enum Command {
    /// Register the hooks with Claude Code, and start warming
    Init(init::InitArgs),
    /// Make a worktree, and print its path
    New(new::NewArgs),
    /// Remove a worktree; any work in it stays in the trash for 14 days
    Rm(rm::RmArgs),
    /// Bring a removed worktree's work back, or list the trash
    Restore(restore::RestoreArgs),
    /// Bring this worktree up to date, or adopt one that something else made
    Setup,
    /// List the worktrees
    Ls(ls::LsArgs),
    /// Print this worktree's variables
    Env(env::EnvArgs),
    /// Run a command with a worktree's variables
    Run(run::RunArgs),
    /// Start a worktree's dev servers, and print their URLs
    Dev(dev::DevArgs),
    /// Save, roll back or open a worktree's database
    Db(db::DbArgs),
    /// Show which worktrees would conflict on merging
    Conflicts(conflicts::ConflictsArgs),
    /// Land a worktree's commits on a branch, or open a draft pull request
    Promote(promote::PromoteArgs),
    /// Fill the cache and the spares for the next worktree
    Warm,
    /// Remove the worktrees that hold no work and that nobody is in
    Gc(gc::GcArgs),
    /// Print the settings in effect
    Config(config::ConfigArgs),
    /// Check the whole set-up
    Doctor,
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Handle one of Claude Code's hook events, read as JSON from stdin
    Hook,
    #[command(hide = true)]
    Background {
        main: PathBuf,
        #[arg(long)]
        after: Option<u32>,
    },
}

pub fn main() -> ExitCode {
    dispatch(Command::parse()).unwrap_or_else(|error| {
        progress::say(format_args!("treeberth: {}", redact::urls(&format!("{error:#}"))));
        ExitCode::FAILURE
    })
}

fn dispatch(command: Command) -> Result<ExitCode> {
    use Command::*;
    if matches!(command, New(_) | Rm(_) | Restore(_) | Setup | Dev(_) | Warm | Gc(_) | Background { .. }) {
        interrupt::listen()?;
    }
    match command {
        Conflicts(args) => return conflicts::run(&args),
        Doctor => return doctor::run(),
        Init(args) => init::run(&args)?,
        New(args) => new::run(args)?,
        Rm(args) => rm::run(&args)?,
        Restore(args) => restore::run(&args)?,
        Setup => introduce(&setup::setup(&project()?)?),
        Ls(args) => ls::run(&args)?,
        Env(args) => env::run(&args)?,
        Run(args) => run::run(&args)?,
        Dev(args) => dev::run(&args)?,
        Db(args) => db::run(&args)?,
        Promote(args) => promote::run(&args)?,
        Warm => warm::run()?,
        Gc(args) => gc::run(&args)?,
        Config(args) => config::run(&args)?,
        Completions { shell } => print(completions(shell)),
        Hook => hook::handle(std::io::stdin())?.into_iter().for_each(print),
        Background { main, after } => {
            let project = Project::require(&main)?;
            let lines = background::run(&project, after.and_then(Identity::of))?;
            lines.iter().for_each(|line| {
                crate::host::claude::log::write(
                    Some(&project),
                    &format!("background {}", line.lines().next().unwrap_or_default()),
                )
            });
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn completions(shell: clap_complete::Shell) -> String {
    // The generator would offer hidden commands too.
    let all = Command::command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("treeberth").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "treeberth", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// One line or more of the result. A reader that has gone, such as `head`, is no error.
fn print(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

fn current_folder() -> Result<PathBuf> {
    std::env::current_dir()
        .map_err(|_| problem("the current folder no longer exists", "change to the main checkout"))
}

fn project() -> Result<Project> {
    let folder = current_folder()?;
    Berth::around(&folder).ok().flatten().map_or_else(|| Project::require(&folder), |berth| Ok(berth.project))
}

/// The ready berth of that name, or else the one that we are in.
fn chosen(name: Option<&str>) -> Result<Berth> {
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
fn introduce(berth: &Berth) {
    briefing::facts(berth).iter().for_each(progress::say);
    briefing::cautions(berth).iter().for_each(|caution| progress::say(format_args!("note: {caution}")));
}
