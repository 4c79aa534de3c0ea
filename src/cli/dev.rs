use super::{common, completions};
use crate::berth::Berth;
use crate::host::claude::settings;
use crate::ops::serve::supervise::Audience;
use crate::ops::serve::{detach, output, supervise};
use crate::resource::servers::{self, Ports};
use crate::sys::{progress, shell};
use anyhow::Result;
use std::io::IsTerminal;
use std::process::{Command, Stdio};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

#[derive(clap::Args)]
pub struct DevArgs {
    /// The worktree, if not this one
    #[arg(add = completions::names())]
    name: Option<String>,
    /// Open the main URL in a browser
    #[arg(long)]
    open: bool,
    /// Run them in the background, and return once they answer
    #[arg(short, long)]
    pub detach: bool,
    /// Use the main checkout's ports and URLs while they run
    #[arg(long)]
    main_port: bool,
    #[arg(long, hide = true)]
    supervised: bool,
}

pub fn run(args: &DevArgs) -> Result<()> {
    let berth = common::chosen(args.name.as_deref())?;
    let settings = settings::load_all(&berth.project)?;
    let ports = if args.main_port { Ports::Main } else { Ports::Own };
    let announce = |berth: &Berth, port: u16| {
        let url = berth.record.url(port);
        common::print(&url);
        if args.open && supervise::ports(berth).first() == Some(&port) {
            open(&url);
        }
    };
    if args.detach {
        let berth = detach::start(&berth, &settings, ports)?;
        supervise::ports(&berth).first().inspect(|port| announce(&berth, **port));
        Ok(())
    } else if args.supervised {
        // Our own words are in the log too, where the command that started us looks for them.
        let served = supervise::serve(&berth, &settings, Audience::Log, ports, |_, _| {});
        served.inspect_err(|error| output::write(&servers::log(&berth), &format!("{error:#}")))
    } else {
        let audience = if std::io::stdin().is_terminal() { Audience::Person } else { Audience::Pipe };
        supervise::serve(&berth, &settings, audience, ports, announce)
    }
}

fn open(url: &str) {
    let mut opener = Command::new(OPENER);
    opener.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // Apart from our terminal, or Ctrl-C would close a browser that this starts.
    if let Err(error) = shell::in_new_session(&mut opener).spawn() {
        progress::say(format_args!("cannot open a browser with {OPENER}: {error}"));
    }
}
