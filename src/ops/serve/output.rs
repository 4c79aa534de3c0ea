//! The log of detached servers. It is bounded, and holds no secrets.

use crate::berth::Berth;
use crate::resource::{secrets, servers};
use crate::sys::{interrupt, redact, store};
use anyhow::Result;
use std::io::{BufRead, BufReader, PipeReader, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::Duration;

/// At this size the log replaces its one older part.
const LIMIT: u64 = 1 << 20;
const LONGEST_LINE: u64 = 16 << 10;

#[derive(Clone)]
pub struct ServerLog {
    file: PathBuf,
    secrets: Vec<(String, String)>,
}

impl ServerLog {
    pub fn of(berth: &Berth) -> Self {
        let ports = berth.record.ports();
        // A server says where it listens, and that is no secret.
        let is_own_address = |value: &str| {
            let port = value.trim_end_matches('/').rsplit(':').next().and_then(|it| it.parse().ok());
            !value.contains('@') && ports.values().any(|own| Some(*own) == port)
        };
        let secrets = secrets::of(berth).into_iter().filter(|(_, value)| !is_own_address(value));
        Self { file: servers::log(berth), secrets: secrets.collect() }
    }

    /// Logs each line from `pipe`, after `prefix`, until that closes.
    pub(super) fn follow(&self, pipe: PipeReader, prefix: String) -> JoinHandle<()> {
        let log = self.clone();
        std::thread::spawn(move || {
            let mut reader = BufReader::new(pipe);
            let mut line = Vec::new();
            while reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
                let shown = redact::output(String::from_utf8_lossy(&line).trim_end(), &log.secrets, &[]);
                write(&log.file, &format!("{prefix}{shown}"));
                line.clear();
            }
        })
    }
}

pub fn write(log: &Path, line: &str) {
    // A full disk must not stop the servers.
    let _ = store::append_bounded(log, line, LIMIT);
}

fn last(text: &[u8], count: usize) -> String {
    let text = String::from_utf8_lossy(text);
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines[lines.len().saturating_sub(count)..].concat()
}

fn older_part(berth: &Berth) -> Vec<u8> {
    std::fs::read(servers::log(berth).with_extension("log.1")).unwrap_or_default()
}

pub fn last_lines(berth: &Berth, count: usize) -> String {
    last(&[older_part(berth), std::fs::read(servers::log(berth)).unwrap_or_default()].concat(), count)
}

/// Copies the last `count` lines to `out`, and then new ones, until the servers end or we are interrupted.
pub fn follow(berth: &Berth, count: usize, out: &mut impl Write) -> Result<()> {
    let path = servers::log(berth);
    let mut file = fs_err::File::open(&path)?;
    let mut so_far = older_part(berth);
    file.read_to_end(&mut so_far)?;
    out.write_all(last(&so_far, count).as_bytes())?;
    loop {
        let is_running = berth.reload()?.is_some_and(|berth| servers::are_running(&berth));
        let newer = fs_err::File::open(&path).ok();
        std::io::copy(&mut file, out)?;
        out.flush()?;
        match newer {
            Some(newer) if newer.metadata()?.ino() != file.metadata()?.ino() => file = newer,
            _ if !is_running || interrupt::received() => return Ok(()),
            _ => std::thread::sleep(Duration::from_millis(100)),
        }
    }
}
