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

/// Hides what is secret among `variables` and the inherited ones, wherever it occurs in `text`.
pub fn secrets(text: &str, variables: &[(String, String)]) -> String {
    let inherited = super::shell::inherited();
    let mut hidden: Vec<String> = Vec::new();
    for (name, value) in variables.iter().chain(&inherited) {
        if pattern!(r"(?i)secret|token|passw|pass$|.pwd$|key|credential|salt|dsn").is_match(name)
            && !matches!(name.as_str(), "OLDPWD")
        {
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
    hidden.iter().fold(urls(text), |text, secret| text.replace(secret, "***"))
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
    }
}
