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

pub fn is_secret_name(name: &str) -> bool {
    pattern!(r"(?i)secret|token|passw|key|credential|salt|dsn|(^|_)(pw|pass|auth)(_|$)|_pwd$").is_match(name)
}

/// Like [`secrets`], and every value of `env_files` is hidden, since no key shows that it is harmless.
pub fn output(text: &str, env_files: &[(String, String)], variables: &[(String, String)]) -> String {
    let mut text = text.to_owned();
    let lines = env_files.iter().flat_map(|(_, value)| value.lines()).map(str::trim);
    let mut values: Vec<&str> =
        lines.filter(|it| it.len() >= SHORTEST_SECRET && !is_common_word(it)).collect();
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    for value in values {
        text = hide(&text, value);
    }
    for (key, value) in env_files.iter().filter(|(_, value)| (1..SHORTEST_SECRET).contains(&value.len())) {
        text = text.replace(&format!("{key}={value}"), &format!("{key}=***"));
    }
    secrets(&text, &[env_files, variables].concat())
}

fn is_common_word(value: &str) -> bool {
    let words = ["true", "false", "null", "localhost", "127.0.0.1", "development", "test", "production"];
    words.iter().any(|word| value.eq_ignore_ascii_case(word))
}

/// A short value is hidden only as a whole word, since it may be a part of any other.
fn hide(text: &str, value: &str) -> String {
    if value.len() >= 2 * SHORTEST_SECRET {
        return text.replace(value, "***");
    }
    let mut shown = String::new();
    let mut done = 0;
    for (start, _) in text.match_indices(value) {
        let end = start + value.len();
        if !text[..start].ends_with(char::is_alphanumeric) && !text[end..].starts_with(char::is_alphanumeric)
        {
            shown += &text[done..start];
            shown += "***";
            done = end;
        }
    }
    shown + &text[done..]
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
    // A secret that is in no variable may still be printed after its name, or as a URL's user.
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
    fn hides_any_value_of_an_env_file() {
        let file =
            [("HOOK", "https://h.invalid/T0/x"), ("PIN", "4938"), ("CVV", "77"), ("MODE", "development")];
        let file = file.map(|(key, value)| (key.to_owned(), value.to_owned()));
        for (text, shown) in [
            ("POST https://h.invalid/T0/x?a failed", "POST ***?a failed"),
            ("pin 4938, line 149380", "pin ***, line 149380"),
            ("CVV=77 in 77 ms", "CVV=*** in 77 ms"),
            ("in development", "in development"),
        ] {
            assert_eq!(super::output(text, &file, &[]), shown);
        }
    }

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
