//! One line for each hook call. The client shows nobody what most hooks print.

use crate::project::Project;
use crate::sys::{redact, store};
use std::time::SystemTime;

/// At this size the log replaces its one older part.
const LIMIT: u64 = 256 << 10;
const LONGEST_LINE: usize = 600;

/// In the repository's log if treeberth is in use there, otherwise in the user's.
pub fn write(project: Option<&Project>, text: &str) {
    let folder = project.filter(|it| it.is_in_use()).map_or_else(store::user_state_dir, |it| Ok(it.logs()));
    let Ok(log) = folder.map(|folder| folder.join("hook.log")) else { return };
    if log.metadata().is_ok_and(|it| it.len() > LIMIT) {
        let _ = std::fs::rename(&log, log.with_extension("log.1"));
    }
    let text = redact::urls(text).replace(char::is_control, " ");
    let time = humantime::format_rfc3339_seconds(SystemTime::now());
    // A hook must not fail for want of a log.
    let _ = store::append(&log, &format!("{time} {}", &text[..text.floor_char_boundary(LONGEST_LINE)]));
}
