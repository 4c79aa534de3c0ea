//! One call of the hook: where it comes from, and what it comes to.

use crate::host::claude::register::Registered;
use crate::host::claude::settings;
use crate::ledger::Ledger;
use crate::project::Project;
use crate::sys::process::Identity;
use std::path::PathBuf;

pub struct Call {
    pub event_name: String,
    pub cwd: PathBuf,
    pub project: Option<Project>,
}

#[derive(Default)]
pub struct Reply {
    pub stdout: Option<String>,
    /// For the log.
    pub outcome: String,
    /// It is one of very many calls, and nothing came of it, so the log leaves it out.
    pub is_routine: bool,
}

impl Reply {
    pub fn silent(outcome: impl Into<String>) -> Self {
        Self { outcome: outcome.into(), ..Self::default() }
    }

    pub fn printing(stdout: impl ToString, outcome: impl Into<String>) -> Self {
        Self { stdout: Some(stdout.to_string()), ..Self::silent(outcome) }
    }

    pub fn routine() -> Self {
        Self { is_routine: true, ..Self::default() }
    }
}

/// The client's process.
pub fn client() -> Option<Identity> {
    Identity::of(std::env::var("CLAUDE_PID").ok()?.parse().ok()?)
}

impl Call {
    /// The project, if this user has run `init` or asked for a worktree in it. Until then nothing of it runs.
    pub fn known_project(&self) -> Option<&Project> {
        self.project.as_ref().filter(|project| Ledger::knows(project))
    }

    /// A reply that puts `context` before the model.
    pub fn tell(&self, context: &str, outcome: impl Into<String>) -> Reply {
        self.tell_and_warn(context, None, outcome)
    }

    /// The same, with a `warning` that the client shows to the user.
    pub fn tell_and_warn(&self, context: &str, warning: Option<&str>, outcome: impl Into<String>) -> Reply {
        let mut output = serde_json::json!({
            "hookSpecificOutput": { "hookEventName": self.event_name, "additionalContext": context },
        });
        if let Some(warning) = warning {
            output["systemMessage"] = warning.into();
        }
        Reply::printing(output, outcome)
    }

    pub fn is_from_plugin(&self) -> bool {
        // A client that another plugin started inherits that plugin's variable.
        let root = std::env::var_os("CLAUDE_PLUGIN_ROOT").map(PathBuf::from);
        root.is_some_and(|root| self.is_registered_in(root.join("hooks/hooks.json")))
    }

    /// Whether a settings file that the client has loaded calls us for this event.
    pub fn is_in_settings(&self) -> bool {
        // The shared file counts only in the folder that the client started in.
        let started_in = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from);
        let files = [
            settings::user_settings().ok(),
            started_in.map(|folder| folder.join(settings::PROJECT_SETTINGS)),
            self.project.as_ref().map(|project| project.main.join(settings::LOCAL_SETTINGS)),
        ];
        files.into_iter().flatten().any(|file| self.is_registered_in(file))
    }

    fn is_registered_in(&self, file: PathBuf) -> bool {
        Registered::read(&file).is_ok_and(|it| it.calls_us_on(&self.event_name))
    }
}
