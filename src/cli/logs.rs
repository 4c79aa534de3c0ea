use super::{common, completions};
use crate::ops::serve::output;
use crate::resource::servers;
use crate::sys::{interrupt, problem};
use anyhow::Result;
use std::io::{ErrorKind, Write};

#[derive(clap::Args)]
pub struct LogsArgs {
    /// The worktree, if not this one
    #[arg(add = completions::names())]
    name: Option<String>,
    /// Go on printing until the servers end
    #[arg(short, long)]
    follow: bool,
    /// How many of the last lines to print
    #[arg(short = 'n', long, default_value_t = 100)]
    lines: usize,
}

pub fn run(args: &LogsArgs) -> Result<()> {
    let berth = common::chosen(args.name.as_deref())?;
    if !servers::log(&berth).exists() {
        let fix = format!("start them with `treeberth dev {} --detach`", berth.record.name);
        return Err(problem("no servers have run detached in it", fix));
    }
    if !args.follow {
        let _ = write!(std::io::stdout(), "{}", output::last_lines(&berth, args.lines));
        return Ok(());
    }
    interrupt::listen()?;
    match output::follow(&berth, args.lines, &mut std::io::stdout()) {
        Err(error)
            if error.downcast_ref().is_some_and(|it: &std::io::Error| it.kind() == ErrorKind::BrokenPipe) =>
        {
            Ok(())
        }
        followed => followed,
    }
}
