//! Turns SIGTERM, SIGINT and SIGHUP into an error at the next wait.

use anyhow::{Result, bail};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

static RECEIVED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn listen() -> Result<()> {
    for signal in [SIGTERM, SIGINT, SIGHUP] {
        signal_hook::flag::register(signal, Arc::clone(&RECEIVED))?;
    }
    Ok(())
}

pub fn received() -> bool {
    RECEIVED.load(Ordering::Relaxed)
}

pub fn clear() {
    RECEIVED.store(false, Ordering::Relaxed);
}

pub fn check() -> Result<()> {
    if received() {
        bail!("interrupted");
    }
    Ok(())
}
