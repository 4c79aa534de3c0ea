//! One env file, edited in place: every byte outside a changed value stays as it is.

use std::ops::Range;

const BOM: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Default)]
pub struct EnvFile(Vec<u8>);

/// A value as it is written.
#[derive(Clone, PartialEq, Debug)]
pub struct Spelling {
    pub quote: Option<char>,
    /// What is between the quotes.
    pub raw: String,
}

pub struct Line {
    pub key: String,
    pub spelling: Spelling,
    key_start: usize,
    /// The value with its quotes.
    span: Range<usize>,
}

impl std::fmt::Display for Spelling {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let quote = self.quote.map(String::from).unwrap_or_default();
        write!(out, "{quote}{}{quote}", self.raw)
    }
}

impl Spelling {
    /// A way to write `value` that loaders read back as it is, within `quote` if that will do.
    pub fn of(value: &str, quote: Option<char>) -> Self {
        if value.chars().all(|letter| letter.is_alphanumeric() || "_-.,:/@%+=".contains(letter)) {
            Self { quote, raw: value.to_owned() }
        } else if !value.contains('\'') {
            Self { quote: Some('\''), raw: value.to_owned() }
        } else if value.contains('"') && !value.contains(['#', '$', '\n']) && !value.starts_with(['"', '\''])
        {
            // Node's loaders know no escapes, so both kinds of quote can only stand bare.
            Self { quote: None, raw: value.to_owned() }
        } else {
            Self {
                quote: Some('"'),
                raw: value.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$"),
            }
        }
    }

    /// The value, with `$NAME`, `${NAME}` and `${NAME:-default}` looked up. A bare `$NAME` that is
    /// unknown or in single quotes is text, as in a password.
    pub fn expand(&self, lookup: &dyn Fn(&str) -> Option<String>) -> String {
        if !self.raw.contains(['$', '\\']) {
            return self.raw.clone();
        }
        let part = crate::pattern!(r#"\\([$"\\])|\$\{(\w+)(?::?-([^}]*))?\}|\$(\w+)"#);
        let expanded = part.replace_all(&self.raw, |found: &regex_lite::Captures<'_>| {
            let group = |number: usize| found.get(number).map(|group| group.as_str());
            let value = match (group(1), group(2), group(4)) {
                (Some(escaped), ..) => {
                    (self.quote == Some('"') || escaped == "$").then(|| escaped.to_owned())
                }
                (_, Some(name), _) => lookup(name)
                    .filter(|it| !it.is_empty())
                    .or_else(|| Some(group(3).unwrap_or("").to_owned())),
                _ if self.quote == Some('\'') => None,
                (.., name) => name.and_then(lookup),
            };
            value.unwrap_or_else(|| found[0].to_owned())
        });
        expanded.into_owned()
    }
}

fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

impl EnvFile {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The first position from `start` whose byte fails `test`.
    fn skip(&self, start: usize, test: impl Fn(u8) -> bool) -> usize {
        start + self.0[start..].iter().take_while(|byte| test(**byte)).count()
    }

    fn skip_blanks(&self, start: usize) -> usize {
        self.skip(start, |byte| byte == b' ' || byte == b'\t')
    }

    fn line_end(&self, start: usize) -> usize {
        self.skip(start, |byte| !is_line_end(byte))
    }

    /// Every assignment, duplicates included. Other lines are passed over.
    pub fn entries(&self) -> Vec<Line> {
        let mut entries = Vec::new();
        let mut at = if self.0.starts_with(BOM) { BOM.len() } else { 0 };
        while at < self.0.len() {
            let (mut start, is_shell) = self.after_export(at);
            while let Some(entry) = self.entry_at(start, is_shell) {
                at = entry.span.end;
                entries.push(entry);
                start = self.skip(at, |byte| b" \t;".contains(&byte));
                if !is_shell || start == at {
                    break;
                }
                start = self.after_export(start).0;
            }
            at = self.line_end(at) + 1;
        }
        entries
    }

    /// Where a line's first key would be, and whether `export` makes it a shell's line. Such a line
    /// may hold several assignments.
    fn after_export(&self, line: usize) -> (usize, bool) {
        let start = self.skip_blanks(line);
        if self.0[start..].starts_with(b"export") {
            let next = self.skip_blanks(start + 6);
            if next > start + 6 && self.0.get(next) != Some(&b'=') {
                return (next, true);
            }
        }
        (start, false)
    }

    /// Whether a shell's value ends at `at`: before a `;`, or before another assignment.
    fn ends_shell_word(&self, at: usize) -> bool {
        let next = self.skip_blanks(at);
        let key_end =
            self.skip(next, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
        let after_semicolon = self.0.get(next + 1).is_none_or(u8::is_ascii_whitespace);
        (self.0.get(next) == Some(&b';') && after_semicolon)
            || (next > at && key_end > next && self.0.get(key_end) == Some(&b'='))
    }

    fn entry_at(&self, start: usize, is_shell: bool) -> Option<Line> {
        let end = self.skip(start, |byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
        let sign = self.skip_blanks(end);
        if end == start || !(self.0[sign..].starts_with(b"=") || self.0[end..].starts_with(b": ")) {
            return None;
        }
        let value = self.skip_blanks(sign + 1);
        let text = |range: Range<usize>| String::from_utf8_lossy(&self.0[range]).into_owned();
        let (span, spelling) = match self.closing_quote(value) {
            Some(close) => (
                value..close + 1,
                Spelling { quote: Some(self.0[value].into()), raw: text(value + 1..close) },
            ),
            None => {
                let end = self.unquoted_end(value);
                let word_end = self.skip(value, |byte| !byte.is_ascii_whitespace() && byte != b';');
                let end =
                    if is_shell && word_end < end && self.ends_shell_word(word_end) { word_end } else { end };
                // An empty value sits right after the sign, clear of any comment.
                let span = if end == value { sign + 1..sign + 1 } else { value..end };
                (span.clone(), Spelling { quote: None, raw: text(span) })
            }
        };
        Some(Line { key: text(start..end), spelling, key_start: start, span })
    }

    /// Where a quote that opens at `open` closes, if only a comment or a shell's next word follows it.
    fn closing_quote(&self, open: usize) -> Option<usize> {
        let quote = *self.0.get(open).filter(|byte| b"\"'`".contains(byte))?;
        let mut close = open + 1;
        while *self.0.get(close)? != quote {
            close += if self.0[close] == b'\\' && quote == b'"' { 2 } else { 1 };
        }
        let next = self.0.get(self.skip_blanks(close + 1));
        let is_last = next.is_none_or(|byte| *byte == b'#' || is_line_end(*byte));
        (is_last || self.ends_shell_word(close + 1)).then_some(close)
    }

    /// A `#` starts a comment, unless it is inside a word before an `@`, as in a URL's password.
    fn unquoted_end(&self, start: usize) -> usize {
        let line = &self.0[start..self.line_end(start)];
        let first_word = line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
        let from = if line.starts_with(b"#") { 0 } else { memchr::memrchr(b'@', first_word).unwrap_or(0) };
        let length = memchr::memchr(b'#', &line[from..]).map_or(line.len(), |comment| from + comment);
        start + line[..length].trim_ascii_end().len()
    }

    /// Gives each key its value on every line that has it, since loaders differ on which
    /// duplicate counts. Keys that no line has are added at the end.
    pub fn set(&mut self, values: &std::collections::BTreeMap<String, Spelling>) {
        let mut edited = Vec::new();
        let mut done = 0;
        let mut missing = values.clone();
        for entry in self.entries() {
            if let Some(value) = values.get(&entry.key) {
                missing.remove(&entry.key);
                edited.extend(&self.0[done..entry.span.start]);
                edited.extend(value.to_string().bytes());
                done = entry.span.end;
                if entry.span.is_empty() && self.0.get(done) == Some(&b'#') {
                    edited.push(b' ');
                }
            }
        }
        edited.extend(&self.0[done..]);
        self.0 = edited;
        for (key, value) in missing {
            self.add_line(&format!("{key}={value}"));
        }
    }

    /// The text from the key to the end of the value.
    pub fn assignment(&self, line: &Line) -> String {
        String::from_utf8_lossy(&self.0[line.key_start..line.span.end]).into_owned()
    }

    pub fn assignment_with(&self, line: &Line, value: &Spelling) -> String {
        let before_comment = line.span.is_empty() && self.0.get(line.span.end) == Some(&b'#');
        let gap = if before_comment { " " } else { "" };
        format!("{}{value}{gap}", String::from_utf8_lossy(&self.0[line.key_start..line.span.start]))
    }

    pub fn replace_assignments(&mut self, replacement: impl Fn(&str) -> Option<String>) {
        for line in self.entries().iter().rev() {
            if let Some(text) = replacement(&self.assignment(line)) {
                self.0.splice(line.key_start..line.span.end, text.into_bytes());
            }
        }
    }

    /// Removes the lines that set one of `keys` and nothing else.
    pub fn remove(&mut self, keys: &[String]) {
        for line in self.entries().iter().rev().filter(|line| keys.contains(&line.key)) {
            let start = memchr::memrchr2(b'\n', b'\r', &self.0[..line.key_start]).map_or(0, |at| at + 1);
            let end = self.line_end(line.span.end);
            if Self(self.0[start..end].to_vec()).entries().len() == 1 {
                let newline = if self.0[end..].starts_with(b"\r\n") { 2 } else { 1 };
                self.0.drain(start..(end + newline).min(self.0.len()));
            }
        }
    }

    fn newline(&self) -> &'static str {
        if self.0[self.line_end(0)..].starts_with(b"\r\n") { "\r\n" } else { "\n" }
    }

    /// Adds it after the last whole line, so that deleting it gives back the same bytes.
    pub fn add_removable_line(&mut self, line: &str) {
        let at = memchr::memrchr(b'\n', &self.0).map_or(0, |at| at + 1);
        self.0.splice(at..at, format!("{line}{}", self.newline()).into_bytes());
    }

    pub fn add_line(&mut self, line: &str) {
        let newline = self.newline();
        if self.0.last().is_some_and(|byte| !is_line_end(*byte)) {
            self.0.extend(newline.bytes());
        }
        self.0.extend(line.bytes().chain(newline.bytes()));
    }
}

#[cfg(test)]
mod tests;
