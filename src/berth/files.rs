//! Gives a berth its env files, its copied files and its variables.

use super::Berth;
use super::plan::Plan;
use super::record::{DevServer, Resource, Trust};
use crate::config::{Config, Seed};
use crate::database::{names, sqlite};
use crate::env::rewrite::{self, Assignment, Given, Moved};
use crate::env::write::{self, Present};
use crate::env::{compose, include};
use crate::sys::{hash, problem, store, tree};
use crate::vcs::git::Git;
use anyhow::Result;
use std::path::{Path, PathBuf};

/// For steps that check, before they migrate, that the app is about to use one of the berth's.
const OWN_DATABASES: &str = "TREEBERTH_DATABASES";

/// `twins` has a name for each of the plan's origins.
pub fn place(
    berth: &mut Berth,
    plan: &Plan,
    config: &Config,
    twins: Vec<String>,
    pristine: bool,
) -> Result<()> {
    let (project, worktree) = (berth.project.clone(), berth.record.path.clone());
    let mut assignment = Assignment {
        worktree: &worktree,
        twins,
        moved: Vec::new(),
        given: Vec::new(),
        per_environment: config.database.per_environment,
    };
    let mut placed = assign_compose(berth, plan, &mut assignment)?;
    assign_ports(berth, plan, config, &mut assignment);
    for (key, template) in &config.env {
        let value = render(&template.to_string(), berth)?;
        assignment.given.insert(
            0,
            Given { dir: PathBuf::new(), key: key.clone(), value, everywhere: true, unfollowed: false },
        );
    }
    let rewritten = rewrite::rewrite(&plan.sources, &plan.services, &assignment);
    let written = write::write(&plan.sources, &rewritten, &worktree, |path| present(berth, path, pristine))?;
    placed.extend(written.files);
    placed.extend(include::copy(
        &project.main,
        &worktree,
        plan.included.keys().filter(|path| !is_sqlite_twin(plan, path)),
    )?);
    for reference in plan.services.sqlite().filter(|it| tree::stays_inside(&worktree, &it.twin)) {
        let file = worktree.join(&reference.twin);
        fs_err::create_dir_all(store::parent(&file)?)?;
        let is_asked_for = config.database.from == Seed::Main || plan.included.contains_key(&reference.twin);
        if is_asked_for && !tree::exists(&file) && reference.origin.is_file() {
            sqlite::copy(Some(&reference.origin), &file)?;
        }
        if !(pristine && file.exists() && !is_asked_for) {
            berth.record.made.sqlite.insert(reference.twin.clone());
        }
    }

    let record = &mut berth.record;
    (record.shell, record.folders) = (rewritten.shell, rewritten.folders);
    let own: Vec<&str> = record.sql_databases().map(|database| database.name.as_str()).collect();
    let own = own.join(" ");
    record.folders.entry(PathBuf::new()).or_default().insert(OWN_DATABASES.to_owned(), own);
    record.notes.extend(written.notes);
    record.shell.unset.extend(config.shell.unset.iter().cloned());
    // A pull request could commit a `.venv/bin/ls`.
    let folders = config.shell.path.iter().filter(|_| record.trust != Trust::Withheld);
    record.shell.path = folders.map(|path| worktree.join(path).display().to_string()).collect();
    for (key, template) in &config.shell.set {
        let value = render(template, berth)?;
        berth.record.shell.set.insert(key.clone(), value);
    }
    let made = &mut berth.record.made;
    for path in &placed {
        made.files.insert(path.clone(), hash::file(&worktree.join(path))?);
    }
    let journals = made.sqlite.iter().flat_map(|file| {
        ["", "-wal", "-shm"].map(|ending| PathBuf::from(format!("{}{ending}", file.display())))
    });
    let ours: Vec<PathBuf> = placed.into_iter().chain(journals).chain(made.links.iter().cloned()).collect();
    let in_own_folder = |path: &'_ PathBuf| {
        if path.starts_with(sqlite::OWN_FOLDER) { PathBuf::from(sqlite::OWN_FOLDER) } else { path.clone() }
    };
    project
        .exclude(&worktree, ours.iter().map(in_own_folder).collect::<Vec<_>>().iter().map(PathBuf::as_path))
}

fn is_sqlite_twin(plan: &Plan, path: &Path) -> bool {
    plan.services.sqlite().any(|reference| reference.twin == path)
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
        let number = record.ports[name];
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
    // With the id in it, a late `down` of a removed berth cannot hit its successor.
    let stem = names::twin(store::file_name(&berth.project.main), &berth.record.name, &berth.project.main, 0);
    let project = format!("{}{}", &stem[..stem.len() - 8], &berth.record.id[..8]).replace('_', "-");
    berth.hold([Resource::Compose { project: project.clone() }])?;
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
    let mut rendered = template.to_owned();
    let record = &berth.record;
    for found in template
        .contains("{{")
        .then(|| crate::pattern!(r"\{\{\s*(.*?)\s*\}\}").captures_iter(template))
        .into_iter()
        .flatten()
    {
        let value = match &found[1] {
            "name" => Some(record.name.clone()),
            "path" => Some(record.path.display().to_string()),
            "main" => Some(berth.project.main.display().to_string()),
            "database" => record.sql_databases().next().map(|database| database.name.clone()),
            other => other.strip_prefix("ports.").and_then(|name| Some(record.ports.get(name)?.to_string())),
        };
        let fix = "use name, path, main, database, or ports.NAME with a [ports.NAME] table";
        rendered = rendered.replace(
            &found[0],
            &value
                .ok_or_else(|| problem(format!("`{}` in the configuration has no value", &found[0]), fix))?,
        );
    }
    Ok(rendered)
}
