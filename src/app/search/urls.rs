//! Postgres and MySQL URLs in any wrapping: quoted, in a list, as a default, after another scheme.

use super::expression::variable_in;
use super::words;
use crate::database::url::{Kind, Url};
use std::ops::Range;

pub struct EmbeddedUrl {
    pub kind: Kind,
    pub start: usize,
    /// The database's name.
    pub name: Range<usize>,
    /// All that follows the scheme.
    rest: String,
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

pub fn find(line: &str) -> Vec<EmbeddedUrl> {
    let mut found: Vec<EmbeddedUrl> =
        line.match_indices("://").filter_map(|(at, _)| url_at(line, at)).collect();
    found.extend(line.match_indices("@tcp(").filter_map(|(at, _)| go_mysql_at(line, at)));
    found
}

/// Where the run of bytes that pass `test` and end at `end` begins.
fn run_start(line: &str, end: usize, test: impl Fn(u8) -> bool) -> usize {
    end - line.as_bytes()[..end].iter().rev().take_while(|byte| test(**byte)).count()
}

fn name_from(line: &str, start: usize) -> Range<usize> {
    start..start + line.as_bytes()[start..].iter().take_while(|byte| is_name_byte(**byte)).count()
}

fn url_at(line: &str, separator: usize) -> Option<EmbeddedUrl> {
    let start = run_start(line, separator, |byte| byte.is_ascii_alphanumeric() || byte == b'+');
    let kind = words::kind_named(&line[start..separator]).filter(|kind| *kind != Kind::Redis)?;
    let from = separator + 3;
    let rest = &line[from..from + length(&line[from..])];
    // A password may hold a `/`, and a query an `@`.
    let before_query = rest.split('?').next().unwrap_or_default();
    let host = before_query.rfind('@').map_or(0, |at| at + 1);
    let in_path = || before_query[host..].find('/').map(|slash| host + slash + 1);
    let offset = rest.find("dbname=").map(|at| at + "dbname=".len()).or_else(in_path)?;
    let name = name_from(line, from + offset);
    let is_whole = !line[name.end..].starts_with(['.', '%', '/']);
    is_whole.then(|| EmbeddedUrl { kind, start, name, rest: rest.to_owned() })
}

/// Go's MySQL driver writes `user:password@tcp(host:port)/name`.
fn go_mysql_at(line: &str, at: usize) -> Option<EmbeddedUrl> {
    let start = run_start(line, at, |byte| !b" \t\"'`=/".contains(&byte));
    let address = at + "@tcp(".len();
    let close = address + line[address..].find(")/")?;
    let rest = format!("{}@{}", &line[start..at], &line[address..close]);
    Some(EmbeddedUrl { kind: Kind::Mysql, start, name: name_from(line, close + 2), rest })
}

/// How much of `text` belongs to the URL. Brackets inside it hold interpolations.
fn length(text: &str) -> usize {
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'{' | b'(' | b'[' => depth += 1,
            b'}' | b')' | b']' if depth > 0 => depth -= 1,
            _ if depth == 0 && b" \t\"'`,;<>\\})]".contains(&byte) => return at,
            _ => {}
        }
    }
    text.len()
}

impl EmbeddedUrl {
    /// With each interpolation replaced by its variable's value, by its default, or by nothing.
    pub fn resolve(&self, lookup: &dyn Fn(&str) -> Option<String>) -> Option<Url> {
        let fill = |found: &regex_lite::Captures<'_>| {
            let inside = found.iter().skip(1).flatten().next().map_or("", |group| group.as_str());
            let default = inside.split_once(':').map_or("", |(_, default)| default.trim_start_matches('-'));
            variable_in(inside).and_then(lookup).unwrap_or_else(|| default.to_owned())
        };
        let rest = match self.rest.contains(['$', '{']) {
            true => crate::pattern!(r"[$#]?\{([^}]*)\}|\$\(([^)]*)\)|\$([A-Z_]{2,})")
                .replace_all(&self.rest, fill),
            false => self.rest.as_str().into(),
        };
        Url::parse(&format!("{}://{rest}", self.kind.scheme()))
    }
}
