//! The repository's own smudge filters, such as git-crypt's.
//!
//! Checkouts are made without them, since a spare may go to a pull request. In a worktree of the
//! user's own commit, the files of each filter that the main checkout uses are then written again.

use super::overlay::WITH_OTHER_FILTER;
use crate::git::config::GitConfig;
use crate::git::gitdir::GitDir;
use crate::git::{self, Git};
use crate::project::Project;
use crate::sys::{problem, tree};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// The locally defined filters that a committed `.gitattributes` of the main checkout names.
/// A filter that only `.git/info/attributes` names could have been planted there.
fn used_by_main(project: &Project) -> Result<Vec<String>> {
    let config = GitConfig::local(project.common()?);
    let smudges = |name: &String| {
        ["smudge", "process"].iter().any(|key| config.value(&format!("filter.{name}.{key}")).is_some())
    };
    let mut names: Vec<String> =
        config.subsections("filter").into_iter().filter(|name| name != "lfs").filter(smudges).collect();
    if !names.is_empty() {
        let search = [
            "grep",
            "-h",
            "--no-line-number",
            "--no-color",
            "-F",
            "filter=",
            "HEAD",
            "--",
            "*.gitattributes",
        ];
        let lines = String::from_utf8_lossy(&project.git().output(&search)?.stdout).into_owned();
        names.retain(|name| lines.split_whitespace().any(|word| word.strip_prefix("filter=") == Some(name)));
    }
    Ok(names)
}

/// Gives the files that it wrote. One that differs from what is committed is left as it is.
pub fn smudge(project: &Project, git_dir: &GitDir, worktree: &Path) -> Result<Vec<PathBuf>> {
    let filters = used_by_main(project)?;
    if filters.is_empty() {
        return Ok(Vec::new());
    }
    for name in filters.iter().filter(|name| tree::leads_down(Path::new(name))) {
        // git-crypt looks for its key in each worktree's own git directory.
        let keys = project.common()?.join(name);
        let link = git_dir.0.join(name);
        if keys.is_dir() && !link.exists() {
            // An earlier link dangles after the repository has moved.
            tree::remove(&link)?;
            fs_err::os::unix::fs::symlink(keys, link)?;
        }
    }
    let git = Git::split(&git_dir.0, worktree);
    let but_lfs = ["ls-files", "--stage", "-z", "--", ":(exclude,attr:filter=lfs)"];
    let listed = git.bytes(&[&but_lfs[..], &WITH_OTHER_FILTER].concat())?;
    let mut unsmudged = Vec::new();
    for entry in git::fields(&listed).filter_map(|entry| str::from_utf8(entry).ok()) {
        let Some((stage, path)) = entry.split_once('\t') else { continue };
        unsmudged.extend(
            worktree.join(path).is_file().then_some((path, stage.split(' ').nth(1).unwrap_or_default())),
        );
    }
    let paths: String = unsmudged.iter().map(|(path, _)| format!("{path}\0")).collect();
    let attributes = git.input(paths).bytes(&["check-attr", "-z", "--stdin", "filter"])?;
    let attributes: Vec<&[u8]> = git::fields(&attributes).collect();
    let mut is_wanted =
        attributes.chunks(3).map(|found| filters.iter().any(|name| found.last() == Some(&name.as_bytes())));
    unsmudged.retain(|_| is_wanted.next().unwrap_or(false));
    let lines: String = unsmudged.iter().map(|(path, _)| format!("{path}\n")).collect();
    let on_disk = git.input(lines).text(&["hash-object", "--no-filters", "--stdin-paths"])?;
    let mut on_disk = on_disk.lines();
    unsmudged.retain(|(_, blob)| on_disk.next() == Some(blob));

    // Git does not write a file that its index takes for current.
    unsmudged.iter().try_for_each(|(path, _)| tree::remove(&worktree.join(path)))?;
    let paths: String = unsmudged.iter().map(|(path, _)| format!("{path}\0")).collect();
    git.input(paths).run(&["checkout-index", "--index", "-z", "--stdin"]).map_err(|error| {
        problem(error, format!("make the git filter {} work in the main checkout", filters.join(", ")))
    })?;
    Ok(unsmudged.into_iter().map(|(path, _)| PathBuf::from(path)).collect())
}
