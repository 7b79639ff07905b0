//! Waiting for a standard stream. This is `select`, because macOS cannot `poll` a `/dev/tty`.
#![expect(unsafe_code, reason = "select has no safe interface")]

use std::os::fd::{AsFd, AsRawFd};
use std::time::Duration;

use rustix::event::{FdSetElement, fd_set_insert, fd_set_num_elements, select};
use rustix::io::Result;

#[derive(Clone, Copy)]
pub enum Ready {
    ToRead,
    ToWrite,
}

/// False if `most` passed first.
pub fn wait(stream: impl AsFd, until: Ready, most: Option<Duration>) -> Result<bool> {
    let number = stream.as_fd().as_raw_fd();
    let mut set = vec![FdSetElement::default(); fd_set_num_elements(1, number + 1)];
    fd_set_insert(&mut set, number);
    let (read, write) = match until {
        Ready::ToRead => (Some(set.as_mut_slice()), None),
        Ready::ToWrite => (None, Some(set.as_mut_slice())),
    };
    let most = most.map(|it| it.try_into().unwrap_or_default());
    // SAFETY: the one descriptor in the set stays open, since `stream` is held.
    Ok(unsafe { select(number + 1, read, write, None, most.as_ref()) }? > 0)
}
