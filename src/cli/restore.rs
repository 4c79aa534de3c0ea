use super::table::Cell;
use super::{common, completions, table};
use crate::host::claude::settings;
use crate::ops::restore;
use crate::sys::{age, progress};
use crate::trash::entry;
use anyhow::Result;

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// A name, for its latest removal, or an id from the list
    #[arg(add = completions::names_in_trash())]
    name: Option<String>,
}

pub fn run(args: &RestoreArgs) -> Result<()> {
    let project = common::project()?;
    if let Some(name) = &args.name {
        let berth = restore::restore(&project, &settings::load_all(&project)?, name)?;
        common::introduce(&berth);
        common::print(berth.record.path.display());
        return Ok(());
    }
    let mut rows = Vec::new();
    for entry in entry::TrashEntry::with_work(&project) {
        match entry {
            Ok(entry) => rows.push(
                [entry.name, entry.id, format!("{} ago", age(entry.removed)), entry.work.unwrap_or_default()]
                    .map(Cell::plain),
            ),
            Err(error) => progress::say(format_args!("{error:#}")),
        }
    }
    match rows.is_empty() {
        true => progress::say("the trash is empty"),
        false => table::print(["NAME", "ID", "REMOVED", "HOLDS"], rows, &[&[3]]),
    }
    Ok(())
}
