use super::common;
use crate::ops::preview;
use crate::resource::port;
use crate::sys::{progress, shell};
use anyhow::Result;
use std::io::IsTerminal;
use std::process::{Command, Stdio};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

#[derive(clap::Args)]
pub struct DevArgs {
    /// The worktree, if not this one
    name: Option<String>,
    /// Open the main URL in a browser
    #[arg(long)]
    open: bool,
}

pub fn run(args: &DevArgs) -> Result<()> {
    let berth = common::chosen(args.name.as_deref())?;
    let to_open = preview::ports(&berth).first().copied().filter(|_| args.open);
    preview::serve(&berth, std::io::stdin().is_terminal(), |port| {
        let url = port::url(port);
        common::print(&url);
        if to_open == Some(port) {
            open(&url);
        }
    })
}

fn open(url: &str) {
    let mut opener = Command::new(OPENER);
    opener.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // Apart from our terminal, or Ctrl-C would close a browser that this starts.
    if let Err(error) = shell::in_new_session(&mut opener).spawn() {
        progress::say(format_args!("cannot open a browser with {OPENER}: {error}"));
    }
}
