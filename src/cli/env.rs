use crate::berth::Berth;
use anyhow::Result;

#[derive(clap::Args)]
pub struct EnvArgs {
    /// Print an object, not shell exports
    #[arg(long)]
    json: bool,
}

pub fn run(args: &EnvArgs) -> Result<()> {
    let variables = Berth::around(&super::current_folder()?)?.map(|berth| berth.variables());
    if args.json {
        super::print(serde_json::to_string_pretty(&variables.unwrap_or_default().values())?);
    } else if let Some(variables) = variables {
        super::print(variables.exports().trim_end());
    }
    Ok(())
}
