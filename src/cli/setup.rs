use super::{common, completions};
use crate::berth::Berth;
use crate::berth::record::{State, Trust};
use crate::host::claude::settings;
use crate::ops::{launch, setup};
use crate::provision::settings::AllSettings;
use crate::sys::{interrupt, progress};
use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct SetupArgs {
    /// The worktree, if not this one
    #[arg(add = completions::names())]
    name: Option<String>,
    /// Every worktree, but for pull requests that you have not set up yet
    #[arg(long, conflicts_with = "name")]
    all: bool,
}

pub fn run(args: &SetupArgs) -> Result<()> {
    let mut project = common::project()?;
    let settings = settings::load_all(&project)?;
    if args.all {
        let berths = Berth::listed(&project).into_iter().take_while(|_| !interrupt::received());
        let done = common::all_or_error(berths.map(|berth| update(&berth, &settings)));
        launch::background_pass(&project, None);
        return done;
    }
    if let Some(name) = &args.name {
        project.here = common::chosen(Some(name))?.record.path;
    }
    common::introduce(&setup::setup(&project, &settings)?);
    Ok(())
}

fn update(berth: &Berth, settings: &AllSettings) -> Result<()> {
    let name = &berth.record.name;
    if berth.record.state != State::Ready || !berth.is_present() || berth.is_seen_at_second_path() {
        progress::say(format_args!("skipped {name}: it is not ready"));
    } else if berth.record.trust == Trust::Withheld {
        progress::say(format_args!(
            "skipped {name}: review this pull request, then run `treeberth setup {name}`"
        ));
    } else {
        setup::update(berth, settings).with_context(|| format!("in `{name}`"))?;
        progress::say(format_args!("{name} is up to date"));
    }
    Ok(())
}
