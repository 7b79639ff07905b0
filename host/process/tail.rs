//! The last bytes of a child's output, both streams in the order they were read.

use std::collections::VecDeque;

pub struct Tail {
    bytes: VecDeque<u8>,
    capacity: usize,
    /// All that was pushed, kept or not.
    pub total: u64,
}

impl Tail {
    pub fn new(capacity: u32) -> Self {
        Self { bytes: VecDeque::new(), capacity: capacity as usize, total: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        self.bytes.extend(bytes);
        self.bytes.drain(..self.bytes.len().saturating_sub(self.capacity));
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes.into()
    }
}
