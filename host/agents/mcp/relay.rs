//! Carrying a client's stdio to a review broker. It understands none of the traffic.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::connection::UNDELIVERED;
use super::stdio;
use crate::console;
use crate::engine::wit::execution::{Closure, Endpoint};

const CONNECT_TIME: Duration = Duration::from_secs(3);
/// Once the client has left, how long its last answers may stand still.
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
        let why = copy(stdio::Input, &outbound, Closure::Disconnected, Closure::BrokerLeft, |_| {});
        let _ = outbound_ended.send(why);
        let _ = outbound.shutdown(Shutdown::Write);
    })?;
    let answers = Arc::<Answers>::default();
    let noted = Arc::clone(&answers);
    thread::Builder::new().spawn(move || {
        let note = |bytes: &[u8]| noted.note(bytes);
        ended.send(copy(socket, stdio::Output, Closure::BrokerLeft, Closure::TransportFailed, note))
    })?;
    let first = endings.recv().map_err(io::Error::other)?;
    if first == Closure::Disconnected {
        let last = loop {
            answers.have_moved.store(false, Ordering::SeqCst);
            match endings.recv_timeout(FAREWELL_TIME) {
                Err(RecvTimeoutError::Timeout) if answers.have_moved.load(Ordering::SeqCst) => {}
                last => break last,
            }
        };
        if last != Ok(Closure::BrokerLeft) || answers.are_cut.load(Ordering::SeqCst) {
            console::send(UNDELIVERED.as_bytes());
        }
    }
    Ok(first)
}

/// How far the broker's answers have come.
#[derive(Default)]
struct Answers {
    have_moved: AtomicBool,
    /// The last byte so far does not end a line.
    are_cut: AtomicBool,
}

impl Answers {
    fn note(&self, delivered: &[u8]) {
        self.have_moved.store(true, Ordering::SeqCst);
        self.are_cut.store(!delivered.ends_with(b"\n"), Ordering::SeqCst);
    }
}

/// Says which side ended. `io::copy` would neither tell nor flush.
fn copy(
    mut from: impl Read,
    mut to: impl Write,
    from_ended: Closure,
    to_ended: Closure,
    copied: impl Fn(&[u8]),
) -> Closure {
    let mut buffer = [0; 4 << 10];
    loop {
        let bytes = match from.read(&mut buffer) {
            Ok(length @ 1..) => buffer.get(..length).unwrap_or_default(),
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            _ => return from_ended,
        };
        if to.write_all(bytes).and_then(|()| to.flush()).is_err() {
            return to_ended;
        }
        copied(bytes);
    }
}
