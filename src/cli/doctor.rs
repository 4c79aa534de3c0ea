use crate::berth::inspect::{self, Forecast};
use crate::berth::record::State;
use crate::berth::warm::Summary;
use crate::berth::{Berth, trash};
use crate::config::{Config, client};
use crate::database;
use crate::database::names::Owner;
use crate::database::redis::Redis;
use crate::database::url::Kind;
use crate::hook::register::{self, Registered};
use crate::project::Project;
use crate::sys::{count, problem, redact, shell, store, tree};
use anstyle::AnsiColor;
use anyhow::Result;
use bytesize::ByteSize;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

const OLDEST_GIT: (u32, u32) = (2, 39);
/// A package, the files that configure it, and how to keep it out of a folder.
const CRAWLERS: [(&str, &str, &str); 3] = [
    ("jest", "jest.config.", "add \"<rootDir>/{}\" to modulePathIgnorePatterns"),
    ("vitest", "vite", "add \"{}/**\" to test.exclude"),
    ("eslint", "eslint.config.", "add \"{}/**\" to ignores"),
];

#[derive(Default)]
struct Doctor {
    has_failed: bool,
}

pub fn run() -> Result<ExitCode> {
    let (project, mut doctor) = (super::project()?, Doctor::default());
    doctor.check(registration(&project));
    let program =
        shell::find_program("treeberth").map(|path| format!("treeberth is on PATH, at {}", path.display()));
    doctor.check(program.ok_or_else(|| {
        problem(
            "treeberth is not on PATH, where the hooks look for it",
            "add its folder, usually ~/.cargo/bin, to PATH",
        )
    }));
    if project.is_git() {
        doctor.check(git(&project));
    }
    match inspect::forecast(&project) {
        Ok(forecast) => doctor.check_project(&project, &forecast),
        Err(error) => doctor.check(Err(error)),
    }
    doctor.check(leftovers(&project));
    doctor.check(disk(&project));
    Ok(ExitCode::from(u8::from(doctor.has_failed)))
}

fn show(verdict: &str, colour: AnsiColor, text: impl Display) {
    let (style, text) = (colour.on_default(), redact::urls(&text.to_string()).replace('\n', "\n      "));
    let _ = writeln!(anstream::stdout(), "{style}{verdict:<4}{style:#}  {text}");
}

impl Doctor {
    fn check(&mut self, outcome: Result<String>) {
        self.has_failed |= outcome.is_err();
        match outcome {
            Ok(text) => show("ok", AnsiColor::Green, text),
            Err(error) => show("FAIL", AnsiColor::Red, format_args!("{error:#}")),
        }
    }

    fn check_project(&mut self, project: &Project, forecast: &Forecast) {
        let (config, stacks) = (&forecast.detected.config, &forecast.detected.stacks);
        self.check(Ok(format!(
            "the configuration is valid; stacks: {}",
            if stacks.is_empty() { "none".to_owned() } else { stacks.join(", ") }
        )));
        let mut seen = BTreeSet::new();
        for origin in forecast.origins.iter().filter(|origin| seen.insert(origin.host.id())) {
            let (server, owner) = (&origin.host, Owner::cache("doctor".to_owned()));
            self.check(match server.kind {
                Kind::Redis => Redis::connect(server)
                    .map(|mut redis| format!("{server} answers, with {} databases", redis.count())),
                _ => database::connect(server)
                    .and_then(|mut engine| engine.check_rights(&owner))
                    .map(|()| format!("{server} answers, and lets us create databases")),
            });
        }
        for program in programs(config) {
            let missing = || {
                problem(
                    format!("a step needs `{program}`, which is not on PATH"),
                    "install it, or replace the step in .claude/treeberth.toml",
                )
            };
            self.check(
                shell::find_program(program).map(|_| format!("`{program}` is installed")).ok_or_else(missing),
            );
        }
        if let Some(failure) = Summary::load(project).failure {
            self.check(Err(problem(
                format!("warming failed: {}", failure.lines().next().unwrap_or_default()),
                "run `treeberth warm` to see why, and to try again",
            )));
        }
        forecast
            .notes
            .iter()
            .cloned()
            .chain(crawlers(project, config))
            .for_each(|note| show("note", AnsiColor::Yellow, note));
    }
}

fn registration(project: &Project) -> Result<String> {
    let files = client::settings_files(&project.main)?;
    let registered = files.iter().map(|file| Registered::read(file)).collect::<Result<Vec<_>>>()?;
    for (index, (file, hooks)) in files.iter().zip(&registered).enumerate() {
        if hooks.has_other_create_hook() {
            return Err(register::other_create_hook(file));
        }
        if hooks.has_any() && !hooks.is_current() {
            let fix = if index == 0 { "run `treeberth init --user`" } else { "run `treeberth init`" };
            return Err(problem(format!("the entries in {} are stale or incomplete", file.display()), fix));
        }
    }
    let is_plugin = |file: &std::path::PathBuf| {
        std::fs::read_to_string(file)
            .is_ok_and(|text| crate::pattern!(r#""treeberth@[^"]*"\s*:\s*true"#).is_match(&text))
    };
    match [0, 1, 2].map(|layer| registered[layer].has_any()) {
        _ if files.iter().any(is_plugin) => Ok("the hooks come from the plugin".to_owned()),
        [true, ..] | [.., true] => Ok("the hooks are registered".to_owned()),
        [_, true, _] => Err(problem(
            "the hooks are only in the shared settings, which the client skips in a subfolder",
            "run `treeberth init`",
        )),
        _ => Err(problem("the hooks are not registered", "run `treeberth init`")),
    }
}

fn git(project: &Project) -> Result<String> {
    let version = project.git().text(&["version"])?;
    let mut numbers = version.split([' ', '.']).filter_map(|part| part.parse::<u32>().ok());
    if numbers.next().zip(numbers.next()).is_some_and(|found| found < OLDEST_GIT) {
        return Err(problem(
            format!("{version} is too old"),
            format!("install git {}.{} or later", OLDEST_GIT.0, OLDEST_GIT.1),
        ));
    }
    project.git().commit_of("HEAD")?.ok_or_else(crate::vcs::base::no_commit)?;
    let uses_lfs = std::fs::read_to_string(project.main.join(".gitattributes"))
        .is_ok_and(|text| text.contains("filter=lfs"));
    if uses_lfs && shell::find_program("git-lfs").is_none() {
        return Err(problem(
            "the repository uses Git LFS, and worktrees would get only pointer files",
            "install git-lfs",
        ));
    }
    Ok(version)
}

/// The programs that steps start with, less the project's own files and the shell's words.
fn programs(config: &Config) -> BTreeSet<&str> {
    const SHELL_WORDS: [&str; 13] = [
        "cd", "export", "set", "if", "for", "while", "case", "exec", "exit", "eval", "read", "source",
        "command",
    ];
    let first_words =
        config.setup.iter().filter_map(|step| step.run.split_whitespace().find(|word| !word.contains('=')));
    let is_name = |word: &&str| {
        word.starts_with(char::is_alphabetic)
            && word.chars().all(|it| it.is_alphanumeric() || "-_".contains(it))
    };
    first_words
        .filter(is_name)
        .filter(|word| !SHELL_WORDS.contains(word))
        .chain(config.toolchain.programs.iter().map(String::as_str))
        .collect()
}

/// Tools that, run in the main checkout, would find the worktrees' files too.
fn crawlers(project: &Project, config: &Config) -> Vec<String> {
    let Ok(folder) = tree::resolve(&project.main.join(&config.worktree.dir))
        .strip_prefix(&project.main)
        .map(|it| it.display().to_string())
    else {
        return Vec::new();
    };
    let read = |path: &std::path::Path| std::fs::read_to_string(path).unwrap_or_default();
    let (manifest, top) =
        (read(&project.main.join("package.json")), folder.split('/').next().unwrap_or_default().to_owned());
    let is_told = |prefix: &str| {
        let mut configs =
            store::list(&project.main).into_iter().filter(|file| store::file_name(file).starts_with(prefix));
        manifest.contains(&top) || configs.any(|file| read(&file).contains(&top))
    };
    let untold = CRAWLERS
        .iter()
        .filter(|(package, prefix, _)| manifest.contains(&format!("\"{package}\"")) && !is_told(prefix));
    untold
        .map(|(package, _, fix)| {
            format!(
                "{package}, run in the main checkout, also finds the files in {folder}\nfix: {}",
                fix.replace("{}", &folder)
            )
        })
        .collect()
}

fn leftovers(project: &Project) -> Result<String> {
    let berths = Berth::all(project).into_iter().collect::<Result<Vec<_>>>()?;
    let removed = Berth::leftovers(project).into_iter().collect::<Result<Vec<_>>>()?;
    trash::Entry::all(project).into_iter().try_for_each(|entry| entry.map(drop))?;
    let is_busy = |lock: Result<Option<_>>| lock.is_ok_and(|lock| lock.is_none());
    let is_broken = |berth: &&Berth| {
        (berth.record.state != State::Ready || !berth.is_present())
            && !is_busy(Berth::try_lock(project, &berth.record.name))
    };
    let is_overdue = |berth: &&Berth| berth.seconds_since_saved() > 5 && !is_busy(project.try_lock("tidy"));
    let names: Vec<&str> = berths
        .iter()
        .filter(is_broken)
        .chain(removed.iter().filter(is_overdue))
        .map(|berth| berth.record.name.as_str())
        .collect();
    if !names.is_empty() {
        return Err(problem(
            format!("not all of {} is released", names.join(", ")),
            "start the servers, then run `treeberth gc`",
        ));
    }
    Ok(format!("{}, and no leftovers", count(berths.len(), "worktree")))
}

fn disk(project: &Project) -> Result<String> {
    let trash = tree::measure(&project.state.join("trash")).unwrap_or_default().on_disk();
    let [cache, trash] = [Summary::load(project).bytes, trash].map(|bytes| ByteSize(bytes).display().si());
    let usage = format!("the cache takes {cache}, and the trash {trash}");
    match tree::has_room(&project.main, 0) {
        true => Ok(usage),
        false => Err(problem(
            format!("the disk is nearly full, so nothing more is cached; {usage}"),
            "free some space; `treeberth gc --all` empties the cache",
        )),
    }
}
