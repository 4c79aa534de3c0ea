//! The commands that git runs as a worktree's filters.

use crate::app::overlay::Overlay;
use crate::app::replacements::Replacements;
use crate::git::gitdir::GitDir;
use crate::sys::{progress, store};
use crate::vcs::overlay::protocol::{self, Direction};
use crate::vcs::overlay::reversal::{self, Reversal};
use anyhow::Result;
use std::io::{BufWriter, Read, Write};
use std::path::Path;

/// For one overlaid file. `values` is in the overlay's folder of the worktree's git directory.
pub fn smudge(values: &Path, path: &Path) -> Result<()> {
    let mut committed = Vec::new();
    std::io::stdin().read_to_end(&mut committed)?;
    let overlay: Overlay = store::load(values)?.unwrap_or_default();
    let version = overlay.smudge(path, &committed).unwrap_or_else(|| {
        progress::say(format_args!(
            "treeberth: {} keeps the main checkout's values; run `treeberth setup`",
            path.display()
        ));
        committed
    });
    Ok(std::io::stdout().write_all(&version)?)
}

/// For all the other files, both ways.
pub fn serve(values: &Path) -> Result<()> {
    let overlay: Overlay = store::load(values)?.unwrap_or_default();
    let git_dir = GitDir(std::path::absolute(store::parent(store::parent(values)?)?)?);
    let reversals: Vec<Reversal> =
        overlay.shared_reversals().into_iter().filter_map(Reversal::for_any_file).collect();
    let clean = |bytes: &[u8]| reversal::apply(&reversals, bytes);
    // A file may have held the berth's port before the berth was given that.
    let holds_it_by_chance = |path: &Path| {
        let staged = git_dir.git().bytes(&["cat-file", "blob", &format!(":0:{}", path.display())]);
        staged.is_ok_and(|staged| clean(&staged) != staged)
    };
    let Replacements { databases, ports, .. } = &overlay.replacements;
    let mains: Vec<String> = databases
        .iter()
        .map(|it| it.main.clone())
        .chain(ports.iter().map(|it| it.main.to_string()))
        .collect();
    let may_name_main =
        |bytes: &[u8]| mains.iter().any(|it| memchr::memmem::find(bytes, it.as_bytes()).is_some());
    protocol::serve(std::io::stdin().lock(), BufWriter::new(std::io::stdout()), |direction, path, bytes| {
        let converted = match direction {
            _ if bytes.contains(&0) => None,
            Direction::Clean => Some(clean(&bytes)).filter(|it| *it != bytes && !holds_it_by_chance(path)),
            Direction::Smudge if !may_name_main(&bytes) => None,
            Direction::Smudge => Some(overlay.replace(path, &bytes)).filter(|it| clean(it) == bytes),
        };
        converted.unwrap_or(bytes)
    })
}
