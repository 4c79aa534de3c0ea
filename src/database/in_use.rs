//! The check before any database is dropped or replaced: nobody else may name it.

use std::fmt;

/// The text of the files in which others name their databases.
#[derive(Default)]
pub struct InUse {
    /// The main checkout's env and configuration files.
    pub main: String,
    /// Other berths' records and env files.
    pub berths: String,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum NamedBy {
    MainCheckout,
    AnotherBerth,
}

impl fmt::Display for NamedBy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::MainCheckout => "the main checkout names it",
            Self::AnotherBerth => "another worktree names it",
        })
    }
}

/// A database that has passed [`InUse::check`]. An engine destroys nothing without one.
#[derive(Clone, Copy)]
pub struct Unused<'a>(&'a str);

impl<'a> Unused<'a> {
    pub fn name(self) -> &'a str {
        self.0
    }
}

impl InUse {
    pub(super) fn check<'a>(&self, name: &'a str) -> Result<Unused<'a>, NamedBy> {
        if names(&self.main, name) {
            Err(NamedBy::MainCheckout)
        } else if names(&self.berths, name) {
            Err(NamedBy::AnotherBerth)
        } else {
            Ok(Unused(name))
        }
    }
}

/// Whether `name` is a whole word of `text`, outside a comment line. Our names end in a hash, so
/// they occur nowhere by chance, and this holds for any way of writing a URL.
fn names(text: &str, name: &str) -> bool {
    let continues_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    text.match_indices(name).any(|(at, _)| {
        let line_so_far = text[..at].rsplit(['\n', '\r']).next().unwrap_or_default();
        let is_comment = line_so_far.trim_start().starts_with('#');
        let starts_word = !line_so_far.ends_with(continues_word) || line_so_far.ends_with("%2F");
        !is_comment && starts_word && !text[at + name.len()..].starts_with(continues_word)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_counts_as_a_whole_word_outside_comments() {
        for (text, expected) in [
            ("URL=postgres://h/shop_1f", true),
            ("A=1\r\nURL='postgres://h/shop_1f?x=y'\r\n", true),
            ("# old\n  database: shop_1f # mine", true),
            ("URL=postgres%3A%2F%2Fh%2Fshop_1f", true),
            ("URL=postgres://h/shop_1f_test", false),
            ("URL=postgres://h/test_shop_1f", false),
            ("A=1\n # was: URL=postgres://h/shop_1f", false),
        ] {
            assert_eq!(super::names(text, "shop_1f"), expected, "{text}");
        }
    }
}
