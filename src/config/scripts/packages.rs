//! The scripts of `package.json` files, and the packages of a workspace.

use crate::config::files::{self, CheckoutFiles};
use crate::sys::store;
use std::path::{Path, PathBuf};

const MANIFEST: &str = "package.json";

#[derive(Clone, Copy)]
pub struct Packages<'a>(pub &'a CheckoutFiles<'a>);

impl Packages<'_> {
    pub fn script(self, dir: &Path, name: &str) -> Option<String> {
        let written = self.0.document(&dir.join(MANIFEST))["scripts"][name].as_str().map(str::to_owned);
        // Package managers supply this one.
        let has_server = || name == "start" && !self.0.find(dir, "server.js").is_empty();
        written.or_else(|| has_server().then(|| "node server.js".to_owned()))
    }

    /// The scripts whose names fit `pattern`, and can stand unquoted in a command.
    pub fn script_names(self, dir: &Path, pattern: &str) -> Vec<String> {
        if pattern == "start" {
            return self.script(dir, pattern).map(|_| pattern.to_owned()).into_iter().collect();
        }
        let manifest = self.0.document(&dir.join(MANIFEST));
        let names = manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys());
        let is_plain = |name: &str| crate::pattern!(r"^\w[\w:./-]*$").is_match(name);
        names.filter(|name| files::fits(pattern, name) && is_plain(name)).cloned().collect()
    }

    /// The folder at `path` from `dir`, if the checkout has it.
    pub fn folder(self, dir: &Path, path: &str) -> Option<PathBuf> {
        if path.starts_with('/') { None } else { self.0.find(dir, path).pop() }
    }

    /// The packages of the workspace that `dir` is in. With no filters, all of them.
    pub fn selected(self, dir: &Path, filters: &[String]) -> Vec<PathBuf> {
        let (excluded, wanted): (Vec<_>, Vec<_>) = filters.iter().partition(|it| it.starts_with('!'));
        let mut members = dir.ancestors().find_map(|root| self.members(root)).unwrap_or_default();
        members.retain(|member| {
            let is_picked = |filter: &&String| self.picks(filter, dir, member);
            (wanted.is_empty() || wanted.iter().any(is_picked)) && !excluded.iter().any(is_picked)
        });
        members
    }

    fn members(self, root: &Path) -> Option<Vec<PathBuf>> {
        let manifest = self.0.document(&root.join(MANIFEST));
        let pnpm = self.0.document(&root.join("pnpm-workspace.yaml"));
        let lists = [&pnpm["packages"], &manifest["workspaces"], &manifest["workspaces"]["packages"]];
        let globs = lists.into_iter().find_map(|list| list.as_array())?.iter().filter_map(|it| it.as_str());
        let globs = globs.flat_map(|glob| files::unbrace(&glob.replace("**", "{*,*/*}")));
        let manifests = globs.flat_map(|glob| self.0.find(root, &format!("{glob}/{MANIFEST}")));
        let mut members: Vec<PathBuf> = manifests.filter_map(|it| it.parent().map(Path::to_owned)).collect();
        members.retain(|member| member != root && member.iter().all(|name| name != "node_modules"));
        members.sort();
        members.dedup();
        Some(members)
    }

    /// A filter is a package's name, with or without its scope, or a path.
    fn picks(self, filter: &str, dir: &Path, member: &Path) -> bool {
        let filter = filter.trim_start_matches('!').trim_start_matches("...").trim_end_matches("...");
        let filter = filter.trim_matches(['{', '}', '^']);
        let manifest = self.0.document(&member.join(MANIFEST));
        let name = manifest["name"].as_str().unwrap_or(store::file_name(member));
        let unscoped = name.rsplit('/').next().unwrap_or(name);
        files::fits(filter, name)
            || files::fits(filter, unscoped)
            || self.0.find(dir, filter).iter().any(|path| member.starts_with(path))
    }
}
