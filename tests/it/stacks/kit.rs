//! What the tests of stacks share: dev servers, env files as a loader reads them, and notes.

use crate::support::postgres::PASSWORD;
use crate::support::{Run, World, eventually, read, tools};
use rustix::process::{Pid, Signal, kill_process};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

/// What `treeberth` prints as it starts a step that was not cached.
const RUNNING: &str = "running the step";

/// Paths, and their texts.
pub type FileList<'a> = &'a [(&'a str, &'a str)];

/// A running `treeberth dev`.
pub struct Dev {
    child: Child,
    log: PathBuf,
}

impl Dev {
    /// The body of `GET /`, once the server on `port` answers.
    pub fn get(&mut self, world: &World, port: u16) -> String {
        let url = format!("http://localhost:{port}");
        eventually("the dev server", || {
            assert!(self.child.try_wait().unwrap().is_none(), "it ended:\n{}", read(&self.log));
            read(self.log.with_extension("urls")).lines().any(|line| line == url)
        });
        let answer = world.command("curl").args(["-sS", "--fail-with-body", &url]).run();
        assert_eq!(answer.code, Some(0), "{answer:?}\n{}", read(&self.log));
        answer.stdout
    }
}

impl Drop for Dev {
    fn drop(&mut self) {
        if self.child.try_wait().unwrap().is_none() {
            kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
            self.child.wait().unwrap();
        }
    }
}

impl World {
    pub fn dev(&self, worktree: &Path) -> Dev {
        let log = self.root.join(worktree.file_name().unwrap()).with_extension("log");
        let file = |path: &Path| std::fs::File::create(path).unwrap();
        let mut command = self.treeberth(&["dev"]).dir(worktree).command;
        command.stdin(Stdio::null()).stdout(file(&log.with_extension("urls"))).stderr(file(&log));
        Dev { child: command.spawn().unwrap(), log }
    }

    /// One field of a worktree's row in `ls --json`.
    fn listed<T: serde::de::DeserializeOwned>(&self, worktree: &Path, field: &str) -> T {
        let berth = self.ls().into_iter().find(|berth| berth["path"].as_str() == worktree.to_str());
        serde_json::from_value(berth.unwrap()[field].clone()).unwrap()
    }

    pub fn ports_of(&self, worktree: &Path) -> BTreeMap<String, u16> {
        self.listed(worktree, "ports")
    }

    /// Warms the cache, and makes worktrees for which no step has to run.
    #[track_caller]
    pub fn create_cached<const N: usize>(&self, names: [&str; N]) -> [PathBuf; N] {
        let warm = self.treeberth(&["warm"]).run();
        warm.ok();
        assert!(warm.stderr.contains(RUNNING), "{}", warm.stderr);
        names.map(|name| {
            let created = self.create_hook(name).run();
            let path = created.path();
            assert!(!created.stderr.contains(RUNNING), "not cached:\n{}", created.stderr);
            // Otherwise its background pass might build the next commit before `warm` does.
            self.settle();
            path
        })
    }

    /// A script's output in the agent's shell.
    #[track_caller]
    pub fn in_berth(&self, worktree: &Path, script: &str) -> String {
        self.treeberth(&["run", "--", "sh", "-ec", script]).dir(worktree).ok()
    }

    /// An env file as `dotenv` and `dotenv-expand` read it.
    pub fn dotenv(&self, file: impl AsRef<Path>) -> BTreeMap<String, String> {
        let script = "const parsed = require('dotenv').parse(fs.readFileSync(process.argv[1]));
            JSON.stringify(require('dotenv-expand').expand({ parsed, processEnv: {} }).parsed)";
        let node = self.command("node").args(["-p", script]).args([file.as_ref()]);
        serde_json::from_str(&node.dir(tools().join("node")).ok()).unwrap()
    }

    /// The settings in effect.
    #[track_caller]
    pub fn settings_in_effect(&self) -> toml::Value {
        toml::from_str(&self.treeberth(&["config"]).ok()).unwrap()
    }

    /// `init` and `doctor` both say `phrase`.
    #[track_caller]
    pub fn assert_told(&self, phrase: &str) {
        for command in ["init", "doctor"] {
            let Run { stdout, stderr, .. } = self.treeberth(&[command]).run();
            let said = stdout + &stderr;
            assert!(said.contains(phrase), "{command} does not say {phrase:?}:\n{said}");
        }
    }

    pub fn write_all(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(path, text)| self.write(path, text));
    }

    /// Writes an env file, with `<port>`, `<password>`, `<login>` and `<socket>` filled in.
    pub fn write_env(&self, path: &str, text: &str) -> String {
        let text = text
            .replace("<login>", "app:<password>@localhost:<port>")
            .replace("<port>", &self.pg().port.to_string())
            .replace("<password>", PASSWORD)
            .replace("<socket>", self.pg().socket_folder().to_str().unwrap());
        self.write(path, &text);
        text
    }

    /// The databases on the server that a worktree has, the main one first.
    pub fn own_databases(&self, worktree: &Path) -> Vec<String> {
        self.listed(worktree, "databases")
    }
}
