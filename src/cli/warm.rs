use crate::ops::background::Duty;
use crate::ops::warm;
use crate::sys::{count, progress};
use anyhow::Result;
use bytesize::ByteSize;

pub fn run() -> Result<()> {
    let project = super::project()?;
    project.common()?;
    project.id()?;
    Duty::Tidy.run(&project)?;
    let summary = Duty::Warm.lock(&project).and_then(|_lock| warm::now_and_wait(&project));
    Duty::Delete.run(&project)?;
    let summary = summary?;
    progress::say(format_args!(
        "warm: {} ready, cache {}",
        count(summary.spares, "spare"),
        ByteSize(summary.bytes).display().si()
    ));
    Ok(())
}
