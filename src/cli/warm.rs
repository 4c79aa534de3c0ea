use super::common;
use crate::host::claude::settings;
use crate::ledger::Ledger;
use crate::ops::background::Duty;
use crate::ops::{background, warm};
use crate::sys::{count, progress};
use anyhow::Result;
use bytesize::ByteSize;

pub fn run() -> Result<()> {
    let project = common::project()?;
    project.common()?;
    let settings = settings::load_all(&project)?;
    Ledger::enrol(&project)?;
    Duty::Tidy.lock(&project).map(|_lock| background::tidy(&project))?;
    let summary = Duty::Warm.lock(&project).and_then(|_lock| warm::now_and_wait(&project, &settings));
    background::delete_garbage(&project)?;
    let summary = summary?;
    progress::say(format_args!(
        "warm: {} ready, cache {}",
        count(summary.spares, "spare"),
        ByteSize(summary.bytes).display().si()
    ));
    Ok(())
}
