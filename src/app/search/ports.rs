//! The numbers in a text that are ports of this machine.

use super::files::Syntax;
use super::outline::Outline;
use super::words::{self, Environment};
use std::ops::Range;

const LOCAL_HOSTS: [&str; 8] =
    ["localhost", "127.0.0.1", "0.0.0.0", "lvh.me", "localtest.me", "[::1]", "[::]", "tcp"];
/// What may stand between a port's word and its number, as in `PORT: int = 3000`.
const FILLERS: [&str; 9] = ["int", "integer", "number", "u16", "or", "else", "default", "unwrap", "value"];
/// How much of the line before a number can say what it is.
const CONTEXT: usize = 80;

pub struct NamedPort {
    pub span: Range<usize>,
    pub number: u16,
    /// Whether it is a bare port in the settings for metrics, which an app serves and does not fetch.
    pub is_for_metrics: bool,
}

pub fn may_name_metrics(bytes: &[u8]) -> bool {
    let lower = bytes.to_ascii_lowercase();
    ["metrics", "prometheus"].iter().any(|word| memchr::memmem::find(&lower, word.as_bytes()).is_some())
}

pub fn find(outline: &Outline<'_>) -> Vec<NamedPort> {
    let mut found = Vec::new();
    for (range, scope) in &outline.lines {
        let line = &outline.text[range.clone()];
        // A command that runs in a container means that container's ports.
        if line.contains("docker ") || line.contains("docker-compose ") {
            continue;
        }
        // The variable decides there, and overlaying the file that is edited most would gain little.
        let falls_back = outline.syntax == Syntax::Entry && line.contains("env");
        for (span, number) in numbers(line) {
            let before = &line[line.floor_char_boundary(span.start.saturating_sub(CONTEXT))..span.start];
            let is_port = match outline.syntax {
                Syntax::Source => before.ends_with("//localhost:") || before.ends_with("//127.0.0.1:"),
                _ => ends_in_local_host(before) || (!falls_back && ends_in_port_word(before)),
            };
            let span = range.start + span.start..range.start + span.end;
            if is_port && outline.environment_at(span.start, *scope) != Environment::Deployed {
                let mut context = outline.labels(*scope).take(1).chain([before]);
                let is_for_metrics =
                    !ends_in_local_host(before) && context.any(|it| may_name_metrics(it.as_bytes()));
                found.push(NamedPort { span, number, is_for_metrics });
            }
        }
    }
    found
}

/// Words of four or five digits. A lower port is a container's or a proxy's.
fn numbers(line: &str) -> impl Iterator<Item = (Range<usize>, u16)> {
    let mut next = 0;
    line.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && !b"_.".contains(byte)).filter_map(
        move |word| {
            let span = next..next + word.len();
            next = span.end + 1;
            let number: u16 = str::from_utf8(word).ok()?.parse().ok()?;
            (number >= 1000 && word[0] != b'0').then_some((span, number))
        },
    )
}

fn ends_in_local_host(before: &str) -> bool {
    let Some(host) = before.strip_suffix(':') else { return false };
    // Go writes ":8080" for every address. In JSON, a quote before the colon closes a key.
    let is_bare = host.strip_suffix(['"', '\'']).is_some_and(|rest| rest.ends_with([' ', '(', '=']));
    is_bare || host.ends_with('=') || LOCAL_HOSTS.iter().any(|local| host.ends_with(local))
}

fn ends_in_port_word(before: &str) -> bool {
    let mut words = words::split(before);
    while words.pop_if(|word| FILLERS.contains(&word.as_str())).is_some() {}
    match words.as_slice() {
        [.., owner, _] if owner == "container" || owner == "target" => false,
        [.., last] => matches!(last.as_str(), "port" | "listen" | "runserver") || before.ends_with(" -p "),
        [] => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::app::search::References;
    use crate::app::search::files::Syntax;
    use std::path::Path;

    fn count(text: &str) -> usize {
        References::in_file(Path::new("config.js"), text.as_bytes(), Syntax::Code).ports.len()
    }

    #[test]
    fn a_number_counts_only_where_it_is_a_local_port() {
        for text in [
            "server.port=8080",
            "http: [ip: {127, 0, 0, 1}, port: 4000],",
            r#""dev": "next dev -p 3001""#,
            r#""dev": "sh -c \"node server.js --port 4116\"""#,
            r#"port ENV.fetch("PORT") { 3000 }"#,
            "PORT: int = 8000",
            "baseURL: 'http://localhost:5173/'",
            r#"http.ListenAndServe(":8080", nil)"#,
            "\u{feff}ADDRESS=0.0.0.0:9090\r\n",
        ] {
            assert_eq!(count(text), 1, "{text}");
        }
        for text in [
            "timeout: 3000",
            "viewport: 3000",
            r#"{"size":3000}"#,
            "url: 'https://api.invalid:3000'",
            "// port: 3000",
            "production:\n  port: 3000",
            "containerPort: 3000",
            "docker compose exec api wait-for localhost:3000",
        ] {
            assert_eq!(count(text), 0, "{text}");
        }
    }
}
