use super::common;
use crate::config::{LOCAL_FILE, PROJECT_FILE, Settings, Worktree};
use crate::database::url::Kind;
use crate::doctor::{nesting, registration};
use crate::host::claude::register::Registered;
use crate::host::claude::settings::{LOCAL_SETTINGS, PROJECT_SETTINGS};
use crate::host::claude::{register, settings};
use crate::land::guard;
use crate::ledger::Ledger;
use crate::ops::{inspect, launch, warm};
use crate::project::Project;
use crate::resource::redis;
use crate::sys::progress::say;
use crate::sys::{store, tree};
use anyhow::Result;
use std::path::{Path, PathBuf};

const STARTER: &str = "\
# treeberth's settings for this project. Most projects need none.
# `treeberth config` shows what was detected, in this same format.
";

#[derive(clap::Args)]
pub struct InitArgs {
    /// Register in your own settings, for every project
    #[arg(long)]
    user: bool,
    /// Use this stack, not the detected ones
    #[arg(long, conflicts_with = "undo")]
    stack: Option<String>,
    /// Take the hooks out again
    #[arg(long)]
    undo: bool,
}

pub fn run(args: &InitArgs) -> Result<()> {
    let needs_project = !args.user || args.stack.is_some();
    let project = if needs_project { Some(common::project()?) } else { common::project().ok() };
    // A worktree has only the pushed settings, and a subfolder none, so the local file is needed too.
    let files: Vec<PathBuf> = match &project {
        Some(project) if !args.user => {
            vec![project.main.join(PROJECT_SETTINGS), project.main.join(LOCAL_SETTINGS)]
        }
        _ => vec![settings::user_settings()?],
    };
    if args.undo {
        return undo(&files, if args.user { None } else { project.as_ref() });
    }
    let all_files = project
        .as_ref()
        .map_or_else(|| Ok(files.clone()), |it| settings::settings_files(&it.main).map(Vec::from))?;
    for file in &all_files {
        if Registered::read(file)?.has_other_create_hook() {
            say(format_args!("warning: {}", register::other_create_hook(file)));
        }
    }
    if let Some(project) = &project {
        write_config(project, args)?;
    }
    for file in &files {
        register::add(file)?;
        let shown = project.as_ref().and_then(|it| file.strip_prefix(&it.main).ok()).unwrap_or(file);
        say(format_args!("registered the hooks in {}", shown.display()));
    }
    if let Err(missing) = registration::program() {
        say(format_args!("warning: {missing}"));
    }
    project.iter().try_for_each(start)
}

/// Writes the starter file, or sets `stack` in the one that is there. A bad result is taken back.
fn write_config(project: &Project, args: &InitArgs) -> Result<()> {
    // First, since this is what names the file and the key of a mistake.
    let settings = Settings::load(project)?;
    let file = project.main.join(PROJECT_FILE);
    let before = store::read_text(&file)?;
    let text = match (&args.stack, &before) {
        (Some(stack), Some(text)) if text != STARTER => with_stack(text, stack)?,
        (Some(stack), _) => STARTER.to_owned() + &with_stack("", stack)?,
        (None, None) if !args.user => STARTER.to_owned(),
        (None, _) => return settings.resolve(project, &project.main).map(drop),
    };
    register::rewrite(&file, &text)?;
    let checked = Settings::load(project).and_then(|settings| settings.resolve(project, &project.main));
    if checked.is_err() {
        before.map_or_else(|| remove_config(&file), |before| register::rewrite(&file, &before))?;
    }
    checked.map(drop)
}

fn with_stack(text: &str, stack: &str) -> Result<String> {
    let mut document: toml_edit::DocumentMut = text.parse()?;
    document["stack"] = toml_edit::value(stack);
    let edited = document.to_string().replace("\r\n", "\n");
    Ok(if text.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited })
}

fn remove_config(file: &Path) -> Result<()> {
    tree::remove(file)?;
    // Only if it is empty.
    let _ = std::fs::remove_dir(store::parent(file)?);
    Ok(())
}

fn start(project: &Project) -> Result<()> {
    let settings = settings::load_all(project)?;
    let config = &settings.settings.own;
    Ledger::enrol(project)?;
    project.exclude(&project.main, [Path::new(LOCAL_SETTINGS), Path::new(LOCAL_FILE)])?;
    guard::sync(project, &config.worktree)?;
    let forecast = match inspect::forecast(project, &settings) {
        Ok(forecast) => forecast,
        Err(error) => {
            say(format_args!("warning: no worktree can be made yet: {error:#}"));
            return Ok(());
        }
    };
    redis::reserve_main_indexes(project, &forecast.main_databases)?;
    let databases = forecast
        .main_databases
        .iter()
        .map(|main_database| match main_database.host.kind {
            Kind::Redis => format!("index {} on {}", main_database.name, main_database.host),
            Kind::Postgres | Kind::Mysql => format!("{} on {}", main_database.name, main_database.host),
        })
        .chain(forecast.sqlite);
    let steps = forecast.steps.iter().map(|step| step.label());
    for (title, items) in [
        ("stacks", forecast.detected.stacks.clone()),
        ("own copy of", databases.collect()),
        ("named by", forecast.named_by),
        ("ports", forecast.ports),
        ("steps", steps.collect()),
    ] {
        say(format_args!("{title}: {}", inspect::list_or_none(&items)));
    }
    for note in forecast.notes.into_iter().chain(nesting::notes(project, config)) {
        say(format_args!("note: {note}"));
    }
    if config.cache.spares > 0 && project.is_git() {
        warm::want(project)?;
        launch::background_pass(project, None);
        say("warming in the background");
    }
    say("next: claude --worktree NAME");
    Ok(())
}

fn undo(files: &[PathBuf], project: Option<&Project>) -> Result<()> {
    for file in files {
        if register::remove(file)? {
            say(format_args!("took the hooks out of {}", file.display()));
        }
    }
    let Some(project) = project else { return Ok(()) };
    guard::sync(project, &Worktree::default())?;
    let file = project.main.join(PROJECT_FILE);
    if store::read_text(&file)?.is_none_or(|text| text == STARTER) {
        remove_config(&file)?;
    }
    if project.is_in_use() {
        say("worktrees and the cache are as they were; `treeberth gc --all` clears those that hold no work");
    }
    Ok(())
}
