//! Git's smudge filter for overlaid files.

use crate::app::overlay::Overlay;
use crate::sys::store;
use anyhow::Result;
use std::io::{Read, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct SmudgeArgs {
    values: PathBuf,
    path: PathBuf,
}

pub fn run(args: &SmudgeArgs) -> Result<()> {
    let mut committed = Vec::new();
    std::io::stdin().read_to_end(&mut committed)?;
    let overlay: Overlay = store::load(&args.values)?.unwrap_or_default();
    let version = overlay.smudge(&args.path, &committed).unwrap_or_else(|| {
        eprintln!(
            "treeberth: {} keeps the main checkout's values; run `treeberth setup`",
            args.path.display()
        );
        committed
    });
    Ok(std::io::stdout().write_all(&version)?)
}
