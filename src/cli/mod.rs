//! The commands. stdout carries the result and nothing else.

mod common;
mod completions;
mod config;
mod conflicts;
mod db;
mod dev;
mod doctor;
mod env;
mod filter;
mod gc;
mod init;
mod logs;
mod ls;
mod new;
mod path;
mod promote;
mod restore;
mod rm;
mod run;
mod setup;
mod stop;
mod table;
mod warm;

use crate::host::claude::{hook, log, sandbox, settings};
use crate::ops::background;
use crate::project::Project;
use crate::sys::process::Identity;
use crate::sys::{interrupt, progress, redact, trace};
use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser};
use clap_complete::CompleteEnv;
use common::print;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Gives each worktree its own env files, database, ports and dependencies.
#[derive(Parser)]
#[command(name = "treeberth", version)]
struct Cli {
    /// Explain each decision, with timings; twice, show each run of git too
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Register the hooks with Claude Code, and start warming
    Init(init::InitArgs),
    /// Make a worktree, and print its path
    New(new::NewArgs),
    /// Remove worktrees; any work in them stays in the trash for 14 days
    Rm(rm::RmArgs),
    /// Bring a removed worktree's work back, or list the trash
    Restore(restore::RestoreArgs),
    /// Bring a worktree up to date, or adopt one that something else made
    Setup(setup::SetupArgs),
    /// List the worktrees
    Ls(ls::LsArgs),
    /// Print a worktree's path
    Path(path::PathArgs),
    /// Print this worktree's variables
    Env(env::EnvArgs),
    /// Run a command with a worktree's variables
    Run(run::RunArgs),
    /// Start a worktree's dev servers, and print their URLs
    Dev(dev::DevArgs),
    /// Print the output of a worktree's detached servers
    Logs(logs::LogsArgs),
    /// Stop a worktree's dev servers
    Stop(stop::StopArgs),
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
    Smudge { values: PathBuf, path: PathBuf },
    #[command(hide = true)]
    Filter { values: PathBuf },
    #[command(hide = true)]
    Fence { request: PathBuf },
    #[command(hide = true)]
    Background {
        main: PathBuf,
        #[arg(long)]
        after: Option<u32>,
    },
}

pub fn main() -> ExitCode {
    CompleteEnv::with_factory(Cli::command).var(completions::VARIABLE).complete();
    let command_line = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&command_line).unwrap_or_else(|error| error.exit());
    trace::start(cli.verbose);
    sandbox::admit(&command_line).and_then(|()| dispatch(cli.command)).unwrap_or_else(|error| {
        progress::say(format_args!("treeberth: {}", redact::urls(&format!("{error:#}"))));
        ExitCode::FAILURE
    })
}

fn dispatch(command: Command) -> Result<ExitCode> {
    use Command::*;
    if matches!(command, New(_) | Rm(_) | Restore(_) | Setup(_) | Dev(_) | Warm | Gc(_) | Background { .. }) {
        interrupt::listen()?;
    }
    match command {
        Conflicts(args) => return conflicts::run(&args),
        Fence { request } => return crate::command::fence::supervise(&request),
        Doctor => return doctor::run(),
        Init(args) => init::run(&args)?,
        New(args) => new::run(args)?,
        Rm(args) => rm::run(&args)?,
        Restore(args) => restore::run(&args)?,
        Setup(args) => setup::run(&args)?,
        Ls(args) => ls::run(&args)?,
        Env(args) => env::run(&args)?,
        Run(args) => run::run(&args)?,
        Dev(args) => dev::run(&args)?,
        Logs(args) => logs::run(&args)?,
        Stop(args) => stop::run(&args)?,
        Path(args) => path::run(&args)?,
        Db(args) => db::run(&args)?,
        Promote(args) => promote::run(&args)?,
        Warm => warm::run()?,
        Gc(args) => gc::run(&args)?,
        Config(args) => config::run(&args)?,
        Completions { shell } => completions::run(shell)?,
        Hook => hook::handle(std::io::stdin())?.into_iter().for_each(print),
        Smudge { values, path } => filter::smudge(&values, &path)?,
        Filter { values } => filter::serve(&values)?,
        Background { main, after } => run_in_background(&main, after)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn run_in_background(main: &Path, after: Option<u32>) -> Result<()> {
    let project = Project::require(main)?;
    log::trace_to_file(&project);
    for line in background::run(&project, after.and_then(Identity::of), settings::load_all)? {
        log::write(Some(&project), &format!("background {}", line.lines().next().unwrap_or_default()));
    }
    Ok(())
}
