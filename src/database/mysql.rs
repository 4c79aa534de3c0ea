//! MySQL and MariaDB. They cannot rename a database, but they can move its tables to another
//! without copying them. That takes several statements, so a template or a spare is whole only once
//! it has its seal. A berth's own database never has one.

use super::engine::{Engine, Listed, Model};
use super::in_use::Unused;
use super::names::Owner;
use super::runtime;
use super::runtime::{CONNECT_LIMIT, QUICK, Runtime, SLOW};
use super::url::Server;
use crate::sys::{hash, problem, shell};
use anyhow::{Result, ensure};
use sqlx::mysql::{MySqlConnectOptions, MySqlConnection, MySqlRow};
use sqlx::{AssertSqlSafe, ConnectOptions, Row};

/// An empty stored procedure, left out of every copy. Version 0.1.0 put one of this name into berths' databases too.
const SEAL: &str = "treeberth_owner";

pub struct Mysql {
    connection: MySqlConnection,
    server: Server,
    runtime: Runtime,
}

/// A view, trigger, routine or event: what does not move with the tables.
struct Program {
    kind: String,
    name: String,
    definition: String,
    sql_mode: String,
}

fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

fn member(database: &str, name: &str) -> String {
    format!("{}.{}", identifier(database), identifier(name))
}

/// The session's `sql_mode` is set so that this escaping holds.
fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', r"\\").replace('\'', "''"))
}

fn text(row: &MySqlRow, column: impl sqlx::ColumnIndex<MySqlRow>) -> Result<String> {
    let bytes: Option<Vec<u8>> = row.try_get_unchecked(column)?;
    Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
}

const SESSION: &str =
    "SET SESSION sql_mode = 'NO_AUTO_VALUE_ON_ZERO', foreign_key_checks = 0, lock_wait_timeout = 20";

/// Whoever claims or drops a database ends the sessions that are in it.
const LEAVE: &str = "USE information_schema";

pub fn client(server: &Server, database: &str) -> std::process::Command {
    let mut command =
        std::process::Command::new(shell::find_program("mariadb").unwrap_or_else(|| "mysql".into()));
    match server.host.as_deref().unwrap_or("localhost") {
        socket if socket.starts_with('/') => command.arg(format!("--socket={socket}")),
        host => command.args([
            "--protocol=tcp".to_owned(),
            format!("--host={host}"),
            format!("--port={}", server.port),
        ]),
    };
    command
        .args(server.user.iter().map(|user| format!("--user={user}")))
        .arg(format!("--database={database}"));
    command.envs(server.password.iter().map(|password| ("MYSQL_PWD", password)));
    command
}

impl Mysql {
    pub fn connect(server: &Server, owner: Option<&Owner>) -> Result<Self> {
        let socket = server.host.as_ref().filter(|host| host.starts_with('/'));
        let host = if socket.is_some() { None } else { server.host.clone() };
        let over_tcp = Server { host, ..server.clone() };
        let mut options: MySqlConnectOptions = over_tcp.public_url("").parse()?;
        if let Some(socket) = socket {
            options = options.socket(socket);
        }
        if let Some(password) = &server.password {
            options = options.password(password);
        }
        let runtime = Runtime::new()?;
        let connection = runtime.wait(CONNECT_LIMIT, options.connect());
        let connection = connection.map_err(|error| runtime::login_failure(server, &error))?;
        let mut engine = Self { connection, server: server.clone(), runtime };
        engine.run(SESSION.to_owned())?;
        if let Some(owner) = owner {
            engine.lock(&owner.session_name(), SLOW.as_secs())?;
        }
        Ok(engine)
    }

    fn run(&mut self, sql: String) -> Result<Vec<MySqlRow>> {
        let action = format!("run {}", sql.split(' ').take(2).collect::<Vec<_>>().join(" "));
        let limit = if sql.starts_with("SHOW") { QUICK } else { SLOW };
        let rows =
            self.runtime.wait(limit, sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut self.connection));
        rows.map_err(|error| {
            let cause = runtime::cause(&error);
            let cure = if cause.contains("log_bin_trust_function_creators") {
                "SET GLOBAL log_bin_trust_function_creators = 1".to_owned()
            } else if cause.contains("denied") {
                format!("GRANT ALL ON `%`.* TO {}", self.account())
            } else {
                return runtime::failure(&self.server, &action, &error);
            };
            self.refusal(&cause, &cure)
        })
    }

    fn refusal(&self, cause: &str, cure: &str) -> anyhow::Error {
        problem(format!("{} refused: {cause}", self.server), format!("as root, run: {cure}"))
    }

    /// The account that the login matched, as `GRANT` takes it.
    fn account(&mut self) -> String {
        let asked = sqlx::raw_sql("SELECT CURRENT_USER()").fetch_one(&mut self.connection);
        let account = self.runtime.wait(QUICK, asked).and_then(|row| text(&row, 0)).unwrap_or_default();
        let (user, host) = account.rsplit_once('@').unwrap_or(("<user>", "<host>"));
        format!("{}@{}", literal(user), literal(host))
    }

    fn pairs(&mut self, sql: String) -> Result<Vec<(String, String)>> {
        self.run(sql)?.iter().map(|row| Ok((text(row, 0)?, text(row, 1)?))).collect()
    }

    fn value(&mut self, sql: String) -> Result<String> {
        self.run(sql)?.first().map_or(Ok(String::new()), |row| text(row, row.len() - 1))
    }

    fn tables(&mut self, name: &str) -> Result<Vec<String>> {
        let mut all = self.pairs(format!("SHOW FULL TABLES FROM {}", identifier(name)))?;
        // A column's `DEFAULT` may use a sequence.
        all.sort_by_key(|(_, kind)| kind != "SEQUENCE");
        Ok(all.into_iter().filter(|(_, kind)| kind != "VIEW").map(|(table, _)| table).collect())
    }

    /// The columns of `table` for which `test` holds, quoted and joined.
    fn columns(&mut self, name: &str, table: &str, test: &str) -> Result<String> {
        let found = self.pairs(format!("SHOW COLUMNS FROM {} WHERE {test}", member(name, table)))?;
        Ok(found.iter().map(|(column, _)| identifier(column)).collect::<Vec<_>>().join(", "))
    }

    fn programs(&mut self, name: &str) -> Result<Vec<Program>> {
        let schema = literal(name);
        let sources = [
            format!(
                "SELECT routine_type, routine_name FROM information_schema.routines WHERE routine_schema = {schema} AND routine_name <> '{SEAL}'"
            ),
            format!("SELECT 'VIEW', table_name FROM information_schema.views WHERE table_schema = {schema}"),
            format!(
                "SELECT 'TRIGGER', trigger_name FROM information_schema.triggers WHERE trigger_schema = {schema} ORDER BY action_order"
            ),
            format!(
                "SELECT 'EVENT', event_name FROM information_schema.events WHERE event_schema = {schema}"
            ),
        ];
        let mut programs = Vec::new();
        for (kind, program) in self.pairs(sources.join("; "))? {
            for row in self.run(format!("SHOW CREATE {kind} {}", member(name, &program)))? {
                let (definition, sql_mode) = match kind.as_str() {
                    "VIEW" => (text(&row, 1)?, String::new()),
                    "EVENT" => (text(&row, 3)?, text(&row, 1)?),
                    _ => (text(&row, 2)?, text(&row, 1)?),
                };
                // A routine's text is shown only to its definer, and to who may read all of them.
                if definition.is_empty() {
                    let is_mariadb = self.value("SELECT VERSION()".to_owned())?.contains("MariaDB");
                    let right = if is_mariadb { "SELECT ON mysql.proc" } else { "SHOW_ROUTINE ON *.*" };
                    let cure = format!("GRANT {right} TO {}", self.account());
                    return Err(
                        self.refusal(&format!("the text of {} is hidden", member(name, &program)), &cure)
                    );
                }
                // Only a superuser may name another definer.
                let definition = crate::pattern!(r"DEFINER=`[^`]*`@`[^`]*` ").replace(&definition, "");
                let definition = definition.replace(&format!("{}.", identifier(name)), "");
                programs.push(Program { kind: kind.clone(), name: program.clone(), definition, sql_mode });
            }
        }
        Ok(programs)
    }

    fn define(&mut self, name: &str, mut programs: Vec<Program>) -> Result<()> {
        // Views may build on each other in any order, so go round while any succeeds.
        while !programs.is_empty() {
            let before = programs.len();
            let mut failure = Ok(());
            programs.retain(|program| {
                let prepare = format!(
                    "USE {}; SET SESSION sql_mode = {}",
                    identifier(name),
                    literal(&program.sql_mode)
                );
                let made = self.run(prepare).and_then(|_| self.run(program.definition.clone()));
                made.map_err(|error| failure = Err(error)).is_err()
            });
            self.run(format!("{SESSION}; {LEAVE}"))?;
            if programs.len() == before {
                return failure;
            }
        }
        Ok(())
    }

    fn create_sql(&mut self, name: &str, like: &str) -> Result<String> {
        let sql = format!(
            "SELECT default_collation_name FROM information_schema.schemata WHERE schema_name = {}",
            literal(like)
        );
        let collation = self.value(sql)?;
        ensure!(!collation.is_empty(), "{} has no database {like}", self.server);
        Ok(format!("CREATE DATABASE {} COLLATE {}", identifier(name), literal(&collation)))
    }

    /// Takes all but the tables out of `name`, and gives it back for [`Self::define`].
    fn strip(&mut self, name: &str) -> Result<Vec<Program>> {
        let programs = self.programs(name)?;
        for program in &programs {
            self.run(format!("DROP {} {}", program.kind, member(name, &program.name)))?;
        }
        Ok(programs)
    }

    /// A default that draws on a MariaDB sequence names its database, and goes on doing so once moved.
    fn sequence_repairs(&mut self, from: &str, to: &str) -> Result<Vec<String>> {
        let old = format!("({}.", identifier(from));
        let new = format!("({}.", identifier(to));
        let sql = format!(
            "SELECT table_name, column_name, column_default FROM information_schema.columns \
             WHERE table_schema = {} AND LOCATE({}, column_default)",
            literal(from),
            literal(&format!("val{old}"))
        );
        let repair = |row: &MySqlRow| {
            let table = member(to, &text(row, 0)?);
            let column = identifier(&text(row, 1)?);
            Ok(format!(
                "ALTER TABLE {table} ALTER {column} SET DEFAULT ({});",
                text(row, 2)?.replace(&old, &new)
            ))
        };
        self.run(sql)?.iter().map(repair).collect()
    }

    /// Moves the tables of each first database to the second, all at once or not at all.
    fn move_tables(&mut self, moves: &[(&str, &str)]) -> Result<()> {
        let mut clauses = Vec::new();
        let mut repairs = Vec::new();
        for (from, to) in moves {
            repairs.extend(self.sequence_repairs(from, to)?);
            clauses.extend(
                self.tables(from)?
                    .iter()
                    .map(|table| format!("{} TO {}", member(from, table), member(to, table))),
            );
        }
        if !clauses.is_empty() {
            self.run(format!("RENAME TABLE {}; {}", clauses.join(", "), repairs.concat()))?;
        }
        Ok(())
    }

    fn lock(&mut self, subject: &str, seconds: u64) -> Result<()> {
        let taken = self.value(format!("SELECT GET_LOCK('treeberth {}', {seconds})", hash::of([subject])))?;
        ensure!(taken == "1", "another process is using {subject}");
        Ok(())
    }

    /// Does `work` while nobody else can take or drop the database `name`.
    fn holding(
        &mut self,
        name: &str,
        seconds: u64,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.lock(name, seconds)?;
        let done = work(self);
        done.and(self.run(format!("DO RELEASE_LOCK('treeberth {}')", hash::of([name]))).map(drop))
    }

    /// Only for [`Unused`] databases, and for those that this session has just made or emptied.
    fn drop_database(&mut self, name: &str) -> Result<()> {
        self.close(name)?;
        self.run(format!("DROP DATABASE IF EXISTS {}", identifier(name))).map(drop)
    }

    fn unseal(&mut self, name: &str) -> Result<()> {
        self.run(format!("DROP PROCEDURE {}", member(name, SEAL))).map(drop)
    }
}

impl Engine for Mysql {
    fn list(&mut self) -> Result<Vec<Listed>> {
        let sql = format!(
            "SELECT routine_schema, '' FROM information_schema.routines WHERE routine_name = '{SEAL}'"
        );
        let sealed = self.pairs(sql)?;
        let listed = |row: &MySqlRow| {
            let name = text(row, 0)?;
            Ok(Listed { is_whole: sealed.iter().any(|(schema, _)| *schema == name), name })
        };
        self.run("SHOW DATABASES".to_owned())?.iter().map(listed).collect()
    }

    /// Nothing to do: [`Mysql::connect`] has already waited for the owner's lock.
    fn await_earlier_statements(&mut self) -> Result<()> {
        Ok(())
    }

    fn create(&mut self, name: &str, model: &Model<'_>) -> Result<()> {
        let plain = format!("CREATE DATABASE {}", identifier(name));
        let like_main = self.create_sql(name, model.name);
        self.run(like_main.unwrap_or(plain)).map(drop)
    }

    fn copy(&mut self, name: &str, source: &str) -> Result<()> {
        let create = self.create_sql(name, source)?;
        self.run(format!("{create}; USE {}", identifier(name)))?;
        let mut inserts = Vec::new();
        for table in self.tables(source)? {
            let definition = self.value(format!("SHOW CREATE TABLE {}", member(source, &table)))?;
            self.run(definition.replace(&format!("{}.", identifier(source)), ""))?;
            let stored =
                self.columns(source, &table, "Extra NOT LIKE '%VIRTUAL%' AND Extra NOT LIKE '%STORED%'")?;
            inserts.push(format!(
                "INSERT INTO {} ({stored}) SELECT {stored} FROM {};",
                member(name, &table),
                member(source, &table)
            ));
        }
        self.run(format!("START TRANSACTION; {} COMMIT; {LEAVE}", inserts.join(" ")))?;
        let programs = self.programs(source)?;
        self.define(name, programs)
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        let create = self.create_sql(to, from)?;
        self.run(create)?;
        let moved = self.strip(from).and_then(|programs| {
            self.move_tables(&[(from, to)])?;
            self.define(to, programs)
        });
        self.drop_database(if moved.is_ok() { from } else { to })?;
        moved
    }

    fn seal(&mut self, name: &str) -> Result<()> {
        self.run(format!("CREATE PROCEDURE {} () BEGIN END", member(name, SEAL))).map(drop)
    }

    fn take_spare(&mut self, spare: &str, to: &str) -> Result<()> {
        self.holding(spare, 0, |engine| {
            // This fails if another process has begun to take it, even one that was killed since.
            engine.unseal(spare)?;
            engine.rename(spare, to)
        })
    }

    fn close(&mut self, name: &str) -> Result<()> {
        let sql = format!(
            "SELECT id, db FROM information_schema.processlist WHERE db = {} AND id <> CONNECTION_ID()",
            literal(name)
        );
        for (id, _) in self.pairs(sql)? {
            // It may have ended meanwhile. One that we may not end blocks us only in a transaction.
            let _ = self.run(format!("KILL {}", id.parse::<u64>()?));
        }
        Ok(())
    }

    fn reopen(&mut self, _: &str) -> Result<()> {
        Ok(())
    }

    fn drop(&mut self, database: Unused<'_>) -> Result<()> {
        self.holding(database.name(), SLOW.as_secs(), |engine| {
            // The seal goes first, if there is one, since a drop takes the tables one by one.
            let _ = engine.unseal(database.name());
            engine.drop_database(database.name())
        })
    }

    fn size(&mut self, name: &str) -> Result<u64> {
        let sql = format!(
            "SELECT COALESCE(SUM(data_length + index_length), 0) FROM information_schema.tables WHERE table_schema = {}",
            literal(name)
        );
        Ok(self.value(sql)?.parse()?)
    }

    /// The server counts no writes cheaply, but whoever writes has to connect.
    fn activity(&mut self, _: &str) -> Result<String> {
        self.value("SHOW GLOBAL STATUS LIKE 'Connections'".to_owned())
    }

    fn digest(&mut self, name: &str) -> Result<String> {
        let mut parts = Vec::new();
        for table in self.tables(name)? {
            let columns = self.columns(name, &table, "TRUE")?;
            parts.extend([self.value(format!("CHECKSUM TABLE {}", member(name, &table)))?, columns, table]);
        }
        let mut programs: Vec<String> = self.programs(name)?.into_iter().map(|it| it.name).collect();
        programs.sort();
        Ok(hash::of(parts.into_iter().chain(programs)))
    }

    fn mentions(&mut self, name: &str, texts: &[String]) -> Result<bool> {
        let holds_one = |definition: &str| {
            texts.iter().any(|text| definition.replace(&identifier(name), "").contains(text))
        };
        if self.programs(name)?.iter().any(|program| holds_one(&program.definition)) {
            return Ok(true);
        }
        for table in self.tables(name)? {
            if holds_one(&self.value(format!("SHOW CREATE TABLE {}", member(name, &table)))?) {
                return Ok(true);
            }
            let columns = self.columns(name, &table, "Type REGEXP 'char|text|json|blob'")?;
            let tests: Vec<String> = texts
                .iter()
                .map(|text| format!("LOCATE(BINARY {}, CONCAT_WS(' ', {columns}))", literal(text)))
                .collect();
            if !columns.is_empty()
                && !self
                    .run(format!(
                        "SELECT 1 FROM {} WHERE {} LIMIT 1",
                        member(name, &table),
                        tests.join(" OR ")
                    ))?
                    .is_empty()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn database_of_client(&mut self, port: u16) -> Result<Option<String>> {
        let sql = format!("SELECT db FROM information_schema.processlist WHERE host LIKE '%:{port}'");
        Ok(Some(self.value(sql)?).filter(|name| !name.is_empty()))
    }

    fn socket_and_port(&mut self) -> Result<Option<(std::path::PathBuf, u16)>> {
        let found = self.pairs("SELECT @@socket, CAST(@@port AS CHAR)".to_owned())?.pop();
        Ok(found.and_then(|(socket, port)| Some((socket.into(), port.parse().ok()?))))
    }

    fn check_rights(&mut self, owner: &Owner) -> Result<()> {
        let probe = owner.private_name();
        self.run(format!("CREATE DATABASE {0}; DROP DATABASE {0}", identifier(&probe))).map(drop)
    }

    /// Moving the tables away would cost as much as dropping them.
    fn retire(&mut self, database: Unused<'_>, _: &Owner) -> Result<()> {
        self.drop_database(database.name())
    }

    fn swap(&mut self, database: Unused<'_>, fresh: &str, old: &str) -> Result<()> {
        let name = database.name();
        let create = self.create_sql(old, name)?;
        self.run(create)?;
        let wanted = self.strip(fresh)?;
        let present = self.strip(name)?;
        // A view on a table that has gone cannot be made again, and is no reason to fail.
        if let Err(error) = self.move_tables(&[(name, old), (fresh, name)]) {
            let _ = self.define(name, present);
            return self.drop_database(old).and(Err(error));
        }
        let _ = self.define(old, present);
        self.define(name, wanted)?;
        self.drop_database(fresh)
    }
}
