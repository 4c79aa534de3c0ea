//! What a script of `package.json` comes to, once the scripts that it calls are followed.

mod calls;
mod packages;
mod words;

use super::files::CheckoutFiles;
use calls::Target;
use packages::Packages;
use std::cell::Cell;
use std::path::{Path, PathBuf};

/// Scripts can call each other in a circle.
const MOST_CALLS: usize = 500;
const DEEPEST_CALL: usize = 12;

/// A command that starts no other script.
#[derive(PartialEq)]
pub struct Leaf {
    pub dir: PathBuf,
    pub text: String,
}

/// One of the things that a script keeps running side by side.
pub struct ScriptProcess {
    pub dir: PathBuf,
    /// The script that is this process alone, if there is one.
    pub script: Option<String>,
    /// A shell command that starts it alone.
    pub command: String,
    /// The last command that it comes to.
    pub program: String,
}

/// What a process takes over from the scripts that lead to it.
#[derive(Clone)]
struct Caller<'a> {
    /// Such as `npm run`.
    run: &'a str,
    wrapper: String,
    depth: usize,
}

pub struct Scripts<'a> {
    packages: Packages<'a>,
    calls: Cell<usize>,
}

impl<'a> Scripts<'a> {
    pub fn new(files: &'a CheckoutFiles<'a>) -> Self {
        Self { packages: Packages(files), calls: Cell::new(0) }
    }

    pub fn names(&self, dir: &Path, pattern: &str) -> Vec<String> {
        self.packages.script_names(dir, pattern)
    }

    pub fn script_runs(&self, dir: &Path, name: &str) -> Vec<Leaf> {
        self.calls.set(0);
        self.leaves(dir, &Target::Script { name: name.to_owned(), arguments: String::new() }, 0)
    }

    pub fn line_runs(&self, dir: &Path, line: &str) -> Vec<Leaf> {
        self.calls.set(0);
        self.leaves(dir, &Target::Shell(line.to_owned()), 0)
    }

    /// `run` is the package manager's command for a script.
    pub fn processes(&self, dir: &Path, name: &str, run: &str) -> Vec<ScriptProcess> {
        self.calls.set(0);
        let script = Target::Script { name: name.to_owned(), arguments: String::new() };
        self.split(dir, &script, &Caller { run, wrapper: String::new(), depth: 0 })
    }

    fn line_of(&self, dir: &Path, target: &Target, depth: usize) -> Option<String> {
        self.calls.set(self.calls.get() + 1);
        if depth > DEEPEST_CALL || self.calls.get() > MOST_CALLS {
            return None;
        }
        match target {
            Target::Shell(line) => Some(line.clone()),
            Target::Script { name, arguments } => {
                Some(format!("{} {arguments}", self.packages.script(dir, name)?))
            }
        }
    }

    /// Where a `cd` leads. `None` for any other command.
    fn changed_dir(&self, dir: &Path, command: &[&str]) -> Option<PathBuf> {
        let ["cd", path] = command else { return None };
        self.packages.folder(dir, &words::unquoted(path))
    }

    fn leaves(&self, dir: &Path, target: &Target, depth: usize) -> Vec<Leaf> {
        let line = self.line_of(dir, target, depth).unwrap_or_default();
        let mut leaves = Vec::new();
        for job in words::jobs(&line) {
            let mut dir = dir.to_owned();
            for command in job {
                if let Some(entered) = self.changed_dir(&dir, &command) {
                    dir = entered;
                } else if let Some(calls) = calls::of(self.packages, &dir, &command) {
                    let called = calls.first.iter().chain(&calls.then);
                    leaves.extend(called.flat_map(|(dir, target)| self.leaves(dir, target, depth + 1)));
                } else if command.first() != Some(&"export") {
                    leaves.push(Leaf { dir: dir.clone(), text: command.join(" ") });
                }
            }
        }
        leaves
    }

    fn split(&self, dir: &Path, target: &Target, caller: &Caller) -> Vec<ScriptProcess> {
        let Some(line) = self.line_of(dir, target, caller.depth) else { return Vec::new() };
        let jobs = words::jobs(&line);
        if let ([job], Target::Script { name, arguments }) = (jobs.as_slice(), target)
            && arguments.is_empty()
            && self.is_one_process(dir, job)
        {
            let command = format!("{}{} {name}", caller.wrapper, caller.run);
            let program = self.leaves(dir, target, caller.depth).pop().map(|it| it.text).unwrap_or_default();
            return vec![ScriptProcess { dir: dir.to_owned(), script: Some(name.clone()), command, program }];
        }
        let mut processes: Vec<_> = jobs.iter().flat_map(|job| self.split_job(dir, job, caller)).collect();
        if let Target::Script { name, .. } = target
            && self.packages.script(dir, &format!("pre{name}")).is_some()
        {
            run_first(&mut processes, dir, &format!("{} pre{name}", caller.run));
        }
        processes
    }

    fn is_one_process(&self, dir: &Path, job: &[Vec<&str>]) -> bool {
        job.iter().all(|command| self.changed_dir(dir, command).is_none())
            && job.last().is_none_or(|last| self.handed_over(dir, last).is_none())
    }

    /// A script that is given arguments, as in `pnpm with-env next dev`, is only a wrapper.
    fn handed_over(&self, dir: &Path, command: &[&str]) -> Option<calls::Calls> {
        calls::of(self.packages, dir, command).filter(|calls| match calls.then.as_slice() {
            [(folder, Target::Script { arguments, .. })] => folder != dir || arguments.is_empty(),
            _ => true,
        })
    }

    fn split_job(&self, dir: &Path, job: &[Vec<&str>], caller: &Caller) -> Vec<ScriptProcess> {
        let Some((last, earlier)) = job.split_last() else { return Vec::new() };
        let mut here = dir.to_owned();
        let mut first = Vec::new();
        for command in earlier {
            match self.changed_dir(&here, command) {
                Some(entered) => {
                    here = entered;
                    first.clear();
                }
                None => first.push(command.join(" ")),
            }
        }
        // A wrapper's paths start in the folder of the script that has it.
        let outer = if here == dir { caller.wrapper.as_str() } else { "" };
        let mut processes = Vec::new();
        if let Some(calls) = self.handed_over(&here, last) {
            first.extend(calls.first.iter().filter_map(|(_, target)| match target {
                Target::Script { name, .. } => Some(format!("{} {name}", caller.run)),
                Target::Shell(_) => None,
            }));
            for (folder, target) in &calls.then {
                let wrapper =
                    if *folder == here { format!("{outer}{}", calls.wrapper) } else { String::new() };
                processes.extend(self.split(
                    folder,
                    target,
                    &Caller { wrapper, depth: caller.depth + 1, ..*caller },
                ));
            }
        } else {
            let line = last.join(" ");
            let leaf = self.leaves(&here, &Target::Shell(line.clone()), caller.depth).pop();
            let program = leaf.map(|it| it.text).unwrap_or_default();
            // After a wrapper, only `env` can set a variable.
            let assigns = !outer.is_empty() && crate::pattern!(r"^\w+=").is_match(&line);
            let command = format!("{outer}{}{line}", if assigns { "env " } else { "" });
            processes.push(ScriptProcess { dir: here.clone(), script: None, command, program });
        }
        if !first.is_empty() {
            run_first(&mut processes, &here, &first.join(" && "));
        }
        processes
    }
}

/// Has the first process in `dir` run `line` before it starts.
fn run_first(processes: &mut [ScriptProcess], dir: &Path, line: &str) {
    if let Some(process) = processes.iter_mut().find(|process| process.dir == dir) {
        process.command = format!("{line} && {}", process.command);
    }
}
