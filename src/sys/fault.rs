//! Named points at which tests kill the process. Without the `fault-points` feature they are empty.

/// Appends `name` to the file `$FAULT_TRACE`, and dies by SIGKILL if `$FAULT_POINT` names it.
#[cfg(feature = "fault-points")]
pub fn point(name: &str) {
    use rustix::process::{Signal, getpid, kill_process};
    if let Some(trace) = std::env::var_os("FAULT_TRACE") {
        let _ = super::store::append(trace.as_ref(), name);
    }
    if std::env::var("FAULT_POINT").is_ok_and(|wanted| wanted == name) {
        let _ = kill_process(getpid(), Signal::KILL);
    }
}

#[cfg(not(feature = "fault-points"))]
pub fn point(_name: &str) {}
