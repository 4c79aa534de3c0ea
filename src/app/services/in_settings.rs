//! The databases that only the main checkout's configuration files name.

use super::{MainDatabase, Role, Services};
use crate::app::search::databases::NamedDatabase;
use crate::app::search::words::{self, Environment};
use crate::app::sources::{SettingsFile, Sources};
use crate::database::url::Server;

/// Scripts log in to these in order to create the app's.
const MAINTENANCE: [&str; 3] = ["postgres", "template1", "mysql"];

impl Services {
    /// `configured` is `database.server`.
    pub(super) fn add_from_settings(&mut self, sources: &Sources, configured: Option<&Server>) {
        let files = sources.settings_files.iter();
        let mut all: Vec<_> =
            files.flat_map(|file| file.databases.iter().map(move |named| (file, named))).collect();
        all.sort_by_key(|(_, named)| {
            let is_maintenance = MAINTENANCE.contains(&named.name.as_str());
            (
                is_maintenance,
                named.environment == Environment::Test,
                named.environment != Environment::Development,
            )
        });
        for (file, named) in all {
            let is_known =
                self.main_databases.iter().any(|it| named.may_be(&it.name, it.server.kind, it.server.port));
            let server = if is_known { None } else { self.server_of(sources, file, named) };
            let list = match server {
                Some(server) if !server.is_local() || self.is_supabase(&server) => &mut self.shared_files,
                Some(_) if named.is_partial() => &mut self.unknown_files,
                Some(server) => {
                    self.add_main_database(named, server, configured);
                    &mut self.own_files
                }
                None => continue,
            };
            let path = file.path.display().to_string();
            if !list.contains(&path) {
                list.push(path);
            }
        }
    }

    /// `None` if the app does not use that database.
    fn server_of(&self, sources: &Sources, file: &SettingsFile, named: &NamedDatabase) -> Option<Server> {
        let variable = |key: &str| file.path.ancestors().skip(1).find_map(|dir| sources.effective(dir, key));
        let role_of = |key: &str| self.roles.get(&variable(key)?);
        // A test runner's settings give one of the app's variables another value.
        if let Some(Role::Name(main_database)) = role_of(&named.key)
            && named.environment == Environment::Test
        {
            return Some(self.main_databases[*main_database].server.clone());
        }
        let kind = named.kind?;
        let as_variable = words::split(&named.key).join("_").to_uppercase();
        let is_overridden = named.fallback_of.as_deref().and_then(variable).is_some()
            || (named.environment != Environment::Test && role_of(&as_variable).is_some());
        // A framework's stock file has a default for each product, and a variable chooses one.
        let is_one_of_several =
            named.fallback_of.is_some() && file.databases.iter().any(|it| it.kind != named.kind);
        let is_maintenance = MAINTENANCE.contains(&named.name.as_str()) && self.has_database();
        if is_overridden || is_one_of_several || is_maintenance {
            return None;
        }
        let lookup = |key: &str| {
            variable(key)
                .map(|index| sources.variables[index].value.clone())
                .or_else(|| std::env::var(key).ok())
        };
        let [host, port, ..] = named.stated_login(&lookup);
        let first = self
            .main_databases
            .iter()
            .find(|main_database| main_database.server.kind == kind && main_database.server.is_local());
        Some(match first {
            Some(first) if host.is_none() && port.is_none() => first.server.clone(),
            _ => named.server(kind, &lookup),
        })
    }

    fn add_main_database(&mut self, named: &NamedDatabase, server: Server, configured: Option<&Server>) {
        // An overlay changes only the name, so the database has to be on the server that the file names.
        let host =
            configured.filter(|it| it.id() == server.id() && it.user.is_some()).unwrap_or(&server).clone();
        let is_first = !self.has_database();
        let main_database = MainDatabase {
            server,
            host,
            name: named.name.clone(),
            is_test: named.environment == Environment::Test,
            is_required: is_first && named.environment == Environment::Development,
            other_logins: Vec::new(),
        };
        if self.main_databases.iter().all(|known| known.id() != main_database.id()) {
            self.main_databases.push(main_database);
        }
    }
}
