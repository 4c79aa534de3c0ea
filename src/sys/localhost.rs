//! Whether this system resolves names under `.localhost`. Browsers always do, but an app's own requests must too.

use super::{HOUR, store};
use anyhow::Result;
use std::net::ToSocketAddrs;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

/// A system that knows these names answers at once. One that does not asks a name server, which may be away.
const PATIENCE: Duration = Duration::from_millis(200);

fn file() -> Result<PathBuf> {
    Ok(store::user_state_dir()?.join("localhost-names"))
}

fn ask() -> bool {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let addresses: Vec<_> = ("treeberth.localhost", 80).to_socket_addrs().into_iter().flatten().collect();
        sender.send(!addresses.is_empty() && addresses.iter().all(|address| address.ip().is_loopback()))
    });
    receiver.recv_timeout(PATIENCE).unwrap_or(false)
}

fn ask_and_remember() -> Result<bool> {
    let resolves = ask();
    store::make_private_dir(&store::user_state_dir()?)?;
    store::replace(&file()?, resolves.to_string().as_bytes(), 0o600)?;
    Ok(resolves)
}

/// The last answer, so that a create waits for the resolver only once.
pub fn resolves_subdomains() -> Result<bool> {
    store::read_text(&file()?)?.map_or_else(ask_and_remember, |answer| Ok(answer == "true"))
}

/// Asks again if there is an answer and it is old.
pub fn refresh() -> Result<()> {
    let file = file()?;
    if file.exists() && store::seconds_since_write(&file) > HOUR {
        ask_and_remember()?;
    }
    Ok(())
}
