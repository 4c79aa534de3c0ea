//! Works out what each variable is in a worktree, and the least change to its line that says so.

mod follow;

use super::dotenv::Spelling;
use super::replacements::Replacements;
use super::services::{Role, Services, USUAL_KEY};
use super::sources::{Layer, Sources};
use crate::database::url::Url;
use crate::sys::ignores;
use crate::sys::shell::{self, Variables};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A variable that is given its value outright.
pub struct Given {
    /// The folder whose env file gains it, if none there has it.
    pub dir: PathBuf,
    pub key: String,
    pub value: String,
    pub by: GivenBy,
}

#[derive(PartialEq, Clone, Copy)]
pub enum GivenBy {
    /// The `[env]` table.
    User,
    /// A server's port.
    Port,
    /// Only Compose is to see the change, so values that refer to it keep meaning what they did.
    Compose,
}

/// What a worktree was given.
pub struct Assignment<'a> {
    pub worktree: &'a Path,
    pub main: &'a Path,
    /// A database name or Redis index for each of [`Services::main_databases`].
    pub own_names: Vec<String>,
    pub replacements: &'a Replacements,
    pub given: Vec<Given>,
    pub per_environment: bool,
}

pub struct NewValue {
    pub value: String,
    /// How to write it in its own file. `None` if the line already means that.
    pub spelling: Option<Spelling>,
}

#[derive(Default)]
pub struct Rewritten {
    /// By env file and key.
    pub files: BTreeMap<PathBuf, BTreeMap<String, NewValue>>,
    /// For any command in the worktree.
    pub shell: Variables,
    /// For steps and servers, by folder.
    pub folders: BTreeMap<PathBuf, BTreeMap<String, String>>,
}

struct Rewriter<'a> {
    sources: &'a Sources,
    services: &'a Services,
    assignment: &'a Assignment<'a>,
}

pub fn rewrite(sources: &Sources, services: &Services, assignment: &Assignment<'_>) -> Rewritten {
    let rewriter = Rewriter { sources, services, assignment };
    let mut rewritten = Rewritten::default();
    let wanted: Vec<String> = (0..sources.variables.len()).map(|index| rewriter.wanted(index)).collect();
    for (index, variable) in sources.variables.iter().enumerate() {
        let Some(change) = rewriter.change(index, &wanted) else { continue };
        let is_seen_in_development = sources.hidden_by(index).is_none()
            && matches!(variable.layer, Layer::Development | Layer::Inherited);
        let is_only_for_tests =
            variable.layer == Layer::Test && sources.effective(&variable.dir, &variable.key).is_none();
        if (is_seen_in_development || is_only_for_tests) && shell::is_variable_name(&variable.key) {
            rewritten
                .folders
                .entry(variable.dir.clone())
                .or_default()
                .insert(variable.key.clone(), change.value.clone());
        }
        if sources.is_in_env_file(index) {
            rewritten
                .files
                .entry(sources.files[variable.source].path.clone())
                .or_default()
                .insert(variable.key.clone(), change);
        }
    }
    rewriter.export(&mut rewritten, &wanted);
    rewriter.add_missing(&mut rewritten);
    if assignment.per_environment {
        rewriter.split_environments(&mut rewritten, &wanted);
    }
    rewritten
}

impl Rewriter<'_> {
    fn given(&self, index: usize) -> Option<&Given> {
        let variable = &self.sources.variables[index];
        let for_key = || self.assignment.given.iter().filter(|given| given.key == variable.key);
        for_key().find(|given| given.dir == variable.dir).or_else(|| for_key().next())
    }

    /// Every file has to agree, so a hidden line takes the value of the database's line that hides it.
    fn leader(&self, index: usize) -> usize {
        self.sources.hidden_by(index).filter(|other| self.services.roles.contains_key(other)).unwrap_or(index)
    }

    fn wanted(&self, index: usize) -> String {
        let leader = self.leader(index);
        self.convert(leader, &self.sources.variables[leader].value)
    }

    /// `text`, a value of variable `index` with or without its references, for this worktree.
    fn convert(&self, index: usize, text: &str) -> String {
        if let Some(given) = self.given(index) {
            return given.value.clone();
        }
        match self.services.roles.get(&index) {
            Some(Role::Url(main_database)) => {
                self.own_url(text, *main_database).unwrap_or_else(|| text.to_owned())
            }
            Some(Role::Name(main_database)) => self.assignment.own_names[*main_database].clone(),
            Some(Role::Login(part)) => part.clone(),
            Some(Role::Sqlite(file)) if text == self.sources.variables[index].value => {
                file.rewrite(text, self.assignment.worktree)
            }
            Some(Role::Embedded) => self.follow_ports(index, &self.assignment.replacements.in_value(text)),
            _ => self.follow_paths(&self.follow_ports(index, text)),
        }
    }

    fn own_url(&self, text: &str, main_database: usize) -> Option<String> {
        let mut url = Url::parse(text.trim())?;
        url.set_database(&self.assignment.own_names[main_database]);
        let main_database = &self.services.main_databases[main_database];
        if main_database.host != main_database.server {
            url.point_at(&main_database.host);
        }
        Some(url.to_string())
    }

    /// `None` for a variable that is no concern of the worktree's.
    fn change(&self, index: usize, wanted: &[String]) -> Option<NewValue> {
        let variable = &self.sources.variables[index];
        let meaning =
            |spelling: &Spelling| self.sources.expand_with(index, spelling, &|other| &wanted[other]);
        let as_it_stands = meaning(&variable.spelling);
        let is_pinned = self
            .assignment
            .given
            .iter()
            .any(|given| given.by == GivenBy::Compose && variable.spelling.raw.contains(&given.key));
        let is_ours = self.services.roles.contains_key(&self.leader(index)) || self.given(index).is_some();
        if !is_ours && !is_pinned && wanted[index] == variable.value {
            return (as_it_stands != variable.value)
                .then_some(NewValue { value: as_it_stands, spelling: None });
        }
        let value = wanted[index].clone();
        let edited =
            Spelling { raw: self.convert(index, &variable.spelling.raw), quote: variable.spelling.quote };
        // Text that we bring in may need other quotes than the line has.
        let is_safe = |letter: char| {
            variable.spelling.raw.contains(letter) || !" \t\r\n#$\\\"'`&;<>()|".contains(letter)
        };
        let spelling = match () {
            () if as_it_stands == value => None,
            () if edited.raw.chars().all(is_safe) && meaning(&edited) == value => Some(edited),
            () => Some(Spelling::of(&value, variable.spelling.quote)),
        };
        Some(NewValue { value, spelling })
    }

    /// An exported variable beats every file. One on which the files differ is cleared instead.
    fn export(&self, rewritten: &mut Rewritten, wanted: &[String]) {
        let shell = &mut rewritten.shell;
        for (key, value) in rewritten.folders.values().flatten() {
            if shell.set.insert(key.clone(), value.clone()).is_some_and(|other| other != *value) {
                shell.unset.insert(key.clone());
            }
        }
        for (index, variable) in self.sources.variables.iter().enumerate() {
            let Some(exported) = shell.set.get(&variable.key) else { continue };
            let change = self.change(index, wanted);
            let value = change.as_ref().map_or(&variable.value, |change| &change.value);
            if value != exported && !ignores::is_aside(&variable.dir) {
                shell.unset.insert(variable.key.clone());
            }
        }
        shell.set.retain(|key, _| !shell.unset.contains(key));
        for (key, value) in shell::inherited() {
            let named = Url::parse(&value)
                .and_then(|url| Some(format!("{}/{}", url.server(&|_| None).id(), url.database()?)));
            let main_database = self
                .services
                .main_databases
                .iter()
                .position(|it| Some(it.id()) == named || (key == "PGDATABASE" && it.name == value));
            if let Some(main_database) = main_database
                && !shell.unset.contains(&key)
                && shell::is_variable_name(&key)
            {
                shell.set.entry(key).or_insert_with(|| {
                    self.own_url(&value, main_database)
                        .unwrap_or_else(|| self.assignment.own_names[main_database].clone())
                });
            }
        }
        for given in self.assignment.given.iter().filter(|given| !shell.unset.contains(&given.key)) {
            shell.set.insert(given.key.clone(), given.value.clone());
        }
        // Tools prefer it to split variables, so one that is inherited would lead them out of the berth.
        if self.services.has_database() && !shell.set.contains_key(USUAL_KEY) {
            shell.unset.insert(USUAL_KEY.to_owned());
        }
    }

    fn add_missing(&self, rewritten: &mut Rewritten) {
        for given in self
            .assignment
            .given
            .iter()
            .filter(|it| self.sources.effective(&it.dir, &it.key).is_none())
            .filter(|it| it.by == GivenBy::User || !self.sources.may_refuse_keys(&it.dir))
        {
            let is_present = |path: &PathBuf| self.sources.files.iter().any(|source| source.path == *path);
            let present =
                [".env", ".env.local"].map(|name| given.dir.join(name)).into_iter().find(is_present);
            // Compose reads only `.env`, so that is made for it.
            if let Some(file) =
                if given.by == GivenBy::Compose { Some(given.dir.join(".env")) } else { present }
            {
                rewritten.put(file, &given.key, given.value.clone());
            }
        }
    }

    fn split_environments(&self, rewritten: &mut Rewritten, wanted: &[String]) {
        let Some(main) = self.services.main.filter(|main| self.sources.is_in_env_file(*main)) else {
            return;
        };
        let variable = &self.sources.variables[main];
        rewritten.shell.set.remove(&variable.key);
        rewritten.shell.unset.insert(variable.key.clone());
        rewritten.put(variable.dir.join(".env.development.local"), &variable.key, wanted[main].clone());
        if let Some(test) = self.services.added_test {
            let value = self
                .own_url(&variable.value, test)
                .unwrap_or_else(|| self.assignment.own_names[test].clone());
            rewritten.put(variable.dir.join(".env.test.local"), &variable.key, value);
        }
    }
}

impl Rewritten {
    /// By env file, the keys whose lines have to change.
    pub fn spellings(&self) -> BTreeMap<PathBuf, BTreeMap<String, Spelling>> {
        let of_file = |edits: &BTreeMap<String, NewValue>| -> BTreeMap<String, Spelling> {
            edits.iter().filter_map(|(key, edit)| Some((key.clone(), edit.spelling.clone()?))).collect()
        };
        let all = self.files.iter().map(|(path, edits)| (path.clone(), of_file(edits)));
        all.filter(|(_, spellings)| !spellings.is_empty()).collect()
    }

    fn put(&mut self, file: PathBuf, key: &str, value: String) {
        let change = NewValue { spelling: Some(Spelling::of(&value, None)), value };
        self.files.entry(file).or_default().insert(key.to_owned(), change);
    }
}
