//! Reading a client's lines as messages.

use std::io::{self, BufRead, BufReader, Read};
use std::thread;

use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, RequestId};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc::{self, Receiver};

use super::oversized::Oversized;

const READ_AHEAD: usize = 8;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub enum Frame {
    Message(Box<ClientJsonRpcMessage>),
    /// The error to answer with, and the request's id if it has a usable one.
    Refused(ErrorData, Option<RequestId>),
}

/// The frames of `input`, until it ends or fails. A read cannot be called off, so it has a thread.
pub fn read(input: impl Read + Send + 'static, max_bytes: usize) -> io::Result<Receiver<Frame>> {
    let (sender, frames) = mpsc::channel(READ_AHEAD);
    thread::Builder::new().spawn(move || {
        let mut input = BufReader::new(input);
        while let Ok(frame) = next(&mut input, max_bytes) {
            if frame.is_some_and(|frame| sender.blocking_send(frame).is_err()) {
                break;
            }
        }
    })?;
    Ok(frames)
}

/// Nothing for a line that needs no answer.
fn next(input: &mut impl BufRead, max_bytes: usize) -> io::Result<Option<Frame>> {
    let mut part = read_part(input, max_bytes)?;
    if part.ends_with(b"\n") {
        return Ok(parse(part.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&part)));
    }
    let mut oversized = Oversized::new(max_bytes);
    loop {
        oversized.scan(&part);
        if part.ends_with(b"\n") {
            return Ok(oversized.refusal());
        }
        part = read_part(input, max_bytes)?;
    }
}

/// Up to the line's end, or one byte more than a frame may hold.
fn read_part(input: &mut impl BufRead, max_bytes: usize) -> io::Result<Vec<u8>> {
    let mut part = Vec::new();
    input.take(max_bytes as u64 + 1).read_until(b'\n', &mut part)?;
    if part.ends_with(b"\n") || part.len() > max_bytes {
        Ok(part)
    } else {
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}

/// A line that is not JSON gets no answer, which a peer might echo back without end.
fn parse(line: &[u8]) -> Option<Frame> {
    let mut value: Value = serde_json::from_slice(line).ok()?;
    let message = if remove_null_parameters(&mut value) {
        ClientJsonRpcMessage::deserialize(&value)
    } else {
        // Unlike a `Value`, the text still shows a duplicate key.
        serde_json::from_slice(line)
    };
    if let Ok(message) = message {
        return Some(Frame::Message(Box::new(message)));
    }
    let (id, has_method) = (value.get("id"), value.get("method").is_some());
    let is_notification = has_method && id.is_none();
    let id = id.filter(|_| has_method).and_then(|id| RequestId::deserialize(id).ok());
    (!is_notification)
        .then(|| Frame::Refused(ErrorData::invalid_request("Invalid request", None), id))
}

/// Some clients write `null` for what they leave out of a call, and the SDK refuses that.
fn remove_null_parameters(message: &mut Value) -> bool {
    let is_call = message.get("method").is_some_and(|method| method == "tools/call");
    let Some(Value::Object(parameters)) = message.get_mut("params").filter(|_| is_call) else {
        return false;
    };
    let given = parameters.len();
    parameters.retain(|_, value| !value.is_null());
    parameters.len() < given
}
