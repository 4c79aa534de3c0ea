//! Keeps a folder that can be made again out of backups.

use std::path::Path;

/// How a `CACHEDIR.TAG` starts, by the Cache Directory Tagging Specification.
const SIGNATURE: &str = "Signature: 8a477f597d28d172789f06886806bc55";

/// Whether a tool has declared `folder` its cache.
pub fn is_tagged(folder: &Path) -> bool {
    let tag = super::store::read_optional(&folder.join("CACHEDIR.TAG")).ok().flatten();
    tag.is_some_and(|tag| tag.starts_with(SIGNATURE.as_bytes()))
}

/// A failure costs only space in the backup.
pub fn exclude(folder: &Path) {
    let tag = folder.join("CACHEDIR.TAG");
    if tag.exists() {
        return;
    }
    if cfg!(target_os = "macos") {
        let _ = duct::cmd!("/usr/bin/tmutil", "addexclusion", folder).stdout_null().stderr_null().run();
    }
    let _ = std::fs::write(tag, format!("{SIGNATURE}\n# treeberth makes this folder again.\n"));
}
