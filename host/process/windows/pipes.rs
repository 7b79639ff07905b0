//! Reading a child's pipes on a thread each, since they cannot be polled. A thread whose pipe a
//! descendant holds is left behind until that descendant writes or ends.

use std::io::{self, PipeWriter, Read};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::Duration;

use crate::process::model::Stream;

const BUFFER_BYTES: usize = 64 << 10;
/// More reads than it takes to empty both pipes once nobody writes to them.
const LAST_READS: u8 = 8;
const LAST_WAIT: Duration = Duration::from_millis(10);

/// Empty at the stream's end.
type Chunk = (Stream, io::Result<Vec<u8>>);

pub struct Pipes {
    chunks: Receiver<Chunk>,
    open: usize,
    finished: Vec<Stream>,
    latest: Vec<u8>,
    late_reads: u8,
}

impl Pipes {
    /// The pipes, and their ends for the child's stdout and stderr.
    pub fn new() -> io::Result<(Self, [PipeWriter; 2])> {
        let (sender, chunks) = mpsc::sync_channel(0);
        let writers = [pipe(Stream::Out, sender.clone())?, pipe(Stream::Err, sender)?];
        let pipes = Self { chunks, open: 2, finished: vec![], latest: vec![], late_reads: 0 };
        Ok((pipes, writers))
    }

    pub fn any_open(&self) -> bool {
        self.open > 0 && self.late_reads < LAST_READS
    }

    /// The streams whose end was seen.
    pub fn finished(&self) -> impl Iterator<Item = Stream> {
        self.finished.iter().copied()
    }

    /// There is no telling whether a pipe is held, so this allows only a few more reads.
    pub fn abandon_held(&mut self) {
        self.late_reads += 1;
    }

    /// Up to `most` bytes, if any come within `wait`.
    pub fn read(&mut self, wait: Duration, most: usize) -> Option<(Stream, &[u8])> {
        match self.chunks.recv_timeout(wait.max(LAST_WAIT)).ok()? {
            (stream, Ok(bytes)) if !bytes.is_empty() => {
                self.latest = bytes;
                self.latest.truncate(most);
                Some((stream, &self.latest))
            }
            (stream, end) => {
                self.open -= 1;
                self.finished.extend(end.ok().map(|_| stream));
                None
            }
        }
    }
}

fn pipe(stream: Stream, chunks: SyncSender<Chunk>) -> io::Result<PipeWriter> {
    let (mut reader, writer) = io::pipe()?;
    thread::Builder::new().spawn(move || {
        loop {
            let mut bytes = vec![0; BUFFER_BYTES];
            let read = reader.read(&mut bytes);
            let more = matches!(read, Ok(1..));
            let chunk = read.map(|length| bytes.into_iter().take(length).collect());
            if chunks.send((stream, chunk)).is_err() || !more {
                break;
            }
        }
    })?;
    Ok(writer)
}
