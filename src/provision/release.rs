//! Takes away what a record lists, in reverse. Remove, rollback, crash recovery and `gc` are all
//! this one function, and it can be run twice.

use crate::app::compose;
use crate::app::services::Services;
use crate::app::sources::Sources;
use crate::berth::Berth;
use crate::berth::record::{Resource, State};
use crate::command::Runner;
use crate::config::{Settings, Teardown};
use crate::database::redis::Redis;
use crate::database::url::Server;
use crate::database::{Servers, redis};
use crate::ops::{background, snapshot};
use crate::project::Project;
use crate::resource::{port, processes};
use crate::sys::{DAY, both, count, fault, interrupt, now, problem};

use crate::vcs::branch;
use anyhow::Result;
use std::time::Duration;

const ROOM_NEEDED: u64 = 256 << 10;
const TEARDOWN_LIMIT: Duration = Duration::from_secs(120);
/// After this long, a Docker engine that never answered is taken to have nothing of the berth's.
const COMPOSE_PATIENCE: u64 = 30 * DAY;

#[derive(Clone, Copy, PartialEq)]
pub enum How {
    /// Frees every name at once, and leaves the slow deleting to the background pass.
    Quickly,
    Thoroughly,
    /// Thoroughly, and past the trash, since no one has been given this worktree.
    Unused,
}

/// What the user should hear.
#[derive(Default)]
pub struct Report(pub Vec<String>);

/// Removes a worktree at someone's request.
pub fn remove(found: &Berth, discard: bool) -> Result<Report> {
    let project = &found.project;
    make_room(project);
    project.id()?;
    let removed = Berth::lock(project, &found.record.name).and_then(|_lock| {
        let Some(mut berth) = found.reload()? else { return Ok(Report::default()) };
        berth.record.discard |= discard;
        // The commands as they are now, unless a typo keeps us from reading them.
        let own = Settings::load(project).map(|settings| settings.own.teardown).unwrap_or_default();
        if !own.is_empty()
            && berth.record.state == State::Ready
            && berth.record.trust != crate::berth::record::Trust::Withheld
        {
            berth.record.resources.retain(|held| !matches!(held, Resource::Teardown { .. }));
            berth.record.resources.push(Resource::Teardown { commands: own });
        }
        release(&mut berth, How::Quickly).or_else(|error| {
            let is_gone = berth.record.state != State::Ready && !berth.is_present() && !interrupt::received();
            if is_gone { Ok(Report(vec![postponed(&error)])) } else { Err(error) }
        })
    });
    background::start(project, None);
    removed
}

/// On a full disk, frees the little that it takes to remove a worktree.
pub fn make_room(project: &Project) {
    if rustix::fs::statvfs(&project.state).is_ok_and(|disk| disk.f_bavail * disk.f_frsize < ROOM_NEEDED) {
        let _ = crate::ops::sweep::spend_reserve(project);
    }
}

fn postponed(error: &anyhow::Error) -> String {
    format!("{}; the rest is released later", format!("{error:#}").lines().next().unwrap_or_default())
}

/// The caller holds the name's lock. An error means that the name is not free yet. What fails on
/// a server is reported, and stays recorded for the background pass.
pub fn release(berth: &mut Berth, how: How) -> Result<Report> {
    if berth.admin().is_some_and(|admin| admin.is_locked()) {
        let path = berth.record.path.display();
        return Err(problem(
            format!("`{}` is locked", berth.record.name),
            format!("run `git worktree unlock {path}`"),
        ));
    }
    make_room(&berth.project);
    if berth.record.state == State::Ready {
        for resource in &mut berth.record.resources {
            if let Resource::Branch { name, made } = resource {
                *made |=
                    branch::made_for(&berth.project, name).is_some_and(|owner| owner == berth.record.name);
            }
        }
        berth.record.state = State::Removing;
        berth.save()?;
        fault::point("remove:begun");
    }
    let mut report = Report::default();
    while let Some(resource @ (Resource::Teardown { .. } | Resource::Processes)) =
        berth.record.resources.last().cloned()
    {
        report.absorb(release_one(berth, &resource, how))?;
        berth.record.resources.pop();
        if matches!(resource, Resource::Teardown { .. }) {
            // A teardown need not be safe to run twice.
            let _ = berth.save();
        }
    }
    // The servers and the disk have nothing to do with each other, so they go side by side.
    let is_on_disk = |held: &&Resource| {
        matches!(held, Resource::Branch { .. } | Resource::Checkout { .. } | Resource::Copy { .. })
    };
    let (on_disk, services): (Vec<&Resource>, Vec<&Resource>) =
        berth.record.resources.iter().rev().partition(is_on_disk);
    let (served, cleared) = both(
        || services.iter().map(|resource| release_one(berth, resource, how)).collect::<Vec<_>>(),
        || on_disk.iter().map(|resource| release_one(berth, resource, how)).collect::<Result<Vec<_>>>(),
    );
    let mut left = Vec::new();
    for (resource, outcome) in services.into_iter().zip(served).rev() {
        left.extend(report.absorb(outcome)?.map_or_else(|| Some(resource.clone()), |it| it.left));
    }
    cleared?.into_iter().try_for_each(|outcome| report.absorb(Ok(outcome)).map(drop))?;
    for folder in [berth.staging(), snapshot::folder(berth), berth.in_transit("in"), berth.started_mark()] {
        berth.project.discard(&folder)?;
    }
    fault::point("remove:released");
    berth.close(left)?;
    Ok(report)
}

#[derive(Default)]
struct Released {
    said: Option<String>,
    /// What the background pass has still to release.
    left: Option<Resource>,
}

impl Report {
    /// Notes a failure and goes on, unless it was a signal.
    fn absorb(&mut self, outcome: Result<Released>) -> Result<Option<Released>> {
        match &outcome {
            Ok(outcome) => self.0.extend(outcome.said.clone()),
            Err(error) => {
                interrupt::check()?;
                self.0.push(postponed(error));
            }
        }
        Ok(outcome.ok())
    }
}

fn release_one(berth: &Berth, resource: &Resource, how: How) -> Result<Released> {
    let mut outcome = Released::default();
    let point = match resource {
        Resource::Teardown { commands } => {
            outcome.said = tear_down(berth, commands)?;
            "teardown"
        }
        Resource::Processes => processes::stop(berth).map(|()| "processes")?,
        Resource::Compose { .. } if how == How::Quickly => {
            return Ok(Released { said: None, left: Some(resource.clone()) });
        }
        Resource::Compose { project } => match compose::down(project) {
            Err(error) if now() < berth.record.created + COMPOSE_PATIENCE => return Err(error),
            _ => "compose",
        },
        Resource::Redis { server, index } => {
            let slot = redis::slot(server, *index)?;
            if slot.is_held_by(&berth.claimant()) {
                Redis::connect(server)?.empty(*index)?;
                slot.release(&berth.claimant())?;
            }
            "redis"
        }
        Resource::Databases { server, twins } => {
            outcome = release_databases(berth, server, twins, how)?;
            "databases"
        }
        Resource::Port { number } => port::slot(*number)?.release(&berth.claimant()).map(|()| "port")?,
        Resource::Checkout { .. } | Resource::Copy { .. } => {
            crate::trash::take::take(berth, how != How::Unused).map(|()| "checkout")?
        }
        Resource::Branch { name, made } => {
            outcome.said = release_branch(berth, name, *made)?;
            "branch"
        }
    };
    fault::point(&format!("released:{point}"));
    Ok(outcome)
}

/// A failing command is reported, and stops nothing.
fn tear_down(berth: &Berth, commands: &[Teardown]) -> Result<Option<String>> {
    // With the worktree gone, the commands still get to run, but nowhere that they could do harm.
    let nowhere = tempfile::tempdir()?;
    let dir = if berth.is_present() { &berth.record.path } else { nowhere.path() };
    let runner = Runner {
        log: berth.log(),
        secrets: Sources::load(&berth.project).map(|it| it.pairs()).unwrap_or_default(),
    };
    let _ = berth.note_started();
    let mut failures = Vec::new();
    for command in commands {
        let label = format!("the teardown `{}`", command.name.as_ref().unwrap_or(&command.run));
        if let Err(error) =
            runner.run(&label, &command.run, dir, &berth.variables_in("".as_ref()), TEARDOWN_LIMIT)
        {
            interrupt::check()?;
            failures.push(format!("{error:#}"));
        }
    }
    Ok((!failures.is_empty()).then(|| failures.join("\n")))
}

fn release_databases(berth: &Berth, server: &Server, twins: &[String], how: How) -> Result<Released> {
    let owner = berth.database_owner()?;
    let mut servers = Servers::new(owner.clone());
    if let Err(error) = servers.on(server) {
        // The password may have changed since it was recorded.
        servers.on(&current_login(berth, server).ok_or(error)?)?;
    }
    let owned = servers.owned(server, twins)?;
    let engine = servers.on(server)?;
    let release = |name: &String| match how {
        How::Quickly if name.starts_with(&owner.prefix()) => Ok(()),
        How::Quickly => engine.retire(name, &owner),
        How::Thoroughly | How::Unused => engine.drop(name),
    };
    // One that cannot go holds up no other.
    let outcomes: Vec<Result<()>> = owned.iter().map(release).collect();
    outcomes.into_iter().collect::<Result<()>>()?;
    let mut strangers: Vec<&str> =
        twins.iter().filter(|it| !owned.contains(it)).map(String::as_str).collect();
    if !strangers.is_empty() {
        let listed = engine.list()?;
        strangers.retain(|twin| listed.iter().any(|it| it.name == *twin && it.mark.is_none()));
    }
    let said = format!(
        "left {} on {server}: something else made it anew, so drop it yourself",
        strangers.join(", ")
    );
    let left = Resource::Databases { server: server.clone(), twins: Vec::new() };
    Ok(Released {
        said: (!strangers.is_empty()).then_some(said),
        left: (how == How::Quickly && !owned.is_empty()).then_some(left),
    })
}

fn current_login(berth: &Berth, recorded: &Server) -> Option<Server> {
    let (config, mut sources) =
        (Settings::load(&berth.project).ok()?.own, Sources::load(&berth.project).ok()?);
    let mut hosts = Services::find(&mut sources, &config, &berth.project.main)
        .ok()?
        .origins
        .into_iter()
        .map(|origin| origin.host);
    hosts.find(|host| host.id() == recorded.id()).filter(|host| host != recorded)
}

fn release_branch(berth: &Berth, name: &str, made: bool) -> Result<Option<String>> {
    let (project, record) = (&berth.project, &berth.record);
    branch::settle(project, name)?;
    if !made && branch::made_for(project, name).is_none_or(|owner| owner != record.name) {
        return Ok(None);
    }
    let kept = branch::delete_unless_needed(project, name, record.discard.then_some(&record.id))?;
    Ok(kept.map(|own| {
        format!(
            "kept the branch {name}, which has {} of its own; `treeberth new {}` continues it",
            count(own, "commit"),
            record.name
        )
    }))
}
