//! Whether a text ties the app to the name `localhost` itself, in a way that no overlay moves.
//!
//! A wrong yes costs only the berth's own host name. A wrong no could have the app refuse its visitors.

use super::words;

/// Words for what a request's host is checked against, or what links are built from.
const HOST_WORDS: [&str; 8] = ["hosts", "domain", "domains", "origin", "origins", "url", "rp", "whitelist"];
/// In front of `host`, these mean the app's own, and not a database's or a mail server's.
const OWNERS: [&str; 6] = ["app", "application", "site", "public", "phx", "canonical"];

pub fn insists_on_localhost(line: &str) -> bool {
    line.match_indices("localhost").any(|(start, name)| {
        let before = &line[..start];
        let after = &line[start + name.len()..];
        let has_port = crate::pattern!(r"^(:|%3[Aa])\d").is_match(after);
        if before.ends_with('.') {
            // Tenants under `.localhost` would need a second label.
            return has_port;
        }
        let is_in_url = before.ends_with("//") || before.ends_with('@');
        if has_port || (is_in_url && !crate::pattern!(r"\b(https?|wss?)://$").is_match(before)) {
            return false;
        }
        let words = words::split(&before[before.floor_char_boundary(start.saturating_sub(200))..]);
        let is_own_host = |pair: &[String]| OWNERS.contains(&pair[0].as_str()) && pair[1].starts_with("host");
        let is_list_item = words.is_empty() && !before.trim().is_empty();
        is_list_item
            || words.iter().any(|it| HOST_WORDS.contains(&it.as_str()))
            || words.windows(2).any(is_own_host)
    })
}

/// Whether `text` starts with a list of allowed hosts that has 127.0.0.1, and would refuse `localhost`.
pub fn insists_on_address(text: &str) -> bool {
    let list = crate::pattern!(r"(?i)\A\w*allowed_?hosts\b(?:[^\n\[]*\[[^\]]*|[^\n]*)");
    // Most lines fail the first test, which is the quicker.
    text.get(..text.len().min(40)).is_some_and(|start| start.to_ascii_lowercase().contains("allowed"))
        && list.find(text).map(|it| it.as_str()).is_some_and(|list| {
            list.contains("127.0.0.1") && !list.contains("localhost") && !list.contains('*')
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_the_app_answers_to_counts() {
        for line in [
            "ALLOWED_HOSTS = ['127.0.0.1', 'localhost']",
            r#"    "localhost","#,
            "  - localhost",
            "COOKIE_DOMAIN=localhost",
            "APP_HOST=localhost",
            r#"url: [host: "localhost"],"#,
            "origin: `http://localhost:${port}`",
            "TENANT=http://acme.localhost:3000",
        ] {
            assert!(insists_on_localhost(line), "{line}");
        }
        for line in [
            "ALLOWED_HOSTS = ['.localhost']",
            "APP_URL=http://localhost:3000",
            "STATEFUL_DOMAINS=localhost:3000",
            "DATABASE_URL=postgres://me@localhost/shop",
            "REDIS_URL=redis://localhost",
            "DB_HOST=localhost",
            "  host: localhost",
            "console.log(`on http://localhost:${port}`)",
        ] {
            assert!(!insists_on_localhost(line), "{line}");
        }
    }
}
