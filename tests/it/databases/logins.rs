//! Passwords that are kept elsewhere, and PgBouncer.

use crate::support::postgres::{PASSWORD, as_owner};
use crate::support::{World, eventually, free_port, write};
use std::process::Stdio;

#[test]
fn a_line_of_pgpass_for_the_apps_database_is_found() {
    let world = World::new().with_postgres();
    let port = world.pg().port;
    world.write(".env", &format!("DATABASE_URL=postgres://app@localhost:{port}/shop_dev"));
    write(
        world.home.join(".pgpass"),
        format!("db.invalid:*:*:app:wrong\nlocalhost:{port}:shop_dev:app:{PASSWORD}\n"),
    );
    world.sh(&world.home, "chmod 600 .pgpass");
    world.remove(&world.create("a"));
    world.audit();
}

#[test]
fn behind_pgbouncer_in_transaction_mode_a_berth_is_made_and_removed() {
    let world = World::new().with_postgres();
    let (folder, port) = (world.pg().socket_folder(), free_port());
    write(folder.join("users"), format!("\"app\" \"{PASSWORD}\"\n"));
    let settings = format!(
        "[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
         unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\n",
        world.pg().port
    );
    write(folder.join("pgbouncer.ini"), settings);
    let mut pooler =
        as_owner("pgbouncer", folder).arg("pgbouncer.ini").stderr(Stdio::null()).spawn().unwrap();
    eventually("PgBouncer", || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
    world.write(".env", &format!("DATABASE_URL=postgres://app:{PASSWORD}@127.0.0.1:{port}/shop_dev"));
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        for _ in 0..2 {
            let path = world.create("a");
            world.sh(&path, "treeberth db shell -c 'CREATE TABLE t ()'");
            world.remove(&path);
        }
        world.audit();
    }));
    pooler.kill().unwrap();
    pooler.wait().unwrap();
    outcome.unwrap();
}
