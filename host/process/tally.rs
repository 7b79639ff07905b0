//! Counting and hashing a child's output.

use crate::engine::wit::process::ObservedStream;
use crate::observe::Sha256;

/// One of a child's two outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

struct Count {
    bytes: u64,
    hash: Sha256,
    complete: bool,
}

pub struct Tally {
    out: Count,
    err: Count,
    room: u64,
}

impl Tally {
    pub fn new(max_bytes: u64) -> Self {
        let count = || Count { bytes: 0, hash: Sha256::new(), complete: false };
        Self { out: count(), err: count(), room: max_bytes.saturating_add(1) }
    }

    /// How much more may be read. The last byte of it is the one that shows an overflow.
    pub fn room(&self) -> usize {
        self.room.try_into().unwrap_or(usize::MAX)
    }

    pub fn count(&mut self, stream: Stream, bytes: &[u8]) {
        self.room = self.room.saturating_sub(bytes.len() as u64);
        let count = self.of(stream);
        count.bytes += bytes.len() as u64;
        count.hash.update(bytes);
    }

    pub fn complete(&mut self, stream: Stream) {
        self.of(stream).complete = true;
    }

    pub fn finish(self) -> [ObservedStream; 2] {
        [self.out, self.err].map(|Count { bytes, hash, complete }| ObservedStream {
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
