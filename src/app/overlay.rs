//! A tracked file's berth version, and the way back to the version that git has.

use super::dotenv::{EnvFile, Line, Spelling};
use super::replacements::Replacements;
use super::search::files::{self, Syntax};
use super::sources;
use crate::config::{Port, Text};
use crate::git::gitdir::GitDir;
use crate::sys::store;
use crate::vcs::overlay::reversal::{self, Reversal};
use crate::vcs::overlay::values_file;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// All that decides a worktree's overlays. It is stored with the filter, for git's later checkouts.
#[derive(Serialize, Deserialize, Default, Clone)]
pub struct Overlay {
    pub replacements: Replacements,
    /// Values that the berth had before, which copies of a file may still hold.
    pub former: Replacements,
    pub files: BTreeSet<PathBuf>,
    pub env_edits: BTreeMap<PathBuf, Vec<EnvEdit>>,
}

/// A change to an env file that a database's name or a port does not explain.
#[derive(Serialize, Deserialize, Clone)]
pub struct EnvEdit {
    key: String,
    /// The assignment as git has it. `None` if only the berth has the key.
    main: Option<String>,
    own: String,
}

/// How the search reads the file at `path`, if it is one that is overlaid.
pub fn syntax_of(path: &Path) -> Option<Syntax> {
    let name = store::file_name(path);
    if !sources::is_env_name(name) {
        let is_source = || files::is_source(path.parent().unwrap_or(path), name);
        return files::syntax_of(path).or_else(|| is_source().then_some(Syntax::Source));
    }
    (!sources::is_example(name) && !files::is_for_elsewhere(path.parent()?, name)).then_some(Syntax::Data)
}

impl Overlay {
    /// The one that `checkout` has now. It is empty if there is none.
    pub fn of(checkout: &Path) -> Result<Self> {
        let stored = GitDir::of(checkout).map(|git_dir| store::load(&values_file(&git_dir))).transpose()?;
        Ok(stored.flatten().unwrap_or_default())
    }

    /// Detection reads overlaid files too, and so takes the berth's ports for the main checkout's.
    pub fn clean_port(&self, port: &mut Port) {
        let mut moved = self.replacements.ports.iter().chain(&self.former.ports);
        if let Some(moved) =
            moved.find(|it| port.main.as_ref().is_some_and(|main| main.to_string() == it.own.to_string()))
        {
            port.main = Some(Text::Number(moved.main.into()));
        }
        if let Some(run) = &mut port.run {
            *run = String::from_utf8_lossy(&self.clean(Path::new(""), run.as_bytes())).into_owned();
        }
    }

    /// What git stores for `bytes`.
    pub fn clean(&self, path: &Path, bytes: &[u8]) -> Vec<u8> {
        reversal::apply(&self.shared_reversals(), &reversal::apply(&self.reversals_in(path), bytes))
    }

    /// What the worktree holds for `bytes`. `None` if that could not be cleaned back exactly.
    pub fn smudge(&self, path: &Path, bytes: &[u8]) -> Option<Vec<u8>> {
        let smudged = self.replace(path, &self.edit_env(path, bytes));
        (smudged == bytes || self.clean(path, &smudged) == bytes).then_some(smudged)
    }

    /// With the berth's databases and ports, for a file that git does not see.
    pub fn replace(&self, path: &Path, bytes: &[u8]) -> Vec<u8> {
        syntax_of(path)
            .map_or_else(|| bytes.to_vec(), |syntax| self.replacements.in_file(path, bytes, syntax))
    }

    fn edit_env(&self, path: &Path, bytes: &[u8]) -> Vec<u8> {
        let Some(edits) = self.env_edits.get(path) else { return bytes.to_vec() };
        let mut file = EnvFile::new(bytes.to_vec());
        let keys: BTreeSet<String> = file.entries().into_iter().map(|line| line.key).collect();
        file.replace_assignments(|assignment| {
            edits.iter().find(|edit| edit.main.as_deref() == Some(assignment)).map(|edit| edit.own.clone())
        });
        for edit in edits.iter().filter(|edit| edit.main.is_none() && !keys.contains(&edit.key)) {
            file.add_removable_line(&edit.own);
        }
        file.bytes().to_vec()
    }

    /// Notes what it takes, beyond the replacements, to give the env file `committed` these `values`.
    /// A line that differs from the main checkout's is the branch's own, and keeps all that it can.
    pub fn plan_env(
        &mut self,
        path: &Path,
        committed: &[u8],
        main: &[Line],
        values: &BTreeMap<String, Spelling>,
    ) {
        let file = EnvFile::new(committed.to_vec());
        let lines = file.entries();
        let replaced = EnvFile::new(self.replace(path, committed)).entries();
        let mut edits = Vec::new();
        for (line, replaced) in lines.iter().zip(&replaced) {
            let Some(value) = values.get(&line.key).filter(|value| **value != replaced.spelling) else {
                continue;
            };
            let is_mains = main.iter().any(|it| it.key == line.key && it.spelling == line.spelling);
            if is_mains || replaced.spelling == line.spelling || !same_login(&replaced.spelling, value) {
                let main = Some(file.assignment(line));
                edits.push(EnvEdit { key: line.key.clone(), main, own: file.assignment_with(line, value) });
            }
        }
        // A key that only the main checkout's file has is not the branch's.
        let is_added = |key: &String| !lines.iter().chain(main).any(|line| line.key == *key);
        for (key, value) in values.iter().filter(|(key, _)| is_added(key)) {
            edits.push(EnvEdit { key: key.clone(), main: None, own: format!("{key}={value}") });
        }
        edits.retain(|edit| !edit.main.iter().chain([&edit.own]).any(|text| text.contains(['\n', '\r'])));
        if !edits.is_empty() {
            self.env_edits.insert(path.to_owned(), edits);
        }
    }

    pub fn reversals_in(&self, path: &Path) -> Vec<Reversal> {
        let edits = self.env_edits.get(path).into_iter().flatten();
        let reverse = |edit: &EnvEdit| match &edit.main {
            Some(main) => Reversal::Text { own: edit.own.clone(), main: main.clone() },
            None => Reversal::Line(edit.own.clone()),
        };
        edits.map(reverse).collect()
    }

    pub fn shared_reversals(&self) -> Vec<Reversal> {
        let all = [&self.replacements, &self.former];
        let mut databases: Vec<_> = all.iter().flat_map(|it| &it.databases).collect();
        // A test database's name begins with the development one's.
        databases.sort_by_key(|it| std::cmp::Reverse(it.own.len()));
        let names = databases.iter().map(|it| Reversal::Name { own: it.own.clone(), main: it.main.clone() });
        let ports =
            all.iter().flat_map(|it| &it.ports).map(|it| Reversal::Port { own: it.own, main: it.main });
        let redis_urls = self.env_edits.values().flatten().filter_map(|edit| {
            Some(Reversal::Text { own: redis_url_in(&edit.own)?, main: redis_url_in(edit.main.as_ref()?)? })
        });
        let hosts = all.iter().filter_map(|it| it.host.clone());
        let hosts = hosts.map(|own| Reversal::Name { own, main: "localhost".to_owned() });
        names.chain(hosts).chain(ports).chain(redis_urls).collect()
    }

    /// Goes on cleaning what `earlier` put into files.
    pub fn succeed(&mut self, earlier: &Self) {
        for old in [&earlier.replacements, &earlier.former] {
            let Replacements { databases, ports, host } = &self.replacements;
            if old.host.is_some() && old.host != *host {
                self.former.host = old.host.clone();
            }
            self.former.databases.extend(old.databases.iter().filter(|it| !databases.contains(it)).cloned());
            self.former
                .ports
                .extend(old.ports.iter().filter(|it| ports.iter().all(|now| now.own != it.own)).cloned());
        }
    }
}

fn redis_url_in(assignment: &str) -> Option<String> {
    let line = EnvFile::new(assignment.into()).entries().pop()?;
    line.spelling.raw.starts_with("redis").then_some(line.spelling.raw).filter(|raw| raw.contains("://"))
}

/// Whether two values agree up to a URL's last `@`.
fn same_login(one: &Spelling, other: &Spelling) -> bool {
    let login = |spelling: &Spelling| spelling.raw.rsplit_once('@').map(|(login, _)| login.to_owned());
    login(one) == login(other)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::app::replacements::{MovedPort, RenamedDatabase};
    use crate::database::url::Kind;

    fn overlay() -> Overlay {
        let renamed = |main: &str, own: &str| RenamedDatabase {
            kind: Kind::Postgres,
            port: 5432,
            main: main.to_owned(),
            own: own.to_owned(),
        };
        let moved = |dir: &str, own| MovedPort { dir: dir.into(), main: 3000, own };
        let replacements = Replacements {
            databases: vec![renamed("shop", "shop_1f"), renamed("checks", "shop_1f_test")],
            ports: vec![moved("", 20001), moved("admin", 20002)],
            host: None,
        };
        Overlay { replacements, ..Overlay::default() }
    }

    fn smudged(overlay: &Overlay, path: &str, text: &str) -> Option<String> {
        overlay.smudge(Path::new(path), text.as_bytes()).map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn only_the_databases_name_and_the_port_change() {
        for (path, before, after) in [
            (
                "config.yml",
                "app: shop\nuser: shop\ndatabase: shop\n",
                "app: shop\nuser: shop\ndatabase: shop_1f\n",
            ),
            (
                "db.js",
                "'postgres://shop:shop@localhost/checks'",
                "'postgres://shop:shop@localhost/shop_1f_test'",
            ),
            ("db.js", "'postgres://localhost:5433/shop'", "'postgres://localhost:5433/shop'"),
            ("db.js", "'postgres://db.invalid/shop'", "'postgres://db.invalid/shop'"),
            ("db.js", "'mysql://localhost/shop'", "'mysql://localhost/shop'"),
            ("vite.config.js", "port: 3000, timeout: 3000", "port: 20001, timeout: 3000"),
            ("admin/vite.config.js", "port: 3000", "port: 20002"),
            (
                "src/ui/Page.tsx",
                "get('http://localhost:3000'); port = 3000",
                "get('http://localhost:20001'); port = 3000",
            ),
            (
                "core/store.py",
                "open('postgres://localhost/shop'); db = 'shop'",
                "open('postgres://localhost/shop_1f'); db = 'shop'",
            ),
            ("src/url.test.ts", "parse('http://localhost:3000')", "parse('http://localhost:3000')"),
            ("README.md", "postgres://localhost/shop", "postgres://localhost/shop"),
        ] {
            assert_eq!(smudged(&overlay(), path, before).as_deref(), Some(after));
        }
    }

    #[test]
    fn a_file_that_holds_a_berths_number_by_chance_is_refused() {
        assert_eq!(smudged(&overlay(), "config.yml", "port: 3000\nother_port: 20001"), None);
    }

    #[test]
    fn any_edit_of_an_env_file_is_undone() {
        let committed =
            "\u{feff}URL=postgres://localhost\r\nexport CACHE = 'redis://localhost/0' # a\r\nPORT=";
        let values = [
            ("URL", "postgres://localhost/shop_1f", None),
            ("CACHE", "redis://localhost/15", Some('\'')),
            ("PORT", "20001", None),
            ("ADDED", "1", None),
        ];
        let values = values.map(|(key, value, quote)| (key.to_owned(), Spelling::of(value, quote)));
        let mut overlay = overlay();
        let main = EnvFile::new(committed.into()).entries();
        overlay.plan_env(Path::new(".env"), committed.as_bytes(), &main, &values.into());
        assert_eq!(
            smudged(&overlay, ".env", committed).unwrap(),
            "\u{feff}URL=postgres://localhost/shop_1f\r\nexport CACHE = 'redis://localhost/15' # a\r\nADDED=1\r\nPORT=20001"
        );
        assert_eq!(
            overlay.clean(Path::new(".env.copy"), b"JOBS=redis://localhost/15"),
            b"JOBS=redis://localhost/0"
        );
    }
}
