//! Keeps a folder that can be made again out of backups.

use std::path::Path;

/// The first line is fixed by the Cache Directory Tagging Specification.
const TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n# treeberth makes this folder again.\n";

/// A failure costs only space in the backup.
pub fn exclude(folder: &Path) {
    let tag = folder.join("CACHEDIR.TAG");
    if tag.exists() {
        return;
    }
    if cfg!(target_os = "macos") {
        let _ = duct::cmd!("/usr/bin/tmutil", "addexclusion", folder).stdout_null().stderr_null().run();
    }
    let _ = std::fs::write(tag, TAG);
}
