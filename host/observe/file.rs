//! The bounded reader.

use std::io::{ErrorKind, Read};
use std::path::Path;

use super::folder::{Folder, Stamp, failure, split};
use crate::engine::wit::checks::WantedFile;
use crate::engine::wit::types::{Document, ReadFailure};

/// Small enough to stay in a core's cache between the read and the hash.
pub const CHUNK_BYTES: usize = 128 << 10;

/// A file that the user named. Links among its parents are followed, and it is none itself.
pub fn read_selected(path: &Path, max_bytes: u32) -> Document {
    read_whole(&Folder::CURRENT, path, max_bytes).map_or_else(Document::Failed, Document::Bytes)
}

/// A file below the target, with no link in any part of its path.
pub fn read_below(target: &Folder, wanted: &WantedFile) -> Document {
    let (folder, name) = split(&wanted.path);
    let bytes =
        target.descend(folder).and_then(|it| read_whole(&it, name.as_ref(), wanted.max_bytes));
    bytes.map_or_else(Document::Failed, Document::Bytes)
}

fn read_whole(folder: &Folder, name: &Path, max_bytes: u32) -> Result<Vec<u8>, ReadFailure> {
    let before = folder.look(name)?.require_file()?;
    if before.size > max_bytes.into() {
        return Err(ReadFailure::TooLarge);
    }
    let size = before.size as usize;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).map_err(|_| ReadFailure::Exhausted)?;
    stream(folder, name, before, &mut vec![0; CHUNK_BYTES.min(size)], |chunk| {
        bytes.extend_from_slice(chunk);
        Ok(())
    })?;
    Ok(bytes)
}

/// Hands a file to `take` in chunks that fill the buffer, however the system cuts its reads. It
/// fails unless the file is still as `before` says at the end.
pub fn stream(
    folder: &Folder,
    name: &Path,
    before: Stamp,
    buffer: &mut [u8],
    mut take: impl FnMut(&[u8]) -> Result<(), ReadFailure>,
) -> Result<(), ReadFailure> {
    let mut file = folder.open_file(name)?;
    let mut remaining = before.size;
    while remaining > 0 {
        let (chunk, _) = buffer.split_at_mut(remaining.min(buffer.len() as u64) as usize);
        file.read_exact(chunk).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => ReadFailure::Changed,
            _ => failure(error),
        })?;
        remaining -= chunk.len() as u64;
        take(chunk)?;
    }
    // Files under /proc claim to be empty and are not.
    let understated = before.size == 0 && file.read(&mut [0]).map_err(failure)? > 0;
    if !understated && Stamp::of(&file)? == before { Ok(()) } else { Err(ReadFailure::Changed) }
}
