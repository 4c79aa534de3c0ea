//! The Node tools that go wrong because worktrees are inside the main checkout.

use crate::config::Config;
use crate::git;
use crate::project::Project;
use crate::sys::{store, tree};
use serde_json::Value;
use std::path::{Path, PathBuf};

/// A package, how the names of its configuration files start, and how to keep it out of a folder.
const CRAWLERS: [(&str, &str, &str); 3] = [
    ("jest", "jest.config.", "add \"<rootDir>/{}\" to modulePathIgnorePatterns"),
    ("vitest", "vite", "add \"{}/**\" to test.exclude"),
    ("eslint", "eslint.config.", "add \"{}/**\" to ignores"),
];

/// Major and minor.
type Version = (u32, u32);

/// A folder with a `package.json`.
struct NodePackage {
    folder: PathBuf,
    manifest: Value,
}

/// Each with its fix.
pub fn notes(project: &Project, config: &Config) -> Vec<String> {
    let worktrees = tree::resolve(&project.main.join(&config.worktree.dir));
    let Ok(folder) = worktrees.strip_prefix(&project.main).map(Path::to_string_lossy) else {
        return Vec::new();
    };
    let root = NodePackage::read(&project.main);
    let mut notes = crawlers(&root, &folder);
    let harms = harms(project, &root, &folder);
    if !harms.is_empty() {
        let beside = format!("../{}.worktrees", store::file_name(&project.main));
        notes.push(format!(
            "worktrees are in {folder}, inside the main checkout, so:\n- {}\n\
             fix: do as each line says, or set worktree.dir = {beside:?} and files.copy = [\"CLAUDE.local.md\"] in \
             .claude/treeberth.toml; subagents in Claude Code's sandbox cannot write there",
            harms.join("\n- ")
        ));
    }
    notes
}

/// Tools that, run in the main checkout, would find the worktrees' files too.
fn crawlers(root: &NodePackage, folder: &str) -> Vec<String> {
    let top = folder.split('/').next().unwrap_or_default();
    let untold = CRAWLERS
        .iter()
        .filter(|(tool, prefix, _)| root.version_of(tool).is_some() && !root.says(prefix, top));
    let note = |(tool, _, fix): &(&str, &str, &str)| {
        let fix = fix.replace("{}", folder);
        format!("{tool}, run in the main checkout, also finds the files in {folder}\nfix: {fix}")
    };
    untold.map(note).collect()
}

/// What a folder beside the checkout would cure, each with what cures it in place.
fn harms(project: &Project, root: &NodePackage, folder: &str) -> Vec<&'static str> {
    let listing = project.git().bytes(&["ls-files", "-z", "*/package.json"]).unwrap_or_default();
    let folders = git::fields(&listing).filter_map(|file| git::path(file).parent());
    let inner: Vec<NodePackage> =
        folders.map(|folder| NodePackage::read(&project.main.join(folder))).collect();
    let using = |tool: &'static str, is_affected: fn(Version) -> bool| {
        inner.iter().chain([root]).filter(move |package| package.version_of(tool).is_some_and(is_affected))
    };
    let is_hidden = folder.split('/').any(|part| part.starts_with('.'));
    let sends_files =
        || project.git().run(&["grep", "-qIE", r"\.(sendFile|download)\(", "--", "*.*[jt]s"]).is_ok();
    let mut harms = Vec::new();
    if is_hidden && using("express", |version| version >= (5, 0)).next().is_some() && sends_files() {
        harms.push(
            "Express 5's `sendFile` answers 404 for a path below a hidden folder: give it the `root` option",
        );
    }
    if using("eslint", |version| version < (9, 0)).next().is_some() && !root.has_eslint_root() {
        harms.push(
            "ESLint 8 also reads the main checkout's settings, and loads plugins twice: set `root: true`",
        );
    }
    if using("next", |version| ((15, 4)..=(16, 0)).contains(&version))
        .any(|it| !it.says("next.config.", "outputFileTracingRoot"))
    {
        harms.push("Next.js 15.4 to 16.0 take the main checkout for their root: set `outputFileTracingRoot`");
    }
    if root.version_of("vite").is_some() && !root.says("vite.config.", folder) {
        harms.push("Vite in the main checkout reloads when a worktree changes: add that folder's absolute path to `server.watch.ignored`");
    }
    harms
}

fn read_json(file: &Path) -> Value {
    let text = store::read_text(file).ok().flatten().unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

impl NodePackage {
    fn read(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), manifest: read_json(&folder.join("package.json")) }
    }

    /// That of the installed dependency, or else the lowest that is allowed. `latest` counts as the highest.
    fn version_of(&self, tool: &str) -> Option<Version> {
        let range = ["dependencies", "devDependencies"]
            .iter()
            .find_map(|table| self.manifest[table][tool].as_str())?;
        let manifest = Path::new("node_modules").join(tool).join("package.json");
        let installed =
            self.folder.ancestors().map(|folder| folder.join(&manifest)).find(|file| file.exists());
        let installed = installed.map(|file| read_json(&file)).unwrap_or_default();
        let text = installed["version"].as_str().unwrap_or(range);
        let mut numbers =
            text.split(|letter: char| !letter.is_ascii_digit()).filter_map(|it| it.parse().ok());
        Some((numbers.next().unwrap_or(u32::MAX), numbers.next().unwrap_or(0)))
    }

    /// The texts of its files whose names start with `prefix`.
    fn settings(&self, prefix: &str) -> Vec<String> {
        let files =
            store::list(&self.folder).into_iter().filter(|file| store::file_name(file).starts_with(prefix));
        files.filter_map(|file| store::read_text(&file).ok().flatten()).collect()
    }

    /// Whether `word` is in its manifest or in those files.
    fn says(&self, prefix: &str, word: &str) -> bool {
        self.manifest.to_string().contains(word)
            || self.settings(prefix).iter().any(|text| text.contains(word))
    }

    /// Whether ESLint stops here in its search for settings.
    fn has_eslint_root(&self) -> bool {
        let mut all = self.settings(".eslintrc");
        all.extend(self.manifest.get("eslintConfig").map(Value::to_string));
        all.iter().all(|text| crate::pattern!(r#"\broot["']?\s*:\s*true"#).is_match(text))
    }
}
