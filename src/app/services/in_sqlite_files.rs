//! The SQLite files of an app whose variables name no database.

use super::Services;
use crate::app::search::sqlite::{Base, NamedFile};
use crate::app::sources::Sources;
use crate::config::{DatabaseSettings, InitialData};
use crate::database::sqlite::{self, Reference};
use crate::sys::tree;
use std::path::{Path, PathBuf};

impl Services {
    /// Those of `database.sqlite`, or else those that the configuration files name.
    pub(super) fn add_sqlite_files(&mut self, sources: &Sources, database: &DatabaseSettings, main: &Path) {
        let configured = &database.sqlite;
        let mut paths = configured.to_vec();
        if self.main.is_some() || self.sqlite().next().is_some() {
            return;
        } else if self.has_database() {
            // Only settings name a server, and those may be some other tool's.
            let in_use = paths.iter().filter(|path| main.join(path).is_file());
            return self.default_sqlite.extend(in_use.map(|path| Reference::inside(main, path)));
        }
        for file in sources.settings_files.iter().filter(|_| configured.is_empty()) {
            for named in &file.sqlite {
                let (list, name) = match locate(named, &file.path, main) {
                    Some(path) if paths.contains(&path) => continue,
                    Some(path) => {
                        paths.push(path);
                        (&mut self.own_files, file.path.display().to_string())
                    }
                    None => (&mut self.unknown_files, file.path.display().to_string()),
                };
                if !list.contains(&name) {
                    list.push(name);
                }
            }
        }
        // Where the app has run, a file that it has not made was misread.
        if configured.is_empty() && paths.iter().any(|path| main.join(path).exists()) {
            paths.retain(|path| main.join(path).exists());
        }
        // No step will write to these, so a wrong guess costs only a copy.
        if database.from == InitialData::Auto && paths.iter().all(|path| !main.join(path).exists()) {
            paths.splice(..0, sources.sqlite_files.iter().cloned());
        }
        self.default_sqlite.extend(paths.iter().map(|path| Reference::inside(main, path)));
    }
}

/// Where each checkout has the file that `settings` names. `None` if it may be outside them.
fn locate(named: &NamedFile, settings: &Path, main: &Path) -> Option<PathBuf> {
    let from = |folder: &Path| {
        let is_joined = named.base != Base::Nothing;
        let path = if is_joined { named.path.trim_start_matches('/') } else { &named.path };
        let inside = tree::resolve(&main.join(folder).join(path)).strip_prefix(main).ok()?.to_owned();
        Path::new(path).is_relative().then_some(inside)
    };
    let mut folders = settings.ancestors().skip(1);
    let is_app = |folder: &&Path| {
        ["package.json", "pyproject.toml", "requirements.txt"]
            .iter()
            .any(|it| main.join(folder).join(it).exists())
    };
    let present = folders.clone().filter_map(from).find(|path| sqlite::is_database(&main.join(path)));
    present.or_else(|| match named.base {
        Base::Nothing => from(folders.find(is_app).unwrap_or(Path::new(""))),
        Base::OwnFolder => from(folders.next()?),
        Base::Unknown => None,
    })
}
