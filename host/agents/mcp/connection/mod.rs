//! One MCP connection, for any set of tools.
//!
//! The client is always read, whatever it sends and whether or not it reads, so a cancellation or
//! a disconnect always arrives. The connection's end cancels running calls at once, where the SDK
//! would let them finish. To keep memory bounded, a handler must return soon after a cancellation.

mod frames;
mod oversized;
mod requests;
mod transport;

use std::io::{ErrorKind, Read, Write};
use std::sync::Arc;

use rmcp::service::{RunningService, ServerInitializeError};
use rmcp::{RoleServer, ServerHandler};

use self::transport::{Link, Transport};
use super::outbox::Outbox;
use crate::cancel::Cancel;
use crate::console;
use crate::engine::wit::execution::Closure;

pub const UNDELIVERED: &str = "some answers were not delivered: the client did not read them\n";

pub struct Connection<Tools: ServerHandler> {
    link: Arc<Link>,
    session: Result<RunningService<RoleServer, Tools>, Closure>,
}

impl<Tools: ServerHandler> Connection<Tools> {
    /// Serves until the client starts a session, in either protocol, or leaves. `stopping` is
    /// cancelled when the connection ends, unless it was only a probe.
    pub async fn open(
        tools: Tools,
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
        max_frame_bytes: usize,
        stopping: Cancel,
    ) -> Result<Self, Closure> {
        let frames = frames::read(input, max_frame_bytes).or(Err(Closure::TransportFailed))?;
        let outbox = Outbox::start(output).or(Err(Closure::TransportFailed))?;
        let link = Arc::new(Link::new(outbox, stopping));
        let session = rmcp::serve_server(tools, Transport::new(frames, Arc::clone(&link))).await;
        let session = session.map_err(|error| match error {
            ServerInitializeError::ConnectionClosed(_) => Closure::Disconnected,
            _ => Closure::TransportFailed,
        });
        Ok(Self { link, session })
    }

    /// The client only asked `server/discover`, and left.
    pub fn was_probe(&self) -> bool {
        self.session.is_err() && self.link.is_probe()
    }

    /// Serves what is left of the connection, and delivers the last answers.
    pub async fn finish(self) -> Closure {
        let closure = match self.session {
            Ok(session) => {
                session.waiting().await.map_or(Closure::TransportFailed, |_| Closure::Disconnected)
            }
            Err(closure) => closure,
        };
        match self.link.outbox.flush().await {
            Ok(()) => closure,
            Err(
                ErrorKind::TimedOut
                | ErrorKind::BrokenPipe
                | ErrorKind::ConnectionReset
                | ErrorKind::ConnectionAborted,
            ) => {
                console::send(UNDELIVERED.as_bytes());
                closure
            }
            Err(_) => Closure::TransportFailed,
        }
    }
}
