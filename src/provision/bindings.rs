//! Writes a berth's values where its app reads them: overlays, env files, copied files and variables.

use super::copies::Copier;
use super::host;
use super::overlays::{self, OverlayRequest};
use crate::app::overlay::Overlay;
use crate::app::plan::Plan;
use crate::app::replacements::{MovedPort, RenamedDatabase, Replacements};
use crate::app::rewrite::{Assignment, Given, GivenBy, Rewritten};
use crate::app::{compose, include, rewrite};
use crate::berth::Berth;
use crate::berth::record::{DevServer, State, Trust};
use crate::config::{Config, InitialData};
use crate::database::sqlite;
use crate::database::url::{Kind, Url};
use crate::resource;
use crate::resource::{approvals, files};
use crate::sys::{hash, problem, store, tree};
use crate::vcs::overlay::tracked::IndexUpdate;
use crate::vcs::status::Freshness;
use anyhow::Result;
use std::path::{Path, PathBuf};

/// For steps that check, before they migrate, that the app is about to use one of the berth's.
const OWN_DATABASES: &str = "TREEBERTH_DATABASES";
/// For steps whose tool wants a URL, whatever the app calls its variable.
const OWN_URL: &str = "TREEBERTH_DATABASE_URL";

/// `own_names` has a name for each of the plan's main_databases.
#[tracing::instrument(name = "bindings", level = "debug", skip_all)]
pub fn write(
    berth: &mut Berth,
    plan: &Plan,
    config: &Config,
    own_names: Vec<String>,
    freshness: Freshness,
    sparse: &[String],
) -> Result<Option<IndexUpdate>> {
    let worktree = berth.record.path.clone();
    let main = berth.project.main.clone();
    // A berth keeps its URLs, and so its logins, unless the user says otherwise.
    if berth.record.state == State::Creating || config.dev.own_host.is_some() {
        berth.record.own_host = host::choose(berth, plan, config, freshness, sparse)?;
    }
    let replacements = &replacements(berth, plan, &own_names);
    let mut assignment = Assignment {
        worktree: &worktree,
        main: &main,
        own_names,
        replacements,
        given: Vec::new(),
        per_environment: config.database.per_environment,
    };
    // The configured values come first, and so win.
    for (key, template) in &config.env {
        let value = render(&template.to_string(), berth)?;
        assignment.given.push(Given { dir: PathBuf::new(), key: key.clone(), value, by: GivenBy::User });
    }
    let written = assign_compose(berth, plan, &mut assignment)?;
    assign_ports(berth, plan, config, &mut assignment);
    let rewritten = rewrite::rewrite(&plan.sources, &plan.services, &assignment);
    let env_values = rewritten.spellings();

    let request =
        OverlayRequest { sources: &plan.sources, replacements, env_values: &env_values, freshness, sparse };
    let overlaid = overlays::write(berth, &request, &plan.earlier)?;
    let mut copier = Copier { berth, plan, freshness, written };
    copier.env_files(&rewritten, env_values, &overlaid.settled)?;
    copier.settings_files(replacements, &plan.earlier)?;
    copier.mise_overrides(replacements)?;
    let mut written = copier.written;

    let included = plan.included.keys().filter(|path| plan.services.sqlite().all(|it| it.own_file != **path));
    let sqlite_files = plan.services.sqlite().map(|it| &it.own_file);
    let absent = included.clone().chain(sqlite_files).filter(|path| !tree::exists(&worktree.join(path)));
    files::preserve(berth, absent.cloned())?;
    written.extend(include::copy(&main, &worktree, included)?);
    place_sqlite(berth, plan, config, freshness)?;
    berth.record.named_by = plan.own.clone();
    set_variables(berth, config, rewritten)?;
    note_as_ours(berth, &written)?;
    if berth.record.trust == Trust::Own {
        approvals::acquire(berth, &envrc_files_like_mains(berth, plan, &written)?)?;
    }
    Ok(overlaid.index_update)
}

/// Those that we have just `written`, and tracked ones that differ only by the overlay.
fn envrc_files_like_mains(berth: &Berth, plan: &Plan, written: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut alike = Vec::new();
    for source in plan.sources.files.iter().filter(|source| source.path.ends_with(".envrc")) {
        let Some(bytes) = store::read_optional(&berth.record.path.join(&source.path))? else { continue };
        if written.contains(&source.path)
            || Overlay::of(&berth.record.path)?.clean(&source.path, &bytes) == source.file.bytes()
        {
            alike.push(source.path.clone());
        }
    }
    Ok(alike)
}

fn replacements(berth: &Berth, plan: &Plan, own_names: &[String]) -> Replacements {
    let on_sql_servers =
        plan.services.main_databases.iter().zip(own_names).filter(|(it, _)| it.server.kind != Kind::Redis);
    let databases = on_sql_servers.map(|(main, own)| RenamedDatabase {
        kind: main.server.kind,
        port: main.server.port,
        main: main.name.clone(),
        own: own.clone(),
    });
    let numbers = berth.record.ports();
    let mut planned: Vec<_> = plan.ports.iter().collect();
    // Of two that had one number, the first is meant wherever the folder does not say.
    planned.sort_by_key(|(name, _)| *name != "web");
    let ports = planned.into_iter().filter_map(|(name, port)| {
        Some(MovedPort { dir: port.dir.clone(), main: port.main?, own: *numbers.get(name)? })
    });
    let host = Some(berth.record.host()).filter(|host| host.ends_with(".localhost")).map(str::to_owned);
    Replacements { databases: databases.collect(), ports: ports.collect(), host }
}

fn place_sqlite(berth: &mut Berth, plan: &Plan, config: &Config, freshness: Freshness) -> Result<()> {
    let worktree = &berth.record.path;
    for reference in plan.services.sqlite().filter(|it| tree::stays_inside(worktree, &it.own_file)) {
        let file = worktree.join(&reference.own_file);
        fs_err::create_dir_all(store::parent(&file)?)?;
        let is_asked_for = config.database.from != InitialData::Migrations
            || plan.included.contains_key(&reference.own_file);
        if is_asked_for && !tree::exists(&file) && reference.main_file.is_file() {
            sqlite::copy(Some(&reference.main_file), &file)?;
        }
        let is_tracked = freshness == Freshness::JustCheckedOut && file.exists() && !is_asked_for;
        if !is_tracked {
            berth.record.made.sqlite.insert(reference.own_file.clone());
        }
    }
    Ok(())
}

fn set_variables(berth: &mut Berth, config: &Config, rewritten: Rewritten) -> Result<()> {
    let record = &berth.record;
    let Rewritten { mut shell, mut folders, .. } = rewritten;
    let own: Vec<&str> = record.databases().map(|(_, own)| own.name.as_str()).collect();
    let for_steps = folders.entry(PathBuf::new()).or_default();
    for_steps.insert(OWN_DATABASES.to_owned(), own.join(" "));
    if let Some((server, own)) = record.databases().next()
        && let Some(mut url) = Url::parse(&server.public_url(&own.name))
    {
        url.point_at(server);
        for_steps.insert(OWN_URL.to_owned(), url.to_string());
    }
    shell.set.retain(|key, _| !config.shell.unset.contains(key));
    shell.unset.extend(config.shell.unset.iter().cloned());
    // A pull request could commit a `.venv/bin/ls`.
    if record.trust != Trust::Withheld {
        shell.path =
            config.shell.path.iter().map(|path| record.path.join(path).display().to_string()).collect();
    }
    for (key, template) in &config.shell.set {
        shell.set.insert(key.clone(), render(template, berth)?);
    }
    berth.record.shell = shell;
    berth.record.folders = folders;
    Ok(())
}

/// So that they count as no one's work, and `git status` does not show them.
fn note_as_ours(berth: &mut Berth, placed: &[PathBuf]) -> Result<()> {
    let worktree = &berth.record.path;
    let made = &mut berth.record.made;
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

fn assign_ports(berth: &mut Berth, plan: &Plan, config: &Config, assignment: &mut Assignment<'_>) {
    let record = &mut berth.record;
    record.servers.clear();
    for (name, port) in &plan.ports {
        let number = record.ports()[name];
        let given = Given {
            dir: port.dir.clone(),
            key: port.variable.clone(),
            value: number.to_string(),
            by: if port.is_compose { GivenBy::Compose } else { GivenBy::Port },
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
        assignment.given.push(Given {
            dir: dir.to_owned(),
            key: key.to_owned(),
            value,
            by: GivenBy::Compose,
        });
    };
    found.all_dirs.iter().for_each(|dir| give(dir, compose::PROJECT_KEY, project.clone()));
    let Some((file, list)) = renames else { return Ok(Vec::new()) };
    give(&found.dir, compose::FILE_KEY, list);
    Ok(vec![file])
}

/// Fills in the `{{ name }}`s of a configured value.
fn render(template: &str, berth: &Berth) -> Result<String> {
    let record = &berth.record;
    // Every URL of the berth has one host.
    let template = crate::pattern!(r"\blocalhost(:\{\{\s*ports\.)").replace_all(template, "{{ host }}$1");
    let mut rendered = template.to_string();
    for found in crate::pattern!(r"\{\{\s*(.*?)\s*\}\}").captures_iter(&template) {
        let value = match &found[1] {
            "name" => Some(record.name.clone()),
            "host" => Some(record.host().to_owned()),
            "path" => Some(record.path.display().to_string()),
            "main" => Some(berth.project.main.display().to_string()),
            "database" => record.databases().next().map(|(_, own)| own.name.clone()),
            other => {
                other.strip_prefix("ports.").and_then(|name| Some(record.ports().get(name)?.to_string()))
            }
        };
        let Some(value) = value else {
            let fix = "use name, host, path, main, database, or ports.NAME with a [ports.NAME] table";
            return Err(problem(format!("`{}` in the configuration has no value", &found[0]), fix));
        };
        rendered = rendered.replace(&found[0], &value);
    }
    Ok(rendered)
}
