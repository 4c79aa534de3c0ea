//! Reads what a MySQL client sends: its login, and then its commands.

use super::report::Operation;
use super::session::{Session, read_bytes, send, take_string};
use std::io::{self, Read};

const CONNECT_WITH_DB: u32 = 1 << 3;
const COMPRESS: u32 = 1 << 5;
const SSL: u32 = 1 << 11;
const LONG_AUTH_DATA: u32 = 1 << 21;
const ZSTD: u32 = 1 << 26;

const COM_INIT_DB: u8 = 0x02;
const COM_QUERY: u8 = 0x03;
const COM_CHANGE_USER: u8 = 0x11;
const COM_STMT_PREPARE: u8 = 0x16;
const LARGEST_BODY: usize = 0xff_ffff;

struct Packet {
    sequence: u8,
    body: Vec<u8>,
}

impl Packet {
    fn read(from: &mut impl Read) -> io::Result<Self> {
        let mut header = [0; 4];
        from.read_exact(&mut header)?;
        let [low, middle, high, sequence] = header;
        Ok(Self { sequence, body: read_bytes(from, u32::from_le_bytes([low, middle, high, 0]) as usize)? })
    }

    fn send(&self, to: &socket2::Socket) -> io::Result<()> {
        send(to, &[&(self.body.len() as u32).to_le_bytes()[..3], &[self.sequence], &self.body])
    }
}

pub fn relay(session: &Session) -> io::Result<()> {
    let checkpoint = session.checkpoint;
    let mut greeting = Packet::read(&mut { session.server })?;
    let unreadable = COMPRESS | ZSTD | if checkpoint.watched.allows_tls { 0 } else { SSL };
    let withheld = withhold(&mut greeting.body, unreadable).unwrap_or(0);
    greeting.send(session.client)?;

    let mut requests = session.requests();
    let login = Packet::read(&mut requests);
    let login = login.inspect_err(|_| checkpoint.gate.report().insisted_on_tls |= withheld & SSL != 0)?;
    if capabilities(&login.body) & SSL != 0 {
        if !checkpoint.watched.allows_tls {
            checkpoint.gate.report().insisted_on_tls = true;
            return Ok(());
        }
        login.send(session.server)?;
        return session.relay_encrypted(requests);
    }
    if let Some(message) = login_database(&login.body).and_then(|name| refusal_of_login(session, name)) {
        return refuse(session, &login, &message);
    }
    login.send(session.server)?;
    session.exchange(was_created, || forward(session, requests))
}

fn forward(session: &Session, mut requests: impl Read) -> io::Result<()> {
    let mut previous = Packet { sequence: 0, body: Vec::new() };
    loop {
        let packet = Packet::read(&mut requests)?;
        // Numbers start again with each command, but also after 255 packets of a file that is being sent.
        let is_command =
            packet.sequence == 0 && previous.sequence != u8::MAX && previous.body.len() != LARGEST_BODY;
        let refusal = match packet.body.split_first() {
            _ if !is_command => None,
            Some((&COM_INIT_DB, name)) => refusal_of_login(session, name),
            Some((&(COM_QUERY | COM_STMT_PREPARE), sql)) => session.refusal_of(sql),
            Some((&COM_CHANGE_USER, login)) => {
                database_after_user(login, 0).and_then(|it| refusal_of_login(session, it))
            }
            _ => None,
        };
        if let Some(message) = refusal {
            return refuse(session, &packet, &message);
        }
        packet.send(session.server)?;
        previous = packet;
    }
}

fn refusal_of_login(session: &Session, name: &[u8]) -> Option<String> {
    if name.is_empty() {
        None
    } else {
        session.checkpoint.refusal(Operation::LogIn, &String::from_utf8_lossy(name))
    }
}

/// Takes `flags` out of the capabilities in a server's greeting, and gives those that were there.
fn withhold(greeting: &mut [u8], flags: u32) -> Option<u32> {
    // After protocol 10's version text come a connection id, 8 random bytes and a filler.
    let low = memchr::memchr(0, greeting.strip_prefix(&[10])?)? + 2 + 13;
    let places = [low, low + 1, low + 5, low + 6];
    greeting.get(low + 6)?;
    let offered = u32::from_le_bytes(places.map(|at| greeting[at]));
    for (at, byte) in places.into_iter().zip((offered & !flags).to_le_bytes()) {
        greeting[at] = byte;
    }
    Some(offered & flags)
}

fn capabilities(login: &[u8]) -> u32 {
    login.first_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes))
}

fn login_database(login: &[u8]) -> Option<&[u8]> {
    let capabilities = capabilities(login);
    if capabilities & CONNECT_WITH_DB == 0 {
        None
    } else {
        database_after_user(login.get(32..)?, capabilities)
    }
}

/// `rest` is a user's name, the proof of the password, and the database.
fn database_after_user(mut rest: &[u8], capabilities: u32) -> Option<&[u8]> {
    take_string(&mut rest);
    let proof_size = match *rest {
        [0xfc, low, high, ..] if capabilities & LONG_AUTH_DATA != 0 => {
            3 + usize::from(u16::from_le_bytes([low, high]))
        }
        [length, ..] => 1 + usize::from(length),
        [] => return None,
    };
    Some(take_string(&mut rest.get(proof_size..)?))
}

/// An OK packet with no warning: `IF NOT EXISTS` warns of a database that was there.
fn was_created(answer: &[u8]) -> Option<bool> {
    Some(matches!(answer, [_, _, _, _, 0, _, _, _, _, 0, 0, ..]))
}

fn refuse(session: &Session, request: &Packet, message: &str) -> io::Result<()> {
    const ACCESS_DENIED: u16 = 1044;
    let body = [&[0xff][..], &ACCESS_DENIED.to_le_bytes(), b"#42000", message.as_bytes()].concat();
    Packet { sequence: request.sequence.wrapping_add(1), body }.send(session.client)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_database_follows_a_proof_of_any_length() {
        let long = [&[0xfc, 0, 1][..], &[0; 256]].concat();
        for (flags, proof, database) in [
            (CONNECT_WITH_DB, &[0][..], Some(&b"shop"[..])),
            (CONNECT_WITH_DB, &[2, 0, 0], Some(b"shop")),
            (CONNECT_WITH_DB | LONG_AUTH_DATA, &long, Some(b"shop")),
            (CONNECT_WITH_DB, &[200], None),
            (0, &[0], None),
        ] {
            let login = [&flags.to_le_bytes()[..], &[0; 28], b"ann\0", proof, b"shop\0plugin\0"].concat();
            assert_eq!(login_database(&login), database);
        }
    }
}
