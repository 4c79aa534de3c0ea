//! Digests and random ids, as lower-case hex.

use anyhow::Result;
use sha2::{Digest, Sha256};
use std::io::{BufRead, BufReader};
use std::path::Path;

/// Hashes a sequence of parts so that no two sequences give the same bytes.
#[derive(Default, Clone)]
pub struct Hasher(Sha256);

impl Hasher {
    pub fn add(&mut self, part: impl AsRef<[u8]>) -> &mut Self {
        self.0.update((part.as_ref().len() as u64).to_le_bytes());
        self.0.update(part);
        self
    }

    pub fn hex(&self) -> String {
        hex(&self.0.clone().finalize()[..16])
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The plain SHA-256, as other programs work it out.
pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn of(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Hasher::default();
    for part in parts {
        hasher.add(part);
    }
    hasher.hex()
}

/// The digest of a file's contents, or of where a link points.
pub fn file(path: &Path) -> Result<String> {
    if let Ok(target) = std::fs::read_link(path) {
        return Ok(of([target.as_os_str().as_encoded_bytes()]));
    }
    let mut reader = BufReader::with_capacity(1 << 16, fs_err::File::open(path)?);
    let mut hasher = Hasher::default();
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hasher.0.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(hasher.hex())
}

/// Twelve random hex digits.
pub fn random_id() -> String {
    use std::hash::{BuildHasher, RandomState};
    // `RandomState` is seeded by the operating system, so parallel processes differ.
    format!("{:012x}", RandomState::new().hash_one(()) >> 16)
}
