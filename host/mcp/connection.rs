//! One MCP connection. Its end cancels the running call at once, where the SDK would let it finish.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{AsyncRead, AsyncWrite};

use super::handler::Handler;
use crate::cancel::Cancel;
use crate::sandbox::wit::execution::Closure;

/// A client that does not read its answers is not read either, so they cannot pile up.
const MAX_UNSENT: usize = 64;
const UNSENT_PAUSE: Duration = Duration::from_millis(5);

pub async fn serve(
    handler: &Arc<Handler>,
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
) -> Closure {
    let line_bytes = handler.toolbox.service.max_frame_bytes as usize + "\n".len();
    let frames = AsyncRwTransport::new(input, output).with_max_line_length(line_bytes);
    let connection = Connection { frames, ended: Arc::new(handler.stopping.clone()) };
    match rmcp::serve_server(Arc::clone(handler), connection).await {
        Ok(service) => service.waiting().await.map_or(Closure::TransportFailed, |_| Closure::Disconnected),
        Err(ServerInitializeError::ConnectionClosed(_)) => Closure::Disconnected,
        Err(_) => Closure::TransportFailed,
    }
}

struct Connection<Frames> {
    frames: Frames,
    /// Each unsent answer holds a reference.
    ended: Arc<Cancel>,
}

impl<Frames: Transport<RoleServer, Error = io::Error>> Transport<RoleServer> for Connection<Frames> {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let (sent, ended) = (self.frames.send(message), Arc::clone(&self.ended));
        async move { sent.await.inspect_err(|_| ended.cancel()) }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while !self.ended.is_cancelled() {
            if Arc::strong_count(&self.ended) > MAX_UNSENT {
                tokio::time::sleep(UNSENT_PAUSE).await;
                continue;
            }
            match self.frames.receive().await {
                None => self.ended.cancel(),
                // We ask nothing, and before a handshake the SDK would stop at a stray answer.
                Some(JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)) => {}
                message => return message,
            }
        }
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        self.frames.close().await
    }
}
