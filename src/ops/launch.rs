//! Starts the background pass, detached from whoever called us.

use crate::berth::Berth;
use crate::project::Project;
use crate::sys::process::Identity;
use crate::sys::{shell, trace};
use std::process::{Command, Stdio};

/// The pass first waits for `after` to exit. If it cannot start, the next one catches up.
pub fn background_pass(project: &Project, after: Option<Identity>) {
    let Ok(program) = std::env::current_exe() else { return };
    let mut command = Command::new(program);
    command.arg("background").arg(&project.main).args(after.map(|client| format!("--after={}", client.pid)));
    command.current_dir("/").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.env_remove(Berth::STARTED_BY).envs(trace::level().map(|level| (trace::VARIABLE, level)));
    #[cfg(feature = "fault-points")]
    command.env_remove("FAULT_POINT").env_remove("FAULT_TRACE");
    let _ = shell::in_new_session(&mut command).spawn();
}
