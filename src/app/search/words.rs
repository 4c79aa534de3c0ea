//! What the words in a key, a heading or a path say.

use crate::database::url::Kind;

pub const HOST: &[&str] = &["host", "hostname", "server", "socket"];
pub const PORT: &[&str] = &["port"];
pub const USER: &[&str] = &["user", "username"];
pub const PASSWORD: &[&str] = &["password", "pass", "pwd"];
pub const DRIVER: &[&str] = &["connection", "engine", "driver", "dialect", "type", "client", "adapter"];
/// In the order that `Server::new` takes.
pub const LOGIN: [&[&str]; 4] = [HOST, PORT, USER, PASSWORD];

/// Stores whose settings look like those of Postgres and MySQL.
const OTHER_STORES: &[&str] = &[
    "mongo",
    "influx",
    "mssql",
    "sqlsrv",
    "sqlite",
    "dynamo",
    "couch",
    "clickhouse",
    "oracle",
    "neo4j",
    "snowflake",
    "surreal",
];

/// Which runs of the app a setting is for. Of several that are stated, the last here counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Environment {
    Unstated,
    Development,
    Test,
    /// Production, staging or CI.
    Deployed,
}

impl Environment {
    pub fn of(text: &str) -> Self {
        let words = split(text);
        let is_negated = text.contains("!=") || words.iter().any(|word| word == "unless" || word == "not");
        if is_negated {
            return Self::Unstated;
        }
        words.iter().map(|word| Self::of_word(word)).max().unwrap_or(Self::Unstated)
    }

    pub fn of_word(word: &str) -> Self {
        match word {
            "dev" | "development" | "local" => Self::Development,
            "test" | "tests" | "testing" | "conftest" | "phpunit" | "e2e" => Self::Test,
            "prod" | "production" | "staging" | "ci" => Self::Deployed,
            _ => Self::Unstated,
        }
    }
}

/// In lower case. `dbName`, `db-name` and `DB_NAME` give the same, and `PGHOST` is two words.
pub fn split(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|run| !run.is_empty()) {
        let bytes = run.as_bytes();
        let humps = (1..bytes.len())
            .filter(|at| bytes[at - 1].is_ascii_lowercase() && bytes[*at].is_ascii_uppercase());
        let mut start = 0;
        for end in humps.chain([bytes.len()]) {
            let word = run[start..end].to_ascii_lowercase();
            match word.as_str() {
                "pghost" | "pgport" | "pguser" | "pgpassword" | "pgdatabase" | "dbname" | "dbhost"
                | "dbport" | "dbuser" | "dbpass" => {
                    words.extend([word[..2].to_owned(), word[2..].to_owned()])
                }
                _ => words.push(word),
            }
            start = end;
        }
    }
    words
}

/// The words of a key, less those that name an environment.
pub fn of_key(key: &str) -> Vec<String> {
    let mut words = split(key);
    words.retain(|word| Environment::of_word(word) == Environment::Unstated);
    words
}

pub fn means_database(word: &str) -> bool {
    matches!(word, "db" | "database" | "databases" | "datasource")
}

/// Whether a key of these words holds a database's name.
pub fn is_name_key(words: &[String]) -> bool {
    match words {
        [.., before, last] if last == "name" => {
            means_database(before) || before == "sql" || kind_named(before).is_some()
        }
        [.., last] => last == "db" || last == "database",
        [] => false,
    }
}

/// The kind of server that a driver's name, a scheme or a key speaks of.
pub fn kind_named(text: &str) -> Option<Kind> {
    split(text).iter().find_map(|word| match word.as_str() {
        "pg" | "pgx" | "pgsql" | "psql" | "ecto" => Some(Kind::Postgres),
        "mariadb" | "trilogy" | "myxql" => Some(Kind::Mysql),
        "redis" | "rediss" | "valkey" => Some(Kind::Redis),
        _ if word.starts_with("postg") => Some(Kind::Postgres),
        _ => word.starts_with("mysql").then_some(Kind::Mysql),
    })
}

pub fn names_other_store(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    OTHER_STORES.iter().any(|store| text.contains(store))
}

/// For a login whose settings do not say what the server is. `None` for another product's usual port.
pub fn kind_by_login(port: Option<&str>, user: Option<&str>) -> Option<Kind> {
    match port.unwrap_or("") {
        port if (port.starts_with("330") && port.len() == 4) || port.contains("3306") => Some(Kind::Mysql),
        "27017" | "1433" | "1521" => None,
        "" if user == Some("root") => Some(Kind::Mysql),
        _ => Some(Kind::Postgres),
    }
}

/// What the drivers among `dependencies` are for, or `guess` if they leave it open. `None` for another product.
pub fn kind_by_drivers(dependencies: &str, guess: Kind) -> Option<Kind> {
    let text = dependencies.to_ascii_lowercase();
    let has_postgres = ["\"pg\"", "\"pg-", "postgres", "psycopg", "asyncpg", "pg8000", "pgx", "lib/pq"];
    match (
        has_postgres.iter().any(|it| text.contains(it)),
        text.contains("mysql") || text.contains("mariadb"),
    ) {
        (true, false) => Some(Kind::Postgres),
        (false, true) => Some(Kind::Mysql),
        (false, false) if names_other_store(&text) => None,
        _ => Some(guess),
    }
}
