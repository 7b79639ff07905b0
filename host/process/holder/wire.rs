//! Messages between the sandbox's processes: a length, which carries any descriptors, and then JSON.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::calls;

/// More than a program's arguments and environment can be.
const MAX_BYTES: u32 = 64 << 20;

pub fn send(
    mut stream: &UnixStream,
    message: &impl Serialize,
    descriptors: &[BorrowedFd<'_>],
) -> io::Result<()> {
    let body = serde_json::to_vec(message)?;
    let whole = [&(body.len() as u32).to_ne_bytes(), body.as_slice()].concat();
    let sent = calls::send_with(stream, &whole, descriptors)?;
    stream.write_all(whole.get(sent..).unwrap_or_default())
}

pub fn receive<T: DeserializeOwned>(mut stream: &UnixStream) -> io::Result<(T, Vec<OwnedFd>)> {
    let mut length = [0; 4];
    let (read, descriptors) = calls::receive_with(stream, &mut length)?;
    stream.read_exact(length.get_mut(read..).unwrap_or_default())?;
    let mut body = Vec::new();
    stream.take(u32::from_ne_bytes(length).min(MAX_BYTES).into()).read_to_end(&mut body)?;
    Ok((serde_json::from_slice(&body)?, descriptors))
}

/// A message that must come with so many descriptors.
pub fn receive_exactly<T: DeserializeOwned, const N: usize>(
    stream: &UnixStream,
) -> io::Result<(T, [OwnedFd; N])> {
    let (message, descriptors) = receive(stream)?;
    Ok((message, descriptors.try_into().map_err(|_| ErrorKind::InvalidData)?))
}
