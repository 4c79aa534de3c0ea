//! The edits that take a berth's values out of a file again.
//!
//! Git runs them through `sed`, so that commits stay clean without treeberth. We run the same
//! expressions here, to check that an overlay can be taken off before we put it on.

use regex_lite::Regex;

pub enum Reversal {
    /// A name that occurs nowhere by chance.
    Name { own: String, main: String },
    /// A number, which counts only after a colon or on a line that speaks of a port.
    Port { own: u16, main: u16 },
    /// A number, which counts only right after a local host or the word for a port.
    NamedPort { own: u16, main: u16 },
    /// Text on one line, which counts only as whole words.
    Text { own: String, main: String },
    /// A line that only the berth has.
    Line(String),
}

/// One `sed` command. Its expressions mean the same to POSIX and to `regex_lite`.
struct SedCommand {
    /// The lines that it applies to.
    address: Option<String>,
    /// An expression whose two groups stay, and what goes between them. `None` deletes the line.
    substitution: Option<(String, String)>,
}

fn escape(text: &str) -> String {
    let escaped = text.chars().map(|letter| match letter {
        '\\' | '^' | '/' => format!("\\{letter}"),
        '.' | '$' | '(' | ')' | '|' | '*' | '+' | '?' | '{' | '}' => format!("[{letter}]"),
        '[' => "\\[".to_owned(),
        _ => letter.to_string(),
    });
    escaped.collect()
}

impl Reversal {
    /// What is left of it for a file of any kind, whose text is more likely to match by chance.
    pub fn for_any_file(self) -> Option<Self> {
        match self {
            Self::Name { .. } | Self::NamedPort { .. } => Some(self),
            Self::Port { own, main } => Some(Self::NamedPort { own, main }),
            Self::Text { .. } | Self::Line(_) => None,
        }
    }

    /// Text that every match holds.
    fn mark(&self) -> String {
        match self {
            Self::Name { own, .. } | Self::Text { own, .. } | Self::Line(own) => own.clone(),
            Self::Port { own, .. } | Self::NamedPort { own, .. } => own.to_string(),
        }
    }

    fn commands(&self) -> Vec<SedCommand> {
        let substitute = |address: Option<&str>, expression: String, main: String| SedCommand {
            address: address.map(str::to_owned),
            substitution: Some((expression, main)),
        };
        match self {
            Self::Name { own, main } => {
                vec![substitute(None, format!("(_?){}(_?)", escape(own)), main.clone())]
            }
            Self::Port { own, main } => {
                let about_ports = "[Pp][Oo][Rr][Tt]|[Ll][Ii][Ss][Tt][Ee][Nn]|runserver| -p ";
                vec![
                    substitute(None, format!("(:|%3[Aa]){own}([^0-9]|$)"), main.to_string()),
                    substitute(Some(about_ports), format!("([^0-9]){own}([^0-9]|$)"), main.to_string()),
                ]
            }
            Self::NamedPort { own, main } => {
                let lead =
                    "localhost:|127[.]0[.]0[.]1:|0[.]0[.]0[.]0:|[Pp][Oo][Rr][Tt][^A-Za-z0-9]{1,8}|listen[(]";
                vec![substitute(None, format!("({lead}){own}([^0-9]|$)"), main.to_string())]
            }
            Self::Text { own, main } => {
                let expression = format!("(^|[^A-Za-z0-9_]){}([^A-Za-z0-9_]|$)", escape(own));
                vec![substitute(None, expression, main.clone())]
            }
            Self::Line(line) => {
                vec![SedCommand {
                    address: Some(format!("^{}[[:space:]]*$", escape(line))),
                    substitution: None,
                }]
            }
        }
    }
}

/// For `sed -E`.
pub fn script(reversals: &[Reversal]) -> String {
    let mut script = String::new();
    for SedCommand { address, substitution } in reversals.iter().flat_map(Reversal::commands) {
        let address = address.map(|address| format!("/{address}/")).unwrap_or_default();
        script += &match substitution {
            Some((expression, main)) => {
                let main = main.replace('\\', r"\\").replace('&', r"\&").replace('/', r"\/");
                format!("{address}s/{expression}/\\1{main}\\2/g\n")
            }
            None => format!("{address}d\n"),
        };
    }
    script
}

/// What [`script`] makes of `bytes`.
pub fn apply(reversals: &[Reversal], bytes: &[u8]) -> Vec<u8> {
    if reversals.iter().all(|it| memchr::memmem::find(bytes, it.mark().as_bytes()).is_none()) {
        return bytes.to_vec();
    }
    // As `sed` does in the C locale, this takes each byte for a letter.
    let widen = |bytes: &[u8]| bytes.iter().copied().map(char::from).collect::<String>();
    let compile = |expression: &str| Regex::new(&widen(expression.as_bytes())).ok();
    let mut text = widen(bytes);
    for reversal in reversals {
        let mark = widen(reversal.mark().as_bytes());
        if !text.contains(&mark) {
            continue;
        }
        for SedCommand { address, substitution } in reversal.commands() {
            let address = address.as_deref().and_then(compile);
            let expression = substitution.as_ref().and_then(|(expression, _)| compile(expression));
            let main = substitution.map(|(_, main)| widen(main.as_bytes())).unwrap_or_default();
            let edit = |whole: &str| {
                let line = whole.trim_end_matches('\n');
                if !line.contains(&mark) || address.as_ref().is_some_and(|it| !it.is_match(line)) {
                    return whole.to_owned();
                }
                let Some(expression) = &expression else { return String::new() };
                let put_back = |found: &regex_lite::Captures<'_>| format!("{}{main}{}", &found[1], &found[2]);
                expression.replace_all(line, put_back).into_owned() + &whole[line.len()..]
            };
            text = text.split_inclusive('\n').map(edit).collect();
        }
    }
    text.chars().map(|letter| letter as u8).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sed_and_we_take_out_the_same_and_nothing_else() {
        let text = |own: &str, main: &str| Reversal::Text { own: own.to_owned(), main: main.to_owned() };
        let reversals = [
            Reversal::Line("ADDED=a.b".to_owned()),
            text("REDIS_DB=1", "REDIS_DB=0"),
            text(r"K='é [^$]*(\d){2}|/+?'", r"K=a&b\1/$1"),
            Reversal::Name { own: "shop_a_1f".to_owned(), main: "shop".to_owned() },
            Reversal::Port { own: 23456, main: 3000 },
        ];
        let cases: [(&[u8], &[u8]); 7] = [
            (b"shop_a_1f shop_a_1f,shop_a_1f\r\ntest_shop_a_1f", b"shop shop,shop\r\ntest_shop"),
            (b"\xe9\xff localhost:23456/ \xe9\n", b"\xe9\xff localhost:3000/ \xe9\n"),
            (b"PORT=23456\r\ntimeout: 23456\nport: 123456\n", b"PORT=3000\r\ntimeout: 23456\nport: 123456\n"),
            (b"REDIS_DB=1 # a\nREDIS_DB=15\nMY_REDIS_DB=1", b"REDIS_DB=0 # a\nREDIS_DB=15\nMY_REDIS_DB=1"),
            (r"K='é [^$]*(\d){2}|/+?'".as_bytes(), br"K=a&b\1/$1"),
            (b"A=1\r\nADDED=a.b\r\nADDED=axb\r\n", b"A=1\r\nADDED=axb\r\n"),
            (b"", b""),
        ];
        for (overlaid, committed) in cases {
            let sed = duct::cmd("sed", ["-E", &script(&reversals)]).env("LC_ALL", "C").stdin_bytes(overlaid);
            assert_eq!(sed.stdout_capture().run().unwrap().stdout, committed);
            assert_eq!(apply(&reversals, overlaid), committed);
        }
    }
}
