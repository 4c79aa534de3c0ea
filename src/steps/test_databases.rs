//! A test database that no step fills gets a copy of the migrated one, since most test runners do not migrate.

use crate::app::plan::Plan;
use crate::config::Config;
use crate::database::url::Kind;

/// The ids of the main checkout's test databases that this concerns.
pub fn to_copy_into(plan: &Plan, config: &Config) -> Vec<String> {
    let Some((first, others)) = plan.services.main_databases.split_first() else { return Vec::new() };
    // Rails, which asks for a database for each environment, loads its test schema itself.
    if config.database.per_environment || first.is_test || first.host.kind == Kind::Redis {
        return Vec::new();
    }
    let tests = others.iter().filter(|other| other.is_test && other.host.id() == first.host.id());
    tests.map(|test| test.id()).collect()
}
