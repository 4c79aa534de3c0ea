//! The real Claude Code client, against a scripted model. See `tests/client`.

use super::{World, source};
use serde_json::Value;
use std::path::Path;

/// The driver's report.
pub struct Session(pub Value);

impl World {
    /// Runs one of the driver's scenarios from `dir`.
    #[track_caller]
    pub fn client(&self, dir: &Path, scenario: &str, options: &[&str]) -> Session {
        let passed_on = self.variables.iter().filter(|(name, _)| !["HOME", "PATH"].contains(&name.as_str()));
        let variables =
            passed_on.flat_map(|(name, value)| ["--env".to_owned(), format!("{name}={}", value.display())]);
        let driver = self.command("python3").args([source("tests/client/drive.py")]).args([
            scenario,
            "--claude",
            "claude",
            "--timeout",
            "280",
        ]);
        let report = driver
            .args(["--repo".as_ref(), dir, "--home".as_ref(), &self.home])
            .args(variables)
            .args(options)
            .ok();
        Session(serde_json::from_str(&report).unwrap())
    }
}

impl Session {
    /// What each of the model's Bash calls printed, in the order that they were made.
    #[track_caller]
    pub fn outputs(&self) -> Vec<&str> {
        assert_eq!(self.0["exit_status"], 0, "{}", self.0["stderr"]);
        self.0["bash"].as_array().unwrap().iter().map(|call| call["output"].as_str().unwrap()).collect()
    }

    /// The main agent's last request, in which a text that was sent twice is there twice.
    pub fn conversation(&self) -> &str {
        self.0["last"]["main"].as_str().unwrap()
    }

    /// All the text that the model saw as `agent`: `main`, or `sub1` to `sub4`.
    pub fn told(&self, agent: &str) -> &str {
        self.0["sent"][agent].as_str().unwrap()
    }
}
