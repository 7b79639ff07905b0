//! Hashing the objects that `git cat-file --batch` prints, as they come.

use crate::hash::Sha256;

/// Each object is a line that ends in its size, then its bytes and a newline. A missing or short one
/// ends the list.
#[derive(Default)]
pub struct ObjectDigests {
    /// A line of hex digits for each whole object.
    pub lines: String,
    header: Vec<u8>,
    /// Of the object being read: its hash so far, and how many bytes it still has.
    object: Option<(Sha256, usize)>,
    has_ended: bool,
}

impl ObjectDigests {
    pub fn push(&mut self, mut bytes: &[u8]) {
        while let (Some((&first, rest)), false) = (bytes.split_first(), self.has_ended) {
            match self.object.take() {
                None if first == b'\n' => self.begin_object(),
                None => self.header.push(first),
                // `first` is the newline after it.
                Some((hash, 0)) => self.lines.extend([&hash.hex(), "\n"]),
                Some((mut hash, left)) => {
                    let (content, after) = bytes.split_at(left.min(bytes.len()));
                    hash.update(content);
                    self.object = Some((hash, left - content.len()));
                    bytes = after;
                    continue;
                }
            }
            bytes = rest;
        }
    }

    fn begin_object(&mut self) {
        let header = std::mem::take(&mut self.header);
        let size =
            String::from_utf8_lossy(&header).rsplit(' ').next().and_then(|size| size.parse().ok());
        self.object = size.map(|size| (Sha256::new(), size));
        self.has_ended = self.object.is_none();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objects_hash_alike_however_the_output_is_cut() {
        let printed = b"a1 blob 3\nabc\nb2 blob 0\n\nc3 missing\nd4 blob 1\nx\n";
        for size in 1..=printed.len() {
            let mut objects = ObjectDigests::default();
            printed.chunks(size).for_each(|chunk| objects.push(chunk));
            let starts: Vec<_> = objects.lines.lines().filter_map(|line| line.get(..8)).collect();
            assert_eq!(starts, ["ba7816bf", "e3b0c442"], "in chunks of {size}");
        }
    }
}
