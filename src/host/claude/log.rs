//! One line for each hook call, but the routine ones after Bash. The client shows nobody what most hooks print.

use crate::project::Project;
use crate::sys::{redact, store, trace};
use std::time::SystemTime;

/// At this size the log replaces its one older part.
const LIMIT: u64 = 256 << 10;
const LONGEST_LINE: usize = 600;

/// In the repository's log if treeberth is in use there, otherwise in the user's.
pub fn write(project: Option<&Project>, text: &str) {
    let folder = project.filter(|it| it.is_in_use()).map_or_else(store::user_state_dir, |it| Ok(it.logs()));
    let Ok(log) = folder.map(|folder| folder.join("hook.log")) else { return };
    let text = redact::urls(text).replace(char::is_control, " ");
    let time = humantime::format_rfc3339_seconds(SystemTime::now());
    // A hook must not fail for want of a log.
    let _ = store::append_bounded(
        &log,
        &format!("{time} {}", &text[..text.floor_char_boundary(LONGEST_LINE)]),
        LIMIT,
    );
}

/// Sends the lines of `TREEBERTH_LOG` to a file beside the hook's log.
pub fn trace_to_file(project: &Project) {
    trace::copy_to(project.logs().join("trace.log"));
}
