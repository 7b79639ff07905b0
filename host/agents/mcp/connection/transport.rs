//! What the SDK gets to see of a client's frames, and where its answers go.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{future, io};

use rmcp::model::{
    CancelledNotification, CancelledNotificationParam, ClientJsonRpcMessage, ClientNotification,
    ClientRequest, ErrorCode, JsonRpcError, JsonRpcMessage, JsonRpcResponse, RequestId,
    ServerJsonRpcMessage,
};
use rmcp::{ErrorData, RoleServer};
use tokio::sync::mpsc::Receiver;
use tokio::task;
use tokio::time::{Instant, timeout_at};

use super::frames::Frame;
use super::requests::Requests;
use crate::agents::mcp::outbox::Outbox;
use crate::cancel::Cancel;
use crate::console;

/// With this many bytes of answers unread, the client must get down to `RESUME_UNREAD` within
/// `CATCH_UP_TIME`. If not, its requests are dropped until it does.
const MAX_UNREAD: usize = 4 << 20;
const RESUME_UNREAD: usize = MAX_UNREAD - (256 << 10);
const CATCH_UP_TIME: Duration = Duration::from_secs(1);
const DROPPING: &str =
    "the client is not reading its answers: requests are dropped until it does\n";
const SERVER_ERROR: ErrorCode = ErrorCode(-32_000);

/// What outlives the transport, which the SDK consumes.
pub struct Link {
    pub outbox: Outbox,
    stopping: Cancel,
    /// The client has asked `server/discover`, and has asked anything else.
    probed: AtomicBool,
    engaged: AtomicBool,
}

impl Link {
    pub fn new(outbox: Outbox, stopping: Cancel) -> Self {
        Self { outbox, stopping, probed: AtomicBool::new(false), engaged: AtomicBool::new(false) }
    }

    pub fn is_probe(&self) -> bool {
        self.probed.load(Ordering::SeqCst) && !self.engaged.load(Ordering::SeqCst)
    }
}

pub struct Transport {
    frames: Receiver<Frame>,
    link: Arc<Link>,
    requests: Requests,
    /// Cancelled, and the SDK has yet to hear of it.
    cancelled: Vec<RequestId>,
    /// Set while the client is too far behind.
    catch_up_by: Option<Instant>,
    has_dropped: bool,
}

impl Transport {
    pub fn new(frames: Receiver<Frame>, link: Arc<Link>) -> Self {
        let (requests, cancelled) = Default::default();
        Self { frames, link, requests, cancelled, catch_up_by: None, has_dropped: false }
    }

    /// The SDK drops this future whenever it has other work, so it holds nothing across a wait.
    async fn next_frame(&mut self) -> Option<Frame> {
        // Earlier messages are handled first, or a flood would pile up as tasks.
        task::yield_now().await;
        let outbox = &self.link.outbox;
        if outbox.unsent() >= MAX_UNREAD {
            self.catch_up_by.get_or_insert_with(|| Instant::now() + CATCH_UP_TIME);
        }
        if let Some(deadline) = self.catch_up_by.filter(|deadline| Instant::now() < *deadline) {
            let _ = timeout_at(deadline, outbox.drained_to(RESUME_UNREAD)).await;
        }
        let frame = tokio::select! {
            biased;
            () = outbox.failed() => None,
            frame = self.frames.recv() => frame,
        };
        if outbox.unsent() <= RESUME_UNREAD {
            self.catch_up_by = None;
        }
        frame.filter(|_| !self.link.stopping.is_cancelled())
    }

    /// Whether something that needs an answer may have one.
    fn has_room(&mut self) -> bool {
        let is_dropped = self.catch_up_by.is_some_and(|deadline| Instant::now() >= deadline);
        if is_dropped && !self.has_dropped {
            self.has_dropped = true;
            console::send(DROPPING.as_bytes());
        }
        !is_dropped
    }

    /// The message for the SDK, if any.
    fn admit(&mut self, mut message: ClientJsonRpcMessage) -> Option<ClientJsonRpcMessage> {
        match &mut message {
            JsonRpcMessage::Request(it) if self.has_room() => {
                let is_probe = matches!(it.request, ClientRequest::DiscoverRequest(_));
                let seen = if is_probe { &self.link.probed } else { &self.link.engaged };
                seen.store(true, Ordering::SeqCst);
                let Some(ours) = self.requests.begin(&it.id) else {
                    let error = ErrorData::new(SERVER_ERROR, "busy: too many requests", None);
                    self.refuse(error, Some(it.id.clone()));
                    return None;
                };
                it.id = ours;
            }
            JsonRpcMessage::Notification(it) => {
                if let ClientNotification::CancelledNotification(it) = &it.notification {
                    self.cancelled = self.requests.cancel(it.params.request_id.as_ref()?);
                    return None;
                }
            }
            // We ask nothing, and before a handshake the SDK would stop at a stray answer.
            _ => return None,
        }
        Some(message)
    }

    fn refuse(&mut self, error: ErrorData, id: Option<RequestId>) {
        if self.has_room() {
            let _ = self.post(&JsonRpcMessage::error(error, id));
        }
    }

    fn post(&self, message: &ServerJsonRpcMessage) -> io::Result<()> {
        self.link.outbox.push((serde_json::to_string(message)? + "\n").as_bytes());
        Ok(())
    }
}

impl rmcp::transport::Transport<RoleServer> for Transport {
    type Error = io::Error;

    fn send(
        &mut self,
        mut message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        if let JsonRpcMessage::Response(JsonRpcResponse { id, .. })
        | JsonRpcMessage::Error(JsonRpcError { id: Some(id), .. }) = &mut message
        {
            let Some(clients) = self.requests.end(id) else { return future::ready(Ok(())) };
            *id = clients;
        } else if !self.has_room() {
            return future::ready(Ok(()));
        }
        future::ready(self.post(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(id) = self.cancelled.pop() {
                let cancelled =
                    CancelledNotification::new(CancelledNotificationParam::new(Some(id), None));
                return Some(JsonRpcMessage::notification(cancelled.into()));
            }
            match self.next_frame().await {
                Some(Frame::Message(message)) => {
                    if let Some(message) = self.admit(*message) {
                        return Some(message);
                    }
                }
                Some(Frame::Refused(error, id)) => self.refuse(error, id),
                None => break,
            }
        }
        if !self.link.is_probe() {
            self.link.stopping.cancel();
        }
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
