//! Fingerprinting programs. Nothing is started.

use std::path::Path;
use std::{env, fs};

use super::file::{CHUNK_BYTES, stream};
use super::folder::{Folder, Stamp, failure};
use crate::engine::wit::gate::{ToolFile, ToolProbe, ToolState, WantedTool};
use crate::engine::wit::types::ReadFailure;
use crate::hash::Sha256;

pub fn probe(wanted: WantedTool) -> ToolProbe {
    let state = state(wanted.path.as_ref(), wanted.max_bytes, wanted.head_bytes as usize);
    ToolProbe { path: wanted.path, state }
}

/// On all cores.
pub fn probe_all(wanted: Vec<WantedTool>) -> Vec<ToolState> {
    let mut states = vec![ToolState::Unread(ReadFailure::Other); wanted.len()];
    let jobs = wanted.into_iter().zip(&mut states);
    super::parallel::for_each(jobs, || (), |(), (wanted, state)| *state = probe(wanted).state);
    states
}

pub fn this_executable() -> ToolState {
    env::current_exe()
        .map_or_else(|error| ToolState::Absent(failure(error)), |path| state(&path, u64::MAX, 0))
}

/// With every link resolved.
pub fn canonical(path: &Path) -> Result<String, ReadFailure> {
    let path = fs::canonicalize(path)
        .map_err(failure)?
        .into_os_string()
        .into_string()
        .map_err(|_| ReadFailure::Other)?;
    Ok(path
        .strip_prefix(r"\\?\")
        .filter(|rest| rest.get(1..2) == Some(":"))
        .unwrap_or(&path)
        .to_owned())
}

fn state(path: &Path, max_bytes: u64, head_bytes: usize) -> ToolState {
    let real = fs::canonicalize(path).map_err(failure);
    match real.and_then(|real| Ok((Folder::CURRENT.look(&real)?.require_file()?, real))) {
        Err(failure) => ToolState::Absent(failure),
        Ok((stamp, _)) if stamp.size > max_bytes => ToolState::Unread(ReadFailure::TooLarge),
        Ok((stamp, real)) => {
            read(&real, stamp, head_bytes).map_or_else(ToolState::Unread, ToolState::Found)
        }
    }
}

fn read(path: &Path, stamp: Stamp, head_bytes: usize) -> Result<ToolFile, ReadFailure> {
    let mut digest = Sha256::new();
    let mut head = Vec::new();
    stream(&Folder::CURRENT, path, stamp, &mut vec![0; CHUNK_BYTES], |chunk| {
        head.extend(chunk.iter().take(head_bytes - head.len()));
        digest.update(chunk);
        Ok(())
    })?;
    #[cfg(unix)]
    let runnable = rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok();
    #[cfg(not(unix))]
    let runnable = true;
    Ok(ToolFile {
        canonical_path: canonical(path)?,
        size: stamp.size,
        mode: stamp.mode,
        runnable,
        digest: digest.hex(),
        head,
    })
}
