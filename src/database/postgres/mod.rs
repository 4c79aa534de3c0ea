//! Postgres.

mod create;
mod session;

use super::engine::{Engine, Listed, Model};
use super::in_use::Unused;
use super::names::Owner;
use super::runtime::{QUICK, SLOW};
use crate::sys::{hash, wait_until};
use anyhow::Result;
pub use session::{Postgres, client};
use session::{identifier, literal};
use sqlx::Row;
use std::time::Duration;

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

/// The text of each function, view, default, constraint and comment that is not the server's own.
const DEFINITIONS: &str = "\
    SELECT pg_get_functiondef(oid) AS value FROM pg_proc p WHERE oid >= 16384 AND prokind <> 'a' \
        AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = p.oid AND deptype = 'e') \
    UNION ALL SELECT pg_get_ruledef(oid) FROM pg_rewrite WHERE oid >= 16384 \
    UNION ALL SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef \
    UNION ALL SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE oid >= 16384 \
    UNION ALL SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal \
    UNION ALL SELECT concat(pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid)) FROM pg_policy \
    UNION ALL SELECT description FROM pg_description WHERE objoid >= 16384 \
    UNION ALL SELECT relname::text FROM pg_class WHERE oid >= 16384 \
    UNION ALL SELECT nspname::text FROM pg_namespace \
    UNION ALL SELECT enumlabel::text FROM pg_enum \
    UNION ALL SELECT srvoptions::text FROM pg_foreign_server \
    UNION ALL SELECT setconfig::text FROM pg_db_role_setting JOIN pg_database d ON d.oid = setdatabase \
        WHERE datname = current_database()";

impl Postgres {
    fn alter(&mut self, name: &str, option: &str) -> Result<()> {
        let sql = format!("ALTER DATABASE {} {option}", identifier(name));
        self.run(&format!("alter {name}"), sql, QUICK).map(drop)
    }
}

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

    fn create(&mut self, name: &str, model: &Model<'_>) -> Result<()> {
        self.create_like(name, model)
    }

    fn copy(&mut self, name: &str, source: &str) -> Result<()> {
        self.create_copy(name, source)
    }

    fn copy_own(&mut self, name: &str, source: &str) -> Result<()> {
        self.create_copy(name, source).or_else(|_| self.create_copy_ending_sessions(name, source))
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        self.run(&format!("rename a database to {to}"), rename_sql(from, to), QUICK).map(drop)
    }

    fn close(&mut self, name: &str) -> Result<()> {
        self.alter(name, "ALLOW_CONNECTIONS false")?;
        let sql = format!("SELECT pg_terminate_backend(pid) {}", create::sessions_on(name));
        let action = format!("end the sessions on {name}");
        wait_until(Duration::from_secs(5), || Ok(self.run(&action, sql.clone(), QUICK)?.is_empty())).map(drop)
    }

    fn reopen(&mut self, name: &str) -> Result<()> {
        self.alter(name, "ALLOW_CONNECTIONS true")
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

    /// From Postgres 15 on, `xact_commit` is exact once no backend is connected. Failing that, it is the
    /// server's transaction snapshot, which moves on with a write to any database.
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
            WHERE c.oid >= 16384 AND relkind IN ('r', 'm') AND relispopulated AND attnum > 0 AND typcategory IN ('S', 'U', 'A') GROUP BY c.oid";
        for table in
            inside.texts("list tables", columns.to_owned())?.into_iter().chain([DEFINITIONS.to_owned()])
        {
            // Without `OFFSET 0`, the planner would build each row's text once for every test.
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
