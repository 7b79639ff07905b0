//! The store's list of checkpoints: a line of JSON for each. A damaged line counts as absent.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::objects;
use crate::engine::wit::checkpoints::{ListedCheckpoint, SavedRepository, StoreListing};
use crate::state;

const NAME: &str = "list";
const VERSION: u8 = 1;

#[derive(Serialize, Deserialize)]
struct Line {
    version: u8,
    id: String,
    at_ms: u64,
    label: String,
    tree: String,
    /// Each git folder, with its tree.
    repositories: Vec<(String, String)>,
    witnessed: Vec<String>,
}

/// It needs no lock.
pub fn listing(folder: &Path) -> io::Result<StoreListing> {
    let bytes = match fs::read(folder.join(NAME)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    let checkpoints = bytes.split(|byte| *byte == b'\n').filter_map(decode).collect();
    Ok(StoreListing { checkpoints, bytes: objects::bytes_in(folder) })
}

/// Returns how many there are now. The store must be locked.
pub fn append(folder: &Path, checkpoint: &ListedCheckpoint) -> io::Result<usize> {
    let mut file = state::open(&folder.join(NAME))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    file.write_all(&encode(checkpoint)?)?;
    Ok(bytes.split(|byte| *byte == b'\n').count())
}

/// The store must be locked.
pub fn replace(folder: &Path, checkpoints: &[ListedCheckpoint]) -> io::Result<()> {
    let lines: io::Result<Vec<_>> = checkpoints.iter().map(encode).collect();
    state::store(&folder.join(NAME), &lines?.concat())
}

pub fn sync(folder: &Path) -> io::Result<()> {
    state::open(&folder.join(NAME))?.sync_all()
}

/// The line break comes first, so that a line which was cut short spoils no other.
fn encode(checkpoint: &ListedCheckpoint) -> io::Result<Vec<u8>> {
    let ListedCheckpoint { id, at_ms, label, tree, repositories, witnessed } = checkpoint.clone();
    let repositories = repositories.into_iter().map(|saved| (saved.git_folder, saved.tree));
    let line = Line {
        version: VERSION,
        id,
        at_ms,
        label,
        tree,
        repositories: repositories.collect(),
        witnessed,
    };
    let mut bytes = vec![b'\n'];
    serde_json::to_writer(&mut bytes, &line)?;
    Ok(bytes)
}

fn decode(line: &[u8]) -> Option<ListedCheckpoint> {
    let Line { version, id, at_ms, label, tree, repositories, witnessed } =
        serde_json::from_slice(line).ok()?;
    let saved = |(git_folder, tree)| SavedRepository { git_folder, tree };
    let repositories = repositories.into_iter().map(saved).collect();
    (version == VERSION).then_some(ListedCheckpoint {
        id,
        at_ms,
        label,
        tree,
        repositories,
        witnessed,
    })
}
