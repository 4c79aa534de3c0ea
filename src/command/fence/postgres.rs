//! Reads what a Postgres client sends: its login, and then its statements.

use super::policy::Whose;
use super::report::Operation;
use super::session::{Session, read_bytes, send, take_string};
use std::io::{self, BufRead, Read};

const CANCEL_REQUEST: [u8; 4] = 80877102_u32.to_be_bytes();
const SSL_REQUEST: [u8; 4] = 80877103_u32.to_be_bytes();
const GSS_REQUEST: [u8; 4] = 80877104_u32.to_be_bytes();
const TLS_HANDSHAKE: u8 = 0x16;

pub fn relay(session: &Session) -> io::Result<()> {
    let checkpoint = session.checkpoint;
    let mut requests = session.requests();
    let mut declined_tls = false;
    let login = loop {
        let first = requests.fill_buf().ok().and_then(|bytes| bytes.first().copied());
        match first {
            Some(TLS_HANDSHAKE) if checkpoint.watched.allows_tls => return session.relay_encrypted(requests),
            Some(TLS_HANDSHAKE) | None => {
                checkpoint.gate.report().insisted_on_tls |= declined_tls || first.is_some();
                return Ok(());
            }
            Some(_) => {}
        }
        let message = read_message(&mut requests)?;
        match message.get(4..8).and_then(|code| code.try_into().ok()) {
            Some(SSL_REQUEST) if checkpoint.watched.allows_tls => {
                send(session.server, &[&message])?;
                send(session.client, &[&read_bytes(&mut { session.server }, 1)?])?;
            }
            Some(code @ (SSL_REQUEST | GSS_REQUEST)) => {
                declined_tls |= code == SSL_REQUEST;
                send(session.client, &[b"N"])?;
            }
            Some(CANCEL_REQUEST) => return session.exchange(|_| None, || send(session.server, &[&message])),
            _ => break message,
        }
    };
    let database = database_of(&login);
    // `pg_isready` takes any error for a server that is up, so the real server has to answer it.
    if parameter(&login, "application_name").is_some_and(|it| it == "pg_isready") {
        if !matches!(checkpoint.whose(&database), Whose::Own | Whose::Open) {
            let login = login_to(&login, "template1");
            return session.exchange(|_| None, || send(session.server, &[&login]));
        }
    } else if let Some(message) = checkpoint.refusal(Operation::LogIn, &database) {
        return refuse(session, &message);
    }
    send(session.server, &[&login])?;
    session.exchange(was_created, || forward(session, requests))
}

fn forward(session: &Session, mut requests: impl Read) -> io::Result<()> {
    loop {
        let tag = read_bytes(&mut requests, 1)?;
        let message = read_message(&mut requests)?;
        let mut body = &message[4..];
        if tag == b"P" {
            let _statement_name = take_string(&mut body);
        }
        if (tag == b"Q" || tag == b"P")
            && let Some(refusal) = session.refusal_of(take_string(&mut body))
        {
            return refuse(session, &refusal);
        }
        send(session.server, &[&tag, &message])?;
    }
}

/// A message with the length in front of it, which counts itself.
fn read_message(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    from.read_exact(&mut length)?;
    let body = read_bytes(from, (u32::from_be_bytes(length) as usize).saturating_sub(4))?;
    Ok([&length[..], &body].concat())
}

fn with_length(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32 + 4).to_be_bytes()[..], body].concat()
}

/// The last one counts, as it does for the server.
fn parameter(login: &[u8], wanted: &str) -> Option<String> {
    let mut rest = login.get(8..)?;
    let mut found = None;
    while !rest.is_empty() {
        let key = take_string(&mut rest);
        let value = take_string(&mut rest);
        if key == wanted.as_bytes() {
            found = Some(String::from_utf8_lossy(value).into_owned());
        }
    }
    found.filter(|value| !value.is_empty())
}

fn database_of(login: &[u8]) -> String {
    parameter(login, "database").or_else(|| parameter(login, "user")).unwrap_or_default()
}

/// The same login, for another database.
fn login_to(login: &[u8], database: &str) -> Vec<u8> {
    let without_ends = &login[4..login.len() - 1];
    with_length(&[without_ends, b"database\0", database.as_bytes(), b"\0\0"].concat())
}

fn was_created(answer: &[u8]) -> Option<bool> {
    let holds = |message: &[u8]| memchr::memmem::find(answer, message).is_some();
    if holds(b"C\0\0\0\x14CREATE DATABASE\0") { Some(true) } else { holds(b"VERROR\0").then_some(false) }
}

fn refuse(session: &Session, message: &str) -> io::Result<()> {
    let fields = format!("SFATAL\0VFATAL\0C42501\0M{message}\0\0");
    send(session.client, &[b"E", &with_length(fields.as_bytes())])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_with_no_database_means_the_users_name() {
        for (parameters, database) in [
            ("user\0ann\0database\0shop\0\0", "shop"),
            ("user\0ann\0\0", "ann"),
            ("database\0\0user\0ann\0\0", "ann"),
            ("user\0database\0options\0x\0\0", "database"),
            ("user", ""),
        ] {
            let login = with_length(format!("\0\x03\0\0{parameters}").as_bytes());
            assert_eq!(database_of(&login), database, "{parameters:?}");
        }
    }
}
