//! SHA-256 digests and their framing.

use std::fmt;

use serde::{Serialize, Serializer};
use sha2::{Digest as _, Sha256};

const PREFIX: &str = "sha256:";

/// `sha256:` and 64 lowercase hex digits, kept as that text because frames are made of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Digest([u8; 71]);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self::finish(Sha256::new_with_prefix(bytes))
    }

    /// SHA-256 over the domain, a NUL, then each field's length and bytes.
    pub fn frame<'a>(domain: &str, fields: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hasher = Sha256::new_with_prefix(domain);
        hasher.update([0]);
        for field in fields {
            hasher.update((field.len() as u64).to_be_bytes());
            hasher.update(field);
        }
        Self::finish(hasher)
    }

    pub fn parse(text: &str) -> Option<Self> {
        Self::from_hex(text.strip_prefix(PREFIX)?)
    }

    pub fn from_hex(hex: &str) -> Option<Self> {
        let digits: &[u8; 64] = hex.as_bytes().try_into().ok()?;
        // No early exit: a branch on random digits is mispredicted too often.
        let valid = digits.iter().fold(true, |valid, digit| {
            valid & ((digit.wrapping_sub(b'0') < 10) | (digit.wrapping_sub(b'a') < 6))
        });
        valid.then(|| Self::from_digits(digits))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default()
    }

    pub fn hex(&self) -> &str {
        self.as_str().trim_start_matches(PREFIX)
    }

    fn finish(hasher: Sha256) -> Self {
        let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'a' - 10 };
        let mut digits = [0; 64];
        for (pair, byte) in digits.as_chunks_mut().0.iter_mut().zip(hasher.finalize()) {
            *pair = [digit(byte >> 4), digit(byte & 15)];
        }
        Self::from_digits(&digits)
    }

    fn from_digits(digits: &[u8; 64]) -> Self {
        let mut text = [0; 71];
        let (prefix, rest) = text.split_at_mut(PREFIX.len());
        prefix.copy_from_slice(PREFIX.as_bytes());
        rest.copy_from_slice(digits);
        Self(text)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
