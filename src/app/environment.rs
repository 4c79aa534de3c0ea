//! The env files' variables, for an app that does not load those files itself.

use super::sharing;
use super::sources::{Layer, Sources};
use crate::sys::shell::{self, Variables};
use crate::sys::store;
use anyhow::Result;
use std::path::Path;

const MANIFESTS: [&str; 10] = [
    "package.json",
    "pyproject.toml",
    "requirements.txt",
    "Pipfile",
    "Gemfile",
    "Cargo.toml",
    "go.mod",
    "composer.json",
    "mix.exs",
    "pom.xml",
];

/// An app with a loader chooses its files by mode, and an exported value would overrule that.
fn has_loader(worktree: &Path, dir: &Path) -> bool {
    let loader = crate::pattern!(
        r#"(?i)dotenv|env-file|env-cmd|environs?\b|decouple\b|pydantic|viper|foreman|laravel|symfony|@nestjs/config|\b(next|vite|nuxt|astro|expo|react-scripts|wrangler|bun)\b"#
    );
    let manifests = dir.ancestors().flat_map(|folder| MANIFESTS.map(|name| worktree.join(folder).join(name)));
    manifests.filter_map(|file| store::read_text(&file).ok().flatten()).any(|text| loader.is_match(&text))
}

/// Adds what the worktree's files in `dir` and above say now. What `variables` decides already stays.
pub fn complete(variables: &mut Variables, worktree: &Path, dir: &Path) -> Result<()> {
    let sources = Sources::around(worktree, dir)?;
    // direnv and mise export these, so no app loads them itself.
    let is_for_shell =
        |source: usize| !sources.files[source].is_env_file || sources.files[source].path.ends_with(".envrc");
    let loads_dotenv = sources.files.iter().enumerate().any(|(index, source)| {
        is_for_shell(index)
            && source.file.bytes().split(|byte| *byte == b'\n').any(|it| it.starts_with(b"dotenv"))
    });
    let has_dotenv = (0..sources.files.len()).any(|index| !is_for_shell(index));
    let wants_dotenv = has_dotenv && (loads_dotenv || !has_loader(worktree, dir));
    for (index, variable) in sources.variables.iter().enumerate() {
        let key = &variable.key;
        let is_strongest = dir.ancestors().find_map(|folder| sources.effective(folder, key)) == Some(index);
        let differs_in_tests =
            || sources.variables.iter().any(|it| it.layer == Layer::Test && it.key == *key);
        let is_wanted = is_for_shell(variable.source) || (wants_dotenv && !differs_in_tests());
        let is_decided = variables.set.contains_key(key) || variables.unset.contains(key);
        if !is_strongest || !is_wanted || is_decided || !shell::is_variable_name(key) {
            continue;
        }
        let value = variable.spelling.expand(&|name| match sources.beside(index, name) {
            Some(other) if other != index => Some(sources.variables[other].value.clone()),
            _ if name == "PWD" => Some(crate::sys::tree::join(worktree, &variable.dir).display().to_string()),
            _ => std::env::var(name).ok(),
        });
        if !sharing::is_reference(&value) {
            variables.set.insert(key.clone(), value);
        }
    }
    Ok(())
}
