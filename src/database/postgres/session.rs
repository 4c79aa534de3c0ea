//! A session on a Postgres server: logging in, and running statements.

use crate::database::names::Owner;
use crate::database::runtime::{self, CONNECT_LIMIT, Runtime, SLOW};
use crate::database::url::Server;
use crate::sys::shell::Variables;
use anyhow::Result;
use sqlx::postgres::{PgConnectOptions, PgConnection, PgRow, PgSslMode};
use sqlx::{AssertSqlSafe, ConnectOptions, Row};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(super) const NO_RIGHT: &str = "42501";
const NO_SUCH_DATABASE: &str = "3D000";
const NO_ACCESS_RULE: &str = "28000";

pub struct Postgres {
    connection: PgConnection,
    pub(super) server: Server,
    runtime: Runtime,
    /// Its `application_name`.
    pub(super) session_name: String,
}

pub(super) fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(super) fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', r"\\").replace('\'', "''"))
}

/// The database of the first line of `.pgpass` for this server and user. A role has one password
/// for all databases, but the line may name only the app's.
fn database_in_pgpass(server: &Server) -> Option<String> {
    let file = std::env::var_os("PGPASSFILE")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".pgpass")))?;
    let port = server.port.to_string();
    let fits = |field: &str, ours: Option<&str>| field == "*" || ours.is_none_or(|ours| ours == field);
    std::fs::read_to_string(file).ok()?.lines().find_map(|line| match line.split(':').collect::<Vec<_>>()[..]
    {
        [host, listed_port, database, user, _, ..]
            if fits(host, server.host.as_deref())
                && fits(listed_port, Some(&port))
                && fits(user, server.user.as_deref()) =>
        {
            Some(database.to_owned())
        }
        _ => None,
    })
}

fn options(server: &Server, database: &str) -> Result<PgConnectOptions> {
    // The driver looks the password up in `.pgpass` as it parses the URL.
    let listed_for = if server.password.is_none() { database_in_pgpass(server) } else { None };
    let url = server.public_url(listed_for.as_deref().unwrap_or(database));
    // node-postgres has this name for `require`.
    let mut options =
        url.replace("sslmode=no-verify", "sslmode=require").parse::<PgConnectOptions>()?.database(database);
    // PgBouncer refuses a login that sets it.
    options = options.extra_float_digits(None);
    // With no host, drivers look for the server's socket where packages put it.
    let has_socket = |folder: &&str| Path::new(folder).join(format!(".s.PGSQL.{}", server.port)).exists();
    if server.host.is_none()
        && let Some(folder) = ["/var/run/postgresql", "/tmp"].into_iter().find(has_socket)
    {
        options = options.socket(folder);
    }
    if let Some(password) = &server.password {
        options = options.password(password);
    }
    Ok(options)
}

pub(super) fn login_variables(server: &Server) -> Variables {
    let mut variables = Variables::default().with("PGPORT", server.port);
    let parts = [("PGHOST", &server.host), ("PGUSER", &server.user), ("PGPASSWORD", &server.password)];
    variables
        .set
        .extend(parts.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value.clone()?))));
    variables.set.extend(
        server
            .options
            .iter()
            .map(|(key, value)| (format!("PG{}", key.to_uppercase()), value.replace("no-verify", "require"))),
    );
    variables
}

pub fn client(server: &Server, database: &str) -> std::process::Command {
    let mut command = std::process::Command::new("psql");
    login_variables(server).with("PGDATABASE", database).apply(&mut command);
    command
}

impl Postgres {
    pub fn connect(server: &Server, owner: Option<&Owner>) -> Result<Self> {
        let session_name = owner.map_or_else(|| "treeberth".to_owned(), Owner::session_name);
        let open = |database: &str| Self::open(server, database, &session_name);
        let is_closed = |error: &anyhow::Error| {
            runtime::code(error).is_some_and(|it| it == NO_SUCH_DATABASE || it == NO_RIGHT)
        };
        open("postgres")
            .or_else(|error| if is_closed(&error) { open("template1") } else { Err(error) })
            .map_err(|error| runtime::login_failure(server, &error))
    }

    pub(super) fn open(server: &Server, database: &str, session_name: &str) -> Result<Self> {
        let runtime = Runtime::new()?;
        let options = options(server, database)?.application_name(session_name);
        let login = |options: &PgConnectOptions| runtime.wait(CONNECT_LIMIT, options.connect());
        // On this machine TLS guards nothing, and its handshake costs more than all our statements.
        let tls_is_optional = server.is_local() && matches!(options.get_ssl_mode(), PgSslMode::Prefer);
        let connection = match tls_is_optional.then(|| login(&options.clone().ssl_mode(PgSslMode::Disable))) {
            Some(Err(error)) if runtime::code(&error).as_deref() == Some(NO_ACCESS_RULE) => login(&options)?,
            Some(connection) => connection?,
            None => login(&options)?,
        };
        Ok(Self { connection, server: server.clone(), runtime, session_name: session_name.to_owned() })
    }

    /// A second session, in the database `name`.
    pub(super) fn enter(&self, name: &str) -> Result<Self> {
        Self::open(&self.server, name, "treeberth")
            .map_err(|error| runtime::failure(&self.server, &format!("open {name}"), &error))
    }

    /// Several statements in `sql` are one transaction. Errors are the driver's own.
    pub(super) fn attempt(&mut self, sql: String, limit: Duration) -> Result<Vec<PgRow>> {
        self.runtime.wait(limit, sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut self.connection))
    }

    pub(super) fn run(&mut self, action: &str, sql: String, limit: Duration) -> Result<Vec<PgRow>> {
        self.attempt(sql, limit).map_err(|error| runtime::failure(&self.server, action, &error))
    }

    pub(super) fn texts(&mut self, action: &str, sql: String) -> Result<Vec<String>> {
        self.run(action, sql, SLOW)?.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }
}
