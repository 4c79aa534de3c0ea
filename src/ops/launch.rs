//! Starts processes of our own, detached from whoever called us.

use crate::berth::Berth;
use crate::project::Project;
use crate::sys::process;
use crate::sys::process::Identity;
use crate::sys::{shell, trace};
use anyhow::Result;
use std::process::{Command, Stdio};

/// This executable, in a session of its own and with none of our pipes.
pub fn detached_self() -> Result<Command> {
    let mut command = Command::new(process::own_program()?);
    command.current_dir("/").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.env_remove(Berth::STARTED_BY).envs(trace::level().map(|level| (trace::VARIABLE, level)));
    #[cfg(feature = "fault-points")]
    command.env_remove("FAULT_POINT").env_remove("FAULT_TRACE");
    shell::in_new_session(&mut command);
    Ok(command)
}

/// The pass first waits for `after` to exit. If it cannot start, the next one catches up.
pub fn background_pass(project: &Project, after: Option<Identity>) {
    let Ok(mut command) = detached_self() else { return };
    command.arg("background").arg(&project.main).args(after.map(|client| format!("--after={}", client.pid)));
    let _ = command.spawn();
}
