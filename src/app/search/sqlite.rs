//! The SQLite files that a configuration file names for development.

use super::outline::Outline;
use super::words::Environment;

pub struct NamedFile {
    /// As it is spelled, less any scheme.
    pub path: String,
    /// What the code puts in front of it.
    pub base: Base,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Base {
    /// Nothing, so it starts where the app does.
    Nothing,
    /// The folder of the file that names it.
    OwnFolder,
    Unknown,
}

pub fn find(outline: &Outline<'_>) -> Vec<NamedFile> {
    let spelled = crate::pattern!(
        r#"(?:["'`]|: )(?:sqlite3?(?:\+\w+)?:(?:///?)?|file:)?([\w./-]*\w\.(?:sqlite3?|db))(?:["'`?]|$)"#
    );
    let mut found = Vec::new();
    for (range, scope) in &outline.lines {
        let line = &outline.text[range.clone()];
        let path =
            if line.contains(".db") || line.contains(".sqlite") { spelled.captures(line) } else { None };
        let Some(path) = path.and_then(|it| it.get(1)) else { continue };
        let before = &line[..path.start()];
        let is_for_development =
            outline.environment_at(range.start + path.start(), *scope) < Environment::Test;
        // Such as `import x from "./app.db"`, and `db: config.db`.
        let is_code = crate::pattern!(r"\b(?:from|import|require)\b[ (]*.$").is_match(before)
            || (before.ends_with(": ") && outline.syntax != super::files::Syntax::Data);
        let base = if crate::pattern!(r"__dirname|import\.meta").is_match(before) {
            Base::OwnFolder
        } else if crate::pattern!(r"(?:[+,/]\s*|\})(?:[^=:|?]*)$").is_match(before.trim_end_matches('/')) {
            Base::Unknown
        } else {
            Base::Nothing
        };
        if is_for_development && !is_code {
            found.push(NamedFile { path: path.as_str().to_owned(), base });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::app::search::files::Syntax;

    #[test]
    fn a_file_is_found_with_what_its_path_starts_from() {
        for (text, expected) in [
            ("connection: { filename: './dev.sqlite3' },", Some(("./dev.sqlite3", Base::Nothing))),
            ("client: 'x', filename: process.env.FILE || 'a.db',", Some(("a.db", Base::Nothing))),
            ("URL = \"sqlite+aiosqlite:///./data/a.db\"", Some(("./data/a.db", Base::Nothing))),
            ("storage: path.join(__dirname, '../a.sqlite'),", Some(("../a.sqlite", Base::OwnFolder))),
            ("storage: path.join(os.homedir(), 'a.db'),", Some(("a.db", Base::Unknown))),
            ("test: {\n  filename: 'test.db'\n}", None),
            ("import store from './store.db'", None),
            ("store: config.db", None),
        ] {
            let found = find(&Outline::new(text, Syntax::Code, Environment::Unstated));
            assert_eq!(found.first().map(|it| (it.path.as_str(), it.base)), expected, "{text}");
        }
    }
}
