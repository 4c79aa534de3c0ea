//! Git's long-running filter protocol, as `gitattributes(5)` describes it.

use crate::git;
use anyhow::{Context, Result};
use std::io::{BufRead, Write};
use std::path::Path;

/// A shell script that answers the handshake with no capabilities, so that git leaves every file as it is.
pub const DECLINE: &str = r"printf '0016git-filter-server\n000eversion=2\n00000000'; exec cat >/dev/null";
const LARGEST_PACKET: usize = 65516;

pub enum Direction {
    Clean,
    Smudge,
}

/// The packets up to the next flush packet.
fn read_list(input: &mut impl BufRead) -> Result<Vec<Vec<u8>>> {
    let mut packets = Vec::new();
    loop {
        let mut header = [0; 4];
        input.read_exact(&mut header)?;
        let Some(length) = usize::from_str_radix(str::from_utf8(&header)?, 16)?.checked_sub(4) else {
            return Ok(packets);
        };
        let mut packet = vec![0; length];
        input.read_exact(&mut packet)?;
        packets.push(packet);
    }
}

fn write_list(output: &mut impl Write, packets: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
    for packet in packets {
        write!(output, "{:04x}", packet.as_ref().len() + 4)?;
        output.write_all(packet.as_ref())?;
    }
    Ok(output.write_all(b"0000")?)
}

/// Answers git's requests until it closes `input`.
pub fn serve(
    mut input: impl BufRead,
    mut output: impl Write,
    convert: impl Fn(Direction, &Path, Vec<u8>) -> Vec<u8>,
) -> Result<()> {
    for answer in [["git-filter-server\n", "version=2\n"], ["capability=clean\n", "capability=smudge\n"]] {
        read_list(&mut input)?;
        write_list(&mut output, answer)?;
        output.flush()?;
    }
    while !input.fill_buf()?.is_empty() {
        let request = read_list(&mut input)?;
        let value = |key: &[u8]| request.iter().find_map(|line| line.strip_prefix(key)?.strip_suffix(b"\n"));
        let direction =
            if value(b"command=") == Some(b"clean") { Direction::Clean } else { Direction::Smudge };
        let path = git::path(value(b"pathname=").context("git named no file")?);
        let converted = convert(direction, path, read_list(&mut input)?.concat());
        write_list(&mut output, ["status=success\n"])?;
        write_list(&mut output, converted.chunks(LARGEST_PACKET))?;
        // An empty list leaves the status as it is.
        write_list(&mut output, [""; 0])?;
        output.flush()?;
    }
    Ok(())
}
