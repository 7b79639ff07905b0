//! Telling that no process of the sandbox has run between two looks.
//!
//! The kernel counts how often each thread has left the processor. One that sleeps at both looks, with
//! the same counts, has not been on it.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::fd::OwnedFd;

use super::{calls, process_ids};

const RESTING: [char; 3] = ['S', 'T', 'Z'];

/// Nothing if there is no process, or one is awake.
pub fn stamp(shared: &OwnedFd) -> Option<u64> {
    // A process could fork after it is listed, and sleep before it is looked at.
    let first = look(shared)?;
    (look(shared)? == first).then_some(first)
}

fn look(shared: &OwnedFd) -> Option<u64> {
    let (ids, mut stamp) = (process_ids(shared), DefaultHasher::new());
    for id in &ids {
        let threads = fs::read_dir(calls::below(shared, &format!("proc/{id}/task"))).ok()?;
        let threads = threads.collect::<Result<Vec<_>, _>>().ok()?;
        for thread in &threads {
            let status = fs::read(thread.path().join("status")).ok()?;
            let status = String::from_utf8_lossy(&status);
            let field =
                |name: &str| status.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
            if !field("State:")?.starts_with(RESTING)
                || field("Threads:")?.parse() != Ok(threads.len())
            {
                return None;
            }
            let switches =
                [field("voluntary_ctxt_switches:")?, field("nonvoluntary_ctxt_switches:")?];
            (thread.file_name(), switches).hash(&mut stamp);
        }
    }
    (!ids.is_empty()).then(|| stamp.finish())
}
