//! Finds a checkout's env files and configuration files, and reads them.

use super::{DEVELOPMENT, Layer, SettingsFile, Source, Sources, has_word, is_env_name, is_example};
use crate::app::dotenv::EnvFile;
use crate::app::search::{References, databases, files};
use crate::app::{compose, mise};
use crate::project::Project;
use crate::sys::{ignores, problem, store};
use anyhow::Result;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};

const BACKUPS: [&str; 8] = ["bak", "backup", "old", "orig", "swp", "swo", "save", "vault"];
/// Python's and Go's settings libraries can be strict about keys, and pydantic-settings is by default.
const STRICT_PROJECTS: [&str; 4] = ["pyproject.toml", "requirements.txt", "Pipfile", "go.mod"];

fn mode_of(file: &Path) -> Result<u32> {
    Ok(fs_err::metadata(file)?.permissions().mode() & 0o777)
}

impl Sources {
    pub fn load(project: &Project) -> Result<Self> {
        let mut sources = Self::default();
        let mut ignores = project.ignores(&project.main);
        let is_wanted = |folder: &Path, name: &str| {
            is_env_name(name)
                || name == "env.example"
                || compose::is_file_name(name)
                || STRICT_PROJECTS.contains(&name)
                || files::syntax_in(folder, name).is_some()
        };
        let paths = ignores.search_by_place(is_wanted, |_| false);
        for path in &paths {
            let name = store::file_name(path);
            if STRICT_PROJECTS.contains(&name) && !ignores::is_aside(store::parent(path)?) {
                sources.strict_dirs.insert(store::parent(path)?.to_owned());
            } else if name.starts_with("vite.config.") {
                sources.vite_dirs.insert(store::parent(path)?.to_owned());
            }
        }
        sources.read(&project.main, paths, &mut |path| ignores.covers(path))?;
        Ok(sources)
    }

    /// The env files that are in `dir` of `checkout`, and in the folders above it.
    pub fn around(checkout: &Path, dir: &Path) -> Result<Self> {
        let names = DEVELOPMENT.into_iter().chain([".env.test", ".env.test.local", ".env.testing"]);
        let paths = names.flat_map(|name| dir.ancestors().map(move |folder| folder.join(name)));
        let mut sources = Self::default();
        sources.read(checkout, paths.collect(), &mut |_| true)?;
        Ok(sources)
    }

    /// Takes in files that the search does not reach, since they are in ignored folders.
    pub fn add_included<'a>(&mut self, main: &Path, paths: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
        let is_new = |path: &&PathBuf| {
            let is_source = is_env_name(store::file_name(path)) || files::syntax_of(path).is_some();
            is_source && !self.has_settings_file(path)
        };
        let paths: Vec<PathBuf> = paths.filter(is_new).cloned().collect();
        if paths.is_empty() { Ok(()) } else { self.read(main, paths, &mut |_| true) }
    }

    /// The lower, the stronger. Vite alone ranks a mode's file above `.env.local`.
    fn rank(&self, path: &Path) -> usize {
        let rank = DEVELOPMENT.iter().position(|name| path.ends_with(name)).unwrap_or(DEVELOPMENT.len());
        let is_vites = path.parent().is_some_and(|dir| self.vite_dirs.contains(dir));
        2 * rank + if is_vites && path.ends_with(".env.local") { 3 } else { 0 }
    }

    fn read(
        &mut self,
        main: &Path,
        mut paths: Vec<PathBuf>,
        is_ignored: &mut dyn FnMut(&Path) -> bool,
    ) -> Result<()> {
        paths.sort_by_cached_key(|path| {
            (path.iter().count(), path.parent().map(Path::to_owned), self.rank(path))
        });
        for path in paths {
            let name = store::file_name(&path);
            if has_word(name, &BACKUPS) || name.ends_with('~') {
                continue;
            } else if !is_env_name(name) && name != "env.example" && !compose::is_file_name(name) {
                self.read_settings(main, &path, is_ignored(&path));
            } else if ignores::is_aside(store::parent(&path)?) && !is_ignored(&path) {
                continue;
            } else if compose::is_file_name(name) {
                self.compose_files.push(path);
            } else if is_example(name) {
                self.examples.push(path);
            } else {
                self.read_env(main, path)?;
            }
        }
        self.expand();
        Ok(())
    }

    fn read_settings(&mut self, main: &Path, path: &Path, is_ignored: bool) {
        let Some(syntax) = files::syntax_of(path) else { return };
        let Some(bytes) = files::read(&main.join(path)) else { return };
        if !is_ignored && !databases::may_be_in(&bytes) {
            return;
        }
        let found = References::in_file(path, &bytes, syntax);
        if !found.databases.is_empty() || (is_ignored && (!found.ports.is_empty() || mise::is_settings(path)))
        {
            let mode = mode_of(&main.join(path)).unwrap_or(0o600);
            let path = path.to_owned();
            self.settings_files.push(SettingsFile {
                path,
                bytes,
                mode,
                is_ignored,
                databases: found.databases,
            });
        }
    }

    fn read_env(&mut self, main: &Path, path: PathBuf) -> Result<()> {
        let name = store::file_name(&path);
        let file = main.join(&path);
        let Some(bytes) = store::read_optional(&file)? else {
            self.unreadable.extend(file.metadata().is_ok_and(|it| it.file_type().is_fifo()).then_some(path));
            return Ok(());
        };
        if bytes.contains(&0) {
            // Such as `.env.gpg`. No loader reads it as it is.
            if !DEVELOPMENT.contains(&name) && !bytes.starts_with(b"\xff\xfe") {
                return Ok(());
            }
            return Err(problem(
                format!("{} is not UTF-8 text; it may be UTF-16", path.display()),
                "save it as UTF-8",
            ));
        }
        let layer = match name {
            _ if ignores::is_aside(store::parent(&path)?) => Layer::Other,
            _ if DEVELOPMENT.contains(&name) => Layer::Development,
            _ if has_word(name, &["test", "testing"]) => Layer::Test,
            _ => Layer::Other,
        };
        self.add(Source { path, file: EnvFile::new(bytes), mode: mode_of(&file)?, layer });
        Ok(())
    }
}
