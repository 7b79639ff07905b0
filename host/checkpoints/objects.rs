//! The objects of a store: their bytes end to end in `data.N`, and where each one is in `index`.
//!
//! Both files only grow, under the store's lock, and an object is indexed only after its bytes are
//! written. Whoever opens the store cuts off what a killed writer left past that point. To drop objects,
//! the others are copied into `data.N+1`, and a new index that names it replaces the old one.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};

use crate::cancel::Cancel;
use crate::hash::{Digest, Sha256};
use crate::observe::CHUNK_BYTES;
use crate::state;

const INDEX: &str = "index";
const DATA: &str = "data.";
/// The generation follows it, and then a digest, an offset and a length for each object.
const HEADER: &[u8] = b"holdshort-objects-1\n";
const HEADER_BYTES: usize = HEADER.len() + 8;
const RECORD_BYTES: usize = 48;
/// So that a first checkpoint which is cut short again and again still gets further each time.
const COMMIT_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy)]
struct Extent {
    offset: u64,
    length: u64,
}

pub struct Objects {
    folder: PathBuf,
    generation: u64,
    index: File,
    data: File,
    extents: HashMap<Digest, Extent>,
    bytes: u64,
    damaged: Mutex<HashSet<Digest>>,
}

/// Adds objects, from any number of threads. The store must stay locked meanwhile.
pub struct Writer<'a> {
    objects: &'a Objects,
    tail: Mutex<Tail<'a>>,
}

struct Tail<'a> {
    data: BufWriter<&'a File>,
    end: u64,
    committed: u64,
    records: Vec<u8>,
    added: HashSet<Digest>,
    /// After a failed write, the data's end is not known.
    has_failed: bool,
}

impl Objects {
    /// The store must be locked. It is made if there is none.
    pub fn open(folder: &Path) -> Result<Self> {
        let mut index = state::open(&folder.join(INDEX))?;
        let mut bytes = Vec::new();
        index.read_to_end(&mut bytes)?;
        let header = bytes.strip_prefix(HEADER).and_then(<[u8]>::split_first_chunk);
        let (generation, records) = match header {
            Some((generation, records)) => (u64::from_le_bytes(*generation), records),
            None => {
                index.rewind()?;
                index.write_all(&header_of(0))?;
                (0, &[][..])
            }
        };
        let data = state::open(&data_path(folder, generation))?;
        let data_bytes = data.metadata()?.len();
        let records = records.as_chunks::<RECORD_BYTES>().0;
        let mut extents = HashMap::with_capacity(records.len());
        let mut end = 0;
        let mut index_bytes = HEADER_BYTES;
        for (digest, extent) in records.iter().filter_map(decode) {
            if extent.offset != end || extent.length > data_bytes - end {
                break;
            }
            extents.insert(digest, extent);
            end += extent.length;
            index_bytes += RECORD_BYTES;
        }
        if bytes.len() > index_bytes {
            index.set_len(index_bytes as u64)?;
        }
        if data_bytes > end {
            data.set_len(end)?;
        }
        let folder = folder.to_owned();
        Ok(Self { folder, generation, index, data, extents, bytes: end, damaged: Mutex::default() })
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn size_of(&self, digest: &Digest) -> Option<u64> {
        self.extents.get(digest).map(|extent| extent.length)
    }

    pub fn read(&self, digest: &Digest) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy(digest, &mut bytes)?;
        Ok(bytes)
    }

    /// It fails at the end if the bytes were not those that had been stored.
    pub fn copy(&self, digest: &Digest, to: &mut impl Write) -> Result<()> {
        let extent = self.extents.get(digest).context("the store no longer has its copy")?;
        (&self.data).seek(SeekFrom::Start(extent.offset))?;
        let buffer = &mut vec![0; extent.length.min(CHUNK_BYTES as u64) as usize];
        let (found, _) = hash(&mut (&self.data).take(extent.length), buffer, to)??;
        if found != *digest {
            locked(&self.damaged).insert(*digest);
        }
        ensure!(found == *digest, "the store's copy is damaged");
        Ok(())
    }

    pub fn has_damage(&self) -> bool {
        !locked(&self.damaged).is_empty()
    }

    /// Lets the next checkpoint store them afresh. The store must be locked.
    pub fn forget_damaged(&self) -> Result<()> {
        let mut index = &self.index;
        let mut records = Vec::new();
        index.seek(SeekFrom::Start(HEADER_BYTES as u64))?;
        index.read_to_end(&mut records)?;
        let damaged = locked(&self.damaged);
        for (at, record) in records.as_chunks::<RECORD_BYTES>().0.iter().enumerate() {
            if decode(record).is_some_and(|(digest, _)| damaged.contains(&digest)) {
                index.seek(SeekFrom::Start((HEADER_BYTES + at * RECORD_BYTES) as u64))?;
                index.write_all(&Digest::default())?;
            }
        }
        Ok(())
    }

    /// Waits until the disk has every object.
    pub fn sync(&self) -> io::Result<()> {
        self.data.sync_all()?;
        self.index.sync_all()
    }

    pub fn writer(&self) -> io::Result<Writer<'_>> {
        (&self.data).seek(SeekFrom::Start(self.bytes))?;
        let tail = Tail {
            data: BufWriter::with_capacity(1 << 20, &self.data),
            end: self.bytes,
            committed: self.bytes,
            records: Vec::new(),
            added: HashSet::new(),
            has_failed: false,
        };
        Ok(Writer { objects: self, tail: Mutex::new(tail) })
    }

    /// Drops every other object. The store must be locked.
    pub fn keep_only(self, live: &HashSet<Digest>, cancel: &Cancel) -> Result<()> {
        let path = data_path(&self.folder, self.generation + 1);
        let copied = self.copy_to(&path, live, cancel);
        let index = copied.inspect_err(|_| drop(fs::remove_file(&path)))?;
        let folder = self.folder.clone();
        drop(self);
        state::store(&folder.join(INDEX), &index)?;
        // Also what a killed collection left.
        for file in fs::read_dir(folder)?.flatten() {
            if file.file_name().to_string_lossy().starts_with(DATA) && file.path() != path {
                let _ = fs::remove_file(file.path());
            }
        }
        Ok(())
    }

    /// Returns the index of the new data.
    fn copy_to(&self, path: &Path, live: &HashSet<Digest>, cancel: &Cancel) -> Result<Vec<u8>> {
        let file = state::open(path)?;
        file.set_len(0)?;
        let mut data = BufWriter::with_capacity(1 << 20, &file);
        let mut kept = Vec::from_iter(self.extents.iter().filter(|(name, _)| live.contains(*name)));
        kept.sort_unstable_by_key(|(_, extent)| extent.offset);
        let mut index = header_of(self.generation + 1);
        let mut offset = 0;
        let mut from = io::BufReader::with_capacity(1 << 20, &self.data);
        from.rewind()?;
        let mut position = 0;
        for (digest, extent) in kept {
            ensure!(!cancel.is_cancelled(), "cancelled");
            from.seek_relative(extent.offset.cast_signed() - position)?;
            let length = io::copy(&mut (&mut from).take(extent.length), &mut data)?;
            position = (extent.offset + length).cast_signed();
            encode(&mut index, digest, Extent { offset, length });
            offset += length;
        }
        data.flush()?;
        // The only other copy is about to go.
        file.sync_all()?;
        Ok(index)
    }
}

impl Writer<'_> {
    pub fn had(&self, digest: &Digest) -> bool {
        self.objects.extents.contains_key(digest)
    }

    pub fn add(&self, content: &[u8]) -> io::Result<Digest> {
        let digest = Sha256::of(content);
        if !self.had(&digest) {
            let mut tail = locked(&self.tail);
            if !tail.added.contains(&digest) {
                tail.append(&self.objects.index, |data| {
                    data.write_all(content)?;
                    Ok((digest, content.len() as u64))
                })?;
            }
        }
        Ok(digest)
    }

    /// Adds what `source` gives, which is expected to have this digest. Returns what it turned out to be.
    pub fn add_from(
        &self,
        expected: (Digest, u64),
        source: &mut impl Read,
        buffer: &mut [u8],
    ) -> io::Result<(Digest, u64)> {
        if self.had(&expected.0) {
            return Ok(expected);
        }
        let mut tail = locked(&self.tail);
        if tail.added.contains(&expected.0) {
            return Ok(expected);
        }
        tail.append(&self.objects.index, |data| hash(source, buffer, data)?)
    }

    /// Returns the size of all objects.
    pub fn finish(self) -> io::Result<u64> {
        let mut tail = locked(&self.tail);
        tail.commit(&self.objects.index)?;
        Ok(tail.end)
    }
}

impl<'a> Tail<'a> {
    fn append(
        &mut self,
        index: &File,
        write: impl FnOnce(&mut BufWriter<&'a File>) -> io::Result<(Digest, u64)>,
    ) -> io::Result<(Digest, u64)> {
        if std::mem::replace(&mut self.has_failed, true) {
            return Err(io::Error::other("the store could not be written"));
        }
        let (digest, length) = write(&mut self.data)?;
        encode(&mut self.records, &digest, Extent { offset: self.end, length });
        self.added.insert(digest);
        self.end += length;
        if self.end - self.committed > COMMIT_BYTES {
            self.commit(index)?;
        }
        self.has_failed = false;
        Ok((digest, length))
    }

    fn commit(&mut self, mut index: &File) -> io::Result<()> {
        self.data.flush()?;
        index.seek(SeekFrom::End(0))?;
        index.write_all(&std::mem::take(&mut self.records))?;
        self.committed = self.end;
        Ok(())
    }
}

/// The size of a store's objects, which needs no lock.
pub fn bytes_in(folder: &Path) -> u64 {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let data = files.filter(|file| file.file_name().to_string_lossy().starts_with(DATA));
    data.filter_map(|file| fs::metadata(file.path()).ok()).map(|found| found.len()).sum()
}

/// Copies `from` to `to`, and gives its digest and length. The outer error is of the writing.
pub fn hash(
    from: &mut impl Read,
    buffer: &mut [u8],
    to: &mut impl Write,
) -> io::Result<io::Result<(Digest, u64)>> {
    let mut digest = Sha256::new();
    let mut length = 0;
    loop {
        let chunk = match from.read(buffer) {
            Ok(0) => return Ok(Ok((digest.finish(), length))),
            Ok(count) => buffer.split_at(count).0,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Ok(Err(error)),
        };
        digest.update(chunk);
        to.write_all(chunk)?;
        length += chunk.len() as u64;
    }
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn data_path(folder: &Path, generation: u64) -> PathBuf {
    folder.join(format!("{DATA}{generation}"))
}

fn header_of(generation: u64) -> Vec<u8> {
    [HEADER, &generation.to_le_bytes()].concat()
}

fn encode(records: &mut Vec<u8>, digest: &Digest, extent: Extent) {
    records.extend_from_slice(digest);
    records.extend_from_slice(&extent.offset.to_le_bytes());
    records.extend_from_slice(&extent.length.to_le_bytes());
}

fn decode(record: &[u8; RECORD_BYTES]) -> Option<(Digest, Extent)> {
    let (digest, numbers) = record.split_first_chunk()?;
    let offset = u64::from_le_bytes(*numbers.first_chunk()?);
    let length = u64::from_le_bytes(*numbers.last_chunk()?);
    Some((*digest, Extent { offset, length }))
}
