//! The ignored files, other than env files, that a worktree gets: `.worktreeinclude` and `files.copy`.

use super::sources::Sources;
use crate::database::sqlite;
use crate::project::Project;
use crate::sys::{hash, ignores, problem, store, tree};
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const LIST: &str = ".worktreeinclude";

/// The main checkout's files that match and are ignored, each with a digest of its contents.
pub fn find(
    project: &Project,
    configured: &[String],
    sources: &Sources,
) -> Result<BTreeMap<PathBuf, String>> {
    let listed = store::read_text(&project.main.join(LIST))?.unwrap_or_default();
    let lines = listed.lines().chain(configured.iter().map(String::as_str));
    let lines: Vec<&str> = lines.filter(|line| !line.trim().is_empty() && !line.starts_with('#')).collect();
    let mut ignores = project.ignores(&project.main);
    let mut paths = candidates(project, &lines, &mut ignores)?;
    paths.retain(|path| {
        let full = project.main.join(path);
        (!project.is_git() || ignores.covers(path))
            && full.is_file()
            && !sqlite::owner_of_journal(&full).is_some_and(sqlite::is_database)
            && !sources.files.iter().any(|source| source.path == *path)
    });
    paths
        .into_iter()
        .map(|path| Ok((path.clone(), hash::file(&project.main.join(path).canonicalize()?)?)))
        .collect()
}

fn candidates(project: &Project, lines: &[&str], ignores: &mut ignores::Ignores) -> Result<Vec<PathBuf>> {
    let named: Vec<&Path> =
        lines.iter().map(|line| Path::new(line.trim_end().trim_start_matches('/'))).collect();
    // Plain paths of files need no search.
    let is_plain = |(line, path): (&&str, &&Path)| {
        line.contains('/')
            && !line.contains(['*', '?', '[', '!', '\\'])
            && tree::leads_down(path)
            && !project.main.join(path).is_dir()
    };
    if lines.iter().zip(&named).all(is_plain) {
        return Ok(named.into_iter().map(Path::to_owned).collect());
    }
    let patterns = ignores::patterns(lines)
        .map_err(|error| problem(error, format!("correct the pattern in {LIST} or `files.copy`")))?;
    let is_selected =
        |path: &Path, is_dir: bool| patterns.matched_path_or_any_parents(path, is_dir).is_ignore();
    // Any ignored folder may hold a match, but a dependency or build folder is entered only if it is named.
    // `**/name` reaches `build` and `dist` too, which people use for their own files.
    let is_asked_deep = lines.iter().any(|line| line.starts_with("**/"));
    let is_bulky = |folder: &Path| {
        folder.file_name().is_some_and(ignores::is_generated_folder)
            && !(is_asked_deep && (folder.ends_with("build") || folder.ends_with("dist")))
    };
    let is_named = |folder: &Path| {
        let mut wanted = named.iter().filter(|path| !path.to_string_lossy().starts_with('!'));
        wanted.any(|path| path.iter().any(|part| Some(part) == folder.file_name()))
    };
    let enter = |folder: &Path| !is_bulky(folder) || is_selected(folder, true) || is_named(folder);
    let mut found = ignores.search(|_| true, enter);
    found.retain(|path| is_selected(path, false));
    Ok(found)
}

/// Copies those of `paths` that `worktree` lacks, and gives them. A link's file is copied, not the link.
pub fn copy<'a>(
    main: &Path,
    worktree: &Path,
    paths: impl Iterator<Item = &'a PathBuf>,
) -> Result<Vec<PathBuf>> {
    let mut copied = Vec::new();
    for path in paths.filter(|path| tree::stays_inside(worktree, path) && !tree::exists(&worktree.join(path)))
    {
        let source = main.join(path).canonicalize()?;
        let target = worktree.join(path);
        fs_err::create_dir_all(store::parent(&target)?)?;
        if sqlite::is_database(&source) {
            sqlite::copy(Some(&source), &target)?;
        } else {
            tree::copy(&source, &target)?;
        }
        copied.push(path.clone());
    }
    Ok(copied)
}
