use crate::app::search::{References, files};
use proptest::prelude::*;
use std::path::Path;

/// Each as `name server user`, or as its name alone if nothing says where it is.
fn found(path: &str, text: &str) -> Vec<String> {
    let path = Path::new(path);
    let references = References::in_file(path, text.as_bytes(), files::syntax_of(path).unwrap());
    let lookup = |key: &str| (key == "SET_PORT").then(|| "7000".to_owned());
    let describe = |it: &super::NamedDatabase| {
        assert_eq!(text[it.span.clone()], it.name);
        it.kind.map(|kind| it.server(kind, &lookup)).map_or(it.name.clone(), |server| {
            format!("{} {} {}", it.name, server.id(), server.user.as_deref().unwrap_or("-"))
        })
    };
    references.databases.iter().map(describe).collect()
}

const RAILS: &str = r#"default: &default
  adapter: postgresql
  port: <%= ENV.fetch("SET_PORT") { 5432 } %>
  username: shop

development:
  primary:
    <<: *default
    database: shop # the main one
  queue:
    <<: *default
    database: "<%= ENV.fetch('QUEUE_DB', 'shop_queue') %>"
# database: commented
test:
  <<: *default
  database: shop_test<%= ENV["TEST_ENV_NUMBER"] %>
production:
  <<: *default
  database: shop
"#;

#[test]
fn merged_settings_are_read_however_the_file_is_saved() {
    let expected = ["shop", "shop_queue", "shop_test"].map(|name| format!("{name} postgres-local-7000 shop"));
    for text in
        [RAILS.to_owned(), RAILS.replace('\n', "\r\n"), format!("\u{feff}{}", RAILS.replace('\n', "\n\n"))]
    {
        assert_eq!(found("config/database.yml", &text), expected);
    }
}

#[test]
fn each_language_gives_the_name_and_the_login() {
    let on_postgres = [
        (
            "config/dev.exs",
            "config :shop, Shop.Repo,\n  username: \"me\",\n  port: 6000,\n  database: \"shop\"\nconfig :shop, Web,\n  port: 4000",
        ),
        (
            "config/test.exs",
            "config :shop, Repo,\n  username: \"me\", port: 6000,\n  database: \"shop#{System.get_env(\"PART\")}\"",
        ),
        (
            "knexfile.js",
            "module.exports = { development: { client: 'pg', connection: { port: 6000, user: 'me', database: 'shop' } }, production: { connection: { database: 'shop' } } }",
        ),
        (
            "shop/settings.py",
            "DATABASES = {\n  'default': {\n    'ENGINE': 'django.db.backends.postgresql',\n    'NAME': os.getenv('NAME', 'shop'),\n    'USER': 'me',\n    'PORT': '6000',\n  }\n}",
        ),
        (
            "app/config.py",
            "class Settings:\n    PORT: int = 80\n    DB_PORT: int = 6000\n    DB_USER: str = 'me'\n    DB_NAME: str = 'shop'",
        ),
        (
            "application.properties",
            "spring.datasource.url=${URL:jdbc:postgresql://localhost:6000/shop}\nspring.datasource.username=${WHO:me}",
        ),
        (
            "application.yml",
            "spring:\n  datasource:\n    url: jdbc:postgresql://localhost:6000/shop\n    username: me\n---\nspring.config.activate.on-profile: prod\nurl: postgres://localhost/shop",
        ),
        ("alembic.ini", "[alembic]\nsqlalchemy.url = postgresql+psycopg://me:a/b=@localhost:6000/shop"),
        ("config.toml", "[server]\nport = 80\n[database]\nname = \"shop\"\nuser = \"me\"\nport = 6000"),
        (
            "config/config.json",
            r#"{"development":{"dialect":"postgres","database":"shop","username":"me","port":6000}}"#,
        ),
        (
            "package.json",
            r#"{"name": "shop", "scripts": {"up": "PGPORT=6000 PGUSER=me PGDATABASE=shop up", "up:prod": "up postgres://localhost/shop"}}"#,
        ),
        ("appsettings.json", r#"{"Default": "Host=localhost;Port=6000;Username=me;Database=shop"}"#),
        ("db.go", "db := open(\"host=localhost port=6000 user=me dbname=shop sslmode=disable\")"),
        (
            "Makefile",
            "up:\n\tmigrate -database \"postgres://me@localhost:${P:-6000}/shop?sslmode=disable\" up",
        ),
    ];
    for (path, text) in on_postgres {
        assert_eq!(found(path, text), ["shop postgres-local-6000 me"], "{path}");
    }
    assert_eq!(found("db.go", r#"dsn := "me:pw@tcp(127.0.0.1:3307)/shop""#), ["shop mysql-local-3307 me"]);
    assert_eq!(found("phpunit.xml", r#"<env name="DB_DATABASE" value="testing"/>"#), ["testing"]);
}

#[test]
fn other_stores_identifiers_and_other_names_do_not_count() {
    for (path, text) in [
        ("config/database.yml", "development:\n  adapter: sqlite3\n  database: shop"),
        ("config.yml", "mongo:\n  host: localhost\n  user: me\n  database: shop"),
        ("config.js", "const pool = { host: 'localhost', user: 'me', database: shop }"),
        ("config.js", "const pool = { host: 'localhost', user: 'me', database: settings.get('name') }"),
        ("config.js", "const url = `postgres://localhost/${name}`"),
        ("config/runtime.exs", "if config_env() == :prod do\n  url = \"ecto://localhost/shop\"\nend"),
        ("application.properties", "database=postgres\nname=shop"),
    ] {
        assert_eq!(found(path, text), [""; 0], "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_can_be_searched(
        text in r#"(database|name|port|postgres://|@tcp\(|\)/|3000|<%|\$\{|: |: &|<<|[-é=:"'`{}\[\]()\\\n /@?a#]){0,30}"#,
    ) {
        found("config.yml", &text);
        found("config.js", &text);
    }
}
