//! Postgres.

use super::engine::{Engine, Listed};
use super::in_use::Unused;
use super::names::Owner;
use super::runtime;
use super::runtime::{CONNECT_LIMIT, QUICK, Runtime, SLOW};
use super::url::Server;
use crate::sys::shell::Variables;
use crate::sys::{hash, problem, shell, wait_until};
use anyhow::Result;
use sqlx::postgres::{PgConnectOptions, PgConnection, PgRow, PgSslMode};
use sqlx::{AssertSqlSafe, ConnectOptions, Row};
use std::path::Path;
use std::time::Duration;

const NO_RIGHT: &str = "42501";
const NO_SUCH_DATABASE: &str = "3D000";
const NO_ACCESS_RULE: &str = "28000";
const IN_USE: &str = "55006";

pub struct Postgres {
    connection: PgConnection,
    server: Server,
    runtime: Runtime,
    /// Its `application_name`.
    session_name: String,
}

fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', r"\\").replace('\'', "''"))
}

fn options(server: &Server, database: &str) -> Result<PgConnectOptions> {
    let mut options = server.public_url(database).parse::<PgConnectOptions>()?;
    // PgBouncer refuses a login that sets it.
    options = options.extra_float_digits(None);
    // With no host, drivers look for the server's socket where packages put it.
    let mut folders = ["/var/run/postgresql", "/tmp"].into_iter().filter(|_| server.host.is_none());
    if let Some(folder) = folders.find(|it| Path::new(it).join(format!(".s.PGSQL.{}", server.port)).exists())
    {
        options = options.socket(folder);
    }
    if let Some(password) = &server.password {
        options = options.password(password);
    }
    Ok(options)
}

fn login_variables(server: &Server) -> Variables {
    let mut variables = Variables::default().with("PGPORT", server.port);
    let parts = [("PGHOST", &server.host), ("PGUSER", &server.user), ("PGPASSWORD", &server.password)];
    variables
        .set
        .extend(parts.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value.clone()?))));
    variables.set.extend(
        server.options.iter().map(|(key, value)| (format!("PG{}", key.to_uppercase()), value.clone())),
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

    fn open(server: &Server, database: &str, session_name: &str) -> Result<Self> {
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
    fn enter(&self, name: &str) -> Result<Self> {
        Self::open(&self.server, name, "treeberth")
            .map_err(|error| runtime::failure(&self.server, &format!("open {name}"), &error))
    }

    /// Several statements in `sql` are one transaction. Errors are the driver's own.
    fn attempt(&mut self, sql: String, limit: Duration) -> Result<Vec<PgRow>> {
        self.runtime.wait(limit, sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut self.connection))
    }

    fn run(&mut self, action: &str, sql: String, limit: Duration) -> Result<Vec<PgRow>> {
        self.attempt(sql, limit).map_err(|error| runtime::failure(&self.server, action, &error))
    }

    fn texts(&mut self, action: &str, sql: String) -> Result<Vec<String>> {
        self.run(action, sql, SLOW)?.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    fn is_busy(&mut self, name: &str) -> Result<bool> {
        let sql = format!(
            "SELECT pid::text FROM pg_stat_activity WHERE datname = {} AND usesysid IS NOT NULL AND pid <> pg_backend_pid()",
            literal(name)
        );
        Ok(!self.texts("list sessions", sql)?.is_empty())
    }

    fn no_createdb(&self) -> anyhow::Error {
        let role = self.server.user.as_deref().map_or_else(|| "<role>".to_owned(), identifier);
        problem(
            format!("the role {role} may not create databases on {}", self.server),
            format!("as a superuser, run: ALTER ROLE {role} CREATEDB"),
        )
    }

    /// `TEMPLATE` needs its source idle and ours; a dump needs neither.
    fn copy_by_dump(&mut self, name: &str, source: &str) -> Result<()> {
        // The dump goes through a pipe, so no copy of the data is ever on disk. Grants and comments
        // on what another role owns cannot be made again, so the second try leaves them out.
        let script = r#"copy() {
                status=$( { { PGDATABASE="$SOURCE" pg_dump --format=custom --compress=0; echo $? >&3; } |
                    pg_restore --no-owner --single-transaction --dbname="$TARGET" "$@" >&2; } 3>&1) &&
                    [ "$status" = 0 ]
            }
            copy || copy --no-privileges --no-comments"#;
        let variables = login_variables(&self.server).with("SOURCE", source).with("TARGET", name);
        let outcome = shell::run(&shell::script(script), Path::new("/"), &variables, SLOW)?;
        outcome.or_fail(&format!("copying the database {source}, which is in use,")).map(drop).map_err(|error| {
            problem(error, "install pg_dump and pg_restore of the server's version, or stop what is connected to that database")
        })
    }

    /// Neither way of copying carries what `ALTER DATABASE … SET` did.
    fn copy_settings(&mut self, name: &str, source: &str) -> Result<()> {
        let sql = format!(
            "SELECT unnest(setconfig) FROM pg_db_role_setting JOIN pg_database d ON d.oid = setdatabase \
             WHERE setrole = 0 AND datname = {}",
            literal(source)
        );
        for setting in self.texts("read a database's settings", sql)? {
            let (key, value) = setting.split_once('=').unwrap_or_default();
            let parts: Vec<String> = key.split('.').map(identifier).collect();
            let sql = format!(
                "SELECT set_config({}, {}, true); ALTER DATABASE {} SET {} FROM CURRENT",
                literal(key),
                literal(value),
                identifier(name),
                parts.join(".")
            );
            self.run("copy a database's settings", sql, QUICK)?;
        }
        Ok(())
    }

    fn allow_connections(&mut self, name: &str, allow: bool) -> Result<()> {
        let sql = format!("ALTER DATABASE {} ALLOW_CONNECTIONS {allow}", identifier(name));
        self.run(&format!("alter {name}"), sql, QUICK).map(drop)
    }
}

fn rename_sql(from: &str, to: &str) -> String {
    format!("ALTER DATABASE {} RENAME TO {}", identifier(from), identifier(to))
}

/// A line for each column, index, view and function that is not the server's own, or temporary.
const SCHEMA: &str = "\
    SELECT concat_ws(' ', c.oid::regclass, relkind, attname, atttypid::regtype) \
    FROM pg_class c LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped \
    WHERE c.oid >= 16384 AND relpersistence <> 't' AND relnamespace <> 'pg_toast'::regnamespace \
    UNION ALL SELECT proname || prosrc FROM pg_proc WHERE oid >= 16384 \
    UNION ALL SELECT oid::text FROM pg_largeobject_metadata ORDER BY 1";

impl Engine for Postgres {
    fn list(&mut self) -> Result<Vec<Listed>> {
        let rows =
            self.run("list its databases", "SELECT datname::text FROM pg_database".to_owned(), QUICK)?;
        rows.iter().map(|row| Ok(Listed { name: row.try_get(0)?, is_whole: true })).collect()
    }

    /// An advisory lock would do, but behind PgBouncer it stays on a pooled connection.
    fn await_earlier_statements(&mut self) -> Result<()> {
        let sql = format!(
            "SELECT pid::text FROM pg_stat_get_activity(NULL) \
             WHERE application_name = {} AND state = 'active' AND pid <> pg_backend_pid()",
            literal(&self.session_name)
        );
        wait_until(SLOW, || Ok(self.texts("list sessions", sql.clone())?.is_empty())).map(drop)
    }

    fn create(&mut self, name: &str, source: Option<&str>) -> Result<()> {
        let empty = format!("CREATE DATABASE {}", identifier(name));
        let Some(source) = source else {
            return self.attempt(empty, SLOW).map(drop).map_err(|error| {
                match runtime::code(&error).as_deref() {
                    Some(NO_RIGHT) => self.no_createdb(),
                    _ => runtime::failure(&self.server, "create a database", &error),
                }
            });
        };
        // The sessions of a command that has just ended take a moment to go.
        let is_idle = wait_until(Duration::from_millis(50), || Ok(!self.is_busy(source)?))?;
        match is_idle.then(|| self.attempt(format!("{empty} TEMPLATE {}", identifier(source)), SLOW)) {
            Some(Ok(_)) => {}
            Some(Err(error)) if !matches!(runtime::code(&error).as_deref(), Some(NO_RIGHT | IN_USE)) => {
                return Err(runtime::failure(&self.server, &format!("copy {source}"), &error));
            }
            _ => {
                self.create(name, None)?;
                self.copy_by_dump(name, source)?;
            }
        }
        self.copy_settings(name, source)
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        self.run(&format!("rename a database to {to}"), rename_sql(from, to), QUICK).map(drop)
    }

    fn close(&mut self, name: &str) -> Result<()> {
        self.allow_connections(name, false)?;
        let sessions =
            format!("FROM pg_stat_activity WHERE datname = {} AND usesysid IS NOT NULL", literal(name));
        let sql = format!("SELECT pg_terminate_backend(pid) {sessions}");
        let action = format!("end the sessions on {name}");
        wait_until(Duration::from_secs(5), || Ok(self.run(&action, sql.clone(), QUICK)?.is_empty())).map(drop)
    }

    fn reopen(&mut self, name: &str) -> Result<()> {
        self.allow_connections(name, true)
    }

    fn retire(&mut self, database: Unused<'_>, owner: &Owner) -> Result<()> {
        self.close(database.name())?;
        self.rename(database.name(), &owner.private_name())
    }

    fn drop(&mut self, database: Unused<'_>) -> Result<()> {
        let name = database.name();
        self.run(
            &format!("drop {name}"),
            format!("DROP DATABASE IF EXISTS {} WITH (FORCE)", identifier(name)),
            SLOW,
        )
        .map(drop)
    }

    fn size(&mut self, name: &str) -> Result<u64> {
        let sizes =
            self.texts("measure a database", format!("SELECT pg_database_size({})::text", literal(name)))?;
        Ok(sizes.concat().parse()?)
    }

    /// From version 15, a session that has ended has been counted. Otherwise any write on the server counts.
    fn activity(&mut self, name: &str) -> Result<String> {
        let sql = format!(
            "SELECT CASE WHEN numbackends = 0 AND current_setting('server_version_num')::int >= 150000 \
             AND current_setting('track_counts')::bool THEN xact_commit::text ELSE txid_current_snapshot()::text END \
             FROM pg_stat_database WHERE datname = {}",
            literal(name)
        );
        Ok(self.texts("report its activity", sql)?.concat())
    }

    fn digest(&mut self, name: &str) -> Result<String> {
        let mut inside = self.enter(name)?;
        let mut parts = inside.texts("read a schema", SCHEMA.to_owned())?;
        let tables = "SELECT oid::regclass::text FROM pg_class \
            WHERE oid >= 16384 AND relkind = 'r' AND relpersistence <> 't' ORDER BY 1";
        for table in inside.texts("list tables", tables.to_owned())? {
            let sql = format!("SELECT concat(sum(hashtextextended(ROW(t.*)::text, 0))) FROM ONLY {table} t");
            parts.extend(inside.texts("read a table", sql)?);
        }
        Ok(hash::of(parts))
    }

    fn mentions(&mut self, name: &str, texts: &[String]) -> Result<bool> {
        let mut inside = self.enter(name)?;
        let tests: Vec<String> =
            texts.iter().map(|text| format!("strpos(value, {}) > 0", literal(text))).collect();
        let columns = "SELECT format('SELECT array_to_string(ARRAY[%s], '' '') AS value FROM %s', \
            string_agg(quote_ident(attname) || '::text', ', '), c.oid::regclass) \
            FROM pg_class c JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid \
            WHERE c.oid >= 16384 AND relkind = 'r' AND attnum > 0 AND typcategory IN ('S', 'U', 'A') GROUP BY c.oid";
        for table in inside.texts("list tables", columns.to_owned())? {
            // Without the offset, the planner would build each row's text once for every test.
            let sql = format!(
                "SELECT 'found' FROM ({table} OFFSET 0) AS cells WHERE {} LIMIT 1",
                tests.join(" OR ")
            );
            if !inside.texts("read a table", sql)?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn database_of_client(&mut self, port: u16) -> Result<Option<String>> {
        let sql = format!(
            "SELECT datname::text FROM pg_stat_activity WHERE client_port = {port} AND datname IS NOT NULL"
        );
        Ok(self.texts("list sessions", sql)?.pop())
    }

    fn check_rights(&mut self, _: &Owner) -> Result<()> {
        let sql =
            "SELECT rolname::text FROM pg_roles WHERE rolname = current_user AND (rolcreatedb OR rolsuper)";
        match self.texts("read its roles", sql.to_owned())?.is_empty() {
            true => Err(self.no_createdb()),
            false => Ok(()),
        }
    }

    fn swap(&mut self, database: Unused<'_>, fresh: &str, old: &str) -> Result<()> {
        let name = database.name();
        let sql = format!("{}; {}", rename_sql(name, old), rename_sql(fresh, name));
        self.run(&format!("replace {name}"), sql, QUICK).map(drop)
    }
}
