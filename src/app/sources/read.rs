//! Finds a checkout's env files and configuration files, and reads them.

use super::{DEVELOPMENT, EXAMPLES, Layer, SettingsFile, Source, Sources, has_word, is_env_name, is_example};
use crate::app::dotenv::{EnvFile, Spelling};
use crate::app::search::{References, databases, files, ports};
use crate::app::{compose, mise};
use crate::database::sqlite;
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

fn has_sqlite_ending(name: &str) -> bool {
    [".db", ".sqlite", ".sqlite3"].iter().any(|ending| name.ends_with(ending))
}

/// Whether it is what a developer makes from a sample beside it, as `config.ts` from `config.ts.example`.
fn has_example(file: &Path) -> bool {
    let name = store::file_name(file);
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    let samples =
        EXAMPLES.iter().flat_map(|word| [format!("{name}.{word}"), format!("{stem}.{word}.{ending}")]);
    samples.map(|sample| file.with_file_name(sample)).any(|sample| sample.exists())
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
                || has_sqlite_ending(name)
                || files::syntax_in(folder, name).is_some()
        };
        let paths = ignores.search_by_place(is_wanted, |_| false);
        for path in &paths {
            let name = store::file_name(path);
            if (STRICT_PROJECTS.contains(&name) || name == "package.json")
                && !ignores::is_aside(store::parent(path)?)
            {
                sources.manifests.push(project.main.join(path));
            }
            if has_sqlite_ending(name)
                && ignores.covers(path)
                && sqlite::is_database(&project.main.join(path))
            {
                sources.sqlite_files.push(path.clone());
            } else if STRICT_PROJECTS.contains(&name) && !ignores::is_aside(store::parent(path)?) {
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
        let names = DEVELOPMENT.into_iter().chain(mise::NAMES).chain([
            ".env.test",
            ".env.test.local",
            ".env.testing",
        ]);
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
        let names = mise::NAMES.iter().rev().chain(&DEVELOPMENT);
        let rank = names.take_while(|name| !path.ends_with(name)).count();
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
                if mise::NAMES.contains(&name) && !ignores::is_aside(store::parent(&path)?) {
                    self.read_mise(main, &path);
                }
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
        if !is_ignored && !databases::may_be_in(&bytes) && !ports::may_name_metrics(&bytes) {
            return;
        }
        let found = References::in_file(path, &bytes, syntax);
        let metrics_port = found.ports.iter().find(|port| port.is_for_metrics).map(|port| port.number);
        // Without its own copy of its settings, mise would apply the main checkout's.
        let is_needed = is_ignored && (mise::is_settings(path) || has_example(&main.join(path)));
        if is_needed
            || metrics_port.is_some()
            || !found.databases.is_empty()
            || !found.sqlite.is_empty()
            || (is_ignored && !found.ports.is_empty())
        {
            let mode = mode_of(&main.join(path)).unwrap_or(0o600);
            let path = path.to_owned();
            self.settings_files.push(SettingsFile {
                path,
                bytes,
                mode,
                is_ignored,
                is_needed,
                databases: found.databases,
                sqlite: found.sqlite,
                metrics_port,
            });
        }
    }

    fn read_mise(&mut self, main: &Path, path: &Path) {
        let lines: String = mise::variables(&main.join(path))
            .iter()
            .map(|(key, value)| format!("{key}={}\n", Spelling::of(value, None)))
            .collect();
        if !lines.is_empty() {
            let path = path.with_file_name(format!("[env] of {}", store::file_name(path)));
            let file = EnvFile::new(lines.into_bytes());
            self.add(Source { path, file, mode: 0, layer: Layer::Development, is_env_file: false });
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
        self.add(Source { path, file: EnvFile::new(bytes), mode: mode_of(&file)?, layer, is_env_file: true });
        Ok(())
    }
}
