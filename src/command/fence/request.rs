//! What treeberth asks of the supervisor, and what it answers. Both travel in one temporary file.

use super::policy::Policy;
use super::report::Report;
use crate::sys::shell::Variables;
use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{BufReader, Seek};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::process::Command;

#[derive(Serialize, Deserialize)]
pub struct FenceRequest {
    pub script: String,
    /// Only the command gets these, so the supervisor does not count as one of the berth's processes.
    pub variables: Variables,
    pub policy: Policy,
    /// The main checkout, whose git hooks and config have to stay as they are.
    pub main: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Ran(Report),
    /// The command has not run, since there is no fence for this reason.
    NoFence(String),
}

pub fn write(file: &File, message: &impl Serialize) -> Result<()> {
    file.set_len(0)?;
    Ok(file.write_all_at(&serde_json::to_vec(message)?, 0)?)
}

pub fn read<T: DeserializeOwned>(mut file: &File) -> Result<T> {
    file.rewind()?;
    Ok(serde_json::from_reader(BufReader::new(file))?)
}

pub fn command(program: &str, arguments: &[&str], variables: &Variables) -> Command {
    let mut command = Command::new(program);
    variables.apply(command.args(arguments));
    command
}
