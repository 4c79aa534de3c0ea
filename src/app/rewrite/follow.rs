//! Values that carry a moved port, or a path into the main checkout.

use super::{Assignment, Rewriter};
use crate::sys::paths;
use std::path::PathBuf;

impl Rewriter<'_> {
    /// A file that only the main checkout has, such as a key, is still read from there.
    pub(super) fn follow_paths(&self, text: &str) -> String {
        let Assignment { main, worktree, .. } = self.assignment;
        let root = main.to_string_lossy();
        if !text.contains(root.as_ref()) || !paths::has_own_folder(main) {
            return text.to_owned();
        }
        let is_separator = |letter: char| letter.is_whitespace() || ":,;=\"'".contains(letter);
        let mut followed = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once(root.as_ref()) {
            let tail = after.split(is_separator).next().unwrap_or_default();
            let path = PathBuf::from(format!("{root}{tail}"));
            let starts_here = before.is_empty() || before.ends_with(is_separator) || before.ends_with("//");
            let is_mains_alone = |own: &PathBuf| {
                path.is_file()
                    && !own.exists()
                    && path.extension().is_none_or(|it| it != "log" && it != "pid")
            };
            let follows =
                starts_here && paths::follow(&path, main, worktree).is_some_and(|own| !is_mains_alone(&own));
            followed += before;
            followed += &if follows { worktree.to_string_lossy() } else { root.clone() };
            rest = after;
        }
        followed + rest
    }

    pub(super) fn follow_ports(&self, index: usize, text: &str) -> String {
        let variable = &self.sources.variables[index];
        let replacements = self.assignment.replacements;
        let moved = |port: &str| Some(replacements.port(&variable.dir, port.parse().ok()?)?.to_string());
        let is_others = || {
            self.services.port_keys.contains(&variable.key)
                || crate::pattern!("SMTP|MAIL|DB_|REDIS|^PG|POSTGRES|MYSQL").is_match(&variable.key)
        };
        if variable.key.to_uppercase().ends_with("PORT")
            && let Some(port) = moved(text)
            && !is_others()
        {
            return port;
        }
        if !replacements.ports.iter().any(|moved| text.contains(&moved.main.to_string())) {
            return text.to_owned();
        }
        let address = crate::pattern!(
            r"(?i)((?:(?:\b|%2F)(?:localhost|127\.0\.0\.1|0\.0\.0\.0|lvh\.me|localtest\.me)|\[::1?\]|^)(?::|%3A))(\d+)\b"
        );
        let follow = |found: &regex_lite::Captures<'_>| {
            let Some(port) = moved(&found[2]) else { return found[0].to_owned() };
            let host = replacements.host.as_deref().unwrap_or("localhost");
            found[1].replace("localhost", host) + &port
        };
        address.replace_all(text, follow).into_owned()
    }
}
