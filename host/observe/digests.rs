//! Remembering files' digests from one run to the next, so that an unchanged file is not read again.
//!
//! A digest is filed under the file's device, inode, size, modification time and change time. No write
//! leaves the change time as it was, and no program can set it, so an edit that keeps the size and the
//! modification time is still noticed. Two writes within one tick of the clock can share a change time,
//! though. A file is therefore remembered only if it had been left alone for a while before it was read.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use twox_hash::XxHash3_128;

use super::folder::{Folder, Stamp};
use super::probe;
use crate::hash::Digest;
use crate::state;

const HEADER: &[u8] = b"holdshort-digests-1\n";
const KEY_BYTES: usize = 40;
const RECORD_BYTES: usize = KEY_BYTES + size_of::<Digest>();
const SETTLING_MS: u64 = 1_000;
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
}

impl DigestCache {
    /// Open it before reading any file. A missing or damaged one knows nothing.
    pub fn open(path: &Path) -> Self {
        let known = read(path).unwrap_or_default();
        Self {
            path: Some(path.to_owned()),
            is_used: (0..known.len() / RECORD_BYTES).map(|_| AtomicBool::new(false)).collect(),
            known,
            learned: Mutex::default(),
            settled_ns: (probe::now_ms().saturating_sub(SETTLING_MS) * 1_000_000).cast_signed(),
        }
    }

    pub fn get(&self, stamp: Stamp) -> Option<Digest> {
        let key = stamp.key();
        let records = self.records();
        let at = records.binary_search_by(|record| record[..KEY_BYTES].cmp(&key)).ok()?;
        self.is_used.get(at)?.store(true, Ordering::Relaxed);
        records.get(at)?.last_chunk().copied()
    }

    /// The file had this stamp both before and after it was read.
    pub fn learn(&self, stamp: Stamp, digest: Digest) {
        let changed = stamp.times().changed;
        // Windows gives no change time without opening the file.
        let is_telling = cfg!(unix) && changed % COARSE_NS != 0 && changed < self.settled_ns;
        if is_telling && self.path.is_some() {
            let mut record = [0; RECORD_BYTES];
            record[..KEY_BYTES].copy_from_slice(&stamp.key());
            record[KEY_BYTES..].copy_from_slice(&digest);
            self.learned.lock().unwrap_or_else(PoisonError::into_inner).push(record);
        }
    }

    /// Keeps what this run used or learned, if it learned anything. A failure only costs time.
    pub fn save(&self) {
        let mut records =
            std::mem::take(&mut *self.learned.lock().unwrap_or_else(PoisonError::into_inner));
        let Some(path) = self.path.as_ref().filter(|_| !records.is_empty()) else { return };
        records.sort_unstable();
        let known = self.records().iter().zip(&self.is_used);
        let used = known.filter(|(_, is_used)| is_used.load(Ordering::Relaxed));
        records.extend(used.map(|(record, _)| record));
        // This sort only has to merge two runs.
        records.sort();
        records.dedup();
        let records = records.as_flattened();
        let checksum = XxHash3_128::oneshot(records).to_le_bytes();
        let _ = state::store(path, &[HEADER, &checksum, records].concat());
    }

    fn records(&self) -> &[Record] {
        self.known.as_chunks().0
    }
}

fn read(path: &Path) -> Option<Vec<u8>> {
    Folder::CURRENT.look(path).ok()?.require_file().ok()?;
    let mut bytes = fs::read(path).ok()?;
    let (checksum, records) = bytes.strip_prefix(HEADER)?.split_first_chunk()?;
    if u128::from_le_bytes(*checksum) != XxHash3_128::oneshot(records) {
        return None;
    }
    let start = bytes.len() - records.len();
    bytes.drain(..start);
    Some(bytes)
}
