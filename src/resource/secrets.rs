//! What is kept out of the output of a berth's commands.

use crate::app::dotenv::EnvFile;
use crate::app::sources::Sources;
use crate::berth::Berth;
use crate::project::Project;
use crate::sys::{redact, store};
use std::path::Path;

/// The env files' variables, any of which may be secret, but for plain words that an example env file has too.
pub fn among(sources: &Sources, checkout: &Path) -> Vec<(String, String)> {
    let examples =
        sources.examples.iter().filter_map(|path| store::read_optional(&checkout.join(path)).ok()?);
    let published: Vec<_> = examples.flat_map(|bytes| EnvFile::new(bytes).entries()).collect();
    let is_public = |(key, value): &(String, String)| {
        value.chars().all(|letter| letter.is_alphabetic() || " _-".contains(letter))
            && !redact::is_secret_name(key)
            && published.iter().any(|line| line.key == *key && line.spelling.raw == *value)
    };
    sources.pairs().into_iter().filter(|pair| !is_public(pair)).collect()
}

/// Those of the main checkout and of the worktree.
pub fn of(berth: &Berth) -> Vec<(String, String)> {
    let worktree = Project { main: berth.record.path.clone(), ..berth.project.clone() };
    let read = |checkout: &Project| Sources::load(checkout).map(|sources| among(&sources, &checkout.main));
    [&berth.project, &worktree].into_iter().flat_map(read).flatten().collect()
}
