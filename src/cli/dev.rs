use crate::berth::record::Trust;
use crate::berth::{Berth, inspect};
use crate::sys::process::Identity;
use crate::sys::shell::{self, Job};
use crate::sys::{interrupt, problem, progress, tree};
use anyhow::Result;
use rustix::process::Signal;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

const GRACE: Duration = Duration::from_secs(3);
const SLOW_START: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Args {
    /// The worktree, if not this one
    name: Option<String>,
    /// Open the first URL in a browser
    #[arg(long)]
    open: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let berth = super::chosen(args.name.as_deref())?;
    let record = &berth.record;
    if record.trust == Trust::Withheld {
        return Err(problem(
            "this is a pull request, and none of its code has run yet",
            "review it, then run `treeberth setup` in it",
        ));
    }
    if record.servers.is_empty() {
        return Err(problem(
            "no dev server was detected",
            "set `run` under [dev] in .claude/treeberth.toml, then run `treeberth setup` in the worktree",
        ));
    }
    let ports: Vec<u16> =
        record.servers.iter().filter_map(|server| record.ports.get(&server.name).copied()).collect();
    if let Some(port) = ports.iter().find(|port| inspect::answers(**port)) {
        return Err(problem(
            format!("a server already answers at http://localhost:{port}"),
            "use that one, or stop it first",
        ));
    }
    berth.note_started()?;
    if std::io::stdin().is_terminal() {
        berth.update(|record| record.welcome(Identity::of(std::process::id())))?;
    }
    let mut jobs = Vec::new();
    for server in &record.servers {
        let mut variables = berth.variables_in(&server.dir);
        variables
            .set
            .extend(record.ports.get(&server.name).map(|port| ("PORT".to_owned(), port.to_string())));
        jobs.push(Job::start(
            &shell::script(&server.run),
            &tree::join(&record.path, &server.dir),
            &variables,
            |it| it.stdout_to_stderr(),
        )?);
    }
    let watched = watch(&berth, &jobs, ports, args.open);
    jobs.iter().for_each(|job| job.signal(Signal::TERM));
    jobs.into_iter().for_each(|job| job.stop(GRACE));
    watched
}

/// Prints each URL once it answers, until a server ends or we are interrupted.
fn watch(berth: &Berth, jobs: &[Job], mut silent: Vec<u16>, open: bool) -> Result<()> {
    let (start, first, mut has_warned) = (Instant::now(), silent.first().copied(), false);
    while !interrupt::received() {
        for port in silent.extract_if(.., |port| inspect::answers(*port)) {
            let url = format!("http://localhost:{port}");
            super::print(&url);
            if open && Some(port) == first {
                let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
                if let Err(error) = duct::cmd(opener, [url]).stdin_null().stdout_to_stderr().start() {
                    progress::say(format_args!("cannot open a browser with {opener}: {error}"));
                }
            }
        }
        if let Some(port) = silent.first().filter(|_| !has_warned && start.elapsed() > SLOW_START) {
            progress::say(format_args!(
                "nothing answers on port {port} yet; the server may not be reading PORT"
            ));
            has_warned = true;
        }
        for (job, server) in jobs.iter().zip(&berth.record.servers) {
            if let Some(ended) = job.handle.try_wait()? {
                anyhow::ensure!(
                    ended.status.success(),
                    "the server `{}` ended with {}",
                    server.name,
                    ended.status
                );
                return Ok(());
            }
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}
