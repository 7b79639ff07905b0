//! The review broker's door: a loopback port that lets one connection in.

use std::net::{self, Ipv4Addr};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use subtle::ConstantTimeEq;
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::endpoint::EndpointFile;
use super::outbox::Outbox;
use super::stdio;
use crate::console;
use crate::engine::wit::execution::{Broker, Closure};
use crate::engine::{Budget, Engine};
use crate::observe::probe;

/// A connection's input and output.
type Streams = (net::TcpStream, net::TcpStream);

pub struct Listener {
    socket: TcpListener,
    rules: Broker,
    attempts_left: u32,
}

impl Listener {
    /// Listens, creates the endpoint file, and says so.
    pub async fn open(path: &Path) -> Result<Result<(Self, EndpointFile), Closure>> {
        let mut engine = Engine::new(Budget::ACTIONS)?;
        let name = path.to_string_lossy();
        if !engine.actions(|it, store| it.call_may_open(store, probe::PLATFORM, &name))? {
            return Ok(Err(Closure::EndpointUnwritable));
        }
        let Ok(socket) = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await else {
            return Ok(Err(Closure::TransportFailed));
        };
        let port = socket.local_addr()?.port();
        let secret = (getrandom::u64()?, getrandom::u64()?, getrandom::u64()?, getrandom::u64()?);
        let rules = engine.execution(|it, store| it.call_open_broker(store, port, secret))?;
        let file = match EndpointFile::create(path, &rules.file) {
            Ok(file) => file,
            Err(closure) => return Ok(Err(closure)),
        };
        if !announce(&rules.ready.out).await {
            console::note("stdout: the ready line was not delivered\n");
        }
        console::note(&rules.ready.err);
        Ok(Ok((Self { socket, attempts_left: rules.max_attempts, rules }, file)))
    }

    /// The next connection that gives the token, while attempts are left. Pending ones are closed.
    pub async fn authenticate(&mut self) -> Option<Streams> {
        let Self { socket: listener, rules, attempts_left } = self;
        let time = Duration::from_millis(rules.greeting_timeout_ms.into());
        let mut pending = JoinSet::new();
        loop {
            tokio::select! {
                biased;
                Some(greeted) = pending.join_next() => {
                    if let Ok(Ok(Some(streams))) = greeted {
                        return Some(streams);
                    }
                }
                accepted = listener.accept(), if *attempts_left > 0 => {
                    *attempts_left -= 1;
                    if let Ok((socket, _)) = accepted && pending.len() < rules.max_pending as usize {
                        pending.spawn(timeout(time, greet(socket, rules.endpoint.greeting.clone())));
                    }
                }
                else => return None,
            }
        }
    }
}

async fn announce(line: &str) -> bool {
    let Ok(stdout) = Outbox::start(stdio::Output) else { return false };
    stdout.push(line.as_bytes());
    stdout.flush().await.is_ok()
}

/// Reads byte by byte, since MCP traffic follows at once.
async fn greet(mut socket: TcpStream, expected: String) -> Option<Streams> {
    let mut line = Vec::new();
    while line.len() < expected.len() && line.last() != Some(&b'\n') {
        line.push(socket.read_u8().await.ok()?);
    }
    let _ = socket.set_nodelay(true);
    let socket = bool::from(line.ct_eq(expected.as_bytes())).then_some(socket)?.into_std().ok()?;
    socket.set_nonblocking(false).ok()?;
    Some((socket.try_clone().ok()?, socket))
}
