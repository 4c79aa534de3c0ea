//! The project's teardown commands. They run first, while the berth still has everything.

use super::lifecycle::{Lifecycle, Released, Removal, Stage};
use super::{database, fence, secrets};
use crate::berth::Berth;
use crate::berth::resources::{Resource, Teardowns};
use crate::command::{Invocation, Runner};
use crate::config::Teardown;
use crate::sys::interrupt;
use anyhow::Result;
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(120);

/// Replaces the berth's commands.
pub fn acquire(berth: &mut Berth, commands: &[Teardown]) -> Result<()> {
    berth.record.resources.retain(|held| !matches!(held, Resource::Teardown(_)));
    berth.hold((!commands.is_empty()).then(|| Resource::Teardown(Teardowns { commands: commands.to_vec() })))
}

impl Lifecycle for Teardowns {
    fn stage(&self) -> Stage {
        Stage::Teardown
    }

    /// A failing command is reported, and stops nothing.
    fn release(&self, berth: &Berth, _: Removal) -> Result<Released> {
        // With the worktree gone, the commands still get to run, but nowhere that they could do harm.
        let nowhere = tempfile::tempdir()?;
        let dir = if berth.is_present() { &berth.record.path } else { nowhere.path() };
        let runner =
            Runner { log: berth.log(), secrets: secrets::of(berth), main: berth.project.main.clone() };
        let policy = fence::policy(berth, &database::named_by_main(&berth.project).unwrap_or_default());
        let mut servers = database::servers_of(berth)?;
        let _ = berth.note_started();
        let mut failures = Vec::new();
        for command in &self.commands {
            let invocation = Invocation {
                label: &format!("the teardown `{}`", command.name.as_ref().unwrap_or(&command.run)),
                script: &command.run,
                dir,
                variables: berth.variables_in("".as_ref()),
                limit: LIMIT,
                policy: policy.for_command(command.fence, &command.reach),
                before_unfenced: &mut |_, _| Ok(()),
            };
            if let Err(error) = runner.run(invocation, &mut servers, &mut failures) {
                interrupt::check()?;
                failures.push(format!("{error:#}"));
            }
        }
        Ok(Released { said: (!failures.is_empty()).then(|| failures.join("\n")), left: None })
    }
}
