//! MySQL's clients can change database after they have logged in.

use crate::support::MariaDb;
use crate::support::postgres::PASSWORD;

#[test]
fn no_login_or_statement_reaches_the_main_database() {
    let mariadb = MariaDb::new();
    let world = mariadb.project();
    let client = |address: &str| format!("mariadb --no-defaults {address} -uapp -p{PASSWORD}");
    let over_tcp = client(&format!("-h127.0.0.1 -P{}", mariadb.port));
    let over_socket = client(&format!("-S{}", mariadb.socket().display()));
    let make_table = "CREATE TABLE items (n int)";
    for (command, action) in [
        (format!("{over_tcp} shop_dev -e '{make_table}'"), "log in to"),
        (format!("{over_socket} --compress -e 'USE shop_dev; {make_table}'"), "log in to"),
        (format!("{over_tcp} --delimiter=// -e 'SELECT 1; USE shop_dev; {make_table}'"), "log in to"),
        (format!("{over_tcp} $DB_DATABASE -e 'CREATE TABLE shop_dev.items (n int)'"), "change"),
        (format!("{over_socket} -e 'DROP DATABASE IF EXISTS shop_dev'"), "drop"),
    ] {
        world.only_step(&format!("{command} || true"), "");
        world.create_hook("x").run().refused(&[&format!("{action} the database `shop_dev`")]);
        assert_eq!(mariadb.sql("shop_dev", "SHOW TABLES"), "", "{command}");
    }

    let script = format!(
        "{over_tcp} -e 'CREATE DATABASE shadow; USE shadow; {make_table}; DROP DATABASE shadow'
        seq 300000 > ~/numbers
        {over_socket} --local-infile -e \"USE $DB_DATABASE; {make_table}; LOAD DATA LOCAL INFILE '$HOME/numbers' INTO TABLE items\""
    );
    world.only_step(&script, "database = true");
    let own = world.env(&world.create("x"))["DB_DATABASE"].clone();
    assert_eq!(mariadb.sql(&own, "SELECT count(*) FROM items"), "300000");
}
