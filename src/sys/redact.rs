//! Keeps secrets out of messages and logs.

use crate::pattern;
use percent_encoding::percent_decode_str;

/// Shorter values are ordinary words, and hiding those would garble the text.
const SHORTEST_SECRET: usize = 4;
const PASSWORD_IN_URL: &str = r"(?i)(://[^/\s:@]*:)(\S+)(@)|(\bpassword=)([^\s&;]+)";

/// Hides the passwords of any URL in `text`.
pub fn urls(text: &str) -> String {
    if !text.contains(['@', '=']) {
        return text.to_owned();
    }
    pattern!(PASSWORD_IN_URL).replace_all(text, "$1$4***$3").into_owned()
}

fn is_secret_name(name: &str) -> bool {
    pattern!(r"(?i)secret|token|passw|key|credential|salt|dsn|(^|_)(pw|pass|auth)(_|$)|_pwd$").is_match(name)
}

/// Hides what is secret among `variables` and the inherited ones, wherever it occurs in `text`.
pub fn secrets(text: &str, variables: &[(String, String)]) -> String {
    let inherited = super::shell::inherited();
    let mut hidden: Vec<String> = Vec::new();
    for (name, value) in variables.iter().chain(&inherited) {
        if is_secret_name(name) {
            hidden.extend(value.lines().map(str::to_owned));
        }
        for found in pattern!(PASSWORD_IN_URL).captures_iter(value) {
            let password = found.get(2).or(found.get(5)).map_or("", |part| part.as_str());
            hidden.push(percent_decode_str(password).decode_utf8_lossy().into_owned());
            hidden.push(password.to_owned());
        }
    }
    hidden.retain(|secret| secret.len() >= SHORTEST_SECRET);
    hidden.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    let text = hidden.iter().fold(urls(text), |text, secret| text.replace(secret, "***"));
    // What we were not told of may still be printed with its name, or be a URL's whole login.
    let labelled = pattern!(r"\b(\w+)=[^\s$*]\S*|://[\w.~-]{16,}@");
    let hide = |found: &regex_lite::Captures<'_>| match found.get(1).map(|name| name.as_str()) {
        Some(name) if is_secret_name(name) => format!("{name}=***"),
        Some(_) => found[0].to_owned(),
        None => "://***@".to_owned(),
    };
    labelled.replace_all(&text, hide).into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn hides_passwords_in_urls_and_alone() {
        let variables = [
            ("DATABASE_URL".to_owned(), "postgres://app:p%40ssw0rd@localhost/shop".to_owned()),
            ("STRIPE_KEY".to_owned(), "sk_live_1".to_owned()),
        ];
        let text = "mysql://a:b@h/db p@ssw0rd sk_live_1 ?password=x&y http://localhost:3000/a";
        let shown = "mysql://a:***@h/db *** *** ?password=***&y http://localhost:3000/a";
        assert_eq!(super::secrets(text, &variables), shown);
        let unknown = "//host/:_authToken=abc DB_PW=abc https://0123456789abcdef@host PORT=1 KEY=$KEY";
        let shown = "//host/:_authToken=*** DB_PW=*** https://***@host PORT=1 KEY=$KEY";
        assert_eq!(super::secrets(unknown, &[]), shown);
    }
}
