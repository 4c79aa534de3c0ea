//! Recognises a command that only starts others: a package manager's `run`, Turborepo, `concurrently`.

use super::packages::Packages;
use super::words::unquoted;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub enum Target {
    Script { name: String, arguments: String },
    Shell(String),
}

#[derive(Default)]
pub struct Calls {
    /// What stands before the runner, such as `dotenv -- `, with its last space.
    pub wrapper: String,
    /// What runs to its end first, in turn.
    pub first: Vec<(PathBuf, Target)>,
    /// What then runs side by side.
    pub then: Vec<(PathBuf, Target)>,
}

const FILTERS: &[&str] = &["--filter", "-F", "--workspace", "--scope", "--include", "--projects"];
const FOLDERS: &[&str] = &["--prefix", "-C", "--dir", "--cwd"];
const EVERY_PACKAGE: &[&str] = &["-r", "--recursive", "--workspaces", "-ws", "--ws", "--parallel"];
/// The runners' other options whose value is the next word.
const WITH_VALUE: &[&str] = &[
    "--names",
    "-n",
    "--prefix-colors",
    "-c",
    "--success",
    "--hide",
    "--max-processes",
    "-m",
    "--restart-tries",
    "--restart-after",
    "--timestamp-format",
    "--kill-signal",
    "--default-input-target",
    "--concurrency",
    "--ui",
    "--env-mode",
    "--log-order",
    "--log-prefix",
    "--output-logs",
    "--loglevel",
    "--max-parallel",
];

/// The words after a runner's name.
#[derive(Default)]
struct Arguments {
    filters: Vec<String>,
    folder: Option<String>,
    is_for_every_package: bool,
    /// Each with its place among all the words.
    operands: Vec<(usize, String)>,
}

impl Arguments {
    fn read(runner: &str, words: &[&str]) -> Self {
        let mut read = Self::default();
        let mut rest = words.iter().map(|word| unquoted(word)).enumerate();
        while let Some((at, word)) = rest.next().filter(|(_, word)| word != "--" || runner == "concurrently")
        {
            if !word.starts_with('-') {
                read.operands.push((at, word));
                // These pass on all that follows the script's name.
                if ["pnpm", "yarn", "bun"].contains(&runner) && read.script().is_some() {
                    break;
                }
                continue;
            }
            let (option, attached) =
                word.split_once('=').map_or((&*word, None), |(it, value)| (it, Some(value)));
            let mut value = || attached.map(str::to_owned).or_else(|| Some(rest.next()?.1));
            match (runner, option) {
                ("concurrently", "-p" | "--prefix" | "-s" | "-t" | "-l") => drop(value()),
                ("npm", "-w") | ("nx", "-p") => read.filters.extend(value()),
                _ if FILTERS.contains(&option) => read.filters.extend(value()),
                _ if FOLDERS.contains(&option) => read.folder = value(),
                _ if WITH_VALUE.contains(&option) => drop(value()),
                _ => read.is_for_every_package |= EVERY_PACKAGE.contains(&option),
            }
        }
        read
    }

    /// The first operand that is no subcommand.
    fn script(&self) -> Option<&(usize, String)> {
        const SUBCOMMANDS: &[&str] =
            &["run", "run-script", "run-many", "watch", "exec", "workspaces", "foreach"];
        let is_in_one_workspace = self.operands.first().is_some_and(|(_, word)| word == "workspace");
        let mut operands = self.operands.iter().skip(if is_in_one_workspace { 2 } else { 0 });
        let has_run = self.operands.iter().any(|(_, word)| word == "run");
        operands.find(|(_, word)| !SUBCOMMANDS.contains(&word.as_str()) || (word == "watch" && has_run))
    }

    fn folders(&self, packages: Packages, runner: &str, dir: &Path) -> Vec<PathBuf> {
        let dir = match &self.folder {
            Some(folder) => packages.folder(dir, folder),
            None => Some(dir.to_owned()),
        };
        let Some(dir) = dir else { return Vec::new() };
        match self.operands.as_slice() {
            [(_, first), (_, name), ..] if first == "workspace" => {
                packages.selected(&dir, std::slice::from_ref(name))
            }
            [(_, first), ..] if first == "workspaces" => packages.selected(&dir, &self.filters),
            _ if self.is_for_every_package || !self.filters.is_empty() || is_task_runner(runner) => {
                packages.selected(&dir, &self.filters)
            }
            _ => vec![dir],
        }
    }
}

fn is_task_runner(runner: &str) -> bool {
    ["turbo", "lerna", "nx"].contains(&runner)
}

/// `None` for a command that does its own work.
pub fn of(packages: Packages, dir: &Path, words: &[&str]) -> Option<Calls> {
    // From the end, since a script may be only a wrapper, as in `pnpm with-env turbo dev`.
    (0..words.len()).rev().find_map(|at| {
        let runner = words[at];
        let rest = &words[at + 1..];
        let calls = match runner {
            _ if words[..at].iter().any(|word| ["concurrently", "conc"].contains(word)) => return None,
            "concurrently" | "conc" => concurrently(packages, dir, rest),
            "npm-run-all" | "npm-run-all2" | "run-p" | "run-s" => run_all(packages, dir, &words[at..]),
            "npm" | "pnpm" | "yarn" | "bun" => package_script(packages, dir, runner, rest),
            _ if is_task_runner(runner) => package_script(packages, dir, runner, rest),
            _ => return None,
        };
        let launcher = crate::pattern!(r"\b(?:npx|bunx|(?:pnpm|yarn|bun)(?: exec| dlx| run)?) $");
        let before: String = words[..at].iter().flat_map(|word| [word, " "]).collect();
        let wrapper = launcher.replace(&before, "").into_owned();
        (!calls.then.is_empty()).then_some(Calls { wrapper, ..calls })
    })
}

fn scripts_like(packages: Packages, dir: &Path, pattern: &str) -> Vec<(PathBuf, Target)> {
    let names = packages.script_names(dir, pattern).into_iter();
    names.map(|name| (dir.to_owned(), Target::Script { name, arguments: String::new() })).collect()
}

fn concurrently(packages: Packages, dir: &Path, words: &[&str]) -> Calls {
    let mut then = Vec::new();
    for (_, command) in Arguments::read("concurrently", words).operands {
        match crate::pattern!(r"^(npm|pnpm|yarn|bun|node):([^\s(]+)(?:\(!(.*)\))?(.*)").captures(&command) {
            Some(short) if !short[4].is_empty() => {
                let line = format!("{} run {}{}", &short[1], &short[2], &short[4]);
                then.push((dir.to_owned(), Target::Shell(line)));
            }
            Some(short) => {
                let is_left_out = |name: &str| short.get(3).is_some_and(|it| name.contains(it.as_str()));
                let scripts = scripts_like(packages, dir, &short[2]).into_iter();
                then.extend(
                    scripts.filter(|it| !matches!(&it.1, Target::Script { name, .. } if is_left_out(name))),
                );
            }
            None => then.push((dir.to_owned(), Target::Shell(command.clone()))),
        }
    }
    Calls { then, ..Calls::default() }
}

/// `words` starts with the runner's name, which says whether it begins side by side.
fn run_all(packages: Packages, dir: &Path, words: &[&str]) -> Calls {
    let mut calls = Calls::default();
    let mut is_parallel = false;
    for word in words.iter().map(|word| unquoted(word)) {
        is_parallel |= ["run-p", "-p", "--parallel"].contains(&word.as_str());
        let list = if is_parallel { &mut calls.then } else { &mut calls.first };
        list.extend(scripts_like(packages, dir, &word));
    }
    if calls.then.is_empty() {
        calls.then.extend(calls.first.pop());
    }
    calls
}

fn package_script(packages: Packages, dir: &Path, runner: &str, words: &[&str]) -> Calls {
    let read = Arguments::read(runner, words);
    let Some((at, name)) = read.script() else { return Calls::default() };
    let passed_on = match runner {
        "pnpm" | "yarn" | "bun" => at + 1,
        _ => words.iter().position(|word| *word == "--").map_or(words.len(), |dashes| dashes + 1),
    };
    let arguments = words[passed_on..].join(" ");
    let is_exec = read.operands.iter().any(|(before, word)| word == "exec" && before < at);
    let folders = read.folders(packages, runner, dir);
    let mut then = Vec::new();
    for folder in &folders {
        if is_task_runner(runner) {
            let tasks = read.operands.iter().filter(|(place, _)| place >= at);
            then.extend(tasks.flat_map(|(_, task)| scripts_like(packages, folder, task)));
        } else if !is_exec && packages.script_names(folder, name).contains(name) {
            then.push((folder.clone(), Target::Script { name: name.clone(), arguments: arguments.clone() }));
        } else if let Some(pattern) = name.strip_prefix('/').and_then(|it| it.strip_suffix('/')) {
            // pnpm runs every script that a regular expression matches.
            let pattern = regex_lite::Regex::new(pattern).ok();
            let mut names = packages.script_names(folder, "*");
            names.retain(|name| pattern.as_ref().is_some_and(|it| it.is_match(name)));
            then.extend(names.iter().flat_map(|name| scripts_like(packages, folder, name)));
        } else if folder != dir && (is_exec || (runner != "npm" && folders.len() == 1)) {
            then.push((folder.clone(), Target::Shell(words[*at..].join(" "))));
        }
    }
    Calls { then, ..Calls::default() }
}
