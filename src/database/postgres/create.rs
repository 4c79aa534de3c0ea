//! Making a Postgres database: as a copy, or empty and set up like the main checkout's.

use super::session::{NO_RIGHT, Postgres, identifier, literal, login_variables};
use crate::database::engine::Model;
use crate::database::runtime::{self, QUICK, SLOW};
use crate::sys::{both, problem, progress, shell, wait_until};
use anyhow::Result;
use sqlx::Row;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

const IN_USE: &str = "55006";

/// The clauses that give a new database the encoding and locale of `{}`. None if `template1` has
/// the same, so that what the user has put into that still arrives. Version 17 renamed a column.
const LOCALE: &str = "\
    WITH locales AS (SELECT datname, concat_ws(' ', \
        'TEMPLATE template0 ENCODING ' || quote_literal(pg_encoding_to_char(encoding)), \
        'LC_COLLATE ' || quote_literal(datcollate), 'LC_CTYPE ' || quote_literal(datctype), \
        CASE j->>'datlocprovider' WHEN 'c' THEN 'LOCALE_PROVIDER libc' \
            WHEN 'i' THEN 'LOCALE_PROVIDER icu ICU_LOCALE ' || quote_literal(coalesce(j->>'datlocale', j->>'daticulocale')) \
            WHEN 'b' THEN 'LOCALE_PROVIDER builtin BUILTIN_LOCALE ' || quote_literal(j->>'datlocale') END, \
        'ICU_RULES ' || quote_literal(j->>'daticurules')) AS clauses FROM pg_database d, to_jsonb(d) j) \
    SELECT clauses FROM locales WHERE datname = {source} EXCEPT SELECT clauses FROM locales WHERE datname = 'template1'";

/// The statements that give `{name}` what no copy carries: the settings of `{source}`, for all
/// roles and for each, and the grants on it.
const ATTRIBUTES: &str = "\
    SELECT format('SELECT set_config(%L, %L, true); ALTER %s %I SET %s FROM CURRENT', key, substr(setting, length(key) + 2), \
        CASE setrole WHEN 0 THEN 'DATABASE' ELSE format('ROLE %s IN DATABASE', setrole::regrole) END, {name}, \
        (SELECT string_agg(quote_ident(part), '.') FROM unnest(string_to_array(key, '.')) part)) \
    FROM pg_db_role_setting JOIN pg_database d ON d.oid = setdatabase, unnest(setconfig) setting, split_part(setting, '=', 1) key \
    WHERE datname = {source} \
    UNION ALL SELECT format('REVOKE ALL ON DATABASE %I FROM PUBLIC; ', {name}) || string_agg(format('GRANT %s ON DATABASE %I TO %s%s', \
        privilege_type, {name}, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, \
        CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END), '; ') \
    FROM pg_database, aclexplode(datacl) WHERE datname = {source} HAVING count(*) > 0";

/// Drops all that is in a schema and belongs to no extension, and then the schemas that this has emptied.
const ALL_BUT_EXTENSIONS: &str = "DO $$ DECLARE it record; BEGIN \
    LOOP SELECT o.type, o.identity INTO it FROM pg_depend d, pg_identify_object(d.classid, d.objid, 0) o \
        WHERE d.refclassid = 'pg_namespace'::regclass AND d.deptype = 'n' AND d.objid >= 16384 AND o.type <> 'extension' \
        AND NOT EXISTS (SELECT FROM pg_depend e WHERE (e.classid, e.objid) = (d.classid, d.objid) AND e.deptype IN ('e', 'i')) LIMIT 1; \
        EXIT WHEN NOT FOUND; EXECUTE format('DROP %s %s CASCADE', replace(it.type, ' object', ''), it.identity); END LOOP; \
    FOR it IN SELECT nspname FROM pg_namespace n WHERE oid >= 16384 AND nspname !~ '^(pg_|public$)' \
        AND NOT EXISTS (SELECT FROM pg_depend WHERE (refobjid = n.oid AND deptype = 'n') OR (objid = n.oid AND deptype = 'e')) \
    LOOP EXECUTE format('DROP SCHEMA %I', it.nspname); END LOOP; \
    PERFORM lo_unlink(oid) FROM pg_largeobject_metadata; END $$";

/// The dump goes through a pipe, so no copy of the data is ever on disk. Grants and comments on
/// what another role owns cannot be made again, so the second try leaves them out.
const DUMP_AND_RESTORE: &str = r#"copy() {
        status=$( { { PGDATABASE="$SOURCE" pg_dump --format=custom --compress=0; echo $? >&3; } |
            pg_restore --no-owner --single-transaction --dbname="$TARGET" "$@" >&2; } 3>&1) &&
            [ "$status" = 0 ]
    }
    copy || copy --no-privileges --no-comments"#;

/// Puts the two names into one of the statements above, in one pass, since a name may hold anything.
fn with_names(sql: &str, name: &str, source: &str) -> String {
    let parts: Vec<String> =
        sql.split("{name}").map(|part| part.replace("{source}", &literal(source))).collect();
    parts.join(&literal(name))
}

fn is_refusal(error: &anyhow::Error) -> bool {
    matches!(runtime::code(error).as_deref(), Some(NO_RIGHT | IN_USE))
}

impl Postgres {
    pub(super) fn no_createdb(&self) -> anyhow::Error {
        let role = self.server.user.as_deref().map_or_else(|| "<role>".to_owned(), identifier);
        problem(
            format!("the role {role} may not create databases on {}", self.server),
            format!("as a superuser, run: ALTER ROLE {role} CREATEDB"),
        )
    }

    /// Only for a database that this session has just made.
    fn take_back(&mut self, name: &str) -> Result<()> {
        self.run("drop a database", format!("DROP DATABASE {} WITH (FORCE)", identifier(name)), SLOW)
            .map(drop)
    }

    /// With the encoding and the locale of the database `like`, if there is one.
    pub(super) fn create_bare(&mut self, name: &str, like: &str) -> Result<()> {
        let clauses = self.texts("read a database's locale", with_names(LOCALE, name, like))?.concat();
        let created = self.attempt(format!("CREATE DATABASE {} {clauses}", identifier(name)), SLOW);
        created.map(drop).map_err(|error| match runtime::code(&error).as_deref() {
            Some(NO_RIGHT) => self.no_createdb(),
            _ => runtime::failure(&self.server, "create a database", &error),
        })
    }

    fn copy_attributes(&mut self, name: &str, source: &str) -> Result<()> {
        for sql in self.texts("read a database's settings", with_names(ATTRIBUTES, name, source))? {
            match self.attempt(sql, QUICK) {
                // A superuser set it on the main checkout's database, and our role cannot.
                Err(error) if is_refusal(&error) => {
                    tracing::debug!(source, "the role may not copy a setting")
                }
                copied => {
                    drop(copied.map_err(|error| runtime::failure(&self.server, "copy a setting", &error))?)
                }
            }
        }
        Ok(())
    }

    /// False if `source` is in use, or is not ours, as `TEMPLATE` needs it to be.
    fn try_template(&mut self, name: &str, source: &str) -> Result<bool> {
        match self
            .attempt(format!("CREATE DATABASE {} TEMPLATE {}", identifier(name), identifier(source)), SLOW)
        {
            Ok(_) => Ok(true),
            Err(error) if is_refusal(&error) => Ok(false),
            Err(error) => Err(runtime::failure(&self.server, &format!("copy {source}"), &error)),
        }
    }

    fn try_template_if_idle(&mut self, name: &str, source: &str) -> Result<bool> {
        let sessions = format!("SELECT pid::text {}", sessions_on(source));
        // The sessions of a command that has just ended take a moment to go.
        let is_idle = wait_until(Duration::from_millis(50), || {
            Ok(self.texts("list sessions", sessions.clone())?.is_empty())
        })?;
        Ok(is_idle && self.try_template(name, source)?)
    }

    /// The sessions on `source` are not disturbed.
    pub(super) fn create_copy(&mut self, name: &str, source: &str) -> Result<()> {
        if !self.try_template_if_idle(name, source)? {
            self.create_bare(name, source)?;
            let variables = login_variables(&self.server).with("SOURCE", source).with("TARGET", name);
            let outcome = shell::run(&shell::script(DUMP_AND_RESTORE), Path::new("/"), &variables, SLOW)?;
            if let Err(error) = outcome.or_fail(&format!("copying the database {source}, which is in use,")) {
                self.take_back(name)?;
                let fix = "install pg_dump and pg_restore of the server's version, or stop what is connected to that database";
                return Err(problem(error, fix));
            }
        }
        self.copy_attributes(name, source)
    }

    /// `CREATE DATABASE` keeps new sessions out while it waits for the old ones, so a pool cannot get back in.
    pub(super) fn create_copy_ending_sessions(&mut self, name: &str, source: &str) -> Result<()> {
        let mut other = Self::connect(&self.server, None)?;
        let is_over = AtomicBool::new(false);
        let end_sessions = format!("SELECT pg_terminate_backend(pid) {}", sessions_on(source));
        let (ended, copied) = both(
            || {
                wait_until(SLOW, || {
                    other
                        .run("end sessions", end_sessions.clone(), QUICK)
                        .map(|_| is_over.load(Ordering::Relaxed))
                })
            },
            || {
                let copied = self.try_template(name, source);
                is_over.store(true, Ordering::Relaxed);
                copied
            },
        );
        if !copied? {
            ended?;
            return Err(problem(
                format!("{} will not copy {source}", self.server),
                "stop what is connected to it",
            ));
        }
        self.copy_attributes(name, source)
    }

    /// Empty, with the main database's encoding, locale, extensions, settings and grants.
    pub(super) fn create_like(&mut self, name: &str, model: &Model<'_>) -> Result<()> {
        self.create_bare(name, model.name)?;
        let has_model =
            format!("SELECT datname::text FROM pg_database WHERE datname = {}", literal(model.name));
        if self.texts("list its databases", has_model)?.is_empty() {
            return Ok(());
        }
        let extensions = self.extensions_of(model.name);
        let (left_to_project, wanted): (Vec<_>, Vec<_>) = extensions
            .into_iter()
            .partition(|(extension, _)| (model.project_creates)("extension", extension));
        let refused = if wanted.is_empty() { Vec::new() } else { self.enter(name)?.install(&wanted, model) };
        if !refused.is_empty() {
            self.take_back(name)?;
            if !self.create_by_emptying_a_copy(name, model.name, &left_to_project)? {
                self.create_bare(name, model.name)?;
                self.enter(name)?.install(&wanted, model);
                progress::say(format_args!(
                    "note: the worktree's database lacks the extension {}, which only a superuser may create; create it in template1",
                    refused.join(", ")
                ));
            }
        }
        self.copy_attributes(name, model.name)
    }

    /// Each with its schema, the oldest first, since one may need another. None if `name` cannot be entered.
    fn extensions_of(&mut self, name: &str) -> Vec<(String, String)> {
        let sql = "SELECT extname::text, nspname::text FROM pg_extension e JOIN pg_namespace n ON n.oid = extnamespace \
            WHERE extname <> 'plpgsql' ORDER BY e.oid";
        let rows =
            self.enter(name).and_then(|mut inside| inside.attempt(sql.to_owned(), QUICK)).unwrap_or_default();
        rows.iter().filter_map(|row| Some((row.try_get(0).ok()?, row.try_get(1).ok()?))).collect()
    }

    /// Creates extensions in this session's database. Gives those that the role may not create.
    fn install(&mut self, extensions: &[(String, String)], model: &Model<'_>) -> Vec<String> {
        let mut refused = Vec::new();
        for (extension, schema) in extensions {
            let mut sql = format!(
                "CREATE EXTENSION IF NOT EXISTS {} SCHEMA {}",
                identifier(extension),
                identifier(schema)
            );
            if schema != "public" && schema != "pg_catalog" {
                if (model.project_creates)("schema", schema) {
                    continue;
                }
                sql = format!("CREATE SCHEMA IF NOT EXISTS {}; {sql}", identifier(schema));
            }
            // Any other failure is the extension's own: pg_cron, for one, lives in a single database.
            if self.attempt(sql, SLOW).is_err_and(|error| is_refusal(&error)) {
                refused.push(extension.clone());
            }
        }
        refused
    }

    /// A copy has the extensions that the role could not create. False, with nothing made, if that fails too.
    fn create_by_emptying_a_copy(
        &mut self,
        name: &str,
        main: &str,
        unwanted: &[(String, String)],
    ) -> Result<bool> {
        if !self.try_template_if_idle(name, main)? {
            return Ok(false);
        }
        let drops = unwanted
            .iter()
            .map(|(extension, _)| format!("DROP EXTENSION IF EXISTS {} CASCADE; ", identifier(extension)));
        let is_emptied =
            self.enter(name)?.attempt(drops.collect::<String>() + ALL_BUT_EXTENSIONS, SLOW).is_ok();
        if !is_emptied {
            self.take_back(name)?;
        }
        Ok(is_emptied)
    }
}

/// The `FROM` and `WHERE` of a query for other clients' sessions on a database.
pub(super) fn sessions_on(name: &str) -> String {
    format!(
        "FROM pg_stat_activity WHERE datname = {} AND usesysid IS NOT NULL AND pid <> pg_backend_pid()",
        literal(name)
    )
}
