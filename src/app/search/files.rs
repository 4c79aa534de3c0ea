//! Which of a project's files configure it on a developer's machine.

use super::words::{self, Environment};
use crate::app::compose;
use crate::sys::store;
use std::path::Path;

/// A larger file is data, or generated.
const LARGEST: u64 = 256 << 10;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Syntax {
    /// A bare word is text, as in YAML or a shell script.
    Data,
    /// A bare word is an identifier.
    Code,
    /// Code that starts a server, which is the app itself more than its settings.
    Entry,
    /// Any other source file, where only whole local URLs count.
    Source,
}

/// Front ends often spell their server's address in any file.
pub const SOURCE_EXTENSIONS: [&str; 11] =
    ["js", "jsx", "mjs", "cjs", "ts", "tsx", "vue", "svelte", "py", "rb", "go"];

pub fn is_source(folder: &Path, name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(stem, extension)| SOURCE_EXTENSIONS.contains(&extension) && !is_test_case(stem))
        && !is_for_elsewhere(folder, name)
}

/// `None` for a file that is absent, large or not text.
pub fn read(file: &Path) -> Option<Vec<u8>> {
    file.metadata().ok().filter(|it| it.is_file() && it.len() <= LARGEST)?;
    std::fs::read(file).ok().filter(|bytes| !bytes.contains(&0))
}

/// How the file is written, if it is a configuration file. Env files are not counted here.
pub fn syntax_of(path: &Path) -> Option<Syntax> {
    syntax_in(path.parent()?, store::file_name(path))
}

/// This is asked of every file in a checkout, so the cheap tests come first.
pub fn syntax_in(folder: &Path, name: &str) -> Option<Syntax> {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let parent = store::file_name(folder);
    let is_marked = || {
        stem.split(['.', '-', '_']).any(is_settings_word)
            || is_settings_folder(parent)
            || matches!(stem, "data-source" | "main_test")
    };
    let syntax = match extension {
        "toml" | "ini" | "cfg" | "cnf" | "properties" => Syntax::Data,
        "prisma" => Syntax::Code,
        "yml" | "yaml" | "json" | "jsonc" | "json5" | "xml" | "conf" | "hcl" | "neon" | "erb" | "mk"
        | "sh"
            if parent.is_empty() || is_marked() =>
        {
            Syntax::Data
        }
        "js" | "mjs" | "cjs" | "ts" | "mts" | "cts" | "py" | "rb" | "exs" | "php" | "go" | "rs" | "lua" => {
            let is_entry = matches!(stem, "server" | "main" | "app" | "index")
                && (matches!(parent, "" | "src" | "server" | "api" | "backend" | "app" | "cmd")
                    || name == "main.go");
            match (is_marked(), is_entry) {
                (true, _) if !is_test_case(stem) => Syntax::Code,
                (false, true) => Syntax::Entry,
                _ => return None,
            }
        }
        _ if matches!(stem, "Makefile" | "makefile" | "Justfile" | "justfile" | "Procfile") => Syntax::Data,
        "" if parent == "bin" && matches!(name, "dev" | "setup") => Syntax::Data,
        _ if stem.is_empty() && extension.ends_with("rc") && extension != "envrc" => Syntax::Code,
        _ => return None,
    };
    (!compose::is_file_name(name) && !is_for_elsewhere(folder, name)).then_some(syntax)
}

fn is_settings_word(word: &str) -> bool {
    matches!(
        word,
        "config"
            | "configuration"
            | "conf"
            | "settings"
            | "appsettings"
            | "application"
            | "env"
            | "environment"
            | "database"
            | "db"
            | "datasource"
            | "connection"
            | "pool"
            | "knexfile"
            | "ormconfig"
            | "migrate"
            | "conftest"
            | "phpunit"
            | "package"
            | "launch"
            | "Taskfile"
    )
}

fn is_settings_folder(name: &str) -> bool {
    matches!(
        name,
        "config"
            | "configs"
            | "configuration"
            | "conf"
            | "settings"
            | "environments"
            | "initializers"
            | "db"
            | "database"
            | "scripts"
    )
}

/// Its URLs are samples, which its assertions spell out again.
fn is_test_case(stem: &str) -> bool {
    let is_named_so = stem.starts_with("test_")
        || [".test", ".spec", "_test", "_spec"].iter().any(|end| stem.ends_with(end));
    is_named_so && !matches!(stem, "test_settings" | "settings_test" | "main_test")
}

/// For deployment, for CI or for reading. A local Supabase is shared, so its settings stay too.
pub fn is_for_elsewhere(folder: &Path, name: &str) -> bool {
    let is_other_folder = |folder: &str| {
        let is_hidden =
            folder.starts_with('.') && !matches!(folder, ".config" | ".mise" | ".cargo" | ".vscode");
        is_hidden
            || matches!(
                folder,
                "docs"
                    | "doc"
                    | "example"
                    | "examples"
                    | "sample"
                    | "samples"
                    | "fixtures"
                    | "__fixtures__"
                    | "testdata"
                    | "template"
                    | "templates"
                    | "vendor"
                    | "third_party"
                    | "deploy"
                    | "deployment"
                    | "k8s"
                    | "kubernetes"
                    | "helm"
                    | "charts"
                    | "terraform"
                    | "infra"
                    | "docker"
                    | "supabase"
            )
            || Environment::of_word(folder) == Environment::Deployed
    };
    let is_other_word = |word: &String| {
        matches!(
            word.as_str(),
            "example"
                | "sample"
                | "template"
                | "dist"
                | "lock"
                | "shrinkwrap"
                | "deploy"
                | "docker"
                | "fly"
                | "render"
                | "railway"
                | "heroku"
                | "travis"
                | "pipelines"
                | "openapi"
                | "swagger"
        ) || Environment::of_word(word) == Environment::Deployed
    };
    folder.iter().any(|part| is_other_folder(&part.to_string_lossy()))
        || words::split(name).iter().any(is_other_word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_for_this_machine_count_and_nothing_else() {
        let counted = "config/database.yml config/dev.exs src/main/resources/application.properties knexfile.js \
            alembic.ini shop/settings/base.py mise.local.toml apps/web/package.json playwright.config.ts Makefile \
            Procfile.dev .mcp.json tests/conftest.py src/data-source.ts server.js phpunit.xml .sequelizerc";
        for path in counted.split(' ') {
            assert!(syntax_of(Path::new(path)).is_some(), "{path}");
        }
        let left = "config/prod.exs .github/workflows/test.yml .gitlab-ci.yml README.md docs/config.yml compose.yaml \
            package-lock.json k8s/db.yml config/database.example.yml src/config.test.ts src/button/index.ts \
            config/locales/en.yml db/migrate/1_notes.rb supabase/config.toml fly.toml";
        for path in left.split(' ') {
            assert_eq!(syntax_of(Path::new(path)), None, "{path}");
        }
    }
}
