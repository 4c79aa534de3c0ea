//! A text as settings in nested scopes. Indentation, braces and `[sections]` open scopes, in any language.

use super::files::Syntax;
use super::words::Environment;
use std::collections::HashMap;
use std::ops::Range;

/// A longer line is generated, and is not taken apart.
const LONGEST_LINE: usize = 4096;
/// Bounds the work for each setting in a text that is nested without end.
const DEEPEST: usize = 32;

pub struct Setting<'a> {
    pub key: &'a str,
    /// The whole expression, with its quotes.
    pub value: Range<usize>,
    pub scope: usize,
    /// Whether a bare word in it is text.
    pub is_data: bool,
}

struct Block<'a> {
    /// The line or the key that opens it.
    label: &'a str,
    parent: Option<usize>,
    /// Indexes into [`Outline::settings`].
    settings: Vec<usize>,
}

pub struct Outline<'a> {
    pub text: &'a str,
    pub syntax: Syntax,
    /// In the order of their values.
    pub settings: Vec<Setting<'a>>,
    /// The lines that are not comments, each with its scope.
    pub lines: Vec<(Range<usize>, usize)>,
    scopes: Vec<Block<'a>>,
    /// The scopes that YAML's `&name` marks.
    anchors: HashMap<&'a str, usize>,
    /// What the file's name says.
    environment: Environment,
}

fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.-<".contains(&byte)
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a str, syntax: Syntax, environment: Environment) -> Self {
        let mut outline = Self {
            text,
            syntax,
            environment,
            settings: Vec::new(),
            lines: Vec::new(),
            scopes: Vec::new(),
            anchors: HashMap::new(),
        };
        let mut document = outline.open("", None);
        let mut section = document;
        let mut indented: Vec<(usize, usize)> = Vec::new();
        let mut next = 0;
        for whole in text.split(['\n', '\r']) {
            let offset = next;
            next += whole.len() + 1;
            let unmarked = whole.trim_start_matches('\u{feff}');
            let indent = unmarked.len() - unmarked.trim_start().len();
            let start = offset + whole.len() - unmarked.len() + indent;
            let line = unmarked.trim();
            if line == "---" {
                document = outline.open("", None);
                section = document;
                indented.clear();
            } else if indent == 0 && line.starts_with('[') && line.ends_with(']') && !line.contains('{') {
                section = outline.open(line, Some(document));
                indented.clear();
            } else if !line.is_empty() && !is_comment(line) {
                while indented.pop_if(|(depth, _)| *depth >= indent).is_some() {}
                let mut scope = indented.last().map_or(section, |(_, scope)| *scope);
                let mut depth = indent;
                if line.starts_with("- ") {
                    scope = outline.open("", Some(scope));
                    indented.push((depth, scope));
                    depth += 2;
                }
                let inner = outline.add_line(start..start + line.len(), scope, document);
                indented.push((depth, inner));
            }
        }
        outline
    }

    fn open(&mut self, label: &'a str, parent: Option<usize>) -> usize {
        self.scopes.push(Block { label, parent, settings: Vec::new() });
        self.scopes.len() - 1
    }

    /// Gives the scope of the lines that are indented under it.
    fn add_line(&mut self, range: Range<usize>, scope: usize, document: usize) -> usize {
        let line = &self.text[range.clone()];
        self.lines.push((range.clone(), scope));
        if line.len() > LONGEST_LINE {
            return self.open("", Some(scope));
        }
        self.scan(range, scope, self.syntax == Syntax::Data);
        // Spring says in one of a document's settings which environment all of them are for.
        if line.contains("on-profile") || line.starts_with("profiles:") {
            self.scopes[document].label = line;
        }
        let inner = self.open(line, Some(scope));
        if let Some((_, anchor)) = line.split_once(": &") {
            self.anchors.insert(anchor.split(' ').next().unwrap_or_default(), inner);
        }
        inner
    }

    fn scan(&mut self, range: Range<usize>, scope: usize, is_data: bool) {
        let text = self.text;
        let bytes = &text.as_bytes()[..range.end];
        let mut open = vec![scope];
        let mut last_key = "";
        let mut at = range.start;
        while let Some(&byte) = bytes.get(at) {
            let current = open.last().copied().unwrap_or(scope);
            let token = match byte {
                _ if starts_comment(bytes, at) => return,
                b'"' | b'\'' | b'`' => at + 1..closing_quote(bytes, at),
                _ if is_key_byte(byte) => {
                    at..at + bytes[at..].iter().take_while(|it| is_key_byte(**it)).count()
                }
                _ => {
                    match byte {
                        b'{' => open.push(self.open(last_key, Some(current))),
                        b'}' => drop(open.pop()),
                        _ => {}
                    }
                    at += 1;
                    continue;
                }
            };
            let is_quoted = token.start > at;
            at = (token.end + usize::from(is_quoted)).min(bytes.len());
            if let Some(value) = value_after(bytes, at) {
                at = value.start;
                last_key = self.key_for(&text[token], current);
                self.scopes[current].settings.push(self.settings.len());
                self.settings.push(Setting { key: last_key, value, scope: current, is_data });
            } else if is_quoted && text[token.clone()].contains('=') {
                // A command or a connection string, with settings of its own.
                let inside = self.open(last_key, Some(current));
                self.scan(token, inside, true);
            }
        }
    }

    /// XML's `name="DB_NAME" value="shop"` is one setting.
    fn key_for(&self, key: &'a str, scope: usize) -> &'a str {
        match self.settings.last() {
            Some(before) if key == "value" && before.key == "name" && before.scope == scope => {
                self.text[before.value.clone()].trim_matches(['"', '\''])
            }
            _ => key,
        }
    }

    /// `scope`, and those around it.
    pub fn around(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |scope| self.scopes[*scope].parent).take(DEEPEST)
    }

    pub fn labels(&self, scope: usize) -> impl Iterator<Item = &'a str> {
        self.around(scope).map(|scope| self.scopes[scope].label)
    }

    /// The settings of `scope`, and then those that it takes over with YAML's `<<`.
    pub fn settings_in(&self, scope: usize) -> impl Iterator<Item = &Setting<'a>> {
        let own = |scope: usize| self.scopes[scope].settings.iter().map(|index| &self.settings[*index]);
        let merged = move |scope: &usize| {
            let alias = own(*scope).find(|setting| setting.key == "<<")?;
            self.anchors.get(self.text[alias.value.clone()].trim_start_matches('*')).copied()
        };
        std::iter::successors(Some(scope), merged).take(DEEPEST).flat_map(own)
    }

    /// The innermost setting whose value has `offset`.
    pub fn setting_at(&self, offset: usize) -> Option<&Setting<'a>> {
        let started = self.settings.partition_point(|setting| setting.value.start <= offset);
        self.settings[..started].iter().rev().take(DEEPEST).find(|setting| setting.value.contains(&offset))
    }

    /// For what is at `offset`, on a line of `scope`.
    pub fn environment_at(&self, offset: usize, scope: usize) -> Environment {
        let (key, scope) =
            self.setting_at(offset).map_or(("", scope), |setting| (setting.key, setting.scope));
        self.labels(scope).chain([key]).map(Environment::of).fold(self.environment, Environment::max)
    }
}

fn is_comment(line: &str) -> bool {
    ["#", "//", ";", "/*", "* ", "<!--"].iter().any(|mark| line.starts_with(mark))
}

fn starts_comment(bytes: &[u8], at: usize) -> bool {
    at > 0 && bytes[at - 1] == b' ' && (bytes[at..].starts_with(b"# ") || bytes[at..].starts_with(b"// "))
}

/// The end of the text, if the quote at `open` is not closed.
pub fn closing_quote(bytes: &[u8], open: usize) -> usize {
    (open + 1..bytes.len())
        .find(|at| bytes[*at] == bytes[open] && bytes[at - 1] != b'\\')
        .unwrap_or(bytes.len())
}

/// The value, if a key that ends at `key_end` is given one.
fn value_after(bytes: &[u8], key_end: usize) -> Option<Range<usize>> {
    let skip =
        |from: usize, set: &[u8]| from + bytes[from..].iter().take_while(|it| set.contains(it)).count();
    let sign = skip(key_end, b" \t]");
    let sign_end = match &bytes[sign..] {
        [b'=', b'=' | b'~', ..] => return None,
        [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => sign + 2,
        [b'=', ..] | [b':'] | [b':', b' ' | b'\t' | b'"' | b'\'' | b'{', ..] => sign + 1,
        [b':', ..] if bytes[key_end - 1] == b'"' => sign + 1,
        _ => return None,
    };
    let start = skip(sign_end, b" \t");
    // As in a shell or a connection string, where a space ends the value.
    let is_tight = start == key_end + 1 && bytes[key_end] == b'=';
    let mut depth = 0;
    let mut at = start;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            _ if starts_comment(bytes, at) => break,
            b'"' | b'\'' | b'`' => at = closing_quote(bytes, at),
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' | b',' | b';' if depth == 0 => break,
            b')' | b']' | b'}' => depth -= 1,
            b' ' | b'&' if is_tight && depth == 0 => break,
            _ => {}
        }
        at += 1;
    }
    Some(start..start + bytes[start..at.min(bytes.len())].trim_ascii_end().len())
}
