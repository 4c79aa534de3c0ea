use super::common::{self, print};
use crate::berth::Berth;
use crate::database::url::Url;
use crate::sys::shell::{self, Variables};
use anyhow::Result;

#[derive(clap::Args)]
pub struct EnvArgs {
    /// Print an object, not shell exports
    #[arg(long)]
    json: bool,
}

pub fn run(args: &EnvArgs) -> Result<()> {
    let found = common::current_folder().and_then(|folder| Berth::around(&folder));
    if found.is_err() && !args.json {
        // The shell evaluates what we print even when we fail. Without these, apps read the worktree's env files.
        print(without_inherited_databases().exports().trim_end());
    }
    let variables = found?.map(|berth| berth.variables());
    if args.json {
        print(serde_json::to_string_pretty(&variables.unwrap_or_default().values())?);
    } else if let Some(variables) = variables {
        print(variables.exports().trim_end());
    }
    Ok(())
}

fn without_inherited_databases() -> Variables {
    let names_database = |(name, value): &(String, String)| {
        Url::parse(value.trim()).is_some()
            || crate::pattern!(r"(?i)DATABASE|(^|_)DB(_?NAME|_|$)").is_match(name)
    };
    let names = shell::inherited().into_iter().filter(names_database).map(|(name, _)| name);
    Variables { unset: names.filter(|name| shell::is_variable_name(name)).collect(), ..Variables::default() }
}
