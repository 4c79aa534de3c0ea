//! Plumbing: files, locks, processes and messages. Knows nothing of berths.

pub mod access;
pub mod anchor;
pub mod backup;
pub mod fault;
pub mod hash;
pub mod ignores;
pub mod interrupt;
pub mod localhost;
pub mod lock;
pub mod namespace;
pub mod paths;
pub mod port;
pub mod process;
pub mod progress;
pub mod redact;
pub mod registry;
pub mod shell;
pub mod store;
pub mod trace;
pub mod tree;

use std::fmt::Display;
use std::time::{Duration, Instant, SystemTime};

pub const HOUR: u64 = 60 * 60;
pub const DAY: u64 = 24 * HOUR;

/// An error that names its cause and its fix.
pub fn problem(cause: impl Display, fix: impl Display) -> anyhow::Error {
    anyhow::anyhow!("{cause}\nfix: {fix}")
}

/// An error's first line, without its fix.
pub fn cause_of(error: &anyhow::Error) -> String {
    format!("{error:#}").lines().next().unwrap_or_default().to_owned()
}

/// Seconds since the epoch.
pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

/// Nanoseconds since the epoch, to compare with files' times.
pub fn now_in_nanoseconds() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}

/// The time since `then`, in its largest unit: `3m`, `2d`.
pub fn age(then: u64) -> String {
    match now().saturating_sub(then) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..HOUR => format!("{}m", seconds / 60),
        seconds @ ..DAY => format!("{}h", seconds / HOUR),
        seconds => format!("{}d", seconds / DAY),
    }
}

/// `1 commit`, `2 commits`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Polls `done`, less and less often, until it holds. False if `limit` passed first.
pub fn wait_until(limit: Duration, mut done: impl FnMut() -> anyhow::Result<bool>) -> anyhow::Result<bool> {
    let start = Instant::now();
    while !done()? {
        if start.elapsed() > limit {
            return Ok(false);
        }
        interrupt::check()?;
        let pause = start.elapsed() / 4;
        std::thread::sleep(pause.clamp(Duration::from_micros(500), Duration::from_millis(25)));
    }
    Ok(true)
}

/// A regular expression written in the source, compiled on first use.
#[macro_export]
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> = std::sync::LazyLock::new(|| {
            regex_lite::Regex::new($text).expect("a pattern in the source is valid")
        });
        &*PATTERN
    }};
}

/// Runs two jobs at once, the first on a thread of its own. For jobs that mostly wait.
pub fn both<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let span = tracing::Span::current();
        let thread = scope.spawn(move || span.in_scope(first));
        let second = second();
        (thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}
