//! What the agent, and the person who ran `new`, are told. It never holds a password.

use crate::app::sharing;
use crate::berth::Berth;
use crate::berth::record::Trust;
use crate::git::heads;
use crate::resource::lifecycle_of;
use crate::vcs::base;

/// What the berth has.
pub fn facts(berth: &Berth) -> Vec<String> {
    let record = &berth.record;
    let held = record.resources.iter().flat_map(|resource| lifecycle_of(resource).facts(berth));
    held.chain(record.made.sqlite.iter().map(|file| format!("database {} (SQLite)", file.display())))
        .collect()
}

/// What is not as one would expect.
pub fn cautions(berth: &Berth) -> Vec<String> {
    let record = &berth.record;
    let withheld = "this is a pull request, so none of its code has run and it may not be set up; once the user has reviewed it, `treeberth setup` runs the steps";
    let base = if record.trust == Trust::Own { record.base.as_ref() } else { None };
    let shortfall =
        base.and_then(|base| base::shortfall(&berth.project, &record.path, &[base, &heads(berth.branch()?)]));
    (record.trust == Trust::Withheld)
        .then(|| withheld.to_owned())
        .into_iter()
        .chain(
            record
                .awaits_setup
                .then(|| "it is not fully set up until `treeberth setup` has succeeded".to_owned()),
        )
        .chain(shortfall)
        .chain(record.notes.clone())
        .collect()
}

pub fn for_agent(berth: &Berth) -> String {
    let record = &berth.record;
    let facts = facts(berth);
    let mut lines = vec![format!("You are in the worktree `{}`, set up by treeberth.", record.name)];
    if !facts.is_empty() {
        let named_by = if record.named_by.is_empty() {
            String::new()
        } else {
            format!(" ({})", record.named_by.join(", "))
        };
        lines.push(format!(
            "It has its own: {}. Its settings{named_by} already point at these.",
            facts.join("; ")
        ));
    }
    if !record.overlaid.is_empty() {
        let files: Vec<_> = record.overlaid.iter().map(|path| path.display().to_string()).collect();
        lines.push(format!(
            "Git hides this worktree's database names and ports in {}: leave them there, and edit and commit as usual.",
            sharing::list(&files)
        ));
    }
    if let Some(port) = record.main_port() {
        lines.push(if record.servers.is_empty() {
            format!("Start any dev server on port {port}.")
        } else {
            "`treeberth dev --detach` starts the dev server, `treeberth logs` shows its output, and `treeberth stop` ends it. \
             Use no other port."
                .to_owned()
        });
    }
    if !record.database_names().is_empty() {
        let seeds = if record.has_seed_data() { "has seed data" } else { "was not seeded" };
        lines.push(format!(
            "The database {seeds}. `treeberth db snapshot LABEL` saves it, `treeberth db reset LABEL` goes back to that, \
             a bare `treeberth db reset` to its state at creation, and `treeberth db shell` opens it."
        ));
    }
    lines.extend(cautions(berth).iter().map(|caution| format!("Note: {caution}.")));
    lines.join("\n")
}
