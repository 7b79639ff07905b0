//! The one rule for finding a program on PATH.

use crate::base::platform::path_separator;
use crate::wit::types::Platform;

/// What Windows adds to a program's name, in the order that it tries them.
const ENDINGS: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];

/// Where to look for `name`, in order. The first that the system would start is the program.
///
/// An empty entry does not stand for the working directory. These are bytes, since passing over an
/// entry that is not UTF-8 could find another program than a shell does.
pub fn candidates(platform: Platform, search_path: &[u8], name: &[u8]) -> Vec<Vec<u8>> {
    let entries = search_path.split(|byte| char::from(*byte) == path_separator(platform));
    let in_folder = |entry: &[u8]| {
        let mut folder = entry.to_vec();
        folder.retain(|byte| !(platform == Platform::Windows && *byte == b'"'));
        while folder.pop_if(|byte| *byte == b'/').is_some() {}
        let endings = endings(platform, name).iter();
        endings.map(move |ending| [&folder, b"/".as_slice(), name, ending.as_bytes()].concat())
    };
    entries.filter(|entry| !entry.is_empty()).flat_map(in_folder).collect()
}

/// What to try after a program's name or path.
pub fn endings(platform: Platform, name: &[u8]) -> &'static [&'static str] {
    if platform == Platform::Windows && ending(name).is_none() { &ENDINGS } else { &[""] }
}

/// The one that `name` has, in any case.
pub fn ending(name: &[u8]) -> Option<&'static str> {
    let last = name.last_chunk::<4>()?;
    ENDINGS.into_iter().find(|it| it.as_bytes().eq_ignore_ascii_case(last))
}

pub fn is_batch_file(name: &str) -> bool {
    matches!(ending(name.as_bytes()), Some(".bat" | ".cmd"))
}
