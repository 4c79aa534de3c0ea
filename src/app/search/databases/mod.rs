//! The Postgres and MySQL databases that a text names: in a URL, or in a group of settings.

use super::expression::{Expression, variable_in};
use super::files::Syntax;
use super::outline::{Outline, Setting};
use super::urls::{self, EmbeddedUrl};
use super::words::{self, Environment};
use crate::database::url::{Kind, Server};
use std::ops::Range;

/// How many of a scope's settings are looked through for a login.
const MOST_SIBLINGS: usize = 500;

pub struct NamedDatabase {
    /// Where its name is. The user, the password and the app may be called the same.
    pub span: Range<usize>,
    pub name: String,
    /// `None` for a bare name, with nothing beside it to say that it is on a server.
    pub kind: Option<Kind>,
    pub environment: Environment,
    /// The setting's key, if it has one.
    pub key: String,
    /// The variable that is used in its place, if that is set.
    pub fallback_of: Option<String>,
    url: Option<EmbeddedUrl>,
    login: [Expression; 4],
}

impl NamedDatabase {
    /// The host, port, user and password, as far as the text and the variables that it reads state them.
    pub fn stated_login(&self, lookup: &dyn Fn(&str) -> Option<String>) -> [Option<String>; 4] {
        let [host, port, user, password] = self.login.each_ref().map(|part| part.value(lookup));
        match self.url.as_ref().and_then(|url| url.resolve(lookup)) {
            Some(url) => {
                let own = url.server(&|_| None);
                let port = Some(own.port.to_string()).filter(|port| url.to_string().contains(port));
                [own.host, port, own.user.or(user), own.password.or(password)]
            }
            None => [host, port, user, password],
        }
    }

    /// Whether `name` is only the start of one that the code puts together.
    pub fn is_partial(&self) -> bool {
        self.name.ends_with(['_', '-'])
    }

    /// Whether this can be that database on this machine. What a variable decides could be anything.
    pub fn may_be(&self, name: &str, kind: Kind, port: u16) -> bool {
        if self.name != name || self.kind.is_some_and(|own| own != kind) {
            return false;
        }
        let [host, own_port, ..] = self.stated_login(&|_| Some(String::new()));
        let own_port = own_port.and_then(|text| text.parse::<u16>().ok());
        Server::new(kind, [host, None, None, None], &|_| None).is_local()
            && own_port.is_none_or(|it| it == port)
    }

    pub fn server(&self, kind: Kind, lookup: &dyn Fn(&str) -> Option<String>) -> Server {
        let mut server = Server::new(kind, self.stated_login(lookup), lookup);
        if let Some(url) = self.url.as_ref().and_then(|url| url.resolve(lookup)) {
            server.options = url.server(lookup).options;
        }
        server
    }
}

/// A quick test that most texts fail.
pub fn may_be_in(bytes: &[u8]) -> bool {
    let lower = bytes.to_ascii_lowercase();
    let marks = ["postg", "pgsql", "mysql", "ecto://", "@tcp(", "database", "db", "sqlite"];
    marks.iter().any(|mark| memchr::memmem::find(&lower, mark.as_bytes()).is_some())
}

pub fn find(outline: &Outline<'_>) -> Vec<NamedDatabase> {
    let in_urls = outline.lines.iter().flat_map(|(line, scope)| {
        let found = urls::find(&outline.text[line.clone()]);
        found.into_iter().map(|url| in_url(outline, line.start, *scope, url))
    });
    let settings = if outline.syntax == Syntax::Source { &[] } else { outline.settings.as_slice() };
    let in_settings = settings.iter().filter_map(|setting| in_setting(outline, setting));
    let mut found: Vec<NamedDatabase> = in_urls.chain(in_settings).collect();
    found.retain(|it| is_name(&it.name) && it.environment != Environment::Deployed);
    found.sort_by_key(|it| it.span.start);
    found.dedup_by_key(|it| it.span.start);
    found
}

fn is_name(text: &str) -> bool {
    text.bytes().all(urls::is_name_byte)
        && text.bytes().any(|byte| byte.is_ascii_alphabetic())
        && !["true", "false", "null", "none"].contains(&text.to_ascii_lowercase().as_str())
}

fn in_url(outline: &Outline<'_>, line_start: usize, scope: usize, url: EmbeddedUrl) -> NamedDatabase {
    let start = line_start + url.start;
    let span = line_start + url.name.start..line_start + url.name.end;
    let setting = outline.setting_at(start);
    let code_before = &outline.text[setting.map_or(line_start, |it| it.value.start)..start];
    NamedDatabase {
        name: outline.text[span.clone()].to_owned(),
        span,
        kind: Some(url.kind),
        environment: outline.environment_at(start, scope),
        key: setting.map(|it| it.key.to_owned()).unwrap_or_default(),
        fallback_of: variable_in(code_before).map(str::to_owned),
        // JDBC keeps the user and the password in settings of their own.
        login: setting.map(|it| Group::of(outline, it).login()).unwrap_or_default(),
        url: Some(url),
    }
}

fn in_setting(outline: &Outline<'_>, setting: &Setting<'_>) -> Option<NamedDatabase> {
    let is_plain_name = setting.key.eq_ignore_ascii_case("name");
    if !is_plain_name && !may_be_in(setting.key.as_bytes()) {
        return None;
    }
    let headings: Vec<&str> = outline.labels(setting.scope).take(2).collect();
    let is_under_database =
        || headings.iter().flat_map(|it| words::split(it)).any(|it| words::means_database(&it));
    let group = Group::of(outline, setting);
    if !(words::is_name_key(&group.key) || (is_plain_name && is_under_database())) {
        return None;
    }
    let value = Expression::of(outline, setting);
    let (name, span) = value.literal?;
    let login = group.login();
    let driver = group.driver();
    let context = format!("{} {} {}", driver.as_deref().unwrap_or(""), setting.key, headings[0]);
    let named = words::kind_named(&context);
    if words::names_other_store(&context) || named == Some(Kind::Redis) {
        return None;
    }
    let stated = login.each_ref().map(|part| part.variable.is_some() || part.literal.is_some());
    let has_address = stated[0] || stated[1];
    let is_on_server =
        has_address && (stated.iter().filter(|it| **it).count() >= 2 || setting.key == "dbname");
    let kind = match named {
        Some(kind) => Some(kind),
        None if is_on_server => Some(words::kind_by_login(login[1].literal(), login[2].literal())?),
        // `database = postgres` chooses a product, and `name` alone could be anything's.
        None if is_plain_name || words::kind_named(&name).is_some() => return None,
        None => None,
    };
    Some(NamedDatabase {
        environment: outline.environment_at(span.start, setting.scope),
        span,
        name,
        kind,
        key: setting.key.to_owned(),
        fallback_of: value.variable,
        url: None,
        login,
    })
}

/// The settings that go with one: those in its scope that share its prefix.
struct Group<'a> {
    outline: &'a Outline<'a>,
    scope: usize,
    key: Vec<String>,
}

impl<'a> Group<'a> {
    fn of(outline: &'a Outline<'a>, setting: &Setting<'_>) -> Self {
        Self { outline, scope: setting.scope, key: words::of_key(setting.key) }
    }

    fn login(&self) -> [Expression; 4] {
        words::LOGIN.map(|role| self.member(self.scope, role).unwrap_or_default())
    }

    /// Knex has it one level further out than the login.
    fn driver(&self) -> Option<String> {
        let members =
            self.outline.around(self.scope).take(2).filter_map(|scope| self.member(scope, words::DRIVER));
        members.filter_map(|member| member.literal().map(str::to_owned)).next()
    }

    /// The setting in `scope` whose key ends in one of `role`, and has the most in common with ours.
    fn member(&self, scope: usize, role: &[&str]) -> Option<Expression> {
        let is_bare = self.key.len() == 1 || self.key == ["db", "name"];
        let fit = |setting: &Setting<'_>| {
            // `Server=` is how SQL Server's connection strings begin.
            let words = if setting.key == "Server" { Vec::new() } else { words::of_key(setting.key) };
            let (last, prefix) = words.split_last()?;
            let is_shared = |word: &String| self.key.contains(word) || words::means_database(word);
            // Beside `DB_NAME`, a bare `PORT` is the app's own.
            let is_ours = match prefix {
                [] => is_bare && !(setting.key.starts_with(char::is_uppercase) && self.key.len() > 1),
                _ => prefix.iter().all(is_shared),
            };
            (is_ours && role.contains(&last.as_str())).then_some(prefix.len())
        };
        let siblings = self.outline.settings_in(scope).take(MOST_SIBLINGS);
        let fitting = siblings.filter_map(|setting| Some((fit(setting)?, setting)));
        let valued =
            fitting.filter(|(_, setting)| !self.outline.text[setting.value.clone()].starts_with('{'));
        let (_, best) = valued.min_by_key(|(shared, _)| std::cmp::Reverse(*shared))?;
        Some(Expression::of(self.outline, best))
    }
}

#[cfg(test)]
mod tests;
