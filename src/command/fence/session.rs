//! One relayed connection, and the parts of relaying it that Postgres and MySQL share.

use super::gate::{Checkpoint, locked};
use super::report::Operation;
use super::sql;
use crate::database::{self, url::Kind};
use socket2::Socket;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::sync::Mutex;

const BUFFER_SIZE: usize = 64 << 10;
/// A TLS handshake and a login take fewer writes than this.
const WRITES_TO_LOG_IN: usize = 12;

pub struct Session<'a> {
    pub checkpoint: Checkpoint<'a>,
    pub client: &'a Socket,
    pub server: &'a Socket,
    /// The database of a `CREATE DATABASE` that the server has yet to answer.
    creating: Mutex<Option<String>>,
}

pub fn read_bytes(from: &mut impl Read, count: usize) -> io::Result<Vec<u8>> {
    // The buffer grows with what arrives, since `count` comes from the other side.
    let mut bytes = Vec::new();
    from.take(count as u64).read_to_end(&mut bytes)?;
    if bytes.len() < count { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(bytes) }
}

pub fn send(mut to: &Socket, parts: &[&[u8]]) -> io::Result<()> {
    to.write_all(&parts.concat())
}

/// Takes a string that ends in a zero byte off the front of `bytes`.
pub fn take_string<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let end = memchr::memchr(0, bytes).unwrap_or(bytes.len());
    let string = &bytes[..end];
    *bytes = bytes.get(end + 1..).unwrap_or_default();
    string
}

/// Copies to the end, showing each piece to `inspect` first.
fn copy(
    mut from: impl BufRead,
    mut to: &Socket,
    mut inspect: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    loop {
        let piece = from.fill_buf()?;
        if piece.is_empty() {
            return Ok(());
        }
        inspect(piece)?;
        to.write_all(piece)?;
        let length = piece.len();
        from.consume(length);
    }
}

impl<'a> Session<'a> {
    pub fn new(checkpoint: Checkpoint<'a>, client: &'a Socket, server: &'a Socket) -> Self {
        Self { checkpoint, client, server, creating: Mutex::default() }
    }

    pub fn requests(&self) -> BufReader<&'a Socket> {
        BufReader::with_capacity(BUFFER_SIZE, self.client)
    }

    /// Passes the server's answers on while `forward` passes the client's requests on.
    /// `was_created` reads the answer to a `CREATE DATABASE`, or gives `None` if that is still to come.
    pub fn exchange(
        &self,
        was_created: fn(&[u8]) -> Option<bool>,
        forward: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        let note_creation = |answer: &[u8]| {
            let mut creating = locked(&self.creating);
            if creating.is_some()
                && let Some(succeeded) = was_created(answer)
                && let Some(name) = creating.take()
                && succeeded
            {
                self.checkpoint.note_made(name);
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            std::thread::Builder::new().spawn_scoped(scope, || {
                let _ = copy(BufReader::with_capacity(BUFFER_SIZE, self.server), self.client, note_creation);
                let _ = self.client.shutdown(Shutdown::Both);
            })?;
            let forwarded = forward();
            let _ = self.server.shutdown(Shutdown::Write);
            forwarded
        })
    }

    /// The message for the client, if `sql` holds a statement that is not allowed.
    pub fn refusal_of(&self, sql: &[u8]) -> Option<String> {
        let requests = sql::requests(self.checkpoint.watched.server.kind, sql);
        requests.into_iter().find_map(|(action, name)| {
            let refusal = self.checkpoint.refusal(action, &name);
            if action == Operation::Create && refusal.is_none() {
                *locked(&self.creating) = Some(name);
            }
            refusal
        })
    }

    /// Relays a TLS session. Its login cannot be read, so before each of the client's writes we ask
    /// the server which database the session is in. A client sends no query until it has logged in.
    pub fn relay_encrypted(&self, requests: impl BufRead) -> io::Result<()> {
        self.checkpoint.gate.report().used_tls = true;
        let port = self.server.local_addr()?.as_socket().map(|address| address.port());
        let mut observer = database::connect(&self.checkpoint.watched.server).ok();
        let stays_in_its_database = self.checkpoint.watched.server.kind == Kind::Postgres;
        let mut writes = 0;
        let check = |_: &[u8]| {
            writes += 1;
            let name = observer.as_mut().zip(port).and_then(|(it, port)| it.database_of_client(port).ok()?);
            if stays_in_its_database && (name.is_some() || writes == WRITES_TO_LOG_IN) {
                observer = None;
            }
            match name.and_then(|name| self.checkpoint.refusal(Operation::LogIn, &name)) {
                Some(_) => Err(io::ErrorKind::PermissionDenied.into()),
                None => Ok(()),
            }
        };
        self.exchange(|_| None, || copy(requests, self.server, check))
    }
}
