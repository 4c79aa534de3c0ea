use crate::config::{Config, Settings};
use crate::sys::redact;
use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    /// Print the JSON Schema of the configuration instead
    #[arg(long)]
    schema: bool,
}

pub fn run(args: &Args) -> Result<()> {
    if args.schema {
        super::print(serde_json::to_string_pretty(&schemars::schema_for!(Config))?);
        return Ok(());
    }
    let project = super::project()?;
    let mut detected = Settings::load(&project)?.resolve(&project, &project.main)?;
    for (key, value) in &mut detected.config.env {
        let pair = [(key.clone(), value.to_string())];
        *value = crate::config::Text::String(redact::secrets(&pair[0].1, &pair));
    }
    let stacks = if detected.stacks.is_empty() { "none".to_owned() } else { detected.stacks.join(", ") };
    super::print(format_args!(
        "# stacks: {stacks}\n{}",
        redact::urls(toml::to_string(&detected.config)?.trim_end())
    ));
    Ok(())
}
