//! One MCP connection. Its end cancels the running call at once, where the SDK would let it finish.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::{RunningService, ServerInitializeError};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{AsyncRead, AsyncWrite};

use super::handler::Handler;
use crate::cancel::Cancel;
use crate::engine::wit::execution::Closure;

/// A client that does not read its answers is not read either, so they cannot pile up.
const MAX_UNSENT: usize = 64;
const UNSENT_PAUSE: Duration = Duration::from_millis(5);

pub enum Opening {
    Session(Box<RunningService<RoleServer, Arc<Handler>>>),
    /// The client only asked `server/discover`, and left.
    Probe,
    Closed(Closure),
}

/// Serves until the client starts a session, in either protocol, or leaves.
pub async fn open(
    handler: &Arc<Handler>,
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
) -> Opening {
    let line_bytes = handler.toolbox.service.max_frame_bytes as usize + "\n".len();
    let frames = AsyncRwTransport::new(input, output).with_max_line_length(line_bytes);
    let state = Arc::new(State {
        stopping: handler.stopping.clone(),
        probed: AtomicBool::new(false),
        engaged: AtomicBool::new(false),
    });
    let connection = Connection { frames, state: Arc::clone(&state) };
    match rmcp::serve_server(Arc::clone(handler), connection).await {
        Ok(service) => Opening::Session(Box::new(service)),
        Err(_) if state.is_probe() => Opening::Probe,
        Err(ServerInitializeError::ConnectionClosed(_)) => Opening::Closed(Closure::Disconnected),
        Err(_) => Opening::Closed(Closure::TransportFailed),
    }
}

impl Opening {
    /// Serves what is left of the connection.
    pub async fn finish(self) -> Closure {
        match self {
            Self::Session(service) => {
                service.waiting().await.map_or(Closure::TransportFailed, |_| Closure::Disconnected)
            }
            Self::Probe => Closure::Disconnected,
            Self::Closed(closure) => closure,
        }
    }
}

struct State {
    stopping: Cancel,
    /// The client has asked `server/discover`, and has asked anything else.
    probed: AtomicBool,
    engaged: AtomicBool,
}

impl State {
    fn is_probe(&self) -> bool {
        self.probed.load(Ordering::SeqCst) && !self.engaged.load(Ordering::SeqCst)
    }

    fn end(&self) {
        if !self.is_probe() {
            self.stopping.cancel();
        }
    }
}

struct Connection<Frames> {
    frames: Frames,
    /// Each unsent answer holds a reference.
    state: Arc<State>,
}

impl<Frames: Transport<RoleServer, Error = io::Error>> Transport<RoleServer>
    for Connection<Frames>
{
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let (sent, state) = (self.frames.send(message), Arc::clone(&self.state));
        async move { sent.await.inspect_err(|_| state.end()) }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while !self.state.stopping.is_cancelled() {
            if Arc::strong_count(&self.state) > MAX_UNSENT {
                tokio::time::sleep(UNSENT_PAUSE).await;
                continue;
            }
            let Some(message) = self.frames.receive().await else { break };
            match &message {
                JsonRpcMessage::Request(it) => {
                    let is_probe = matches!(it.request, ClientRequest::DiscoverRequest(_));
                    let seen = if is_probe { &self.state.probed } else { &self.state.engaged };
                    seen.store(true, Ordering::SeqCst);
                }
                JsonRpcMessage::Notification(_) => {}
                // We ask nothing, and before a handshake the SDK would stop at a stray answer.
                JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => continue,
            }
            return Some(message);
        }
        self.state.end();
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        self.frames.close().await
    }
}
