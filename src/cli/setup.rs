use super::common;
use crate::host::claude::settings;
use crate::ops::setup;
use anyhow::Result;

pub fn run() -> Result<()> {
    let project = common::project()?;
    common::introduce(&setup::setup(&project, &settings::load_all(&project)?)?);
    Ok(())
}
