use super::{common, completions};
use crate::database;
use crate::ops::snapshot;
use crate::sys::{interrupt, progress};
use anyhow::Result;
use std::process::Command;

#[derive(clap::Args)]
pub struct DbArgs {
    /// The worktree, if not this one
    #[arg(short, long, value_name = "NAME", global = true, add = completions::names())]
    worktree: Option<String>,
    #[command(subcommand)]
    action: DbCommand,
}

#[derive(clap::Subcommand)]
enum DbCommand {
    /// Save the database as it is now
    Snapshot {
        #[arg(default_value = "latest")]
        label: String,
    },
    /// Go back to a snapshot, or with no label, to the state at creation
    Reset { label: Option<String> },
    /// Open psql, mysql or sqlite3 on it
    Shell {
        /// Passed on to that program
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
}

pub fn run(args: &DbArgs) -> Result<()> {
    let berth = common::chosen(args.worktree.as_deref())?;
    match &args.action {
        DbCommand::Snapshot { label } => {
            interrupt::listen()?;
            snapshot::save(&berth, label)?;
            progress::say(format_args!(
                "saved; `treeberth db reset {}` goes back to it",
                shell_words::quote(label)
            ));
        }
        DbCommand::Reset { label } => {
            interrupt::listen()?;
            snapshot::reset(&berth, label.as_deref())?;
            progress::say(format_args!("reset to {}", label.as_deref().unwrap_or("the state at creation")));
        }
        DbCommand::Shell { arguments } => {
            let record = &berth.record;
            let mut client = match (record.databases().next(), record.made.sqlite.first()) {
                (Some((server, database)), _) => database::client(server, &database.name),
                (None, Some(file)) => {
                    let mut client = Command::new("sqlite3");
                    client.arg(record.path.join(file));
                    client
                }
                (None, None) => return Err(snapshot::no_database(&berth)),
            };
            return Err(super::run::become_command(client.args(arguments)));
        }
    }
    Ok(())
}
