//! The settings. These comments are also the descriptions in the JSON Schema.

use crate::sys::redact;
use bytesize::ByteSize;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// treeberth's configuration. Every key is optional.
#[derive(Serialize, Deserialize, JsonSchema, Default, Clone)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The profiles to apply. Detected if absent. "library" means no database and no port.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack: Option<Names>,
    pub worktree: Worktree,
    pub files: Files,
    /// The ports that each worktree gets, by name.
    pub ports: BTreeMap<String, Port>,
    pub database: DatabaseSettings,
    pub redis: RedisSettings,
    /// Variables for the env files and the shell. Values may use {{ ports.NAME }}, {{ name }},
    /// {{ path }}, {{ main }} and {{ database }}.
    pub env: BTreeMap<String, Text>,
    pub shell: Shell,
    pub toolchain: Toolchain,
    /// Commands that make a new worktree ready, in order. They add to the detected ones.
    pub setup: Vec<Step>,
    /// Commands that run before a worktree is removed.
    pub teardown: Vec<Teardown>,
    pub dev: Dev,
    pub cache: Cache,
    /// Commands for version control other than git.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vcs: Option<Vcs>,
    /// What worktrees are known to share. The user and the agent are told.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shared: Vec<Shared>,
}

#[derive(Serialize, Deserialize, JsonSchema, Clone)]
#[serde(untagged, expecting = "expected a name or a list of names")]
pub enum Names {
    One(String),
    Many(Vec<String>),
}

impl Names {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }
}

#[derive(Serialize, Deserialize, JsonSchema, Clone)]
#[serde(untagged, expecting = "expected a string, a whole number or a boolean")]
pub enum Text {
    String(String),
    Number(i64),
    Boolean(bool),
}

impl std::fmt::Display for Text {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::String(text) => text.fmt(out),
            Self::Number(number) => number.fmt(out),
            Self::Boolean(flag) => flag.fmt(out),
        }
    }
}

#[derive(Serialize, Deserialize, JsonSchema, Clone)]
#[serde(default, deny_unknown_fields)]
pub struct Worktree {
    /// Where worktrees go, from the main checkout.
    pub dir: PathBuf,
    pub branch_prefix: String,
    /// Refuse a push of a worktree's branch, and any push from a worktree.
    pub guard_push: bool,
}

impl Default for Worktree {
    fn default() -> Self {
        Self { dir: ".claude/worktrees".into(), branch_prefix: "worktree-".into(), guard_push: false }
    }
}

#[derive(Serialize, Deserialize, JsonSchema, Default, Clone)]
#[serde(default, deny_unknown_fields)]
pub struct Files {
    /// Ignored files to copy, in gitignore syntax, on top of .worktreeinclude and the env files.
    pub copy: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema, Default, Clone)]
#[serde(default, deny_unknown_fields)]
pub struct Port {
    /// The variable that carries it. PORT for "web", otherwise NAME_PORT.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<String>,
    /// The port in the main checkout, where the env files do not say. Values that carry it follow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub main: Option<Text>,
    /// The server that `treeberth dev` starts on it, with $PORT set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// The server's folder.
    #[serde(skip_serializing_if = "is_root")]
    pub dir: PathBuf,
    /// Of the detected servers, a site gives the main URL before a server does, and a tool last.
    #[serde(skip_serializing_if = "is_default")]
    pub kind: ServerKind,
}

#[derive(Serialize, Deserialize, JsonSchema, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum ServerKind {
    /// It serves the pages that people open.
    Site,
    /// An API, or not known.
    #[default]
    Server,
    /// A bundler or another development tool.
    Tool,
}

impl Port {
    /// Whether its server finds the port by itself, and is not given it as an argument.
    pub fn reads_its_port(&self) -> bool {
        self.run.as_ref().is_none_or(|run| !run.contains("$PORT"))
    }

    pub fn variable(&self, name: &str) -> String {
        self.env.clone().unwrap_or_else(|| match name {
            "web" => "PORT".to_owned(),
            _ => format!("{}_PORT", name.to_uppercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_")),
        })
    }
}

#[derive(Serialize, Deserialize, JsonSchema, Clone)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Database")]
pub struct DatabaseSettings {
    /// False leaves the env files' databases as they are, shared.
    pub enabled: bool,
    pub from: InitialData,
    /// A URL of the server to make databases on, if not the one that the env files name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// A shell command that prints the main database's URL, where only a secret manager has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url_command: Option<String>,
    /// The variable that `url_command` gives the value of. DATABASE_URL if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url_variable: Option<String>,
    /// Give development and test a database each, through .env.development.local and
    /// .env.test.local, and keep the variable out of the shell.
    pub per_environment: bool,
    /// The SQLite files that the app uses if no env file or configuration file names a database.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sqlite: Vec<PathBuf>,
}

impl Default for DatabaseSettings {
    fn default() -> Self {
        Self {
            enabled: true,
            from: InitialData::Auto,
            server: None,
            url_command: None,
            url_variable: None,
            per_environment: false,
            sqlite: Vec::new(),
        }
    }
}

/// What a new database starts as.
#[derive(Serialize, Deserialize, JsonSchema, Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum InitialData {
    /// Empty, unless a stack is found that has no step to fill it. Then a copy of the main checkout's, if it has one.
    Auto,
    /// Empty, for the setup steps to fill.
    Migrations,
    /// A copy of the main checkout's data.
    Main,
}

#[derive(Serialize, Deserialize, JsonSchema, Clone)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Redis")]
pub struct RedisSettings {
    /// False leaves the env files' Redis URLs as they are, shared.
    pub enabled: bool,
}

impl Default for RedisSettings {
    fn default() -> Self {
        Self { enabled: true }
    }
}

/// Changes to the environment of commands in a worktree. They are not written to env files.
#[derive(Serialize, Deserialize, JsonSchema, Default, Clone)]
#[serde(default, deny_unknown_fields)]
pub struct Shell {
    pub set: BTreeMap<String, String>,
    pub unset: Vec<String>,
    /// Folders of the worktree that go first on PATH.
    pub path: Vec<PathBuf>,
}

/// What cached results depend on, besides their steps' inputs.
#[derive(Serialize, Deserialize, JsonSchema, Default, Clone)]
#[serde(default, deny_unknown_fields)]
pub struct Toolchain {
    /// Programs whose version counts.
    pub programs: Vec<String>,
    /// Names of the files, in the checkout or in the home folder, that choose versions and settings.
    pub files: Vec<String>,
    /// Inherited variables whose values count.
    pub variables: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema, Clone)]
#[serde(deny_unknown_fields)]
pub struct Step {
    #[serde(default)]
    pub name: String,
    /// A shell command. Only a step with `skip` may lack one.
    #[serde(default)]
    pub run: String,
    /// Leaves out the detected step of this name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip: bool,
    /// The folder to run in. Inputs and outputs are relative to it.
    #[serde(default, skip_serializing_if = "is_root")]
    pub dir: PathBuf,
    /// Globs of the files that it reads. Absent: the whole tree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Vec<String>>,
    /// What it makes. With neither outputs nor database, it runs in every worktree.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<String>,
    /// It fills the database. It is skipped where the worktree has none of its own.
    #[serde(default)]
    pub database: bool,
    /// It adds data after the migrations, once for a database.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub seed: bool,
    /// It comes from a profile, and not from the user.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    pub detected: bool,
    /// How an install is brought up to date, starting from an earlier one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub update: Option<Update>,
    /// False if it reads neither the env files nor the database, so that changing them keeps its result.
    #[serde(default = "yes")]
    pub reads_env: bool,
    /// Signs that it reads more than its inputs. With any, it depends on the whole tree where reads cannot be observed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub opaque_if: Vec<Sign>,
    /// A program without which it is skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs: Option<String>,
    /// Seconds after which it is stopped.
    #[serde(default = "step_timeout")]
    pub timeout: u64,
    /// What it is kept from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fence: Fence,
    /// What else it may reach: databases, as globs, and whole servers, as host:port.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reach: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema, Clone, Copy, Default, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Fence {
    /// Nothing.
    Off,
    /// Databases that are not the worktree's.
    #[default]
    Databases,
    /// All but the worktree's own services. Where that cannot be enforced, it does not run.
    Strict,
}

impl Step {
    /// What messages call it. A command may hold a secret.
    pub fn label(&self) -> String {
        if self.name.is_empty() { redact::secrets(self.run.trim(), &[]) } else { self.name.clone() }
    }

    /// Its name without the folder: `migrate` for `migrate (packages/db)`.
    pub fn role(&self) -> &str {
        self.name.split_once(" (").map_or(&self.name, |(role, _)| role)
    }

    pub fn is_cacheable(&self) -> bool {
        self.fills_database() || !self.outputs.is_empty()
    }

    /// A seed with outputs fills a SQLite file that no env file names.
    pub fn fills_database(&self) -> bool {
        self.database || (self.seed && self.outputs.is_empty())
    }
}

#[derive(Serialize, Deserialize, JsonSchema, Clone)]
#[serde(deny_unknown_fields)]
pub struct Update {
    /// A shell command that turns an earlier install into what the step would give, and runs the project's scripts.
    pub run: String,
    /// Globs of the files whose changes it handles.
    pub inputs: Vec<String>,
    /// The file that the package manager writes last, before the project's scripts run.
    pub marker: PathBuf,
}

/// Text in tracked files.
#[derive(Serialize, Deserialize, JsonSchema, Clone)]
#[serde(deny_unknown_fields)]
pub struct Sign {
    /// A glob.
    pub files: String,
    /// A regular expression.
    pub contain: String,
    /// A regular expression for the matches that do not count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub except: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema, Clone, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Teardown {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// A shell command.
    pub run: String,
    /// What it is kept from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fence: Fence,
    /// What else it may reach: databases, as globs, and whole servers, as host:port.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reach: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema, Default, Clone)]
#[serde(default, deny_unknown_fields)]
pub struct Dev {
    /// One command that starts everything, in place of the ports' own servers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// Whether a worktree's URLs have a host name of their own. By default, where the system and the app allow it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub own_host: Option<bool>,
}

#[derive(Serialize, Deserialize, JsonSchema, Clone)]
#[serde(default, deny_unknown_fields)]
pub struct Cache {
    /// The least number of spares kept ready. 0: nothing is built in the background.
    pub spares: usize,
    /// The most that the cache and the spares take, databases included.
    #[schemars(with = "Text")]
    pub max_size: ByteSize,
}

impl Default for Cache {
    fn default() -> Self {
        Self { spares: 2, max_size: ByteSize::gb(10) }
    }
}

/// Shell commands, run with $TREEBERTH_NAME, $TREEBERTH_PATH and $TREEBERTH_MAIN.
#[derive(Serialize, Deserialize, JsonSchema, Clone, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Vcs {
    /// Fills the empty folder $TREEBERTH_PATH with a working copy.
    pub create: String,
    /// Prints each changed, untracked or ignored path on a line. A failure counts as work.
    #[serde(alias = "has-work")]
    pub has_work: String,
    /// Unregisters the working copy. treeberth takes the folder away itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remove: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema, Clone)]
#[serde(deny_unknown_fields)]
pub struct Shared {
    /// What is shared, and how to change that.
    pub note: String,
    /// It is the database, so the same profile's database steps do not run.
    #[serde(default)]
    pub database: bool,
    /// It does not apply where the worktree gives this variable a database of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unless_set: Option<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn yes() -> bool {
    true
}

fn step_timeout() -> u64 {
    25 * 60
}

fn is_root(dir: &std::path::Path) -> bool {
    dir.as_os_str().is_empty()
}
