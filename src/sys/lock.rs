//! Locks between processes. The system frees them when their holder dies.

use super::{problem, progress, store, wait_until};
use anyhow::Result;
use std::fs::TryLockError;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(28 * 60);

pub struct Lock(fs_err::File);

impl Lock {
    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        loop {
            let file = store::open_append(path)?;
            match file.file().try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
            // The last holder unlinks the file, so what we locked may no longer be the lock.
            let locked = file.metadata()?.ino();
            if path.metadata().is_ok_and(|current| current.ino() == locked) {
                return Ok(Some(Self(file)));
            }
        }
    }

    /// A child that has this open keeps the lock held, even if we are killed.
    pub fn share(&self) -> Result<std::fs::File> {
        Ok(self.0.file().try_clone()?)
    }

    /// Waits for the lock, saying so if that takes a while. `holder` describes who has it.
    pub fn wait(path: &Path, holder: &str) -> Result<Self> {
        let mut lock = None;
        let mut attempt = || {
            lock = Self::try_take(path)?;
            Ok(lock.is_some())
        };
        if !wait_until(Duration::from_secs(1), &mut attempt)? {
            let _task = progress::task(format!("waiting for {holder}"));
            wait_until(PATIENCE, &mut attempt)?;
        }
        lock.ok_or_else(|| {
            problem(
                format!("gave up waiting for {holder}"),
                format!("end the treeberth process that holds {}", path.display()),
            )
        })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(self.0.path());
    }
}
