//! TCP ports on this machine.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream};
use std::time::Duration;

/// Whether a server listens on either loopback address.
pub fn answers(port: u16) -> bool {
    let addresses: [SocketAddr; 2] = [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()];
    addresses.iter().any(|address| TcpStream::connect_timeout(address, Duration::from_millis(100)).is_ok())
}

pub fn is_free(port: u16) -> bool {
    // Without IPv6, portpicker finds every port taken.
    let binds_without_ipv6 =
        || !portpicker::is_free_tcp(0) && TcpListener::bind((Ipv4Addr::UNSPECIFIED, port)).is_ok();
    // macOS lets the wildcard address be bound over a server on a loopback address.
    (portpicker::is_free_tcp(port) || binds_without_ipv6()) && !answers(port)
}
