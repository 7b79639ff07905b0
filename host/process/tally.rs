//! Counting and hashing a child's output.

use super::model::{Stream, StreamSummary};
use crate::hash::Sha256;

struct Count {
    bytes: u64,
    hash: Sha256,
    complete: bool,
}

pub struct Tally {
    out: Count,
    err: Count,
    room: u64,
    pub last_stream: Option<Stream>,
}

impl Tally {
    pub fn new(max_bytes: u64) -> Self {
        let count = || Count { bytes: 0, hash: Sha256::new(), complete: false };
        Self { out: count(), err: count(), room: max_bytes.saturating_add(1), last_stream: None }
    }

    /// How much more may be read. The last byte of it is the one that shows an overflow.
    pub fn room(&self) -> usize {
        self.room.try_into().unwrap_or(usize::MAX)
    }

    /// Returns the part that is within the bound.
    pub fn count<'a>(&mut self, stream: Stream, bytes: &'a [u8]) -> &'a [u8] {
        let within = bytes.get(..self.room().saturating_sub(1)).unwrap_or(bytes);
        self.last_stream = Some(stream);
        self.room = self.room.saturating_sub(bytes.len() as u64);
        let count = self.of(stream);
        count.bytes += bytes.len() as u64;
        count.hash.update(bytes);
        within
    }

    pub fn complete(&mut self, stream: Stream) {
        self.of(stream).complete = true;
    }

    pub fn finish(self) -> [StreamSummary; 2] {
        [self.out, self.err].map(|Count { bytes, hash, complete }| StreamSummary {
            bytes,
            digest: hash.hex(),
            complete,
        })
    }

    fn of(&mut self, stream: Stream) -> &mut Count {
        match stream {
            Stream::Out => &mut self.out,
            Stream::Err => &mut self.err,
        }
    }
}
