//! Hashing at native speed.

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

/// SHA-256 on the best instructions that this CPU has, chosen at run time.
#[cfg(unix)]
pub struct Sha256(ring::digest::Context);
#[cfg(windows)]
pub struct Sha256(sha2::Sha256);

#[cfg(windows)]
use sha2::Digest as _;

pub type Digest = [u8; 32];

impl Sha256 {
    pub fn new() -> Self {
        #[cfg(unix)]
        return Self(ring::digest::Context::new(&ring::digest::SHA256));
        #[cfg(windows)]
        return Self(sha2::Sha256::new());
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn of(bytes: &[u8]) -> Digest {
        let mut digest = Self::new();
        digest.update(bytes);
        digest.finish()
    }

    pub fn finish(self) -> Digest {
        #[cfg(unix)]
        let digest = self.0.finish();
        #[cfg(windows)]
        let digest = self.0.finalize();
        let bytes: &[u8] = digest.as_ref();
        bytes.try_into().unwrap_or_default()
    }

    /// 64 lowercase hex digits.
    pub fn hex(self) -> String {
        hex(&self.finish())
    }
}

pub fn hex(bytes: &[u8]) -> String {
    let nibbles = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    let mut hex = String::with_capacity(2 * bytes.len());
    hex.extend(
        nibbles.map(|nibble| char::from(nibble + if nibble < 10 { b'0' } else { b'a' - 10 })),
    );
    hex
}

pub fn from_hex(hex: &str) -> Option<Digest> {
    let bytes = hex
        .as_bytes()
        .chunks(2)
        .map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok());
    bytes.collect::<Option<Vec<u8>>>()?.try_into().ok()
}

/// Tells whether a second read gave the same bytes, far faster than SHA-256. The seed is fresh for
/// each process, and no fingerprint leaves the process.
pub struct Fingerprint(u128);

impl Fingerprint {
    pub fn new() -> Self {
        static SEED: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(()));
        Self((*SEED).into())
    }

    /// Of a directory's sorted names.
    pub fn of_names<'a>(names: impl Iterator<Item = &'a OsString>) -> u128 {
        let mut fingerprint = Self::new();
        names.for_each(|name| fingerprint.update(name.as_encoded_bytes()));
        fingerprint.finish()
    }

    /// Both reads must cut the file at the same places.
    pub fn update(&mut self, chunk: &[u8]) {
        let chained = twox_hash::XxHash3_128::oneshot_with_seed(self.0 as u64, chunk);
        self.0 = self.0.rotate_left(64) ^ chained;
    }

    pub fn finish(self) -> u128 {
        self.0
    }
}
