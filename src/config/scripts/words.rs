//! Splits a shell command line as far as is needed to see what it starts. Words keep their quotes.

/// The commands of `line` by job: those that `&` parts run side by side, and those within one in turn.
pub fn jobs(line: &str) -> Vec<Vec<Vec<&str>>> {
    let token = crate::pattern!(
        r#"(?s)&&|\|\|?|[;&()\n]|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|\$\([^)]*\)|[<>]&|[^\s;&|()])+"#
    );
    let mut jobs = Vec::new();
    let mut job = Vec::new();
    let mut command = Vec::new();
    for word in token.find_iter(line).map(|it| it.as_str()).chain(["&"]) {
        match word {
            "(" | ")" => {}
            "&&" | ";" | "\n" | "&" => {
                if !command.is_empty() && command != ["wait"] {
                    job.push(command.clone());
                }
                command.clear();
                if word == "&" && !job.is_empty() {
                    jobs.push(std::mem::take(&mut job));
                }
            }
            _ => command.push(word),
        }
    }
    jobs
}

/// What the shell makes of one word's quotes.
pub fn unquoted(word: &str) -> String {
    let parts = shell_words::split(word).unwrap_or_default();
    parts.into_iter().next().unwrap_or_else(|| word.to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn operators_count_only_outside_quotes() {
        let jobs = super::jobs(r#"(cd a && x "1 && 2" 2>&1 | y) & z '&'; w $(u; v) & wait"#);
        let shown: Vec<Vec<String>> =
            jobs.iter().map(|job| job.iter().map(|it| it.join(" ")).collect()).collect();
        assert_eq!(shown, [["cd a", r#"x "1 && 2" 2>&1 | y"#], ["z '&'", "w $(u; v)"]]);
    }
}
