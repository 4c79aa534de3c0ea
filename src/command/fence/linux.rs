//! The fence on Linux: the kernel stops each `connect`, and we divert those to a database server.

use super::gate::{Gate, Route};
use super::seccomp::{Notifier, PendingConnect, as_user};
use super::{relay, request};
use crate::sys::shell::Variables;
use anyhow::{Context, Result, anyhow};
use socket2::{Domain, SockAddr, Socket, Type};
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

/// Starts the command behind the fence. After an error, it has not started.
pub fn start(script: &str, variables: &Variables, gate: &Arc<Gate>) -> Result<Child> {
    let mut command = request::command("/bin/sh", &["-c", script], variables);
    // Daemons stay our descendants: we may read only those processes' memory, and we wait for them.
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    // The self-test: nothing listens here, so the command's process can connect only if we divert it.
    let canary = Socket::new(Domain::IPV4, Type::STREAM, None)?;
    canary.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into())?;
    let canary_address = canary.local_addr()?;
    let address = canary_address.clone();
    // SAFETY: `socket` and `connect` are async-signal-safe, and nothing is allocated.
    unsafe { command.pre_exec(move || relay::connect(&address).map(drop)) };

    let (sender, receiver) = std::sync::mpsc::channel();
    let gate = Arc::clone(gate);
    std::thread::Builder::new().spawn(move || {
        let Ok(notifier) = receiver.recv() else { return };
        answer_all(&notifier, &canary_address, &gate);
    })?;
    let filtered = std::thread::Builder::new().spawn(move || {
        let _ = sender.send(Notifier::install().context("seccomp's user notification is not available")?);
        command.spawn().context("its self-test failed")
    })?;
    filtered.join().map_err(|_| anyhow!("its self-test crashed"))?
}

/// Waits for whatever the command left running.
pub fn wait_for_daemons() {
    while !matches!(
        rustix::process::wait(rustix::process::WaitOptions::empty()),
        Err(rustix::io::Errno::CHILD)
    ) {}
}

fn answer_all(notifier: &Notifier, canary: &SockAddr, gate: &Gate) {
    if let Some(call) = notifier.next() {
        let is_seen = call.is_stream() && call.target().is_ok_and(|it| it.as_ref() == Some(canary));
        match divert(&call, canary) {
            Ok(_) if is_seen => call.succeed(),
            Ok(_) => call.fail(&io::Error::from_raw_os_error(libc::EPERM)),
            Err(error) => call.fail(&error),
        }
    }
    std::thread::scope(|scope| {
        while let Some(call) = notifier.next() {
            match call.target() {
                Ok(Some(target)) if gate.may_concern(&target) && call.is_stream() && applies(&call, gate) => {
                    scope.spawn(move || answer(&call, &target, gate));
                }
                // A process may hide its memory, as ssh-agent does.
                Err(error) if gate.policy.only_own_services => call.fail(&error),
                _ => call.pass(),
            }
        }
    });
}

/// A daemon that outlives the command may go on to work for another checkout, as Gradle's does.
fn applies(call: &PendingConnect, gate: &Gate) -> bool {
    !gate.command_has_ended.load(Ordering::Relaxed)
        || call.folder().is_ok_and(|folder| folder.starts_with(&gate.policy.worktree))
}

fn answer(call: &PendingConnect, target: &SockAddr, gate: &Gate) {
    let checkpoint = match gate.route(target) {
        Route::Direct => return call.pass(),
        Route::Refuse => return call.fail(&io::ErrorKind::ConnectionRefused.into()),
        Route::Relay(checkpoint) => checkpoint,
    };
    let connect = || {
        // The server comes first, so that the caller learns if it is down.
        let server = if target.is_unix() {
            as_user(call.user()?, || relay::connect(target))
        } else {
            relay::connect(target)
        }?;
        io::Result::Ok((divert(call, target)?, server))
    };
    match connect() {
        Ok((client, server)) => {
            call.succeed();
            relay::carry(checkpoint, &client, &server);
        }
        Err(error) => call.fail(&error),
    }
}

/// Connects the caller to us in place of `target`, and gives our end.
fn divert(call: &PendingConnect, target: &SockAddr) -> io::Result<Socket> {
    let folder = target.is_unix().then(relay::private_folder).transpose()?;
    let address = match (&folder, target.as_socket()) {
        (Some(folder), _) => SockAddr::unix(folder.path().join("relay"))?,
        (_, Some(SocketAddr::V6(address))) if address.ip().to_ipv4_mapped().is_some() => {
            SocketAddr::from((Ipv4Addr::LOCALHOST.to_ipv6_mapped(), 0)).into()
        }
        (_, Some(SocketAddr::V6(_))) => SocketAddr::from((std::net::Ipv6Addr::LOCALHOST, 0)).into(),
        _ => SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into(),
    };
    let listener = relay::listen(&address)?;
    listener.set_read_timeout(Some(Duration::from_secs(5)))?;
    call.connect_to(&listener.local_addr()?)?;
    let (client, _) = listener.accept()?;
    client.set_read_timeout(None)?;
    Ok(client)
}
