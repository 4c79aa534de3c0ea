//! What a setting's value comes to: a literal, a variable, or a variable with a literal to fall back on.

use super::outline::{Outline, Setting, closing_quote};
use std::ops::Range;

#[derive(Default, Clone)]
pub struct Expression {
    pub variable: Option<String>,
    /// With its place in the text.
    pub literal: Option<(String, Range<usize>)>,
}

impl Expression {
    pub fn of(outline: &Outline<'_>, setting: &Setting<'_>) -> Self {
        Self::parse(outline.text, setting.value.clone(), setting.is_data)
    }

    fn parse(text: &str, range: Range<usize>, is_data: bool) -> Self {
        let value = &text[range.clone()];
        let literal = |span: Range<usize>| {
            Some((value[span.clone()].to_owned(), range.start + span.start..range.start + span.end))
        };
        let unquoted = value.trim_start_matches(['"', '\'', '`']);
        let quotes = value.len() - unquoted.len();
        let variable = variable_in(value).map(str::to_owned);
        if unquoted.starts_with("${") && !unquoted.contains("env.") {
            let end = value.find('}').unwrap_or(value.len());
            let start =
                value[..end].find(':').map(|colon| colon + 1 + usize::from(value[colon..].starts_with(":-")));
            return Self { variable, literal: start.and_then(|start| literal(start..end)) };
        }
        if quotes == 1 && (unquoted.starts_with("<%") || unquoted.starts_with("${")) {
            let end = if value.ends_with(&value[..1]) { range.end - 1 } else { range.end };
            return Self::parse(text, range.start + 1..end, false);
        }
        let is_bare = !value.contains(['(', '[', '{', '<', '$', '"', '\'', '`', ' ']);
        if quotes > 0
            || (is_data
                && value.starts_with(|first: char| first.is_ascii_alphanumeric())
                && value.contains("<%"))
        {
            // What is interpolated after the start, such as a test worker's number, stays.
            let end = if quotes > 0 { closing_quote(value.as_bytes(), 0) } else { value.len() };
            let start = quotes.min(1);
            let marks = ["#{", "${", "<%"].iter().filter_map(|mark| value[start..end].find(mark));
            return Self {
                variable: None,
                literal: literal(start..marks.min().map_or(end, |at| start + at)),
            };
        }
        if is_bare && (is_data || value.parse::<u16>().is_ok()) {
            // Some programs save a port as `5432.0`.
            let whole = value.strip_suffix(".0").filter(|number| number.parse::<u16>().is_ok());
            return Self { variable: None, literal: literal(0..whole.unwrap_or(value).len()) };
        }
        // `settings.get("database")` has a literal too, but that is no value.
        let has_fallback =
            variable.is_some() || ["||", "??", " or ", "="].iter().any(|sign| value.contains(sign));
        let fallback = last_literal(value).filter(|span| has_fallback && !is_variable(&value[span.clone()]));
        Self { variable, literal: fallback.and_then(literal) }
    }

    pub fn literal(&self) -> Option<&str> {
        self.literal.as_ref().map(|(text, _)| text.as_str()).filter(|text| !text.is_empty())
    }

    pub fn value(&self, lookup: &dyn Fn(&str) -> Option<String>) -> Option<String> {
        self.variable.as_deref().and_then(lookup).or_else(|| self.literal().map(str::to_owned))
    }
}

fn is_variable(word: &str) -> bool {
    word.len() > 1
        && word.starts_with(|first: char| first.is_ascii_uppercase())
        && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

/// The first word that is written as environment variables are.
pub fn variable_in(code: &str) -> Option<&str> {
    let mut words = code.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.find(|word| is_variable(word) && !matches!(*word, "ENV"))
}

/// The last quoted text or whole number.
fn last_literal(code: &str) -> Option<Range<usize>> {
    let bytes = code.as_bytes();
    let mut last = None;
    let mut at = 0;
    while let Some(byte) = bytes.get(at) {
        let length = bytes[at..].iter().take_while(|it| it.is_ascii_alphanumeric() || **it == b'_').count();
        if b"\"'`".contains(byte) {
            let close = closing_quote(bytes, at);
            last = Some(at + 1..close);
            at = close;
        } else if length > 2 && bytes[at..at + length].iter().all(u8::is_ascii_digit) {
            last = Some(at..at + length);
        }
        at += length.max(1);
    }
    last
}
