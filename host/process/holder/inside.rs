//! What a command can ask of the supervisor.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;

use super::wire;

/// Holdshort's own folder, as commands see it.
pub const FOLDER: &str = "/dev/holdshort";
/// In that folder: what a hidden path can be covered with later.
pub const EMPTY_FILE: &str = "file";
pub const EMPTY_FOLDER: &str = "folder";
/// The socket in it, by its path among the holder's mounts.
pub const SOCKET: &str = "own/socket";

pub fn is_inside() -> bool {
    Path::new(FOLDER).exists()
}

/// Has `holdshort sandbox serve REQUEST` run outside, with this process's output. Gives its exit status.
pub fn ask_outside(request: &str) -> io::Result<u8> {
    let supervisor = UnixStream::connect(format!("{FOLDER}/socket"))?;
    wire::send(&supervisor, &request, &[io::stdout().as_fd(), io::stderr().as_fd()])?;
    Ok(wire::receive(&supervisor)?.0)
}
