//! Reading both of a child's pipes on one thread, without ever blocking on either.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};

use crate::process::model::Stream;

/// What a pipe holds on Linux.
const BUFFER_BYTES: usize = 64 << 10;

pub struct Pipes {
    open: Vec<(Stream, PipeReader)>,
    finished: Vec<Stream>,
    buffer: Vec<u8>,
}

impl Pipes {
    /// The pipes, and their ends for the child's stdout and stderr.
    pub fn new() -> io::Result<(Self, [PipeWriter; 2])> {
        let ((out, out_writer), (err, err_writer)) = (io::pipe()?, io::pipe()?);
        let open = vec![(Stream::Out, out), (Stream::Err, err)];
        let pipes = Self { open, finished: Vec::new(), buffer: vec![0; BUFFER_BYTES] };
        Ok((pipes, [out_writer, err_writer]))
    }

    pub fn any_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// The streams whose end was seen.
    pub fn finished(&self) -> impl Iterator<Item = Stream> {
        self.finished.iter().copied()
    }

    /// Gives up on pipes that someone can still write to. What is left in the others is bounded.
    pub fn abandon_held(&mut self) {
        let mut events = self.events(Duration::ZERO).into_iter();
        self.open.retain(|_| events.next().is_some_and(|it| it.contains(PollFlags::HUP)));
    }

    /// Up to `most` bytes, if any come within `wait`.
    pub fn read(&mut self, wait: Duration, most: usize) -> Option<(Stream, &[u8])> {
        let ready = self.events(wait).iter().position(|events| !events.is_empty())?;
        // It goes to the back, so that a busy stream cannot starve the other.
        let (stream, mut pipe) = self.open.remove(ready);
        let buffer = self.buffer.get_mut(..most.min(BUFFER_BYTES))?;
        match pipe.read(buffer) {
            Ok(0) => self.finished.push(stream),
            Ok(length) => {
                self.open.push((stream, pipe));
                return Some((stream, buffer.get(..length)?));
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => self.open.push((stream, pipe)),
            Err(_) => {}
        }
        None
    }

    fn events(&self, wait: Duration) -> Vec<PollFlags> {
        let mut polled: Vec<_> =
            self.open.iter().map(|(_, pipe)| PollFd::new(pipe, PollFlags::IN)).collect();
        // After a signal there are no events, and the caller comes again.
        let _ = poll(&mut polled, Some(&wait.try_into().unwrap_or_default()));
        polled.iter().map(PollFd::revents).collect()
    }
}
