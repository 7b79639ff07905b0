//! Remembering files' digests from one run to the next, so that an unchanged file is not read again.
//!
//! A digest is filed under the file's device, inode, size, modification time and change time. No write
//! leaves the change time as it was, and no program can set it, so an edit that keeps the size and the
//! modification time is still noticed. Two writes within one tick of the clock can share a change time,
//! though. A file is therefore remembered only if it had been left alone for a while before it was read.
//!
//! A write through a shared mapping moves the times only if its page was clean. Until the system has
//! written a changed file out, that file is therefore not remembered while a program has it open to write.

use std::borrow::Borrow;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use super::folder::Stamp;
use super::probe;
use crate::hash::Digest;
use crate::state;

const KIND: &[u8] = b"holdshort-digests-1\n";
const KEY_BYTES: usize = 40;
const RECORD_BYTES: usize = KEY_BYTES + size_of::<Digest>();
const SETTLING_MS: u64 = 1_000;
/// Linux writes a changed page out within about 35 s.
const WRITEBACK_NS: i64 = 60_000_000_000;
/// File systems that count in steps this long, such as FAT and sshfs, have no change time of their own.
const COARSE_NS: i64 = 10_000_000;

type Record = [u8; RECORD_BYTES];

#[derive(Default)]
pub struct DigestCache {
    /// With none, nothing is known or remembered.
    path: Option<PathBuf>,
    /// Records, in order.
    known: Vec<u8>,
    is_used: Vec<AtomicBool>,
    learned: Mutex<Vec<Record>>,
    settled_ns: i64,
    has_met_writer: AtomicBool,
}

impl DigestCache {
    /// Open it before reading any file. A missing or damaged one knows nothing.
    pub fn open(path: &Path) -> Self {
        let known = state::read_sealed(path, KIND).unwrap_or_default();
        Self {
            path: Some(path.to_owned()),
            is_used: (0..known.len() / RECORD_BYTES).map(|_| AtomicBool::new(false)).collect(),
            known,
            learned: Mutex::default(),
            settled_ns: (probe::now_ms().saturating_sub(SETTLING_MS) * 1_000_000).cast_signed(),
            has_met_writer: AtomicBool::new(false),
        }
    }

    pub fn get(&self, stamp: Stamp) -> Option<Digest> {
        let key = stamp.key();
        let records = self.records();
        let at = records.binary_search_by(|record| record[..KEY_BYTES].cmp(&key)).ok()?;
        self.is_used.get(at)?.store(true, Ordering::Relaxed);
        records.get(at)?.last_chunk().copied()
    }

    pub fn is_on(&self) -> bool {
        self.path.is_some()
    }

    /// Whether any write since this was opened would have changed the stamp.
    pub fn relies_on(&self, stamp: Stamp) -> bool {
        let changed = stamp.times().changed;
        // Windows gives no change time without opening the file.
        cfg!(unix) && self.is_on() && changed % COARSE_NS != 0 && changed < self.settled_ns
    }

    /// Ask this before the file is read.
    pub fn may_learn<F: Borrow<File>>(
        &self,
        stamp: Stamp,
        open: impl FnOnce() -> Option<F>,
    ) -> bool {
        if !self.relies_on(stamp) {
            return false;
        }
        let may_be_dirty = stamp.times().changed > self.settled_ns - WRITEBACK_NS;
        let has_writer = may_be_dirty && open().is_none_or(|file| has_writer(file.borrow()));
        if has_writer {
            self.has_met_writer.store(true, Ordering::Relaxed);
        }
        !has_writer
    }

    /// Whether some file may yet change under the stamp that it has.
    pub fn has_met_writer(&self) -> bool {
        self.has_met_writer.load(Ordering::Relaxed)
    }

    /// [`Self::may_learn`] agreed, and the file had this stamp both before and after it was read.
    pub fn learn(&self, stamp: Stamp, digest: Digest) {
        let mut record = [0; RECORD_BYTES];
        record[..KEY_BYTES].copy_from_slice(&stamp.key());
        record[KEY_BYTES..].copy_from_slice(&digest);
        self.learned.lock().unwrap_or_else(PoisonError::into_inner).push(record);
    }

    /// Keeps what this run used or learned, if it learned anything, and says whether it wrote.
    pub fn save(&self) -> bool {
        let mut records =
            std::mem::take(&mut *self.learned.lock().unwrap_or_else(PoisonError::into_inner));
        let Some(path) = self.path.as_ref().filter(|_| !records.is_empty()) else { return false };
        records.sort_unstable();
        let known = self.records().iter().zip(&self.is_used);
        let used = known.filter(|(_, is_used)| is_used.load(Ordering::Relaxed));
        records.extend(used.map(|(record, _)| record));
        // This sort only has to merge two runs.
        records.sort();
        records.dedup();
        state::store_sealed(path, KIND, records.into_flattened()).is_ok()
    }

    fn records(&self) -> &[Record] {
        self.known.as_chunks().0
    }
}

/// Linux refuses a read lease on a file that is open for writing, as a mapped one stays.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "rustix has no leases")]
fn has_writer(file: &File) -> bool {
    const F_SETSIG: libc::c_int = 10;
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
    // SAFETY: the descriptor is open, and these commands take a plain number.
    let set = |command, value: libc::c_int| unsafe { libc::fcntl(descriptor, command, value) == 0 };
    // A writer that comes during the lease sends a signal, and the usual one would end this process.
    if !set(F_SETSIG, libc::SIGURG) {
        return false;
    }
    if set(libc::F_SETLEASE, libc::F_RDLCK) {
        set(libc::F_SETLEASE, libc::F_UNLCK);
        return false;
    }
    std::io::Error::last_os_error().kind() == std::io::ErrorKind::WouldBlock
}

#[cfg(not(target_os = "linux"))]
fn has_writer(_: &File) -> bool {
    false
}
