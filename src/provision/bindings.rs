//! Writes a berth's values where its app reads them: env files, copied files and variables.

use crate::app::plan::Plan;
use crate::app::rewrite::{Assignment, Given, Moved, Rewritten};
use crate::app::write::Present;
use crate::app::{compose, include, rewrite, write};
use crate::berth::Berth;
use crate::berth::record::{DevServer, Trust};
use crate::config::{Config, InitialData};
use crate::database::sqlite;
use crate::git::Git;
use crate::resource;
use crate::resource::files;
use crate::sys::{hash, problem, store, tree};
use crate::vcs::status::Freshness;
use anyhow::Result;
use std::path::{Path, PathBuf};

/// For steps that check, before they migrate, that the app is about to use one of the berth's.
const OWN_DATABASES: &str = "TREEBERTH_DATABASES";

/// `twins` has a name for each of the plan's origins.
pub fn write(
    berth: &mut Berth,
    plan: &Plan,
    config: &Config,
    twins: Vec<String>,
    freshness: Freshness,
) -> Result<()> {
    let pristine = freshness == Freshness::JustCheckedOut;
    let worktree = berth.record.path.clone();
    let mut assignment = Assignment {
        worktree: &worktree,
        twins,
        moved: Vec::new(),
        given: Vec::new(),
        per_environment: config.database.per_environment,
    };
    // The configured values come first, and so win.
    for (key, template) in &config.env {
        let (key, value) = (key.clone(), render(&template.to_string(), berth)?);
        assignment.given.push(Given { dir: PathBuf::new(), key, value, everywhere: true, unfollowed: false });
    }
    let mut placed = assign_compose(berth, plan, &mut assignment)?;
    assign_ports(berth, plan, config, &mut assignment);

    let rewritten = rewrite::rewrite(&plan.sources, &plan.services, &assignment);
    let env_files = plan.sources.files.iter().map(|source| &source.path).chain(rewritten.files.keys());
    let env_files = env_files.flat_map(|path| [path.clone(), format!("{}.local", path.display()).into()]);
    let sqlite_files = plan.services.sqlite().map(|it| it.twin.clone());
    files::preserve(berth, env_files.chain(plan.included.keys().cloned()).chain(sqlite_files))?;
    let written = write::write(&plan.sources, &rewritten, &worktree, |path| present(berth, path, pristine))?;
    placed.extend(written.files);
    berth.record.notes.extend(written.notes);
    let included = plan.included.keys().filter(|path| plan.services.sqlite().all(|it| it.twin != **path));
    placed.extend(include::copy(&berth.project.main, &worktree, included)?);
    place_sqlite(berth, plan, config, pristine)?;
    set_variables(berth, config, rewritten)?;
    note_as_ours(berth, &placed)
}

fn place_sqlite(berth: &mut Berth, plan: &Plan, config: &Config, pristine: bool) -> Result<()> {
    let worktree = &berth.record.path;
    for reference in plan.services.sqlite().filter(|it| tree::stays_inside(worktree, &it.twin)) {
        let file = worktree.join(&reference.twin);
        fs_err::create_dir_all(store::parent(&file)?)?;
        let is_asked_for =
            config.database.from == InitialData::Main || plan.included.contains_key(&reference.twin);
        if is_asked_for && !tree::exists(&file) && reference.origin.is_file() {
            sqlite::copy(Some(&reference.origin), &file)?;
        }
        let is_tracked = pristine && file.exists() && !is_asked_for;
        if !is_tracked {
            berth.record.made.sqlite.insert(reference.twin.clone());
        }
    }
    Ok(())
}

fn set_variables(berth: &mut Berth, config: &Config, rewritten: Rewritten) -> Result<()> {
    let (record, Rewritten { mut shell, mut folders, .. }) = (&berth.record, rewritten);
    let own: Vec<&str> = record.databases().map(|(_, own)| own.name.as_str()).collect();
    folders.entry(PathBuf::new()).or_default().insert(OWN_DATABASES.to_owned(), own.join(" "));
    shell.unset.extend(config.shell.unset.iter().cloned());
    // A pull request could commit a `.venv/bin/ls`.
    if record.trust != Trust::Withheld {
        shell.path =
            config.shell.path.iter().map(|path| record.path.join(path).display().to_string()).collect();
    }
    for (key, template) in &config.shell.set {
        shell.set.insert(key.clone(), render(template, berth)?);
    }
    (berth.record.shell, berth.record.folders) = (shell, folders);
    Ok(())
}

/// So that they count as no one's work, and `git status` does not show them.
fn note_as_ours(berth: &mut Berth, placed: &[PathBuf]) -> Result<()> {
    let (worktree, made) = (&berth.record.path, &mut berth.record.made);
    for path in placed {
        made.files.insert(path.clone(), hash::file(&worktree.join(path))?);
    }
    let journals: Vec<PathBuf> = made.sqlite.iter().flat_map(|file| sqlite::journals_of(file)).collect();
    let all = placed.iter().chain(&made.sqlite).chain(&journals).chain(&made.links);
    let own_folder = Path::new(sqlite::OWN_FOLDER);
    berth
        .project
        .exclude(worktree, all.map(|path| if path.starts_with(own_folder) { own_folder } else { path }))
}

fn present(berth: &Berth, path: &Path, pristine: bool) -> Present {
    let file = berth.record.path.join(path);
    let is_tracked = || match berth.project.is_git() {
        true => Git::at(&berth.record.path)
            .run(&["ls-files", "--error-unmatch", "--", &format!(":(literal){}", path.display())])
            .is_ok(),
        false => !berth.record.made.files.contains_key(path),
    };
    if !tree::exists(&file) {
        Present::Replaceable
    } else if pristine || is_tracked() {
        Present::Tracked
    } else if berth.record.made.files.get(path) == hash::file(&file).ok().as_ref() {
        Present::Replaceable
    } else {
        Present::Users
    }
}

fn assign_ports(berth: &mut Berth, plan: &Plan, config: &Config, assignment: &mut Assignment<'_>) {
    let record = &mut berth.record;
    record.servers.clear();
    for (name, port) in &plan.ports {
        let number = record.ports()[name];
        assignment.moved.extend(port.main.map(|from| Moved { dir: port.dir.clone(), from, to: number }));
        let given = Given {
            dir: port.dir.clone(),
            key: port.variable.clone(),
            value: number.to_string(),
            everywhere: true,
            unfollowed: port.is_compose,
        };
        assignment.given.push(given);
        record.servers.extend(port.run.clone().map(|run| DevServer {
            name: name.clone(),
            run,
            dir: port.dir.clone(),
        }));
    }
    record.servers.sort_by_key(|server| server.name != "web");
    if let Some(run) = config.dev.run.clone() {
        let name =
            plan.ports.keys().min_by_key(|name| *name != "web").cloned().unwrap_or_else(|| "dev".to_owned());
        record.servers = vec![DevServer { name, run, dir: PathBuf::new() }];
    }
}

/// Gives the files that it wrote.
fn assign_compose(berth: &mut Berth, plan: &Plan, assignment: &mut Assignment<'_>) -> Result<Vec<PathBuf>> {
    let Some(found) = &plan.compose else { return Ok(Vec::new()) };
    let project = resource::compose::acquire(berth)?;
    files::preserve(berth, [Path::new(sqlite::OWN_FOLDER).join("compose.json")])?;
    let renames = found.rename_fixed(assignment.worktree, &project)?;
    let mut give = |dir: &Path, key: &str, value: String| {
        let (dir, key) = (dir.to_owned(), key.to_owned());
        assignment.given.push(Given { dir, key, value, everywhere: true, unfollowed: true });
    };
    found.all_dirs.iter().for_each(|dir| give(dir, compose::PROJECT_KEY, project.clone()));
    let Some((file, list)) = renames else { return Ok(Vec::new()) };
    give(&found.dir, compose::FILE_KEY, list);
    Ok(vec![file])
}

/// Fills in the `{{ name }}`s of a configured value.
fn render(template: &str, berth: &Berth) -> Result<String> {
    let (record, mut rendered) = (&berth.record, template.to_owned());
    for found in crate::pattern!(r"\{\{\s*(.*?)\s*\}\}").captures_iter(template) {
        let value = match &found[1] {
            "name" => Some(record.name.clone()),
            "path" => Some(record.path.display().to_string()),
            "main" => Some(berth.project.main.display().to_string()),
            "database" => record.databases().next().map(|(_, own)| own.name.clone()),
            other => {
                other.strip_prefix("ports.").and_then(|name| Some(record.ports().get(name)?.to_string()))
            }
        };
        let Some(value) = value else {
            let fix = "use name, path, main, database, or ports.NAME with a [ports.NAME] table";
            return Err(problem(format!("`{}` in the configuration has no value", &found[0]), fix));
        };
        rendered = rendered.replace(&found[0], &value);
    }
    Ok(rendered)
}
