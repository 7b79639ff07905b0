//! Finding the id in a frame that is too long to keep.
//!
//! A JSON parser would hold each key, and a byte for each level of nesting. This holds only the
//! start of one member of the outermost object.

use rmcp::ErrorData;
use rmcp::model::RequestId;
use serde::Deserialize;

use super::frames::Frame;

#[derive(Default)]
pub struct Oversized {
    max_bytes: usize,
    depth: u64,
    in_string: bool,
    escaped: bool,
    member: Vec<u8>,
    has_id: bool,
    id: Option<RequestId>,
    is_answer: bool,
}

impl Oversized {
    pub fn new(max_bytes: usize) -> Self {
        Self { max_bytes, ..Self::default() }
    }

    pub fn scan(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let depth = self.depth;
            match (self.in_string, byte) {
                (true, _) if self.escaped => self.escaped = false,
                (true, b'\\') => self.escaped = true,
                (_, b'"') => self.in_string = !self.in_string,
                (false, b'{' | b'[') => self.depth += 1,
                (false, b'}' | b']') => self.depth = depth.saturating_sub(1),
                (false, b' ' | b'\t' | b'\r' | b'\n') => continue,
                _ => {}
            }
            if depth == 1 && !self.in_string && matches!(byte, b',' | b'}') {
                self.end_member();
            } else if depth > 0 && self.member.len() < self.max_bytes {
                self.member.push(byte);
            }
        }
    }

    /// Nothing for a notification, or for an answer.
    pub fn refusal(self) -> Option<Frame> {
        let message = format!("the message is longer than {} bytes", self.max_bytes);
        (self.has_id && !self.is_answer)
            .then(|| Frame::Refused(ErrorData::invalid_request(message, None), self.id))
    }

    fn end_member(&mut self) {
        let mut start = serde_json::Deserializer::from_slice(&self.member);
        match String::deserialize(&mut start).as_deref() {
            Ok("id") => {
                let is_whole = self.member.len() < self.max_bytes;
                let value = self.member.splitn(2, |byte| *byte == b':').nth(1).filter(|_| is_whole);
                self.id = value.and_then(|value| serde_json::from_slice(value).ok());
                self.has_id = true;
            }
            Ok("result" | "error") => self.is_answer = true,
            _ => {}
        }
        self.member.clear();
    }
}
