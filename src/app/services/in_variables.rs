//! Decides what becomes of each database that a variable names: one of its own, shared, or a refusal.

use super::database_ref::{DatabaseRef, Login, is_for_tests};
use super::{MainDatabase, Role, Services, USUAL_KEY};
use crate::app::sources::{Layer, Sources};
use crate::database::url::{Kind, Server};
use crate::sys::problem;
use anyhow::Result;

const POOLER_PORTS: [u16; 2] = [6432, 6543];

impl Services {
    pub(super) fn admit(
        &mut self,
        sources: &Sources,
        mention: &DatabaseRef,
        all: &[DatabaseRef],
        configured: Option<&Server>,
    ) -> Result<()> {
        let variable = &sources.variables[mention.variable];
        let is_test = variable.layer == Layer::Test || is_for_tests(&variable.key);
        let is_required =
            variable.layer == Layer::Development && !is_test && !variable.key.contains("SHADOW");
        let is_main = mention.server.kind != Kind::Redis
            && self.main.is_none()
            && (is_required || variable.layer == Layer::Inherited)
            && (variable.key == USUAL_KEY || mention.server.is_local() || self.sqlite().next().is_none());

        let repeated = same_database(mention, all);
        let DatabaseRef { server, name, .. } = repeated.unwrap_or(mention);
        self.explained.extend(mention.login.iter().flat_map(|login| login.parts()).flatten());
        if self.is_supabase(server) {
            self.share_supabase(&variable.key, mention);
            return Ok(());
        }
        let elsewhere = configured.filter(|it| it.kind == server.kind).map(|it| with_login(it, server));
        let main_database = MainDatabase {
            server: server.clone(),
            name: name.clone(),
            host: elsewhere.clone().unwrap_or_else(|| server.clone()),
            is_test,
            is_required,
            other_logins: Vec::new(),
        };
        let index = match self.main_databases.iter().position(|known| known.id() == main_database.id()) {
            Some(known) => {
                let first = &mut self.main_databases[known];
                if main_database.host.user != first.host.user && main_database.host.id() == first.host.id() {
                    first.other_logins.push(main_database.host);
                }
                known
            }
            None if server.is_local() || (is_main && elsewhere.is_some()) => {
                self.main_databases.push(main_database);
                self.main_databases.len() - 1
            }
            None if is_main => return Err(remote_main(sources, mention)),
            None => {
                let note = format!(
                    "{} names {}, which worktrees share: do not migrate or wipe it",
                    variable.key, mention.server
                );
                self.explained.insert(mention.variable);
                self.notes.extend((variable.layer != Layer::Other).then_some(note));
                return Ok(());
            }
        };
        self.main = self.main.or(is_main.then_some(mention.variable));
        let Some(login) = mention.login else {
            self.roles.insert(
                mention.variable,
                if mention.is_embedded { Role::Embedded } else { Role::Url(index) },
            );
            return Ok(());
        };
        self.roles.insert(mention.variable, Role::Name(index));
        // A name that only repeats a URL, with no host, is for the container.
        if repeated.is_none() || login.host.is_some() {
            self.port_keys.extend(login.port.map(|port| sources.variables[port].key.clone()));
        }
        if let Some(server) = elsewhere {
            self.redirect(login, server);
        }
        Ok(())
    }

    fn redirect(&mut self, login: Login, server: Server) {
        let values = [server.host, Some(server.port.to_string()), server.user, server.password];
        let parts = login.parts().into_iter().zip(values);
        self.roles.extend(parts.filter_map(|(index, value)| Some((index?, Role::Login(value?)))));
    }
}

fn remote_main(sources: &Sources, mention: &DatabaseRef) -> anyhow::Error {
    let variable = &sources.variables[mention.variable];
    let file = sources.files[variable.source].path.display();
    let scheme = mention.server.kind.scheme();
    problem(
        format!("{} in {file} names {}, which is not on this machine", variable.key, mention.server),
        format!(
            "point it at a local server; or, under [database] in .claude/treeberth.toml, set `server = \"{scheme}://localhost\"` \
             to make worktrees' databases there, or `enabled = false` to let them share this one"
        ),
    )
}

/// The URL that `mention` only repeats: as a bare name, or through a connection pooler.
fn same_database<'a>(mention: &DatabaseRef, all: &'a [DatabaseRef]) -> Option<&'a DatabaseRef> {
    let is_pooler = |server: &Server| POOLER_PORTS.contains(&server.port);
    let mut urls = all.iter().filter(|it| {
        it.login.is_none() && it.name == mention.name && it.server.is_local() && !is_pooler(&it.server)
    });
    match mention.login {
        Some(Login { port, .. }) if mention.server.kind != Kind::Redis => urls
            .find(|it| port.is_none() || !mention.server.is_local() || it.server.port == mention.server.port),
        None if is_pooler(&mention.server) && mention.server.is_local() => urls.next(),
        _ => None,
    }
}

/// `configured`, logged in to as `own` is if it names no user. A remote login is never sent elsewhere.
fn with_login(configured: &Server, own: &Server) -> Server {
    // A name with no dot is a container's on this machine.
    let is_container =
        own.host.as_deref().is_some_and(|host| !host.contains(['.', ':']) || host == "host.docker.internal");
    let is_ours =
        own.is_local() || (is_container && own.option("hostaddr").is_none() && configured.is_local());
    match configured.user.is_none() && is_ours {
        true => Server { user: own.user.clone(), password: own.password.clone(), ..configured.clone() },
        false => configured.clone(),
    }
}
