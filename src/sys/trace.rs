//! `-v` and `TREEBERTH_LOG`: what treeberth decides and how long each part takes.
//!
//! Events name keys, files and databases, never values. Passwords in URLs are hidden all the same.

use super::{redact, store};
use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::fmt::time::Uptime;
use tracing_subscriber::prelude::*;

pub const VARIABLE: &str = "TREEBERTH_LOG";
const FILE_LIMIT: u64 = 4 << 20;

static LEVEL: OnceLock<Level> = OnceLock::new();
static FILE: OnceLock<PathBuf> = OnceLock::new();

/// `verbosity` counts the `-v` flags. Without one, the variable decides.
pub fn start(verbosity: u8) {
    let level = match (verbosity, std::env::var(VARIABLE).unwrap_or_default().to_lowercase().as_str()) {
        (0, "" | "0" | "off" | "error" | "warn") => return,
        (2.., _) | (_, "trace") => Level::TRACE,
        _ => Level::DEBUG,
    };
    LEVEL.get_or_init(|| level);
    let lines = tracing_subscriber::fmt::layer()
        .with_timer(Uptime::default())
        .with_span_events(FmtSpan::CLOSE)
        .with_level(false)
        .with_target(false)
        .with_writer(|| Redacting);
    // Only our own events: a library's could hold anything.
    let ours = Targets::new().with_target(env!("CARGO_PKG_NAME"), level);
    let _ = tracing_subscriber::registry().with(lines).with(ours).try_init();
}

/// The variable's value for a process of ours that is to explain itself too.
pub fn level() -> Option<&'static str> {
    LEVEL.get().map(Level::as_str)
}

/// From now on, lines also go to `file`. It is for the hook and the background pass, whose stderr nobody sees.
pub fn copy_to(file: PathBuf) {
    FILE.get_or_init(|| file);
}

struct Redacting;

impl Write for Redacting {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        let shown = redact::urls(String::from_utf8_lossy(line).trim_end());
        let _ = writeln!(std::io::stderr(), "{shown}");
        if let Some(file) = FILE.get() {
            let _ = store::append_bounded(file, &format!("[{}] {shown}", std::process::id()), FILE_LIMIT);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
