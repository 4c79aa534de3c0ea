//! Carries a connection between a command and a database server.

use super::gate::Checkpoint;
use super::session::Session;
use super::{mysql, postgres};
use crate::database::url::Kind;
use socket2::{SockAddr, Socket, Type};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::Ordering;

pub fn connect(target: &SockAddr) -> io::Result<Socket> {
    let socket = Socket::new(target.domain(), Type::STREAM, None)?;
    socket.connect(target)?;
    Ok(socket)
}

pub fn listen(address: &SockAddr) -> io::Result<Socket> {
    let socket = Socket::new(address.domain(), Type::STREAM, None)?;
    socket.bind(address)?;
    socket.listen(128)?;
    Ok(socket)
}

/// For a socket of ours. Whoever connects to that may be logged in as us, and its path has to be short.
pub fn private_folder() -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new()
        .prefix("treeberth-")
        .permissions(PermissionsExt::from_mode(0o700))
        .tempdir_in("/tmp")
}

/// Returns when either side has left, or the client has been refused.
pub fn carry(checkpoint: Checkpoint, client: &Socket, server: &Socket) {
    for socket in [client, server] {
        // This fails on a Unix socket, which has no delay to turn off.
        let _ = socket.set_tcp_nodelay(true);
    }
    checkpoint.gate.sessions.fetch_add(1, Ordering::Relaxed);
    let session = Session::new(checkpoint, client, server);
    // Each side learns of an error as it would without us: its connection ends.
    let _ = match checkpoint.watched.server.kind {
        Kind::Mysql => mysql::relay(&session),
        _ => postgres::relay(&session),
    };
    checkpoint.gate.sessions.fetch_sub(1, Ordering::Relaxed);
}
