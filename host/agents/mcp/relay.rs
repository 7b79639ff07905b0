//! Carrying a client's stdio to a review broker. It understands none of the traffic.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::engine::wit::execution::{Closure, Endpoint};

const CONNECT_TIME: Duration = Duration::from_secs(3);
/// How long the broker has for its last answers once the client has left.
const FAREWELL_TIME: Duration = Duration::from_secs(5);

pub fn run(endpoint: &Endpoint) -> Closure {
    let address = (Ipv4Addr::LOCALHOST, endpoint.port).into();
    match TcpStream::connect_timeout(&address, CONNECT_TIME) {
        Ok(socket) => carry(socket, &endpoint.greeting).unwrap_or(Closure::TransportFailed),
        Err(_) => Closure::BrokerUnreachable,
    }
}

fn carry(mut socket: TcpStream, greeting: &str) -> io::Result<Closure> {
    socket.set_nodelay(true)?;
    socket.write_all(greeting.as_bytes())?;
    let (ended, endings) = mpsc::channel();
    let (outbound, outbound_ended) = (socket.try_clone()?, ended.clone());
    thread::Builder::new().spawn(move || {
        let why = copy(io::stdin(), &outbound, Closure::Disconnected, Closure::BrokerLeft);
        let _ = outbound_ended.send(why);
        let _ = outbound.shutdown(Shutdown::Write);
    })?;
    thread::Builder::new().spawn(move || {
        ended.send(copy(socket, io::stdout(), Closure::BrokerLeft, Closure::TransportFailed))
    })?;
    let first = endings.recv().map_err(io::Error::other)?;
    if first == Closure::Disconnected {
        let _ = endings.recv_timeout(FAREWELL_TIME);
    }
    Ok(first)
}

/// Says which side ended. `io::copy` would neither tell nor flush.
fn copy(
    mut from: impl Read,
    mut to: impl Write,
    from_ended: Closure,
    to_ended: Closure,
) -> Closure {
    let mut buffer = [0; 16 << 10];
    loop {
        let bytes = match from.read(&mut buffer) {
            Ok(length @ 1..) => buffer.get(..length).unwrap_or_default(),
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            _ => return from_ended,
        };
        if to.write_all(bytes).and_then(|()| to.flush()).is_err() {
            return to_ended;
        }
    }
}
