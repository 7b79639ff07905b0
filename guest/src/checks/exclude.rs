//! Format 2's `exclude`: globs over whole target-relative paths.

use super::paths::{ROOT, with_folders_above};
use crate::base::error::Error;

pub const MAX_PATTERNS: usize = 1_024;
pub const MAX_PATTERN_BYTES: usize = 512;
/// Matching can cost pattern length times path length, so the sum of those products is bounded.
pub const MAX_WORK: u64 = 1 << 34;
pub const TOO_COSTLY: &str = "the exclude patterns cost too much to match";
pub const TOO_COSTLY_FIX: &str =
    "use fewer or shorter patterns, which start or end with plain text";
const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

/// The cause and the fix, if `pattern` is malformed or could never match.
pub fn check(pattern: &str) -> Result<(), (&'static str, &'static str)> {
    if pattern.starts_with('!') {
        Err(("negated pattern", "list only what to leave out; write a literal `!` as `\\\\!`"))
    } else if pattern.split('/').any(|part| matches!(part, "" | "." | "..")) {
        Err((
            "a pattern has an empty, `.` or `..` part",
            "write \"target\" for the top folder, or \"**/target\" for every one, with no `/` at either end",
        ))
    } else if escapes_a_name(pattern) {
        Err((
            "backslash in a pattern",
            "separate folders with `/`; a backslash only escapes punctuation",
        ))
    } else if fast_glob::validate(pattern).is_err() {
        Err((
            "malformed pattern",
            "close each `[` and `{`, use at most 10 `{`, and write a literal `[` as `[[]`",
        ))
    } else {
        Ok(())
    }
}

fn escapes_a_name(pattern: &str) -> bool {
    pattern
        .split('\\')
        .skip(1)
        .any(|rest| !rest.starts_with(|next: char| next.is_ascii_punctuation()))
}

/// A pattern that matches `path`. It has a `?` for each byte that no pattern may hold, and otherwise
/// matches nothing else.
pub fn literal(path: impl AsRef<[u8]>) -> String {
    let mut pattern = String::new();
    for chunk in path.as_ref().utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_control() || character == '\\' {
                pattern += &"?".repeat(character.len_utf8());
                continue;
            }
            if SPECIAL.contains(&character) || character == '!' {
                pattern.push('\\');
            }
            pattern.push(character);
        }
        pattern += &"?".repeat(chunk.invalid().len());
    }
    pattern
}

pub struct TooCostly;

impl From<TooCostly> for Error {
    fn from(TooCostly: TooCostly) -> Self {
        Self::new("exclude", TOO_COSTLY, TOO_COSTLY_FIX)
    }
}

pub struct Matcher<'a>(Vec<Pattern<'a>>);

struct Pattern<'a> {
    glob: &'a str,
    /// Every match starts and ends so, which rules out most paths at once.
    prefix: &'a str,
    suffix: &'a str,
    cost: u64,
}

impl<'a> Matcher<'a> {
    pub fn new(patterns: &'a [String]) -> Self {
        Self(patterns.iter().map(|glob| Pattern::new(glob)).collect())
    }

    /// The first pattern that matches `path`. The effort is added to `work`.
    pub fn find(
        &self,
        path: impl AsRef<[u8]>,
        work: &mut u64,
    ) -> Result<Option<&'a str>, TooCostly> {
        let path = path.as_ref();
        let last = path.last();
        for pattern in &self.0 {
            let candidate = pattern.suffix.as_bytes().last().is_none_or(|byte| last == Some(byte))
                && path.ends_with(pattern.suffix.as_bytes())
                && path.starts_with(pattern.prefix.as_bytes())
                && path != ROOT.as_bytes();
            if candidate {
                *work = work.saturating_add(pattern.cost.saturating_mul(path.len() as u64));
                if *work > MAX_WORK {
                    return Err(TooCostly);
                }
                if fast_glob::glob_match(pattern.glob, path) {
                    return Ok(Some(pattern.glob));
                }
            }
        }
        Ok(None)
    }

    /// The first pattern that matches `path` or a folder above it.
    pub fn covering(
        &self,
        path: impl AsRef<[u8]>,
        work: &mut u64,
    ) -> Result<Option<&'a str>, TooCostly> {
        with_folders_above(path.as_ref())
            .find_map(|path| self.find(path, work).transpose())
            .transpose()
    }
}

impl<'a> Pattern<'a> {
    fn new(glob: &'a str) -> Self {
        // `**/` also matches nothing, and takes its slash with it.
        let prefix = glob.split(SPECIAL).next().unwrap_or_default().trim_end_matches('/');
        let suffix = glob.rsplit(SPECIAL).next().unwrap_or_default().trim_start_matches('/');
        let branches = glob.split('{').skip(1).map(|group| group.split(',').count() as u64);
        Self { glob, prefix, suffix, cost: branches.fold(glob.len() as u64, u64::saturating_mul) }
    }
}
