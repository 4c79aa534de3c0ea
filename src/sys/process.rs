//! Other processes: who they are, and whether they still live.

use super::namespace;
use serde::{Deserialize, Serialize};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

/// A process id with its start time, since ids are used again.
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq)]
pub struct Identity {
    pub pid: u32,
    pub started: u64,
    /// The PID namespace in which it has that id.
    #[serde(default)]
    pub namespace: Option<u64>,
    #[serde(default)]
    pub boot: Option<u32>,
}

impl Identity {
    /// `None` if no such process is running.
    pub fn of(pid: u32) -> Option<Self> {
        read(pid, |process| Self {
            pid,
            started: process.start_time(),
            namespace: namespace::current(),
            boot: namespace::boot(),
        })
    }

    pub fn runs(self, program: &str) -> bool {
        read(self.pid, |process| process.name() == program).unwrap_or(false)
    }

    /// Like [`Self::is_alive`], but true for a process that we cannot see from here.
    pub fn may_be_alive(self) -> bool {
        match self.namespace.filter(|theirs| Some(*theirs) != namespace::current()) {
            Some(_) if self.boot.zip(namespace::boot()).is_some_and(|(theirs, ours)| theirs != ours) => false,
            Some(theirs) => !namespace::sees_every_process() || namespace::is_inhabited(theirs),
            None => self.is_alive(),
        }
    }

    pub fn is_alive(self) -> bool {
        if self.namespace.is_some_and(|theirs| Some(theirs) != namespace::current()) {
            return false;
        }
        // Start times derive from the boot time, which shifts a little when the clock is adjusted.
        Self::of(self.pid).is_some_and(|now| now.started.abs_diff(self.started) <= 2)
    }

    pub fn signal(self, signal: rustix::process::Signal) {
        if let Some(pid) = rustix::process::Pid::from_raw(self.pid as i32)
            && self.is_alive()
        {
            let _ = rustix::process::kill_process(pid, signal);
        }
    }
}

/// The first process of our PID namespace, which ends when that does.
pub fn init() -> Option<Identity> {
    Identity::of(1)
}

/// Gives what `read` takes from the process `pid`, if that is running.
fn read<T>(pid: u32, take: impl FnOnce(&Process) -> T) -> Option<T> {
    let mut system = System::new().ok()?;
    let id = Pid::from_u32(pid);
    let basics = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, basics);
    system.process(id).filter(|it| it.status() != ProcessStatus::Zombie).map(take)
}

/// The processes whose working folder `is_wanted`, and perhaps others, with that folder.
pub fn with_folders(is_wanted: impl Fn(&std::path::Path) -> bool) -> anyhow::Result<System> {
    let details = ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always);
    if !cfg!(target_os = "linux") {
        return list(details);
    }
    // One system call for each process, where a full listing takes forty.
    let pid_if_wanted = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        is_wanted(&entry.path().join("cwd").read_link().ok()?).then_some(pid)
    };
    let pids: Vec<Pid> = std::fs::read_dir("/proc")?.flatten().filter_map(pid_if_wanted).collect();
    let mut system = System::new()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), true, details.without_tasks());
    Ok(system)
}

/// This process, its parent, and so on.
pub fn callers() -> Vec<Pid> {
    let own = Pid::from_u32(std::process::id());
    std::iter::successors(Some(own), |pid| read(pid.as_u32(), Process::parent)?).take(256).collect()
}

/// Every process, with its working folder, its arguments, its environment and its CPU time.
pub fn all() -> anyhow::Result<System> {
    let always = UpdateKind::Always;
    list(ProcessRefreshKind::nothing().with_cwd(always).with_cmd(always).with_environ(always).with_cpu())
}

fn list(details: ProcessRefreshKind) -> anyhow::Result<System> {
    let mut system = System::new()?;
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details.without_tasks());
    Ok(system)
}

/// `None` if it has ended, or its group is outside our PID namespace.
pub fn group_of(pid: Pid) -> Option<i32> {
    // rustix panics on the 0 that the system gives for such a group.
    unsafe extern "C" {
        safe fn getpgid(pid: i32) -> i32;
    }
    Some(getpgid(pid.as_u32() as i32)).filter(|group| *group > 0)
}

/// How many living processes are in the session that `leader` began.
pub fn session_size(leader: u32) -> usize {
    let Ok(system) = list(ProcessRefreshKind::nothing()) else { return usize::MAX };
    let living = system.processes().values().filter(|it| it.status() != ProcessStatus::Zombie);
    living.filter(|it| it.session_id() == Some(Pid::from_u32(leader))).count()
}

/// This program's path. If an upgrade has replaced the file, Linux adds a word to it.
pub fn own_program() -> anyhow::Result<std::path::PathBuf> {
    let path = std::env::current_exe()?;
    Ok(path
        .to_str()
        .and_then(|text| text.strip_suffix(" (deleted)"))
        .map_or_else(|| path.clone(), Into::into))
}
