//! A local Supabase, which worktrees share whole.

use super::Services;
use super::database_ref::DatabaseRef;
use crate::app::sources::Sources;
use crate::database::url::{Kind, Server};
use crate::sys::store;
use std::path::Path;

/// Where a local Supabase has its database, unless its settings say otherwise.
const SUPABASE_PORTS: [u16; 2] = [54322, 54329];

impl Services {
    pub(super) fn find_supabase(&mut self, main: &Path, sources: &Sources) {
        self.supabase_ports = ports(main, sources);
    }

    pub(super) fn is_supabase(&self, server: &Server) -> bool {
        server.kind == Kind::Postgres && server.is_local() && self.supabase_ports.contains(&server.port)
    }

    /// Its API, its Auth and its CLI all use the one database, so a copy would split the app in two.
    pub(super) fn share_supabase(&mut self, key: &str, mention: &DatabaseRef) {
        if self.shared.is_empty() {
            self.notes.push(format!(
                "{key} names the local Supabase, which worktrees share whole: do not migrate, reset or wipe it"
            ));
        }
        self.explained.insert(mention.variable);
        self.shared.push((mention.server.clone(), mention.name.clone()));
    }
}

/// None unless the project uses Supabase, since plain Postgres containers take its port too.
fn ports(main: &Path, sources: &Sources) -> Vec<u16> {
    let text = store::read_text(&main.join("supabase/config.toml")).ok().flatten();
    if text.is_none() && !sources.variables.iter().any(|it| it.key.contains("SUPABASE")) {
        return Vec::new();
    }
    let settings: Option<toml::Table> = text.and_then(|text| text.parse().ok());
    let database = settings.as_ref().and_then(|settings| settings.get("db"));
    let tables = database.into_iter().chain(database.and_then(|it| it.get("pooler")));
    let configured = tables.filter_map(|table| u16::try_from(table.get("port")?.as_integer()?).ok());
    configured.chain(SUPABASE_PORTS).collect()
}
