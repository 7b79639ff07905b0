//! The one rule for finding a program on PATH.

use crate::platform::path_separator;
use crate::wit::types::Platform;

/// Where to look for `name`, in order. The first that the system would start is the program.
///
/// An empty entry does not stand for the working directory. These are bytes, since passing over an
/// entry that is not UTF-8 could find another program than a shell does.
pub fn candidates(platform: Platform, search_path: &[u8], name: &[u8]) -> Vec<Vec<u8>> {
    let windows = platform == Platform::Windows;
    let suffix = if windows && !name.to_ascii_lowercase().ends_with(b".exe") { ".exe" } else { "" };
    let entries = search_path.split(|byte| char::from(*byte) == path_separator(platform));
    let candidate = |entry: &[u8]| {
        let mut path = entry.to_vec();
        path.retain(|byte| !(windows && *byte == b'"'));
        while path.pop_if(|byte| *byte == b'/').is_some() {}
        [&path, b"/".as_slice(), name, suffix.as_bytes()].concat()
    };
    entries.filter(|entry| !entry.is_empty()).map(candidate).collect()
}
