//! Git's configuration, read without running git. Like git, it follows includes.

use gix_config::file::{Metadata, includes, init};
use gix_config::{File, Source};
use std::path::{Path, PathBuf};

/// A value as git's configuration and attributes files read it.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}

/// A file that is missing or malformed reads as empty. Git reports that itself, when it next runs.
pub struct GitConfig(Option<File>);

impl GitConfig {
    /// The main checkout's own settings. `common` is the git directory that all worktrees share.
    pub fn local(common: &Path) -> Self {
        Self::read(common, [])
    }

    /// The same, over the user's and the system's settings.
    pub fn all(common: &Path) -> Self {
        let locate =
            |source: Source| Some((source.storage_location(&mut |name| std::env::var_os(name))?, source));
        Self::read(common, [Source::System, Source::Git, Source::User].into_iter().filter_map(locate))
    }

    fn read(common: &Path, below: impl IntoIterator<Item = (PathBuf, Source)>) -> Self {
        // The first sparse checkout moves some settings to `config.worktree`.
        let own =
            [(common.join("config"), Source::Local), (common.join("config.worktree"), Source::Worktree)];
        let files = below.into_iter().chain(own).filter(|(path, _)| path.is_file());
        let home = std::env::home_dir();
        let mut includes = includes::Options::follow_without_conditional(home.as_deref());
        includes.conditional.git_dir = Some(common);
        let options = init::Options { includes, lossy: true, ignore_io_errors: true };
        Self(
            File::from_paths_metadata(files.map(|(path, source)| Metadata::from(source).at(path)), options)
                .ok()
                .flatten(),
        )
    }

    /// The last value of `key`, leaving out what files below `folder` say.
    pub fn value_outside(&self, key: &str, folder: &Path) -> Option<String> {
        let is_outside = |file: &Metadata| !file.path.as_ref().is_some_and(|path| path.starts_with(folder));
        Some(self.0.as_ref()?.string_filter(key, is_outside)?.to_string())
    }

    pub fn value(&self, key: &str) -> Option<String> {
        Some(self.0.as_ref()?.string(key)?.to_string())
    }

    pub fn values(&self, key: &str) -> Vec<String> {
        self.0.iter().flat_map(|file| file.strings(key)).flatten().map(|value| value.to_string()).collect()
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.0.as_ref().is_some_and(|file| file.boolean(key).is_ok_and(|value| value == Some(true)))
    }

    /// The `NAME` of each `[section "NAME"]`, sorted.
    pub fn subsections(&self, section: &str) -> Vec<String> {
        let sections = self.0.iter().flat_map(|file| file.sections_by_name(section)).flatten();
        let mut names: Vec<String> =
            sections.filter_map(|it| Some(it.header().subsection_name()?.to_string())).collect();
        names.sort();
        names.dedup();
        names
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn sections_includes_quotes_and_comments_are_understood() {
        let common = tempfile::tempdir().unwrap();
        let config = "[other]\r\nbare = true\r\n[CORE]\r\n\tHooksPath = \"my hooks\" ; why\r\n[include]\r\npath = more\r\n";
        std::fs::write(common.path().join("config"), config).unwrap();
        std::fs::write(common.path().join("more"), "[core] symlinks\n[filter \"a.b\"]\nclean = x").unwrap();
        let config = super::GitConfig::local(common.path());
        assert_eq!(config.value("core.hooksPath").as_deref(), Some("my hooks"));
        assert_eq!([config.is_true("core.bare"), config.is_true("core.symlinks")], [false, true]);
        assert_eq!(config.subsections("filter"), ["a.b"]);
    }
}
