//! The processes of a berth: those that treeberth started there, and servers on its ports that run
//! from inside it. Never the client, a person's shell or an editor.

use super::lifecycle::{Lifecycle, Released, Removal, Stage};
use crate::berth::Berth;
use crate::berth::resources::{Processes, Resource};
use crate::sys::process::Identity;
use crate::sys::{port, process, wait_until};
use anyhow::Result;
use rustix::process::Signal;
use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;
use sysinfo::{Pid, Process, System};

pub const RESOURCE: Resource = Resource::Processes(Processes {});
const GRACE: Duration = Duration::from_millis(700);
/// People work in these. They may hold a port, to forward it or to debug.
const BYSTANDERS: [&str; 17] = [
    "claude",
    "code",
    "cursor",
    "zed",
    "vi",
    "vim",
    "nvim",
    "emacs",
    "nano",
    "hx",
    "micro",
    "idea",
    "ssh",
    "tmux",
    "screen",
    "docker",
    "com.docker",
];
const SHELLS: [&str; 7] = ["sh", "bash", "dash", "zsh", "fish", "ksh", "nu"];
/// These restart a server, or wait to, when it ends.
const SUPERVISORS: [&str; 7] = ["node", "npm", "python", "ruby", "bun", "uv", "MainThread"];

struct Survey<'a> {
    berth: &'a Berth,
    system: System,
}

fn name_of(process: &Process) -> String {
    process.name().to_string_lossy().into_owned()
}

/// A shell that has been given neither a script nor `-c`.
fn is_interactive_shell(process: &Process) -> bool {
    let is_option = |word: &std::ffi::OsString| word.to_str().is_some_and(|it| it.starts_with('-'));
    SHELLS.contains(&name_of(process).as_str())
        && !process.cmd().is_empty()
        && process.cmd().iter().skip(1).all(is_option)
}

fn is_in_worktree(berth: &Berth, folder: &Path) -> bool {
    // Linux adds " (deleted)" to a folder that has gone.
    Path::new(folder.to_string_lossy().trim_end_matches(" (deleted)")).starts_with(&berth.record.path)
}

fn share_a_group(one: Pid, other: Pid) -> bool {
    process::group_of(one).is_some_and(|group| process::group_of(other) == Some(group))
}

impl<'a> Survey<'a> {
    fn new(berth: &'a Berth) -> Result<Self> {
        Ok(Self { berth, system: process::all()? })
    }

    /// `pid`, its parent, and so on.
    fn lineage(&self, pid: Pid) -> impl Iterator<Item = &Process> {
        std::iter::successors(self.system.process(pid), |it| self.system.process(it.parent()?)).take(256)
    }

    fn is_inside(&self, process: &Process) -> bool {
        process.cwd().is_some_and(|folder| is_in_worktree(self.berth, folder))
    }

    fn is_protected(&self, process: &Process) -> bool {
        let name = name_of(process).to_lowercase();
        self.lineage(Pid::from_u32(std::process::id())).any(|it| it.pid() == process.pid())
            || self.berth.record.sessions.iter().any(|it| it.pid == process.pid().as_u32())
            || is_interactive_shell(process)
            || BYSTANDERS.iter().any(|known| {
                name.strip_prefix(known).is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
            })
    }

    /// The sessions that treeberth began for the berth, less those whose id a later process has.
    fn started_sessions(&self) -> Vec<Pid> {
        let log = std::fs::read_to_string(self.berth.started_mark()).unwrap_or_default();
        let parse = |line: &str| {
            let (leader, time) = line.split_once(' ')?;
            let leader = Pid::from_u32(leader.parse().ok()?);
            let time: u64 = time.parse().ok()?;
            self.system.process(leader).is_none_or(|it| it.start_time() <= time).then_some(leader)
        };
        log.lines().filter_map(parse).collect()
    }

    /// The berth's own, with their descendants.
    fn own(&self) -> BTreeSet<Pid> {
        let mark = std::ffi::OsString::from(format!("{}={}", Berth::STARTED_BY, self.berth.record.id));
        let all = || self.system.processes().values();
        let sessions = self.started_sessions();
        // macOS does not show the environment of its own programs, `sh` among them.
        let is_in_our_session =
            |it: &Process| self.is_inside(it) && it.session_id().is_some_and(|id| sessions.contains(&id));
        // What a shell or an editor under `treeberth run` has started is the person's.
        let is_a_persons = |it: &Process| {
            self.lineage(it.pid()).any(|above| above.environ().contains(&mark) && self.is_protected(above))
        };
        let mut roots: BTreeSet<Pid> = all()
            .filter(|it| it.environ().contains(&mark) || is_in_our_session(it))
            .filter(|it| !is_a_persons(it))
            .map(Process::pid)
            .collect();
        let busy = busy_ports(self.berth);
        let listening =
            if busy.is_empty() { Default::default() } else { listeners::get_all().unwrap_or_default() };
        for listener in listening.iter().filter(|it| busy.contains(&it.socket.port())) {
            let server = Pid::from_u32(listener.process.pid);
            let supervises = |it: &Process| {
                share_a_group(it.pid(), server)
                    && SUPERVISORS
                        .iter()
                        .any(|name| name_of(it).to_lowercase().starts_with(&name.to_lowercase()))
            };
            let line = self.lineage(server).take_while(|it| {
                self.is_inside(it) && !self.is_protected(it) && (it.pid() == server || supervises(it))
            });
            roots.extend(line.map(Process::pid));
        }
        let descends = |it: &Process| {
            self.lineage(it.pid())
                .take_while(|above| !self.is_protected(above))
                .any(|above| roots.contains(&above.pid()))
        };
        all().filter(|it| descends(it)).map(Process::pid).collect()
    }
}

fn busy_ports(berth: &Berth) -> Vec<u16> {
    berth.record.ports().into_values().filter(|number| !port::is_free(*number)).collect()
}

impl Lifecycle for Processes {
    fn stage(&self) -> Stage {
        Stage::Processes
    }

    fn release(&self, berth: &Berth, _: Removal) -> Result<Released> {
        stop(berth).map(|()| Released::default())
    }
}

fn stop(berth: &Berth) -> Result<()> {
    if !berth.started_mark().exists() && busy_ports(berth).is_empty() {
        return Ok(());
    }
    let mut own: Vec<Identity> = Vec::new();
    for signal in [Signal::TERM, Signal::KILL] {
        // The second survey finds any that were started while the first ones ended.
        own.extend(Survey::new(berth)?.own().iter().filter_map(|pid| Identity::of(pid.as_u32())));
        if own.is_empty() {
            break;
        }
        own.iter().for_each(|process| process.signal(signal));
        wait_until(GRACE, || Ok(!own.iter().any(|process| process.is_alive())))?;
    }
    Ok(())
}

/// The name of a process at work in the worktree, other than its servers and what launched them.
pub fn occupant(berth: &Berth) -> Option<String> {
    let Ok(survey) = Survey::new(berth) else { return Some("a process that cannot be seen".to_owned()) };
    let own = survey.own();
    let launched_a_server = |pid: Pid| {
        own.iter()
            .any(|server| share_a_group(*server, pid) && survey.lineage(*server).any(|it| it.pid() == pid))
    };
    let is_other = |it: &&Process| {
        !own.contains(&it.pid()) && it.pid().as_u32() != std::process::id() && !launched_a_server(it.pid())
    };
    let mut others = survey.system.processes().values().filter(|it| survey.is_inside(it)).filter(is_other);
    others.next().map(describe)
}

/// What the berth's own processes are doing.
#[derive(Default)]
pub struct Activity {
    pub cpu_milliseconds: u64,
    pub listening: BTreeSet<u16>,
}

pub fn activity(berth: &Berth) -> Result<Activity> {
    let survey = Survey::new(berth)?;
    let own = survey.own();
    let listeners = listeners::get_all().unwrap_or_default().into_iter();
    let is_listening = |it: &listeners::Listener| {
        it.state == listeners::SocketState::Listen && own.contains(&Pid::from_u32(it.process.pid))
    };
    Ok(Activity {
        cpu_milliseconds: own
            .iter()
            .filter_map(|pid| survey.system.process(*pid))
            .map(Process::accumulated_cpu_time)
            .sum(),
        listening: listeners.filter(is_listening).map(|it| it.socket.port()).collect(),
    })
}

/// The processes whose working folder is in the worktree, or in its folder in the trash, less us and
/// whoever called us. Each comes with its description.
pub fn in_folder(berth: &Berth) -> Vec<(Identity, String)> {
    let in_trash = format!("/trash/{}", berth.record.id);
    let is_wanted =
        |folder: &Path| is_in_worktree(berth, folder) || folder.to_string_lossy().contains(&in_trash);
    let Ok(system) = process::with_folders(is_wanted) else { return Vec::new() };
    let us = Pid::from_u32(std::process::id());
    let callers = LazyCell::new(process::callers);
    let is_ours = |it: &Process| it.pid() == us || it.parent() == Some(us) || callers.contains(&it.pid());
    let inside = system.processes().values().filter(|it| it.cwd().is_some_and(is_wanted) && !is_ours(it));
    inside.filter_map(|it| Some((Identity::of(it.pid().as_u32())?, describe(it)))).collect()
}

fn describe(process: &Process) -> String {
    format!("{} (pid {})", name_of(process), process.pid())
}
