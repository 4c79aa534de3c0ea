//! Whether starting from an earlier result gives what starting from nothing would.

use crate::cache::manifest::{Difference, Edit, Manifest, folder_of, name_of};
use globset::GlobSet;

/// The number that a migration's name starts with, after Flyway's `V`.
fn number(name: &str) -> Option<u128> {
    name.trim_start_matches('V').split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

/// The names in `folder` that the manifest knows.
fn names_in<'a>(manifest: &'a Manifest, folder: &str) -> impl Iterator<Item = &'a str> {
    let prefix = format!("{folder}/");
    let paths = manifest.files.keys().chain(&manifest.others);
    paths.filter_map(move |path| path.strip_prefix(&prefix)?.split('/').next())
}

/// The one folder of migrations that the step listed. Across several, a fresh run has an order of its own.
pub fn migrations_folder(manifest: &Manifest) -> Option<&str> {
    let holds_migrations = |folder: &&String| {
        number(name_of(folder)).is_none()
            && names_in(manifest, folder).any(|name| number(name).is_some() || name.ends_with(".sql"))
    };
    let mut folders = manifest.listed.iter().filter(holds_migrations);
    let first = folders.next()?;
    (folders.next().is_none() && !manifest.whole_tree).then_some(first.as_str())
}

/// Whether every difference is a new migration that comes after all the known ones, by name and by number.
pub fn are_later_migrations(manifest: &Manifest, differences: &[Difference]) -> bool {
    let Some(folder) = migrations_folder(manifest) else { return false };
    let known = || names_in(manifest, folder).filter(|name| number(name).is_some() || name.ends_with(".sql"));
    let last_name = known().max();
    let last_number = known().filter_map(number).max();
    let is_later = |difference: &Difference| {
        let new = manifest.new_part(&difference.path);
        difference.edit == Edit::Added
            && folder_of(new) == folder
            && Some(name_of(new)) > last_name
            && number(name_of(new)) > last_number
    };
    !differences.is_empty() && differences.iter().all(is_later)
}

/// Whether the package manager's update, which also runs the project's scripts, deals with every difference.
pub fn is_an_update(differences: &[Difference], handled: &GlobSet) -> bool {
    let is_handled =
        |it: &Difference| handled.is_match(&it.path) && !matches!(it.edit, Edit::Added | Edit::Removed);
    let has_new_lockfile = differences.iter().any(|it| is_handled(it) && name_of(&it.path) != "package.json");
    // A clean install refuses a lockfile that is behind package.json, and an update would not.
    let is_locked = has_new_lockfile || differences.iter().all(|it| it.edit != Edit::DependenciesChanged);
    !differences.is_empty() && is_locked && differences.iter().all(|it| it.is_for_scripts || is_handled(it))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cache::manifest::tests::{listing, present};

    #[test]
    fn only_migrations_after_the_last_are_applied_on_top() {
        for (before, added, expected) in [
            ("db/1.sql db/2.sql db/README.md", "db/3.sql db/4.sql", true),
            ("db/1_a/up.sql db/lock.toml", "db/2_b/up.sql", true),
            ("db/V1__a.sql", "db/V2__b.sql", true),
            ("db/1.sql db/3.sql", "db/2.sql", false),
            ("db/1.sql db/3.sql", "db/2.sql db/4.sql", false),
            ("db/9.sql", "db/10.sql", false),
            ("db/10.sql", "db/9.sql", false),
            ("db/1_a.sql", "db/1_b.sql", false),
            ("db/1_a/up.sql", "db/1_a/zz.sql", false),
            ("db/1.sql db/views.sql", "db/2.sql", false),
            ("db/1.sql", "db/1.sql=2 db/2.sql", false),
            ("db/1.sql up.sh", "up.sh=2 db/2.sql", false),
            ("db/1.sql views/a.sql", "db/2.sql", false),
            ("db/1.sql", "", false),
        ] {
            let listed = ["db", "db/1_a", "views"].map(str::to_owned).into();
            let mut manifest = Manifest { listed, ..Manifest::default() };
            manifest.fill(&present(&listing(before)), |_| true);
            let differences = manifest.differences(&present(&listing(&format!("{before} {added}"))));
            assert_eq!(are_later_migrations(&manifest, &differences), expected, "{before} + {added}");
        }
    }

    #[test]
    fn an_update_handles_the_lockfile_and_what_only_scripts_read() {
        let patterns = ["**/package.json", "package-lock.json"].map(str::to_owned);
        let handled = crate::steps::inputs::globs("".as_ref(), &patterns).unwrap();
        let lockfile = ("package-lock.json", Edit::Changed);
        let dependencies = ("package.json", Edit::DependenciesChanged);
        for (edits, expected) in [
            (vec![lockfile, dependencies], true),
            (vec![("package.json", Edit::Changed)], true),
            (vec![("theme.txt", Edit::Changed)], true),
            (vec![dependencies], false),
            (vec![lockfile, ("lib/package.json", Edit::Removed)], false),
            (vec![lockfile, (".npmrc", Edit::Changed)], false),
        ] {
            let difference = |(path, edit): &(&str, Edit)| Difference {
                path: path.to_string(),
                edit: *edit,
                is_for_scripts: *path == "theme.txt",
            };
            let differences: Vec<Difference> = edits.iter().map(difference).collect();
            assert_eq!(is_an_update(&differences, &handled), expected, "{edits:?}");
        }
    }
}
