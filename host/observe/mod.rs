//! Observing files and the process. Nothing here judges what it sees.

mod digests;
mod file;
mod folder;
pub mod git;
pub mod ignored;
pub mod parallel;
pub mod paths;
pub mod probe;
mod progress;
pub mod queries;
#[cfg(target_os = "linux")]
pub mod search;
mod snapshot;
mod sources;
pub mod stamp;
pub mod tool;
mod walk;

pub use digests::DigestCache;
pub use file::{CHUNK_BYTES, read_below, read_selected};
pub use folder::{Folder, Kind, Stamp, on_disk, path_of};
pub use git::Runner;
pub use progress::Progress;
pub use snapshot::{Reader, snapshot};
pub use sources::{Settled, Survey};
pub use walk::{look_below, stamps_of, walk};
