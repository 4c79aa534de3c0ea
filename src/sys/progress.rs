//! Messages on stderr: a spinner on a terminal, plain lines elsewhere.

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::LazyLock;
use std::time::Duration;

/// Gives each of several tasks a line of its own.
static SPINNERS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub fn say(message: impl Display) {
    // Unlike `eprintln!`, this survives a client that has closed the pipe.
    let _ = writeln!(std::io::stderr(), "{message}");
}

/// Something slow, shown until it is dropped.
pub struct Task(Option<ProgressBar>);

pub fn task(label: String) -> Task {
    if !std::io::stderr().is_terminal() {
        say(format_args!("{label}..."));
        return Task(None);
    }
    let style = ProgressStyle::with_template("{spinner:.green} {msg} {elapsed:.dim}");
    let bar = SPINNERS
        .add(ProgressBar::new_spinner())
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
        .with_message(label);
    bar.enable_steady_tick(Duration::from_millis(100));
    Task(Some(bar))
}

impl Drop for Task {
    fn drop(&mut self) {
        if let Some(bar) = &self.0 {
            bar.finish_and_clear();
            SPINNERS.remove(bar);
            SPINNERS
                .suspend(|| say(format_args!("{} ({:.1} s)", bar.message(), bar.elapsed().as_secs_f32())));
        }
    }
}
